//go:build slow

package engines

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

//go:embed testdata/Failing.java
var failingSource string

const slowTable = "slow_commit"

// engine is a query engine, and the cluster whose metastore it reads.
type engine struct {
	*testcluster.Cluster
	name string
	// query runs statements in one session, and returns the rows of the last.
	query func(ctx context.Context, statements ...string) ([][]string, error)
}

// lab starts each engine once, when a test first asks for it.
type lab struct {
	// Spark needs the older metastore. Trino has a catalog for each, over the same files.
	hive4, hive2 *testcluster.Cluster
	startTrino   func() (*testcluster.Trino, error)
	startSpark   func() (*testcluster.SQLServer, error)
	// slowCommits stands between Trino and hive4, and holds back its adds to a table named slowTable.
	slowCommits *watch.Relay
}

func TestEngines(t *testing.T) {
	l := newLab(t)
	// This one mostly waits, so the others run meanwhile.
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() { t.Run("daemon beside a slow commit", l.daemonBesideASlowCommit) })

	t.Run("values", l.values)
	t.Run("harm", l.harm)
	t.Run("publisher", l.publisher)
	t.Run("owners", l.owners)
	t.Run("ordinary writers", l.ordinaryWriters)
	t.Run("ordinary gaps", l.ordinaryGaps)
	t.Run("padded numbers", l.paddedNumbers)
	t.Run("patterns", l.patterns)
	t.Run("layouts", l.layouts)
	t.Run("nested", l.nested)
	t.Run("failed overwrite", l.failedOverwrite)
	t.Run("moved table", l.movedTable)
	t.Run("drop by Trino", l.dropByTrino)
	t.Run("dead stream", l.deadStream)
	t.Run("problems are heard", l.problemsAreHeard)
	t.Run("losses under flags", l.lossesUnderFlags)
	t.Run("healthy warehouse", l.healthyWarehouse)
	t.Run("daemon beside a writer", l.daemonBesideAWriter)
}

func newLab(t *testing.T) *lab {
	l := &lab{hive4: testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{})}
	older, err := l.hive4.StartMetastore(t.Context(), testcluster.MetastoreOptions{
		Name: "hive2", Distribution: testcluster.Hive2,
	})
	must(t, err)
	l.hive2, err = l.hive4.Using(older)
	must(t, err)
	l.slowCommits = watch.NewRelay(t, l.hive4.MetastoreAddr, "add_partitions", slowTable)
	l.startTrino = sync.OnceValues(func() (*testcluster.Trino, error) {
		return l.hive4.StartTrino(t.Context(), testcluster.TrinoOptions{
			Metastore: l.slowCommits.Addr, Catalogs: map[string]string{"hive2": older.Addr},
			// Column statistics have no bearing on partitions, and cost Derby most of each insert.
			Properties: []string{"hive.collect-column-statistics-on-write=false"},
		})
	})
	l.startSpark = sync.OnceValues(func() (*testcluster.SQLServer, error) { return startSpark(t.Context(), l.hive2) })
	return l
}

func startSpark(ctx context.Context, c *testcluster.Cluster) (*testcluster.SQLServer, error) {
	classes, err := testcluster.Spark3.Compile(ctx, "Failing", failingSource)
	if err != nil {
		return nil, err
	}
	tuning := testcluster.LightSpark()
	tuning.Jars = []string{classes}
	return c.StartSQL(ctx, testcluster.SQLOptions{Distribution: testcluster.Spark3, Tuning: tuning})
}

func (l *lab) trino(t *testing.T) engine {
	t.Helper()
	trino, err := l.startTrino()
	must(t, err)
	return engine{l.hive4, "Trino", trino.TryQuery}
}

func (l *lab) spark(t *testing.T) engine {
	t.Helper()
	spark, err := l.startSpark()
	must(t, err)
	return engine{l.hive2, "Spark", spark.TryQuery}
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

// bothOnHive2 is both, with Trino reading Spark's tables.
func (l *lab) bothOnHive2(t *testing.T) (trino, spark engine) {
	t.Helper()
	_, spark = l.both(t)
	server, _ := l.startTrino()
	return engine{l.hive2, "Trino", server.In("hive2").TryQuery}, spark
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

// age moves every time in a tree back, and keeps their order.
func (e engine) age(t *testing.T, location string, by time.Duration) {
	t.Helper()
	for path, file := range e.Snapshot(t, location) {
		e.SetModTime(t, location+"/"+path, file.ModTime.Add(-by))
	}
	e.SetModTime(t, location, time.Now().Add(-by))
}

// reconcile runs the binary on a table, checks its exit code, and returns its findings as "reason path".
func (e engine) reconcile(t *testing.T, exit int, table testcluster.Table, args ...string) (findings []string) {
	t.Helper()
	for _, ofTable := range e.reconcileEach(t, exit, table.String(), args...) {
		findings = append(findings, ofTable...)
	}
	return findings
}

// reconcileEach is reconcile for a glob, and returns the findings by db.table.
func (e engine) reconcileEach(t *testing.T, exit int, glob string, args ...string) map[string][]string {
	t.Helper()
	result := e.Run(t, append(args, "--table", glob, "--output", "json")...)
	var report struct {
		Tables []struct {
			Table    string
			Findings []struct{ Reason, Path string }
		}
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Exit != exit {
		t.Fatalf("reconcile %q: want exit %d and a report, got %s", args, exit, result)
	}
	findings := map[string][]string{}
	for _, table := range report.Tables {
		for _, finding := range table.Findings {
			findings[table.Table] = append(findings[table.Table], finding.Reason+" "+finding.Path)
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
