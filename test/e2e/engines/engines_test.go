//go:build slow

package engines

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// engine is a query engine, and the cluster whose metastore it reads.
type engine struct {
	*testcluster.Cluster
	name  string
	query func(ctx context.Context, statement string) ([][]string, error)
}

// lab starts each engine once, when a test first asks for it.
type lab struct {
	// hive4 has the metastore that Trino reads. Spark needs an older one, over the same files.
	hive4                  *testcluster.Cluster
	startTrino, startSpark func() (engine, error)
}

func TestEngines(t *testing.T) {
	l := newLab(t)
	t.Run("values", l.values)
	t.Run("patterns", l.patterns)
	t.Run("nested", l.nested)
	t.Run("failed overwrite", l.failedOverwrite)
	t.Run("moved table", l.movedTable)
	t.Run("dead stream", l.deadStream)
	t.Run("daemon beside a writer", l.daemonBesideAWriter)
}

func newLab(t *testing.T) *lab {
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{})
	return &lab{
		hive4: c,
		startTrino: sync.OnceValues(func() (engine, error) {
			// Column statistics have no bearing on partitions, and cost Derby most of each insert.
			server, err := c.StartTrino(t.Context(), testcluster.TrinoOptions{Properties: []string{"hive.collect-column-statistics-on-write=false"}})
			return engine{c, "Trino", server.TryQuery}, err
		}),
		startSpark: sync.OnceValues(func() (engine, error) { return startSpark(t.Context(), c) }),
	}
}

func startSpark(ctx context.Context, c *testcluster.Cluster) (engine, error) {
	metastore, err := c.StartMetastore(ctx, testcluster.MetastoreOptions{Name: "hive2", Distribution: testcluster.Hive2})
	if err != nil {
		return engine{}, err
	}
	older, err := c.Using(metastore)
	if err != nil {
		return engine{}, err
	}
	server, err := older.StartSQL(ctx, testcluster.SQLOptions{Distribution: testcluster.Spark3, Tuning: testcluster.LightSpark()})
	query := func(ctx context.Context, statement string) ([][]string, error) {
		return server.TryQuery(ctx, statement)
	}
	return engine{older, "Spark", query}, err
}

func (l *lab) trino(t *testing.T) engine {
	t.Helper()
	trino, err := l.startTrino()
	must(t, err)
	return trino
}

func (l *lab) spark(t *testing.T) engine {
	t.Helper()
	spark, err := l.startSpark()
	must(t, err)
	return spark
}

// both starts the engines side by side. Asking for each again reports a failure.
func (l *lab) both(t *testing.T) (trino, spark engine) {
	t.Helper()
	var starting sync.WaitGroup
	starting.Go(func() { _, _ = l.startTrino() })
	starting.Go(func() { _, _ = l.startSpark() })
	starting.Wait()
	return l.trino(t), l.spark(t)
}

// rows returns the result in order, with a colon between columns and a blank between rows, or else the error.
func (e engine) rows(t *testing.T, statement string) string {
	t.Helper()
	rows, err := e.query(t.Context(), statement)
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, ":"))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func (e engine) execute(t *testing.T, format string, args ...any) {
	t.Helper()
	_, err := e.query(t.Context(), fmt.Sprintf(format, args...))
	must(t, err)
}

// scans checks the ids that a full scan returns.
func (e engine) scans(t *testing.T, table testcluster.Table, want string) {
	t.Helper()
	if got := e.rows(t, "SELECT id FROM "+table.String()); got != want {
		t.Errorf("%s reads %.300q, want %q", e.name, got, want)
	}
}

// failsToScan checks that a full scan fails, and why.
func (e engine) failsToScan(t *testing.T, table testcluster.Table, because string) {
	t.Helper()
	if got := e.rows(t, "SELECT id FROM "+table.String()); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, because) {
		t.Errorf("%s reads %.600q, want a failure that says %q", e.name, got, because)
	}
}

// textTable has the key k, and in each directory one row, whose id counts from 0.
func (e engine) textTable(t *testing.T, directories ...string) testcluster.Table {
	t.Helper()
	table := e.CreateTable(t, testcluster.Table{Keys: []string{"k string"}, Location: e.TempDir(t) + "/t"})
	for id, directory := range directories {
		e.WriteFile(t, table.Location+"/"+directory+"/rows", fmt.Appendln(nil, id), longAgo())
	}
	return table
}

func longAgo() time.Time { return time.Now().Add(-19 * time.Hour) }

// reconcile runs the binary on a table, checks its exit code, and returns its findings as "reason path".
func (e engine) reconcile(t *testing.T, exit int, table testcluster.Table, args ...string) (findings []string) {
	t.Helper()
	result := e.Run(t, append(args, "--table", table.String(), "--output", "json")...)
	var report struct {
		Tables []struct {
			Findings []struct{ Reason, Path string }
		}
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Exit != exit {
		t.Fatalf("reconcile %q: want exit %d and a report, got %s", args, exit, result)
	}
	for _, table := range report.Tables {
		for _, finding := range table.Findings {
			findings = append(findings, finding.Reason+" "+finding.Path)
		}
	}
	return findings
}

func reports(t *testing.T, findings []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(findings)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the findings are %q, want %q", findings, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
