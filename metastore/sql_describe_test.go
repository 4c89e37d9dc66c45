package metastore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// rowsOf splits text as HiveServer2 splits its result file, and pads cells as Hive does.
func rowsOf(text string, padded bool) (rows [][]string) {
	for line := range strings.SplitSeq(text, "\n") {
		row := strings.Split(line, "|")
		for i := range row {
			if padded && row[i] != "" {
				row[i] = fmt.Sprintf("%-20s", row[i])
			}
		}
		rows = append(rows, row)
	}
	return rows
}

const hiveDescription = `# col_name|data_type|comment
id|int|a number,
or none

# Partition Information
# col_name|data_type|comment
DT|string|the day,
as text
price|decimal(4,1)|

# Detailed Table Information
CreateTime:|Sat Aug 29 02:00:00 UTC 2020
Location:|%s
Table Type:|EXTERNAL_TABLE
Table Parameters:
|EXTERNAL|TRUE
|sink.partition-commit.policy.kind|metastore,success-file
|note|\u6771\uD83D\uDE00\n\"a\\b\"

# Storage Information
SerDe Library:|a.LazySimpleSerDe
InputFormat:|a.TextInputFormat
Num Buckets:|-1
Storage Desc Params:
|path|/elsewhere`

func TestHivesDescription(t *testing.T) {
	d := parseDescription(rowsOf(fmt.Sprintf(hiveDescription, "/t"), true))
	want := reconcile.Table{
		Name: "db.t", Type: "EXTERNAL_TABLE", InputFormat: "a.TextInputFormat", Created: "Sat Aug 29 02:00:00 UTC 2020", Traits: reconcile.CatalogTraits{DearLookups: true},
		CreatedAt:       time.Date(2020, 8, 29, 2, 0, 0, 0, time.UTC),
		Keys:            []reconcile.Key{{Name: "dt", Type: "string"}, {Name: "price", Type: "decimal(4,1)"}},
		Properties:      map[string]string{"EXTERNAL": "TRUE", "sink.partition-commit.policy.kind": "metastore,success-file", "note": "東😀\n\"a\\b\""},
		SerdeProperties: map[string]string{"path": "/elsewhere"},
		Serde:           "a.LazySimpleSerDe", Columns: []reconcile.Column{{Name: "id", Type: "int"}},
	}
	if diff := cmp.Diff(want, d.table("db.t")); diff != "" || !d.listsProperties() {
		t.Error(diff)
	}
}

func TestALocationIsExactOrUnknown(t *testing.T) {
	for printed, want := range map[string]string{
		"/t":                         "/t",
		"hdfs://ns/t/v=a%20b":        "hdfs://ns/t/v=a%20b",
		"hdfs://ns/t/v=ends blank ":  "hdfs://ns/t/v=ends blank ",
		"hdfs://ns/t/v=long-line\nb": "",
		"hdfs://ns/t/v=long-line\n":  "",
		"hdfs://ns/t/v=long-tab|b":   "",
	} {
		d := parseDescription(rowsOf(fmt.Sprintf(hiveDescription, printed), true))
		if got, err := new(sqlCatalog).plainLocation(t.Context(), d, tableSection); got != want || err != nil {
			t.Errorf("%q reads as %q, %v", printed, got, err)
		}
	}
}

func TestSparksDescription(t *testing.T) {
	d := parseDescription(rowsOf(`id|int|
dt|string|
# Partition Information||
# col_name|data_type|comment
dt|string|
||
# Detailed Table Information||
Created Time|Sat Aug 29 02:00:00 UTC 2020|
Type|MANAGED|
Provider|parquet|
Table Properties|[a=1, b=2]|
Location|hdfs://ns/t|
InputFormat|a.ParquetInputFormat|
Partition Provider|Catalog|`, false))
	if d.listsProperties() || d.location(tableSection) != "hdfs://ns/t" {
		t.Errorf("lists properties: %v; location: %q", d.listsProperties(), d.location(tableSection))
	}
	d.addProperties([][]string{{"a", "1, b=2"}})
	want := reconcile.Table{
		Name: "db.t", Type: "MANAGED_TABLE", InputFormat: "a.ParquetInputFormat", Created: "Sat Aug 29 02:00:00 UTC 2020", Traits: reconcile.CatalogTraits{DearLookups: true},
		CreatedAt:  time.Date(2020, 8, 29, 2, 0, 0, 0, time.UTC),
		Keys:       []reconcile.Key{{Name: "dt", Type: "string"}},
		Properties: map[string]string{"a": "1, b=2", "spark.sql.sources.provider": "parquet", "spark.sql.partitionProvider": "catalog"},
		Columns:    []reconcile.Column{{Name: "id", Type: "int"}},
	}
	if diff := cmp.Diff(want, d.table("db.t")); diff != "" {
		t.Error(diff)
	}
}

func TestSparksSerdeProperties(t *testing.T) {
	for cell, want := range map[string]map[string]string{
		"":   nil,
		"[]": nil,
		"[field.delim=,, quote=], empty=, blank= ]": {"field.delim": ",", "quote": "]", "empty": "", "blank": " "},
		"[field.delim==, line.delim=\n, null=]":     {"field.delim": "=", "line.delim": "\n", "null": ""},
	} {
		if diff := cmp.Diff(want, sparkProperties(cell)); diff != "" {
			t.Errorf("%q: %s", cell, diff)
		}
	}
}

func TestOnlyAnUnambiguousCreationTimeIsRead(t *testing.T) {
	at := time.Date(2020, 8, 29, 2, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"Sat Aug 29 02:00:00 GMT 2020":       at,
		"Sat Aug 29 10:00:00 GMT+08:00 2020": at,
		"Fri Aug 28 22:30:00 GMT-03:30 2020": at,
		"Sat Aug 29 10:00:00 CST 2020":       {},
		"Thu Jan 01 00:00:00 UTC 1970":       {},
		"UNKNOWN":                            {},
	} {
		if got := parseJavaDate(text); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
