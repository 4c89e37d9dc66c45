//go:build slow

package sql

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hivereconcile/hive-reconcile/metastore"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// engine is a SQL server and the cluster below it.
type engine struct {
	*testcluster.Cluster
	server *testcluster.SQLServer
	spark  bool
}

func TestHiveServer2(t *testing.T) {
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{})
	engine{c, c.SQL(t, testcluster.SQLOptions{Distribution: testcluster.Hive40}), false}.suite(t)
}

func TestSparkThriftServer(t *testing.T) {
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{Distribution: testcluster.Hive2})
	engine{c, c.SQL(t, testcluster.SQLOptions{Distribution: testcluster.Spark3, Tuning: testcluster.LightSpark()}), true}.suite(t)
}

func (e engine) suite(t *testing.T) {
	t.Run("conformance", func(t *testing.T) { conformance.Catalog(t, e.catalog(t), conformance.OnCluster(e.Cluster)) })
	t.Run("acceptance", e.acceptance)
	t.Run("hostile names stay text", e.hostileNames)
	t.Run("printed SQL", e.printedSQL)
	t.Run("with the metastore for reads", e.withMetastore)
	t.Run("tables made by the engine", e.enginesOwnTables)
	t.Run("formats made by the engine", e.enginesOwnFormats)
	t.Run("plain numbers", e.plainNumbers)
	t.Run("transactional tables", e.transactional)
	t.Run("no drop deletes data", e.dropDeletesData)
	t.Run("a drop takes no other partition", e.dropsOnlyItsOwn)
	t.Run("respelled values", e.respelled)
	t.Run("a dry run foretells the drops", e.dryRunForetellsDrops)
	t.Run("relocates", e.relocates)
	t.Run("a move keeps no wrong count", e.keepsNoWrongCount)
	t.Run("control characters in printed SQL", e.printedControls)
	t.Run("another catalog", e.otherCatalog)
	if !e.spark {
		t.Run("proxy user", e.proxyUser)
	}
	t.Run("undo", e.undo)
	t.Run("globs", e.globs)
	t.Run("many partitions", e.manyPartitions)
}

func (e engine) catalog(t *testing.T) *metastore.Catalog {
	t.Helper()
	catalog, err := metastore.New(metastore.Config{HiveServer: e.server.URL(), User: testcluster.User})
	must(t, err)
	t.Cleanup(func() { catalog.Close() })
	return catalog
}

// withoutMetastore is the environment of a user who knows only HDFS and a JDBC URL.
func (e engine) withoutMetastore(t *testing.T) []string {
	site, dir := e.Site(), t.TempDir()
	delete(site, testcluster.HiveSite)
	must(t, site.Write(dir))
	return []string{"HADOOP_CONF_DIR=" + dir, "HIVE_CONF_DIR=" + dir, "HADOOP_USER_NAME=" + testcluster.User}
}

// bySQL is the flag that chooses the route.
func (e engine) bySQL() string { return "--hiveserver=" + e.server.URL() }

type tableReport struct {
	Table, Status, Refused, Error string
	Registered                    int
	Added, Dropped                []struct{ Partition, Location string }
	Findings                      []struct{ Reason, Path, Detail string }
}

func (e engine) runAll(t *testing.T, exit int, args ...string) []tableReport {
	t.Helper()
	result := e.Run(t, append(args, "--output", "json")...)
	var report struct{ Tables []tableReport }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Exit != exit || len(report.Tables) == 0 {
		t.Fatalf("reconcile %q: want exit %d and a report, got %s", args, exit, result)
	}
	return report.Tables
}

func (e engine) run(t *testing.T, exit int, table testcluster.Table, args ...string) tableReport {
	t.Helper()
	return e.runAll(t, exit, append(args, "--table", table.String())...)[0]
}

// table creates an external table on one string key, unless told otherwise, with a file in each directory.
func (e engine) table(t *testing.T, table testcluster.Table, directories ...string) testcluster.Table {
	t.Helper()
	if table.Keys == nil {
		table.Keys = []string{"v string"}
	}
	table.Location = cmp.Or(table.Location, e.TempDir(t))
	table = e.CreateTable(t, table)
	e.fill(t, table, directories...)
	return table
}

func (e engine) fill(t *testing.T, table testcluster.Table, directories ...string) {
	t.Helper()
	for _, directory := range directories {
		e.WriteFile(t, table.Location+"/"+directory+"/f", []byte("1\n"), time.Time{})
	}
}

// dangle registers partitions of a table with one key, and leaves them no directory.
func (e engine) dangle(t *testing.T, table testcluster.Table, values ...string) {
	t.Helper()
	for _, value := range values {
		location := table.Location + "/gone"
		e.AddPartition(t, table, location, value)
		e.Remove(t, location)
	}
}

// registered maps each partition's values to its location below the table's.
func (e engine) registered(t *testing.T, table testcluster.Table) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, p := range e.Partitions(t, table) {
		found[strings.Join(p.Values, ",")] = strings.TrimPrefix(p.Location, table.Location+"/")
	}
	return found
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func says(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not say %q", text, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
