//go:build slow

package engines

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const null = "(null)"

// sample is a table with one row for each value of its key k. A row's id is the value's position.
type sample struct {
	Name string
	// Hive, Trino and Arrow name the key's type.
	Hive, Trino, Arrow string
	Values             []string
}

var samples = []sample{
	{"string", "string", "varchar", "string", []string{"Zürich", "東京 😀", "a+b c", "a/b=c:d#e", "5%", "%41", "NULL", null}},
	{"varchar", "varchar(2)", "varchar(2)", "string", []string{"東京", "a"}},
	{"char", "char(3)", "char(3)", "string", []string{"ü", "abc", null}},
	{"binary", "binary", "varbinary", "binary", []string{"a b", "ü"}},
	{"bigint", "bigint", "bigint", "int64", []string{"-9223372036854775808", "0", null}},
	{"double", "double", "double", "double", []string{"1", "0.0001", "1e21", "Infinity", "-Infinity"}},
	{"nan", "double", "double", "double", []string{"NaN"}},
	{"float", "float", "real", "float", []string{"0.1", "16777216"}},
	{"decimal", "decimal(20,10)", "decimal(20,10)", "decimal", []string{"1.5", "0", "-0.0000000001"}},
	{"boolean", "boolean", "boolean", "bool", []string{"true", "false", null}},
	{"date", "date", "date", "date32", []string{"2020-01-05", "9999-12-31", null}},
	{"timestamp", "timestamp", "timestamp", "timestamp[us]", []string{"2020-01-05 00:00:00", "2020-01-05 01:02:03.45"}},
	{"microseconds", "timestamp", "timestamp", "timestamp[us]", []string{"2020-01-05 01:02:03.456789"}},
	{"instant", "timestamp", "timestamp", "instant", []string{"2020-01-05 23:02:03"}},
}

// byHand are directories that scripts and other programs write, in the order of the values.
var byHand = []struct {
	sample
	directories []string
}{
	{sample{"int", "int", "integer", "", []string{"2", "10", null}}, []string{"02", "10", "NULL"}},
	{sample{"date", "date", "date", "", []string{"2022-06-03", "2028-04-17", null}}, []string{"2022-6-3", "2028-04-17%2000%3A00%3A00", "__DEFAULT_PARTITION__"}},
	{sample{"timestamp", "timestamp", "timestamp", "", []string{"2028-04-17 06:30:00"}}, []string{"2028-04-17T06%3A30"}},
	{sample{"boolean", "boolean", "boolean", "", []string{"true"}}, []string{"True"}},
}

// written is a sample's files.
type written struct {
	sample
	table testcluster.Table
}

func (s sample) at(root, writer string, format testcluster.Format) written {
	name := writer + "_" + s.Name
	return written{s, testcluster.Table{Name: name, Keys: []string{"k " + s.Hive}, Format: format, Location: root + "/" + name}}
}

func writeWithPython(t *testing.T, c *testcluster.Cluster, root string, samples ...sample) (tables []written) {
	python, err := testcluster.PythonWriters(t.Context())
	must(t, err)
	input, err := json.Marshal(samples)
	must(t, err)
	local := t.TempDir()
	cmd := exec.CommandContext(t.Context(), python, "write.py", local, null)
	cmd.Stdin = bytes.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("write.py: %v\n%s", err, out)
	}
	must(t, fs.WalkDir(os.DirFS(local), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(local + "/" + path)
		c.WriteFile(t, root+"/"+path, content, longAgo())
		return err
	}))
	for _, s := range samples {
		for _, writer := range []string{"duckdb", "pyarrow", "polars"} {
			tables = append(tables, s.at(root, writer, testcluster.Parquet))
		}
	}
	return tables
}

func writeWithSpark(t *testing.T, spark engine, root string) (tables []written) {
	scratch := spark.Database(t)
	for _, s := range samples {
		w := s.at(root, "spark", testcluster.Parquet)
		var rows []string
		for id, value := range s.Values {
			rows = append(rows, fmt.Sprintf("(%d, %s)", id, literal(value, s.Hive)))
		}
		spark.execute(t, "CREATE TABLE %s.%s USING parquet PARTITIONED BY (k) LOCATION '%s' AS SELECT * FROM VALUES %s AS rows(id, k)",
			scratch, w.table.Name, w.table.Location, strings.Join(rows, ", "))
		tables = append(tables, w)
	}
	return tables
}

func writeByHand(t *testing.T, c *testcluster.Cluster, root string) (tables []written) {
	for _, s := range byHand {
		w := s.at(root, "script", testcluster.Text)
		for id, directory := range s.directories {
			c.WriteFile(t, w.table.Location+"/k="+directory+"/rows", fmt.Appendln(nil, id), longAgo())
		}
		tables = append(tables, w)
	}
	return tables
}

func literal(value, kind string) string {
	if value == null {
		return "NULL"
	}
	return fmt.Sprintf("CAST('%s' AS %s)", value, kind)
}
