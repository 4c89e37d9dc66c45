package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

//go:embed WritePlays.java
var writePlaysSource string

const day = "2020-08-29"

var (
	writtenHours    = []string{"00", "01", "02", "03", "04"}
	registeredHours = []string{"00", "01", "04", "05"}
)

func hourDir(hour string) string { return "dt=" + day + "/hour=" + hour }

// demo shows a table that lost two commits, before and after a run of the binary.
func demo(ctx context.Context, c *testcluster.Cluster, binary string) error {
	return withFixtures(func(t testcluster.T) {
		table := createIncident(ctx, t, c)
		fmt.Printf("\nA Flink job writes to %s, and has lost two commits:\n\n", table)
		showPartitions(t, c, table)

		fmt.Printf("\n$ reconcile --table %s\n", table)
		check(t, inForeground(ctx, binaryEnv(c), binary, "--table", table.String()).Run())

		fmt.Print("\nAfterwards:\n\n")
		if invisible := showPartitions(t, c, table); invisible > 0 {
			t.Fatalf("%d hours are still missing from the metastore", invisible)
		}
	})
}

// createIncident creates a table whose hours 02 and 03 are not registered, and whose hour 05 has no directory.
func createIncident(ctx context.Context, t testcluster.T, c *testcluster.Cluster) testcluster.Table {
	c.CreateDatabase(t, "rt_dwd")
	table := c.CreateTable(t, testcluster.Table{
		DB: "rt_dwd", Name: "dwd_music_copyright_test", Type: testcluster.Managed, Format: testcluster.Parquet,
		Columns: []string{"song_id bigint", "owner string"}, Keys: []string{"dt string", "hour string"},
		Properties: map[string]string{
			"connector": "HiveCatalog",
			"partition.time-extractor.timestamp-pattern": "$dt $hour:00:00",
			"sink.partition-commit.delay":                "1 min",
			"sink.partition-commit.policy.kind":          "metastore,success-file",
			"sink.partition-commit.trigger":              "partition-time",
			"sink.rolling-policy.check-interval":         "30s",
			"sink.rolling-policy.rollover-interval":      "1min",
			"sink.rolling-policy.file-size":              "1MB",
		},
	})
	for i, content := range parquetFiles(ctx, t, c, writtenHours) {
		dir, written := table.Location+"/"+hourDir(writtenHours[i]), time.Now().Add(time.Duration(i-6)*time.Hour)
		c.WriteFile(t, fmt.Sprintf("%s/part-0-%d", dir, i), content, written)
		if slices.Contains(registeredHours, writtenHours[i]) {
			c.WriteFile(t, dir+"/_SUCCESS", nil, written)
		}
		c.SetModTime(t, dir, written)
	}
	for _, hour := range registeredHours {
		c.AddPartition(t, table, "", day, hour)
	}
	c.Remove(t, table.Location+"/"+hourDir("05"))
	return table
}

// parquetFiles has Parquet's own library write a file for each name.
func parquetFiles(ctx context.Context, t testcluster.T, c *testcluster.Cluster, names []string) (files [][]byte) {
	program := testcluster.Java{Name: "parquet", Distribution: testcluster.Hive4, Main: "WritePlays", Args: names}
	classes, err := program.Distribution.Compile(ctx, program.Main, writePlaysSource)
	check(t, err)
	program.ClassPath = []string{classes}
	_, err = c.RunJava(ctx, program)
	check(t, err)
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(c.Dir, program.Name, name))
		check(t, err)
		files = append(files, content)
	}
	return files
}

// showPartitions asks HDFS and the metastore about each hour, and returns how many have data that no query sees.
func showPartitions(t testcluster.T, c *testcluster.Cluster, table testcluster.Table) (invisible int) {
	const format = "  %-22s  %-7s  %-9s  %s\n"
	answer := map[bool]string{true: "yes", false: "-"}
	registered := c.PartitionNames(t, table)
	fmt.Printf(format, "partition", "on HDFS", "_SUCCESS", "in the metastore")
	for _, hour := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(writtenHours, registeredHours)))) {
		name := hourDir(hour)
		onHDFS, known := c.Exists(t, table.Location+"/"+name), slices.Contains(registered, name)
		verdict := answer[known]
		if onHDFS && !known {
			verdict = "NO: invisible to every query"
			invisible++
		}
		fmt.Printf(format, name, answer[onHDFS], answer[c.Exists(t, table.Location+"/"+name+"/_SUCCESS")], verdict)
	}
	return invisible
}
