package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/flink"
	"github.com/hivereconcile/hive-reconcile/internal/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// twinSuffix names the rebuilt table, so that the statement runs while the generic one exists.
const twinSuffix = "_hive"

var (
	storedAs = map[string]string{
		"parquet": "STORED AS PARQUET", "orc": "STORED AS ORC", "avro": "STORED AS AVRO",
		"json": "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\nSTORED AS TEXTFILE",
	}
	locationPassword = regexp.MustCompile(`(://[^/:@]*:)[^@]*@`)
	// harmlessDollar starts no ${…}, so it needs no escape and a time pattern stays readable.
	harmlessDollar = regexp.MustCompile(`\\044(\w)`)
)

// diagnoseGeneric finds a problem only in a table that was named: one that a glob matched may be meant for Flink alone.
func diagnoseGeneric(table reconcile.Table, named bool) diagnosis {
	d := diagnosis{Check: "flink_generic", Problem: named,
		Detail: "This is a Flink generic table. Flink keeps its columns in the flink.* properties and reads it well, " +
			"but Hive sees no columns and fails with \"Invalid column reference 'TOK_ALLCOLREF'\".",
		Fix: "In Flink, create tables that Hive is to read in the Hive dialect (table.sql-dialect=hive) or with 'connector'='hive'."}
	b := &rebuilder{Generic: flink.ReadGeneric(table.Properties)}
	if len(b.Keys) == 0 {
		for _, key := range table.Keys {
			b.Keys = append(b.Keys, key.Name)
		}
	}
	twin := table.Name + twinSuffix
	statement, err := b.createTable(twin)
	if d.Items = slices.Concat(b.losses, b.Extras); len(d.Items) > 0 {
		d.Detail += " These have no Hive equivalent:"
	}
	switch {
	case err != nil:
		d.Fix += fmt.Sprintf(" This one cannot be rebuilt: %v.", err)
		return d
	case !b.readsFiles():
		d.Fix += fmt.Sprintf(" Hive cannot read the rows where they are (connector %s), so the table below starts empty: have a Flink job insert into it.",
			cmp.Or(strings.TrimSpace(b.Connector+" "+b.Format), "unknown"))
	case len(b.Keys) > 0:
		d.Fix += " The table below reads the same files, once `reconcile --table " + twin + "` has registered their partitions."
	default:
		d.Fix += " The table below reads the same files."
	}
	if caveat := formatCaveats[b.Format]; caveat != "" && b.readsFiles() {
		d.Fix += " " + caveat
	}
	d.SQL = statement
	return d
}

var formatCaveats = map[string]string{
	"json": "It needs hive-hcatalog-core on the class path.",
	"csv":  "Hive does not undo CSV quoting, so check values that hold quotes, blanks or the delimiter.",
}

// rebuilder writes a generic table's definition in HiveQL.
type rebuilder struct {
	flink.Generic
	// losses are the columns that are left out or changed.
	losses []string
	// err is the first text that SQL could not spell.
	err error
}

func (b *rebuilder) readsFiles() bool {
	return strings.EqualFold(b.Connector, "filesystem") && b.Path != "" && (storedAs[b.Format] != "" || b.Format == "csv")
}

func (b *rebuilder) createTable(name string) (string, error) {
	quoted, err := hiveql.Table(name)
	if err != nil {
		return "", err
	}
	columns, keys, err := b.columns()
	if err != nil {
		return "", err
	}
	clauses := []string{"CREATE EXTERNAL TABLE " + quoted + " " + block(columns)}
	if b.Comment != "" {
		clauses = append(clauses, "COMMENT "+b.literal(b.Comment))
	}
	if len(keys) > 0 {
		clauses = append(clauses, "PARTITIONED BY "+block(keys))
	}
	clauses = append(clauses, b.storage()...)
	if properties := b.properties(); len(properties) > 0 {
		clauses = append(clauses, "TBLPROPERTIES "+block(properties))
	}
	return strings.Join(clauses, "\n") + ";", b.err
}

func block(lines []string) string { return "(\n  " + strings.Join(lines, ",\n  ") + "\n)" }

func (b *rebuilder) columns() (columns, keys []string, err error) {
	keys = make([]string, len(b.Keys))
	taken := map[string]bool{}
	for _, column := range b.Columns {
		key := slices.Index(b.Keys, column.Name)
		// A key is in the path, and CSV goes by position, so neither can do without a column.
		definition := b.column(column, taken, key >= 0 || column.Stored && b.Format == "csv" && b.readsFiles())
		if key >= 0 {
			keys[key] = definition
		} else if definition != "" {
			columns = append(columns, definition)
		}
	}
	switch i := slices.Index(keys, ""); {
	case len(b.Columns) == 0:
		return nil, nil, errors.New("its properties hold no schema")
	case i >= 0:
		return nil, nil, fmt.Errorf("its partition key %s is not among its columns", b.Keys[i])
	case len(columns) == 0:
		return nil, nil, errors.New("no column but its partition keys has a Hive type")
	}
	return columns, keys, nil
}

// column returns "" for one that is left out.
func (b *rebuilder) column(c flink.Column, taken map[string]bool, needed bool) string {
	name, err := hiveql.Identifier(c.Name)
	lose := func(effect, why string) {
		b.losses = append(b.losses, fmt.Sprintf("%s %s is %s: %s", c.Name, c.FlinkType, effect, why))
	}
	badName := err != nil || strings.ContainsAny(c.Name, ".:,") || taken[strings.ToLower(c.Name)]
	switch {
	case c.HiveType == "" && !needed:
		lose("left out", c.Obstacle)
		return ""
	case badName && !needed:
		lose("left out", "Hive does not take that name")
		return ""
	case badName:
		name = fmt.Sprintf("`column_%d`", len(taken))
		lose("named "+name, "Hive does not take that name")
	}
	if c.HiveType == "" {
		lose("a string", c.Obstacle)
	}
	taken[strings.ToLower(strings.Trim(name, "`"))] = true
	definition := name + " " + cmp.Or(c.HiveType, "string")
	if c.Comment != "" {
		definition += " COMMENT " + b.literal(c.Comment)
	}
	return definition
}

func (b *rebuilder) storage() []string {
	if !b.readsFiles() {
		return []string{storedAs["parquet"]}
	}
	format := storedAs[b.Format]
	if b.Format == "csv" {
		delimiter := strings.Replace(b.Delimiter, `\t`, "\t", 1)
		format = "ROW FORMAT DELIMITED FIELDS TERMINATED BY " + b.literal(delimiter) + "\nSTORED AS TEXTFILE"
	}
	return []string{format, "LOCATION " + b.literal(locationPassword.ReplaceAllString(b.Path, "${1}***@"))}
}

// properties adds the metastore policy, which Flink allows only on a Hive table.
func (b *rebuilder) properties() (lines []string) {
	options := maps.Clone(b.SinkOptions)
	if len(b.Keys) > 0 && len(options) > 0 {
		options[flink.PolicyProperty] = withMetastore(options[flink.PolicyProperty])
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		lines = append(lines, b.literal(name)+"="+b.literal(options[name]))
	}
	return lines
}

func (b *rebuilder) literal(text string) string {
	quoted, err := hiveql.Literal(text)
	b.err = cmp.Or(b.err, err)
	return harmlessDollar.ReplaceAllString(quoted, "$$${1}")
}
