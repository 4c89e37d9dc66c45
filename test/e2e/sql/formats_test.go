//go:build slow

package sql

import (
	"fmt"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// enginesOwnFormats reads what the engine made itself, with whatever it adds to a table or to a partition.
func (e engine) enginesOwnFormats(t *testing.T) {
	definitions := map[string]string{
		"delimited": "EXTERNAL TABLE %s (id int) PARTITIONED BY (v string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ' '",
		"bucketed":  "EXTERNAL TABLE %s (id int) PARTITIONED BY (v string) CLUSTERED BY (id) INTO 4 BUCKETS STORED AS ORC",
	}
	if e.spark {
		definitions["csv"] = "TABLE %s (id int, v string) USING csv OPTIONS (sep '|') PARTITIONED BY (v)"
		definitions["source"] = "TABLE %s (id int, v string) USING parquet PARTITIONED BY (v) CLUSTERED BY (id) INTO 4 BUCKETS"
	}
	database, catalog := e.Database(t), hiveql.Scripted(e.catalog(t))
	for name, definition := range definitions {
		table := testcluster.Table{DB: database, Name: name}
		e.server.Query(t, fmt.Sprintf("CREATE "+definition+" LOCATION '%s'", table, e.TempDir(t)),
			"ALTER TABLE "+table.String()+" ADD PARTITION (v='1')")
		read, err := catalog.Table(t.Context(), table.String())
		must(t, err)
		whole := e.GetTable(t, table)
		const sparksBuckets = "spark.sql.sources.schema.numBuckets"
		if name == "source" {
			same(t, name+": Spark's buckets", read.Properties[sparksBuckets], whole.Parameters[sparksBuckets])
		}
		stored := whole.Sd
		same(t, name+": classes", []string{read.InputFormat, read.Serde}, []string{stored.InputFormat, stored.SerdeInfo.SerializationLib})
		same(t, name+": buckets", read.Buckets, max(stored.NumBuckets, 0))
		same(t, name+": columns", read.Columns, []reconcile.Column{{Name: "id", Type: "int"}})
		same(t, name+": format only", read.Traits.DescribesFormatOnly, true)

		descriptors, err := catalog.(reconcile.Describer).Descriptors(t.Context(), read, []string{"v=1"})
		must(t, err)
		got := descriptors["v=1"]
		got.Parameters = nil
		same(t, name+": the partition's format", got, reconcile.Descriptor{
			InputFormat: read.InputFormat, Serde: read.Serde, SerdeProperties: read.SerdeProperties,
			Columns: read.Columns, Buckets: read.Buckets,
		})
	}
}

// plainNumbers checks that each report and script names the partition as the engine stores it.
func (e engine) plainNumbers(t *testing.T) {
	for _, route := range e.routes()[1:] {
		table := e.table(t, testcluster.Table{Keys: []string{"h int"}}, "h=08")
		added := e.run(t, 0, table, route...).Added
		same(t, "added", added, []struct{ Partition, Location string }{{"h=8", table.Location + "/h=08"}})
		same(t, "names", e.PartitionNames(t, table), []string{"h=8"})
	}
	table := e.table(t, testcluster.Table{Keys: []string{"h int"}}, "h=08")
	says(t, e.Run(t, "--table", table.String(), "--output", "sql").Stdout, "(`h`='8')")
}
