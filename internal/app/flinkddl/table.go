// Package flinkddl writes a Flink generic table's definition, which Flink keeps in properties, in HiveQL.
package flinkddl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var (
	storedAs = map[string]string{
		"parquet": "STORED AS PARQUET", "orc": "STORED AS ORC", "avro": "STORED AS AVRO", "csv": "STORED AS TEXTFILE",
		"json": "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\nSTORED AS TEXTFILE",
	}
	// sinkOption matches the options that mean the same on a Hive table. No other is kept, as it may be a secret.
	sinkOption       = regexp.MustCompile(`^flink\.(sink\.(partition-commit|rolling-policy)\.|partition\.time-extractor\.|auto-compaction|compaction\.)`)
	locationPassword = regexp.MustCompile(`(://[^/:@]*:)[^@]*@`)
	// harmlessDollar starts no ${…}, so it needs no escape and a time pattern stays readable.
	harmlessDollar = regexp.MustCompile(`\\044(\w)`)
)

// Table is a generic table rebuilt for Hive.
type Table struct {
	Statement         string
	Connector, Format string
	Keys              []string
	// ReadsFiles says that Hive can read the rows where they are.
	ReadsFiles bool
	// Losses name what is left out or changed.
	Losses []string

	properties map[string]string
	// err is the first reason why there can be no statement.
	err error
}

// Rebuild writes the statement that creates a Hive table of the given name. With an error, all but Statement is good.
func Rebuild(generic reconcile.Table, name string) (*Table, error) {
	t := &Table{properties: generic.Properties}
	t.Connector, t.Format = t.option("connector", "connector.type"), strings.ToLower(t.option("format", "format.type"))
	path := t.option("path", "connector.path")
	t.ReadsFiles = strings.EqualFold(t.Connector, "filesystem") && path != "" && storedAs[t.Format] != ""
	t.Keys = t.numbered("partition.keys.%d.name")
	if len(t.Keys) == 0 {
		for _, key := range generic.Keys {
			t.Keys = append(t.Keys, key.Name)
		}
	}
	name, t.err = hiveql.Table(name)
	columns, keys := t.schema()
	t.Statement = "CREATE EXTERNAL TABLE " + name + block("", columns) +
		t.comment("\n", cmp.Or(t.option("comment"), t.properties["comment"])) +
		block("\nPARTITIONED BY", keys) + "\n" + t.storage(path) + block("\nTBLPROPERTIES", t.sinkOptions()) + ";"
	return t, t.err
}

// option is the first of the names that has a value. Older versions of Flink use the later ones.
func (t *Table) option(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, t.properties["flink."+name])
	}
	return value
}

// numbered returns the values of an option whose name counts from 0.
func (t *Table) numbered(format string) (values []string) {
	for {
		value, stated := t.properties["flink."+fmt.Sprintf(format, len(values))]
		if !stated {
			return values
		}
		values = append(values, value)
	}
}

func (t *Table) schema() (columns, keys []string) {
	schema := "schema."
	if t.option(schema+"0.name") == "" {
		schema = "generic.table.schema." // Flink 1.10
	}
	names := t.numbered(schema + "%d.name")
	keys = make([]string, len(t.Keys))
	taken := map[string]bool{}
	for i, name := range names {
		key := slices.Index(t.Keys, name)
		definition := t.column(fmt.Sprintf("%s%d.", schema, i), key >= 0, taken)
		if key >= 0 {
			keys[key] = definition
		} else if definition != "" {
			columns = append(columns, definition)
		}
	}
	for _, column := range t.numbered(schema + "watermark.%d.rowtime") {
		t.Losses = append(t.Losses, "the watermark on "+column)
	}
	if columns := t.option(schema + "primary-key.columns"); columns != "" {
		t.Losses = append(t.Losses, "the primary key ("+columns+")")
	}
	switch i := slices.Index(keys, ""); {
	case len(names) == 0:
		t.err = errors.New("its properties hold no schema")
	case i >= 0:
		t.err = fmt.Errorf("its partition key %s is not among its columns", t.Keys[i])
	case len(columns) == 0:
		t.err = errors.New("no column but its partition keys has a Hive type")
	}
	return columns, keys
}

