//go:build slow

// Package flink_test runs the binary on what a real Flink leaves behind.
package flink_test

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

var (
	//go:embed testdata/pom.xml
	pom string
	//go:embed testdata/LoseCommit.java
	jobSource string

	flink = testcluster.Distribution{Name: "flink-1.20", Java: 8, POM: pom}
)

const (
	lost      = "dt=2020-08-29/hour=02"
	committed = "dt=2020-08-29/hour=03"
	current   = "dt=2020-08-29/hour=04"

	repairer = "ops"
)

func TestFlink(t *testing.T) {
	// Flink's Hive connector cannot talk to a metastore of version 4.
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{Distribution: testcluster.Hive2})
	hive := c.SQL(t, testcluster.SQLOptions{Distribution: testcluster.Hive2})
	t.Run("a lost commit is finished", func(t *testing.T) { lostCommit(t, c, hive) })
	t.Run("a generic table is rebuilt", func(t *testing.T) { genericTables(t, c, hive) })
}

func lostCommit(t *testing.T, c *testcluster.Cluster, hive *testcluster.SQLServer) {
	table := c.CreateTable(t, testcluster.Table{
		Type: testcluster.Managed, Format: testcluster.Parquet, Keys: []string{"dt string", "hour string"},
		Properties: map[string]string{
			"partition.time-extractor.timestamp-pattern": "$dt $hour:00:00",
			"sink.partition-commit.trigger":              "partition-time",
			"sink.partition-commit.delay":                "1 h",
			"sink.partition-commit.policy.kind":          "custom,metastore,success-file",
			"sink.partition-commit.policy.class":         "LoseCommit$Outage",
			"sink.parallelism":                           "2",
		},
	})
	orders := t.TempDir()
	job := startJob(t, c, table, orders)
	if failures := strings.Count(job.Log(), "outage while committing [2020-08-29, 02]"); failures != 2 {
		t.Fatalf("Flink tried to commit hour 02 %d times, want 2:\n%s", failures, job.Log())
	}
	oneIDNamesAllFiles(t, c, table)
	expect(t, "before", c, hive, table, []string{committed}, "301 302 303")

	// The repair is made by another user than Flink's, who may write there too.
	c.Chmod(t, table.Location+"/"+lost, 0o777)
	result := c.Run(t, "--table", table.String(), "--user", repairer)
	if result.Exit != 0 || !strings.Contains(result.Stdout, lost) {
		t.Fatalf("want a report of %s, got %s", lost, result)
	}
	t.Log(result.Stdout)
	expect(t, "after", c, hive, table, []string{lost, committed}, "201 202 203 301 302 303")

	// Flink has been writing the current hour all along, and still does.
	written := countFiles(t, c, table.Location+"/"+current)
	if err := job.Await(t.Context(), holdsMoreThan(t, c, table.Location+"/"+current, written)); err != nil {
		t.Fatalf("the job stopped writing: %v\n%s", err, job.Log())
	}

	// Late rows make Flink commit the hour again, and it overwrites the marker as it does.
	marker := table.Location + "/" + lost + "/_SUCCESS"
	before, err := c.HDFS(t, testcluster.User).Stat(testcluster.PathOf(marker))
	if err != nil {
		t.Fatal(err)
	}
	order(t, job, filepath.Join(orders, "late"))
	err = job.Await(t.Context(), func(context.Context) error {
		after, err := c.HDFS(t, testcluster.User).Stat(testcluster.PathOf(marker))
		if err == nil && !after.ModTime().After(before.ModTime()) {
			return errors.New("the marker is still ours")
		}
		return err
	})
	if err != nil {
		t.Fatalf("Flink did not commit again: %v\n%s", err, job.Log())
	}
	expect(t, "after the late rows", c, hive, table, []string{lost, committed}, "201 201 202 202 203 203 301 302 303")

	neverQuiet(t, c, table)
	order(t, job, filepath.Join(orders, "idle"))
	lastHourOfAnIdleStream(t, c, job, table)
}

// order creates a file, and waits until the job has taken it.
func order(t *testing.T, job *testcluster.Server, file string) {
	t.Helper()
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	err := job.Await(t.Context(), func(context.Context) error {
		if _, err := os.Stat(file); !os.IsNotExist(err) {
			return errors.New("the job has not taken " + file)
		}
		return nil
	})
	if err != nil {
		t.Fatalf("%v\n%s", err, job.Log())
	}
}

// startJob returns once the job has committed the hour after the lost one, and has finished a file in the current one.
func startJob(t *testing.T, c *testcluster.Cluster, table testcluster.Table, orders string) *testcluster.Server {
	classes, err := flink.Compile(t.Context(), "LoseCommit", jobSource)
	if err != nil {
		t.Fatal(err)
	}
	job, err := c.Launch(t.Context(), testcluster.Java{
		Name: "flink-" + table.DB, Distribution: flink, ClassPath: []string{classes}, Main: "LoseCommit",
		Args: []string{table.DB, table.Name, orders}, User: testcluster.User,
	}, func(ctx context.Context) error {
		if _, err := c.HDFS(t, testcluster.User).Stat(testcluster.PathOf(table.Location + "/" + committed + "/_SUCCESS")); err != nil {
			return err
		}
		return holdsMoreThan(t, c, table.Location+"/"+current, 2)(ctx)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(job.Stop)
	return job
}

func holdsMoreThan(t *testing.T, c *testcluster.Cluster, dir string, files int) func(context.Context) error {
	return func(context.Context) error {
		if n := countFiles(t, c, dir); n <= files {
			return fmt.Errorf("%s holds %d files", dir, n)
		}
		return nil
	}
}

func countFiles(t *testing.T, c *testcluster.Cluster, dir string) int {
	entries, err := c.HDFS(t, testcluster.User).ReadDir(testcluster.PathOf(dir))
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	return len(entries)
}

// expect checks that exactly these partitions are registered and marked, and that Hive reads exactly these rows.
func expect(t *testing.T, when string, c *testcluster.Cluster, hive *testcluster.SQLServer, table testcluster.Table, partitions []string, rows string) {
	t.Helper()
	if got := c.PartitionNames(t, table); !slices.Equal(got, partitions) {
		t.Fatalf("%s: registered %q, want %q", when, got, partitions)
	}
	for _, name := range []string{lost, committed, current} {
		if got, want := c.Exists(t, table.Location+"/"+name+"/_SUCCESS"), slices.Contains(partitions, name); got != want {
			t.Errorf("%s: %s has a marker: %v, want %v", when, name, got, want)
		}
	}
	ids := slices.Concat(hive.Query(t, "SELECT id FROM "+table.String())...)
	slices.Sort(ids)
	if got := strings.Join(ids, " "); got != rows {
		t.Errorf("%s: Hive reads %q, want %q", when, got, rows)
	}
}
