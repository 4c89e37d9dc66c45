package cases_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/acceptance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestCases(t *testing.T) {
	acceptance.Run(t, testcluster.Shared(t), acceptance.Route{Rehearse: true, Adjust: acceptance.PlainNumbers})
}

func TestATableOnALocalPath(t *testing.T) {
	c, root := testcluster.Shared(t), t.TempDir()
	table := c.CreateTable(t, testcluster.Table{Keys: []string{"d string"}, Location: "file:" + root,
		Properties: map[string]string{"sink.partition-commit.policy.kind": "success-file"}})
	directory, written := filepath.Join(root, "d=a b#%"), time.Now().Add(-time.Hour)
	for _, err := range []error{
		os.Mkdir(directory, 0o755), os.WriteFile(directory+"/f", []byte("1\n"), 0o644),
		os.Chtimes(directory+"/f", written, written), os.Chtimes(directory, written, written),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	result := c.Run(t, "--table", table.String())
	if partitions := c.Partitions(t, table); result.Exit != 0 || len(partitions) != 1 || partitions[0].Location != "file:"+directory {
		t.Errorf("the metastore holds %+v after %s", partitions, result)
	}
	if _, err := os.Stat(directory + "/_SUCCESS"); err != nil {
		t.Error(err)
	}
}

func TestOneBadPartitionDoesNotFailItsBatch(t *testing.T) {
	c := testcluster.Shared(t)
	table := c.CreateTable(t, testcluster.Table{Keys: []string{"a string", "b string", "c string", "d string"}})
	path := func(value string) string { return strings.ReplaceAll("a=*/b=*/c=*/d=*", "*", value) }
	// Each value fits, but the name is longer than the 767 characters of the metastore's column.
	for _, value := range []string{"1", "2", strings.Repeat("3", 200), "4", "5"} {
		c.WriteFile(t, table.Location+"/"+path(value)+"/f", []byte("1\n"), time.Time{})
	}
	before := c.Snapshot(t, table.Location)
	result := c.Run(t, "--table", table.String(), "--output", "json")
	if result.Exit != 3 || strings.Count(result.Stdout, `"reason":"rejected"`) != 1 {
		t.Errorf("got %s", result)
	}
	if names := c.PartitionNames(t, table); !slices.Equal(names, []string{path("1"), path("2"), path("4"), path("5")}) {
		t.Errorf("the metastore lists %q", names)
	}
	if after := c.Snapshot(t, table.Location); len(after) != len(before) {
		t.Errorf("the server's rollback left %d of %d files and directories", len(after), len(before))
	}
}