// column defines the one whose options start with the prefix, and returns "" if it is left out.
func (t *Table) column(prefix string, isKey bool, taken map[string]bool) string {
	flinkName, flinkType := t.option(prefix+"name"), t.option(prefix+"data-type", prefix+"type")
	kind, obstacle := hiveType(flinkType)
	// A key is in the path, and CSV goes by position, so neither can do without a column.
	needed := isKey
	switch {
	case t.option(prefix+"expr") != "":
		obstacle = errors.New("it is computed as " + t.option(prefix+"expr"))
	case t.option(prefix+"metadata") != "":
		obstacle = errors.New("it is the connector's metadata " + t.option(prefix+"metadata"))
	case t.Format == "csv" && t.ReadsFiles:
		needed = true
	}
	lose := func(effect string, why any) {
		t.Losses = append(t.Losses, fmt.Sprintf("%s %s is %s: %v", flinkName, flinkType, effect, why))
	}
	name, err := hiveql.Identifier(flinkName)
	badName := err != nil || strings.ContainsAny(flinkName, ".:,") || taken[strings.ToLower(flinkName)]
	errName := errors.New("Hive does not take that name") //nolint:staticcheck // Hive is a name
	if (obstacle != nil || badName) && !needed {
		lose("left out", cmp.Or(obstacle, errName))
		return ""
	}
	if badName {
		name = fmt.Sprintf("`column_%d`", len(taken))
		lose("named "+name, errName)
	}
	if obstacle != nil {
		kind = "string"
		lose("a string", obstacle)
	}
	taken[strings.ToLower(strings.Trim(name, "`"))] = true
	return name + " " + kind + t.comment(" ", t.option(prefix+"comment"))
}

func (t *Table) storage(path string) string {
	if !t.ReadsFiles {
		return storedAs["parquet"]
	}
	format := storedAs[t.Format]
	if t.Format == "csv" {
		delimiter := cmp.Or(t.option("csv.field-delimiter", "format.field-delimiter"), ",")
		format = "ROW FORMAT DELIMITED FIELDS TERMINATED BY " + t.literal(strings.Replace(delimiter, `\t`, "\t", 1)) + "\n" + format
	}
	return format + "\nLOCATION " + t.literal(locationPassword.ReplaceAllString(path, "${1}***@"))
}

// sinkOptions adds the metastore policy, which Flink allows only on a Hive table.
func (t *Table) sinkOptions() (lines []string) {
	options := maps.Clone(t.properties)
	maps.DeleteFunc(options, func(name, _ string) bool { return !sinkOption.MatchString(name) })
	if len(t.Keys) > 0 && len(options) > 0 {
		options["flink."+flink.PolicyProperty] = WithMetastore(t.option(flink.PolicyProperty))
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		lines = append(lines, t.literal(strings.TrimPrefix(name, "flink."))+"="+t.literal(options[name]))
	}
	return lines
}

// WithMetastore adds that commit policy first, so that a marker never comes before its partition.
func WithMetastore(policies string) string {
	if strings.Contains(strings.ToLower(policies), "metastore") {
		return policies
	}
	return strings.TrimRight("metastore,"+policies, ",")
}

func block(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return heading + " (\n  " + strings.Join(lines, ",\n  ") + "\n)"
}

func (t *Table) comment(separator, text string) string {
	if text == "" {
		return ""
	}
	return separator + "COMMENT " + t.literal(text)
}

func (t *Table) literal(text string) string {
	quoted, err := hiveql.Literal(text)
	t.err = cmp.Or(t.err, err)
	return harmlessDollar.ReplaceAllString(quoted, "$$${1}")
}
