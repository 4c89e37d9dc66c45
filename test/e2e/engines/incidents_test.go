//go:build slow

package engines

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const (
	exitProblem = 4
	exitUnmet   = 6
)

func hasReason(findings []string, reason string) bool {
	return slices.ContainsFunc(findings, func(finding string) bool { return strings.HasPrefix(finding, reason+" ") })
}

// failedOverwrite has Spark clear a partition, and then fail on its first row.
func (l *lab) failedOverwrite(t *testing.T) {
	spark := l.spark(t)
	table := spark.CreateTable(t, testcluster.Table{Keys: []string{"k string"}, Format: testcluster.Parquet, Location: spark.TempDir(t)})
	spark.execute(t, "INSERT INTO %s VALUES (0, 'mon'), (1, 'tue')", table)
	spark.reconcile(t, 0, table, "--expect", "k=tue", "--settle", "0")

	overwrite := fmt.Sprintf("INSERT OVERWRITE %s PARTITION (k = 'tue') SELECT CAST(raise_error(string(id)) AS int) FROM range(1)", table)
	if _, err := spark.query(t.Context(), overwrite); err == nil {
		t.Fatal("the overwrite succeeded")
	}
	spark.execute(t, "REFRESH TABLE %s", table)
	spark.scans(t, table, "0")
	spark.reconcile(t, exitUnmet, table, "--expect", "k=tue", "--settle", "0")
	spark.reconcile(t, 0, table, "--expect", "k=mon", "--settle", "0")
}

// movedTable moves the files and the table's location, which leaves each partition pointing at the old place.
func (l *lab) movedTable(t *testing.T) {
	trino := l.trino(t)
	table := trino.textTable(t, "k=mon", "k=tue")
	trino.reconcile(t, 0, table)
	trino.scans(t, table, "0 1")

	stored := trino.GetTable(t, table)
	stored.Sd.Location = table.Location + "_new"
	trino.rename(t, table.Location, stored.Sd.Location)
	trino.WithMetastore(t, func(ctx context.Context, client *testcluster.MetastoreClient) error {
		return client.AlterTable(ctx, table.DB, table.Name, stored)
	})
	trino.failsToScan(t, table, "does not exist")
	reports(t, trino.reconcile(t, 0, table), "moved k=mon", "moved k=tue")

	if result := trino.Run(t, "fix", "--table", table.String()); result.Exit != 0 {
		t.Fatal(result)
	}
	trino.scans(t, table, "0 1")
	reports(t, trino.reconcile(t, 0, table))
}

func (l *lab) deadStream(t *testing.T) {
	const hour = "2006010215"
	trino := l.trino(t)
	table := trino.textTable(t, "k="+longAgo().UTC().Format(hour))
	trino.reconcile(t, 0, table)
	recent := fmt.Sprintf("SELECT id FROM %s WHERE k >= '%s'", table, time.Now().Add(-2*time.Hour).UTC().Format(hour))
	if rows := trino.rows(t, recent); rows != "" {
		t.Errorf("the last two hours have the rows %s", rows)
	}
	if findings := trino.reconcile(t, 0, table, "--stale-after", "2h"); !hasReason(findings, "stale") {
		t.Errorf("the findings are %q", findings)
	}

	trino.WriteFile(t, table.Location+"/k="+time.Now().UTC().Format(hour)+"/rows", []byte("1\n"), time.Time{})
	reports(t, trino.reconcile(t, 0, table, "--stale-after", "2h", "--settle", "0"))
	if rows := trino.rows(t, recent); rows != "1" {
		t.Errorf("the last two hours have the rows %q", rows)
	}
}
