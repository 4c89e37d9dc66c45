package fix_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// addCopied registers a partition of two files under the old root, which the metastore counts, and copies some of them.
func (s *scene) addCopied(value string, copied ...string) {
	then := time.Now().Add(-48 * time.Hour)
	for name, rows := range map[string]string{"a": "1\n", "sub/b": "1\n", "empty": "", "_SUCCESS": "{}"} {
		s.WriteFile(s.t, s.old+"/h="+value+"/"+name, []byte(rows), then)
	}
	s.AddPartition(s.t, s.table, s.old+"/h="+value, value)
	for _, name := range copied {
		s.WriteFile(s.t, s.table.Location+"/h="+value+"/"+name, []byte("1\n"), then)
	}
}

func (s *scene) wantAt(root string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		if got := s.stored(name).Sd.Location; got != root+"/"+name {
			s.t.Errorf("%s is at %s, and not under %s", name, got, root)
		}
	}
}

func movesToWholeCopies(t *testing.T, c *testcluster.Cluster) {
	s := newEmptyScene(t, c)
	s.addCopied("1", "a", "sub/b")
	s.addCopied("2", "a")
	source, copies := s.Snapshot(t, s.old), s.Snapshot(t, s.table.Location)

	says(t, s.fix(0, "--from", s.old, "--output", "sql").Stdout, "SET LOCATION '"+s.table.Location+"/h=1'")
	moved := s.fix(0, "--from", s.old, "--output", "json")
	says(t, moved.Stdout, "lacks sub/b")
	s.wantAt(s.table.Location, "h=1")
	s.wantAt(s.old, "h=2")
	s.run(0, "undo", s.save(moved))
	s.wantAt(s.old, "h=1")
	if diff := cmp.Diff(source, s.Snapshot(t, s.old)) + cmp.Diff(copies, s.Snapshot(t, s.table.Location)); diff != "" {
		t.Errorf("files of a managed table (-want +got):\n%s", diff)
	}

	// The statistics count the empty file, which neither copy has.
	s.Remove(t, s.old)
	says(t, s.fix(0, "--output", "json").Stdout, "numFiles=3 and totalSize=4")
	s.wantAt(s.table.Location, "h=1")
	s.wantAt(s.old, "h=2")
}

func TestOnlyAWholeCopyBecomesTheLocation(t *testing.T) {
	t.Parallel()
	movesToWholeCopies(t, testcluster.Shared(t))
}
