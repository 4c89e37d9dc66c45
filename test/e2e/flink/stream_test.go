//go:build slow

package flink_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

var finishedFile = regexp.MustCompile(`^part-([0-9a-f-]{36})-(\d+)-\d+$`)

// oneIDNamesAllFiles checks what tells one job's files from another's. The job restarted between these two hours.
func oneIDNamesAllFiles(t *testing.T, c *testcluster.Cluster, table testcluster.Table) {
	ids := map[string]bool{}
	for _, hour := range []string{lost, committed} {
		subtasks := map[string]bool{}
		for _, name := range names(t, c, table.Location+"/"+hour) {
			if match := finishedFile.FindStringSubmatch(name); match != nil {
				ids[match[1]], subtasks[match[2]] = true, true
			}
		}
		same(t, slices.Sorted(maps.Keys(subtasks)), []string{"0", "1"})
	}
	if len(ids) != 1 {
		t.Errorf("the files of one job have the ids %v", ids)
	}
}

// neverQuiet lays a table with the process-time trigger over the files, so that Flink commits nothing to it.
func neverQuiet(t *testing.T, c *testcluster.Cluster, written testcluster.Table) {
	table := c.CreateTable(t, testcluster.Table{
		DB: written.DB, Name: "by_process_time", Keys: written.Keys, Format: written.Format, Location: written.Location,
		Properties: map[string]string{
			"sink.partition-commit.trigger":     "process-time",
			"sink.partition-commit.delay":       "1 h",
			"sink.partition-commit.policy.kind": "metastore",
		},
	})
	run(t, c, table, "--where", "hour=04")
	same(t, len(c.PartitionNames(t, table)), 0)

	directory := table.Location + "/" + current
	files := names(t, c, directory)
	first := files[slices.IndexFunc(files, finishedFile.MatchString)]
	c.SetModTime(t, directory+"/"+first, time.Now().Add(-2*time.Hour))
	run(t, c, table, "--where", "hour=04")
	same(t, c.PartitionNames(t, table), []string{current})
}

// lastHourOfAnIdleStream has no later commit to vouch for it, since the watermark stands still.
func lastHourOfAnIdleStream(t *testing.T, c *testcluster.Cluster, job *testcluster.Server, table testcluster.Table) {
	directory := table.Location + "/" + current
	err := job.Await(t.Context(), func(context.Context) error {
		for _, name := range names(t, c, directory) {
			if strings.HasPrefix(name, ".") {
				return fmt.Errorf("%s is not finished", name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append(names(t, c, directory), ".") {
		c.SetModTime(t, directory+"/"+name, time.Now().Add(-2*time.Hour))
	}
	for _, flags := range []string{"", "--mark-idle 3h", "--mark-idle 90m"} {
		run(t, c, table, strings.Fields(flags)...)
		same(t, c.PartitionNames(t, table), []string{lost, committed, current})
		if marked := c.Exists(t, directory+"/_SUCCESS"); marked != (flags == "--mark-idle 90m") {
			t.Errorf("after a run with %q, the last hour has a marker: %v", flags, marked)
		}
	}
}

func run(t *testing.T, c *testcluster.Cluster, table testcluster.Table, args ...string) {
	t.Helper()
	result := c.Run(t, append(args, "--table", table.String())...)
	if t.Log(result.Stdout); result.Exit != 0 {
		t.Fatal(result)
	}
}

func names(t *testing.T, c *testcluster.Cluster, directory string) (names []string) {
	t.Helper()
	entries, err := c.HDFS(t, testcluster.User).ReadDir(testcluster.PathOf(directory))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
