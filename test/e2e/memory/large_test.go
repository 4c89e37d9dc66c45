//go:build slow

package memory_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestARunThatChangesNothingRewritesNothingLarge(t *testing.T) {
	const partitions, bytesEach, small = 1000, 16, 1024
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{})
	s := scene{c, t, c.CreateTable(t, testcluster.Table{Keys: []string{"dt string"}})}
	all := days(1, partitions)
	s.register(all...) // the metastore makes the directories
	writtenBy := func(args ...string) (bytes int) {
		before := snapshot(t, testcluster.StateDir(t))
		s.run(append(args, "--allow-empty")...)
		for path, file := range snapshot(t, testcluster.StateDir(t)) {
			if !cmp.Equal(file, before[path]) {
				bytes += len(file.Content)
			}
		}
		return bytes
	}
	if first := writtenBy(); first <= small || first > partitions*bytesEach+small {
		t.Fatalf("the memory of %d partitions takes %d bytes", partitions, first)
	}
	for _, filter := range [][]string{nil, {"--where", all[partitions-1]}, nil} {
		if again := writtenBy(filter...); again > small {
			t.Errorf("a run with %q and nothing to do wrote %d bytes", filter, again)
		}
	}

	s.write(longAgo, all[0])
	s.drop(all[0])
	same(t, "drops", s.repair().found("dropped"), all[:1])
}
