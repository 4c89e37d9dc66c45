package memory_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// stored is a file in the state directory, or with no content and time a directory.
type stored struct {
	Content  string
	Modified time.Time
}

func snapshot(t *testing.T, dir string) map[string]stored {
	t.Helper()
	files := map[string]stored{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			files[path] = stored{}
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = stored{string(content), info.ModTime()}
		return err
	}))
	return files
}

func TestLookingChangesNothing(t *testing.T) {
	s := newRecorded(t, "partition-time")
	state := testcluster.StateDir(t)
	look := func(when string, seesDrop bool) {
		before := snapshot(t, state)
		for _, command := range []string{"--dry-run", "--check", "status", "doctor"} {
			result := s.Run(t, command, "--table", s.table.String(), "--metastore", s.relay.addr)
			if result.Stdout == "" || seesDrop && !strings.Contains(result.Stdout, "dropped") {
				t.Errorf("%s %s: %s", command, when, result)
			}
			if diff := cmp.Diff(before, snapshot(t, state)); diff != "" {
				t.Fatalf("%s %s changed the state directory:\n%s", command, when, diff)
			}
		}
	}
	s.lose(4)
	look("with no memory", false)

	s.succeeds(s.start(smallBatch))
	s.lose(4)
	s.killAt(reply, 1, smallBatch)
	s.drop(s.lost[0])
	look("with a new drop and a killed run's notes", true)
}
