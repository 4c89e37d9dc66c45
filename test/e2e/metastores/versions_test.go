//go:build slow

package metastores

import (
	"context"
	_ "embed"
	"errors"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	tc "github.com/hivereconcile/hive-reconcile/test/testcluster"
)

//go:embed testdata/metastore-4.0.xml
var pom40 string

var metastore40 = tc.Distribution{Name: "metastore-4.0", Java: 8, POM: pom40}

func TestEveryVersion(t *testing.T) {
	versions := []tc.Distribution{tc.Hive1, tc.Hive4}
	if tc.WholeMatrix() {
		versions = append(versions, tc.Hive2, tc.Hive3, metastore40)
	}
	for _, hive := range versions {
		t.Run(hive.Name, func(t *testing.T) {
			c := tc.Shared(t)
			if hive != tc.Hive4 {
				c = c.WithOwnMetastore(t, tc.MetastoreOptions{Distribution: hive})
			}
			// Naming the default catalog works on a server that has none, too.
			conformance.Catalog(t, connect(t, c, tc.Settings{"metastore.catalog.default": "hive"}), conformance.OnCluster(c))
			t.Run("edits keep all else", func(t *testing.T) { editsKeepAllElse(t, c) })
			t.Run("numbers", func(t *testing.T) { spellsNumbers(t, c, hive == tc.Hive4 || hive == metastore40) })

			table := newTable(t, c, "v=1")
			ends(t, run(t, c, tc.Settings{"metastore.catalog.default": "spark"}, nil, "--table", table.String()), 1, `no catalog "spark"`)
			catalog := connect(t, c, nil)
			read, err := catalog.Table(t.Context(), table.String())
			must(t, err)
			c.DropTable(t, table)
			_, err = catalog.Add(t.Context(), read, []reconcile.NewPartition{{Name: "v=1", Values: []string{"1"}, Location: table.Location + "/v=1"}})
			if !errors.Is(err, reconcile.ErrNoSuchTable) {
				t.Errorf("adding to a dropped table gave %v", err)
			}
		})
	}
}

// editsKeepAllElse uses a partition with another format than its table's, and statistics that its files belie.
func editsKeepAllElse(t *testing.T, c *tc.Cluster) {
	table := c.CreateTable(t, tc.Table{Type: tc.Managed, Keys: []string{"h int"}, Location: c.TempDir(t)})
	fill(t, c, table.Location, "h=08", "new")
	get := func(value string) (p *hms.Partition) {
		c.WithMetastore(t, func(ctx context.Context, client *tc.MetastoreClient) (err error) {
			p, err = client.GetPartition(ctx, table.DB, table.Name, []string{value})
			return err
		})
		return p
	}
	p := hms.NewPartition()
	p.DbName, p.TableName, p.Values, p.Sd = table.DB, table.Name, []string{"08"}, c.GetTable(t, table).Sd
	p.Sd.Location, p.Sd.InputFormat, p.Sd.SerdeInfo.Parameters = table.Location+"/h=08", tc.ORC.Input, map[string]string{"field.delim": "\x01"}
	p.Parameters = map[string]string{"owner": "pay", "numRows": "7", "numFiles": "5", "totalSize": "99", "numFilesErasureCoded": "0", "COLUMN_STATS_ACCURATE": "true"}
	c.WithMetastore(t, func(ctx context.Context, client *tc.MetastoreClient) error {
		_, err := client.AddPartition(ctx, p)
		return err
	})
	want, files := get("08"), c.Snapshot(t, table.Location)

	catalog := connect(t, c, nil)
	read, err := catalog.Table(t.Context(), table.String())
	must(t, err)
	want.Sd.Location = table.Location + "/new"
	must(t, catalog.Relocate(t.Context(), read, []reconcile.Change{{Partition: "h=08", Location: want.Sd.Location}}))
	same(t, "the moved partition", get("08"), want)

	must(t, catalog.Copy(t.Context(), read, "h=08", "h=8"))
	must(t, catalog.Drop(t.Context(), read, []string{"h=08"}))
	same(t, "the copy's storage", get("8").Sd, want.Sd)
	same(t, "the copy's parameters", get("8").Parameters, want.Parameters)
	same(t, "files", c.Snapshot(t, table.Location), files)
}

func outlivesRestart(t *testing.T, c *tc.Cluster) {
	table, catalog := newTable(t, c, "v=1"), connect(t, c, nil)
	read, err := catalog.Table(t.Context(), table.String())
	must(t, err)
	add := func() error {
		_, err := catalog.Add(t.Context(), read, []reconcile.NewPartition{{Name: "v=1", Values: []string{"1"}, Location: table.Location + "/v=1"}})
		return err
	}
	must(t, c.Metastore.Restart(t.Context()))
	must(t, add())
	same(t, "partitions", c.PartitionNames(t, table), []string{"v=1"})
}
