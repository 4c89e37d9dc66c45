//go:build slow

package sql

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/metastore"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func (e engine) relocates(t *testing.T) {
	catalog := e.catalog(t)
	table := e.table(t, testcluster.Table{Type: testcluster.Managed, Keys: []string{"h int"}}, "new/h=1", "new/h=2", "new/h=3", "new/a b")
	for _, value := range []string{"1", "2", "02", "03", "4"} {
		e.AddPartitions(t, table, []testcluster.Partition{
			{Values: []string{value}, Location: table.Location + "/old/h=" + value, Parameters: map[string]string{"owner": "pay"}},
		})
	}
	e.Remove(t, table.Location+"/old")
	files := e.Snapshot(t, table.Location)
	read, err := catalog.Table(t.Context(), table.String())
	must(t, err)
	move := func(name, directory string) error {
		return catalog.Relocate(t.Context(), read, []reconcile.Change{{Partition: name, Location: table.Location + "/" + directory}})
	}

	must(t, move("h=1", "new/h=1"))
	same(t, "rows", e.server.Query(t, "SELECT id FROM "+table.String()+" WHERE h = 1"), [][]string{{"1"}})
	for name, directory := range map[string]string{"h=02": "new/h=2", "h=03": "new/h=3"} {
		if err := move(name, directory); !errors.As(err, new(reconcile.Rejections)) {
			t.Errorf("moving %s, which SQL cannot single out, gave %v", name, err)
		}
	}
	want := map[string]string{"1": "new/h=1", "2": "old/h=2", "02": "old/h=02", "03": "old/h=03", "4": "new/a b"}
	// Hive takes only a location that is a valid URI as it stands.
	if err := move("h=4", "new/a b"); e.spark {
		must(t, err)
	} else {
		same(t, "a blank is a rejection", errors.As(err, new(reconcile.Rejections)), true)
		want["4"] = "old/h=4"
	}
	same(t, "partitions", e.registered(t, table), want)
	for _, p := range e.Partitions(t, table) {
		same(t, p.Name+": owner", p.Parameters["owner"], "pay")
	}
	same(t, "files", e.Snapshot(t, table.Location), files)
}

func (e engine) keepsNoWrongCount(t *testing.T) {
	catalog, table := e.catalog(t), e.table(t, testcluster.Table{Keys: []string{"h int"}}, "new")
	e.AddPartitions(t, table, []testcluster.Partition{{Values: []string{"1"}, Location: table.Location + "/old", Parameters: map[string]string{
		"numFiles": "1", "totalSize": "2", "numFilesErasureCoded": "0", "numRows": "1", "COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`,
	}}})
	read, err := catalog.Table(t.Context(), table.String())
	must(t, err)
	move := reconcile.Change{Partition: "h=1", Location: table.Location + "/new", Files: 1, Bytes: 10}
	says(t, fmt.Sprint(catalog.Relocate(t.Context(), read, []reconcile.Change{move})), "statistics of other files")
	move.Bytes = 2
	must(t, catalog.Relocate(t.Context(), read, []reconcile.Change{move}))
	same(t, "partitions", e.registered(t, table), map[string]string{"1": "new"})
}

func (e engine) printedControls(t *testing.T) {
	const value, controls = "a\u009b\u202eb\u2028", "\u009b\u202e\u2028"
	table := e.table(t, testcluster.Table{}, "v="+value, "new%3A")
	adds := e.Run(t, "--table", table.String(), "--output", "sql").Stdout
	moves, err := hiveql.MoveScript(table.String(), []hiveql.Partition{{Name: "v=" + value, Location: table.Location + "/new%3A"}})
	must(t, err)
	same(t, "a control character is printed", strings.ContainsAny(adds+moves, controls), false)
	e.server.Beeline(t, adds+moves)
	same(t, "partitions", e.registered(t, table), map[string]string{value: "new%3A"})
	same(t, "files", len(e.Snapshot(t, table.Location)), 4)
}

func (e engine) dryRunForetellsDrops(t *testing.T) {
	for _, route := range e.routes()[1:] {
		table := e.table(t, testcluster.Table{Keys: []string{"h int", "v string"}}, "h=1/v=abc")
		e.AddPartition(t, table, table.Location+"/h=1/v=abc", "1", "abc")
		for _, values := range [][]string{{"1", "a.c"}, {"08", "padded"}, {"2", "plain"}} {
			e.AddPartition(t, table, table.Location+"/gone", values...)
		}
		e.Remove(t, table.Location+"/gone")
		planned := e.run(t, 0, table, append(route, "--drop-dangling", "--dry-run")...)
		done := e.run(t, 0, table, append(route, "--drop-dangling")...)
		same(t, "drops", done.Dropped, planned.Dropped)
		same(t, "findings", done.Findings, planned.Findings)
		same(t, "partitions", e.PartitionNames(t, table), []string{"h=08/v=padded", "h=1/v=a.c", "h=1/v=abc"})
	}
}

func (e engine) otherCatalog(t *testing.T) {
	for catalog, exit := range map[string]int{"hive": 0, "spark": 1} {
		table, dir := e.table(t, testcluster.Table{}, "v=1"), t.TempDir()
		must(t, e.Site().With(testcluster.Site{testcluster.HiveSite: {"metastore.catalog.default": catalog}}).Write(dir))
		result := e.Run(t, "--table", table.String(), "--conf-dir", dir, e.bySQL())
		if result.Exit != exit || exit != 0 && !strings.Contains(result.Stderr, "metastore.catalog.default") {
			t.Errorf("%s: %s", catalog, result)
		}
		same(t, catalog+": partitions", len(e.PartitionNames(t, table)), 1-exit)
	}
}

// proxyUser sees who the engine takes us for by the owner of a directory that it has created.
func (e engine) proxyUser(t *testing.T) {
	table := e.table(t, testcluster.Table{})
	add := func(user, proxy string) error {
		t.Setenv("HADOOP_PROXY_USER", proxy)
		catalog, err := metastore.New(metastore.Config{HiveServer: e.server.URL(), User: user})
		must(t, err)
		defer catalog.Close()
		read := reconcile.Table{Name: table.String(), Keys: []reconcile.Key{{Name: "v", Type: "string"}}}
		_, err = catalog.Add(t.Context(), read, []reconcile.NewPartition{{Name: "v=1", Values: []string{"1"}, Location: table.Location + "/v=1"}})
		return err
	}
	says(t, fmt.Sprint(add(testcluster.HiveUser, "ann")), "user=ann")
	must(t, add(testcluster.HiveUser, testcluster.User))
	same(t, "owner", e.Snapshot(t, table.Location)["v=1"].Owner, testcluster.User)
}
