//go:build slow

package engines

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func (e engine) rename(t *testing.T, from, to string) {
	t.Helper()
	must(t, e.HDFS(t, testcluster.User).Rename(testcluster.PathOf(from), testcluster.PathOf(to)))
}

// patterns shows the harm of registering such a directory, and that the name we advise does none.
func (l *lab) patterns(t *testing.T) {
	spark := l.spark(t)
	harmed := spark.textTable(t, "k=ab", "k=a*", "k=[x]")
	spark.AddPartition(t, harmed, harmed.Location+"/k=ab", "ab")
	spark.AddPartition(t, harmed, harmed.Location+"/k=a*", "a*")
	spark.scans(t, harmed, "0 0 1")
	spark.AddPartition(t, harmed, harmed.Location+"/k=[x]", "[x]")
	spark.failsToScan(t, harmed, "matches 0 files")
	for value, because := range map[string]string{"${x}": "matches 0 files", `a\b`: "does not exist"} {
		alone := spark.textTable(t, "k="+value)
		spark.AddPartition(t, alone, alone.Location+"/k="+value, value)
		spark.failsToScan(t, alone, because)
	}

	table := spark.textTable(t, "k=ab", "k=a*", "k=[x]", "k=a},b]")
	reports(t, spark.reconcile(t, 0, table), "bad_value k=a*", "bad_value k=[x]")
	spark.scans(t, table, "0 3")
	spark.rename(t, table.Location+"/k=a*", table.Location+"/k=a%2A")
	spark.rename(t, table.Location+"/k=[x]", table.Location+"/k=%5Bx%5D")
	reports(t, spark.reconcile(t, 0, table))
	spark.scans(t, table, "0 1 2 3")
}

// nested holds the finding's words to what the engines do by default.
func (l *lab) nested(t *testing.T) {
	trino, spark := l.both(t)
	forced := func(e engine) testcluster.Table {
		table := e.textTable(t, "k=mon", "k=tue/shift=1")
		reports(t, e.reconcile(t, 0, table), "nested k=tue/shift=1")
		e.reconcile(t, 0, table, "--force")
		if !slices.Contains(e.PartitionNames(t, table), "k=tue") {
			t.Error("--force did not add k=tue")
		}
		return table
	}
	trino.scans(t, forced(trino), "0")
	spark.failsToScan(t, forced(spark), "is a directory")
}

// paddedNumbers has the engines' own repairs run after ours. They know a partition only by its directory's name.
func (l *lab) paddedNumbers(t *testing.T) {
	trino, spark := l.bothOnHive2(t)
	table := spark.CreateTable(t, testcluster.Table{Keys: []string{"hour int"}})
	for _, hour := range []int{0, 2, 10} {
		spark.WriteFile(t, fmt.Sprintf("%s/hour=%02d/rows", table.Location, hour), fmt.Appendln(nil, hour), time.Time{})
	}
	spark.age(t, table.Location, time.Hour)
	reports(t, spark.reconcile(t, 0, table))

	sync := fmt.Sprintf("CALL system.sync_partition_metadata('%s', '%s', '%%s')", table.DB, table.Name)
	for _, repair := range []struct {
		engine
		statement string
	}{
		{trino, "SELECT 'our repair alone'"},
		{trino, fmt.Sprintf(sync, "DROP")},
		{trino, fmt.Sprintf(sync, "ADD")},
		{trino, fmt.Sprintf(sync, "FULL")},
		{spark, "MSCK REPAIR TABLE " + table.String()},
	} {
		repair.job(t, repair.statement)
		both := fmt.Sprintf("SELECT 'scan' AS asked, id FROM %s UNION ALL SELECT 'two', id FROM %[1]s WHERE hour = 2", table)
		for _, e := range []engine{trino, spark} {
			if got, want := e.rows(t, both), "scan:0 scan:10 scan:2 two:2"; got != want {
				t.Errorf("after %s, %s reads %q, want %q", repair.statement, e.name, got, want)
			}
		}
	}
	reports(t, spark.reconcile(t, 0, table))
}
