package state

import (
	"os"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

// testdata/version1 is a directory in the first version of the format, and is never edited.
func TestADirectoryOfTheFirstVersionOpens(t *testing.T) {
	path := t.TempDir()
	must(t, os.CopyFS(path, os.DirFS("testdata/version1")))
	p := start(path)
	record := p.table().Recall(table, root)
	if record == nil || !record.Met {
		t.Fatalf("got %v: %s", record, p.said)
	}
	for n, want := range map[int]seen.Partition{
		0:   {At: noon, ID: 7, Flags: seen.Told | seen.Newest},
		1:   {At: noon, ID: 7},
		299: {At: noon.Add(time.Hour), ID: 7},
		300: {At: noon, Flags: seen.Unseen | seen.MarkDue},
	} {
		got, _ := record.Get(keyOf(n))
		if got.At.Sub(want.At).Abs() > time.Second || got.ID != want.ID || got.Flags != want.Flags {
			t.Errorf("n=%d: got %v, want %v", n, got, want)
		}
	}
	want(t, "a killed run's steps", p.settle(both, "b"), "journal b", "hooks a", "hooks b")
}
