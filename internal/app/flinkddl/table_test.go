package flinkddl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/golden"
)

func generic(options ...string) reconcile.Table {
	table := reconcile.Table{Properties: map[string]string{}}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		table.Properties["flink."+name] = value
	}
	return table
}

func TestStatements(t *testing.T) {
	schema := []string{
		"schema.0.name=id", "schema.0.data-type=BIGINT NOT NULL", "schema.0.comment=the user's; ${x}",
		"schema.1.name=at", "schema.1.data-type=TIME(0)",
		"schema.2.name=a.b", "schema.2.data-type=INT",
		"schema.3.name=twice", "schema.3.data-type=BIGINT", "schema.3.expr=id * 2",
		"schema.4.name=dt", "schema.4.data-type=STRING", "partition.keys.0.name=dt",
		"schema.watermark.0.rowtime=at", "schema.primary-key.columns=id", "comment=orders", "password=hunter2",
	}
	var out strings.Builder
	for _, table := range []reconcile.Table{
		generic(append(schema, "connector=filesystem", "path=s3://key:hunter2@b/t", "format=parquet",
			"sink.partition-commit.policy.kind=success-file", "partition.time-extractor.timestamp-pattern=$dt")...),
		generic(append(schema, "connector=filesystem", "path=/t", "format=csv", `csv.field-delimiter=\t`)...),
		generic("connector.type=kafka", "generic.table.schema.0.name=id", "generic.table.schema.0.type=INT"),
	} {
		rebuilt, err := Rebuild(table, "db.t_hive")
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&out, "%s\n%s\n\n", rebuilt.Statement, strings.Join(rebuilt.Losses, "\n"))
	}
	golden.Check(t, "statements", out.String())
}

func TestTablesThatCannotBeRebuilt(t *testing.T) {
	for want, table := range map[string]reconcile.Table{
		"no schema":             generic("connector=jdbc"),
		"not among its columns": generic("schema.0.name=id", "schema.0.data-type=INT", "partition.keys.0.name=dt"),
		"no column but":         generic("schema.0.name=at", "schema.0.data-type=TIME"),
		"not UTF-8":             generic("schema.0.name=id", "schema.0.data-type=INT", "comment=\xff"),
	} {
		if _, err := Rebuild(table, "db.t"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
