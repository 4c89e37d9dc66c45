package flink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Generic is a generic table's definition in Hive's terms.
type Generic struct {
	// Columns are in Flink's order, and include the partition keys.
	Columns []Column
	Keys    []string
	Comment string
	// Connector, Path and Format say where the rows are. Delimiter is that of the format csv.
	Connector, Path, Format, Delimiter string
	// SinkOptions mean the same on a Hive table. No other option is kept, as it may be a secret.
	SinkOptions map[string]string
	// Extras name what the schema has beside its columns, none of which Hive keeps.
	Extras []string
}

// Column is a column of a generic table.
type Column struct {
	Name, Comment string
	FlinkType     string
	// HiveType is "" if there is none, and Obstacle then says why.
	HiveType, Obstacle string
	// Stored says that the column is in the rows, and neither computed nor metadata.
	Stored bool
}

var sinkOptionPrefixes = []string{commitPrefix, "sink.rolling-policy.", "partition.time-extractor.", "auto-compaction", "compaction."}

// ReadGeneric reads the definition that IsGeneric has found.
func ReadGeneric(properties map[string]string) Generic {
	option := func(name string) string { return properties["flink."+name] }
	g := Generic{
		Comment:     cmp.Or(option("comment"), properties["comment"]),
		Connector:   cmp.Or(option("connector"), option("connector.type")),
		Path:        cmp.Or(option("path"), option("connector.path")),
		Format:      strings.ToLower(cmp.Or(option("format"), option("format.type"))),
		Delimiter:   cmp.Or(option("csv.field-delimiter"), option("format.field-delimiter"), ","),
		SinkOptions: map[string]string{},
	}
	schema := "flink.schema."
	if properties[schema+"0.name"] == "" {
		schema = "flink.generic.table.schema." // Flink 1.10
	}
	for i, name := range numbered(properties, schema+"%d.name") {
		g.Columns = append(g.Columns, readColumn(name, func(field string) string { return properties[fmt.Sprintf("%s%d.%s", schema, i, field)] }))
	}
	g.Keys = numbered(properties, "flink.partition.keys.%d.name")
	for _, column := range numbered(properties, schema+"watermark.%d.rowtime") {
		g.Extras = append(g.Extras, "the watermark on "+column)
	}
	if columns := properties[schema+"primary-key.columns"]; columns != "" {
		g.Extras = append(g.Extras, "the primary key ("+columns+")")
	}
	for property, value := range properties {
		name, isOption := strings.CutPrefix(property, "flink.")
		if isOption && slices.ContainsFunc(sinkOptionPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			g.SinkOptions[name] = value
		}
	}
	return g
}

func readColumn(name string, field func(string) string) Column {
	c := Column{Name: name, Comment: field("comment"), FlinkType: cmp.Or(field("data-type"), field("type"))}
	var err error
	switch {
	case field("expr") != "":
		c.Obstacle = "it is computed as " + field("expr")
	case field("metadata") != "":
		c.Obstacle = "it is the connector's metadata " + field("metadata")
	default:
		c.Stored = true
		if c.HiveType, err = hiveType(c.FlinkType); err != nil {
			c.HiveType, c.Obstacle = "", err.Error()
		}
	}
	return c
}

// numbered returns the values of a property whose name counts from 0.
func numbered(properties map[string]string, format string) (values []string) {
	for {
		value, stated := properties[fmt.Sprintf(format, len(values))]
		if !stated {
			return values
		}
		values = append(values, value)
	}
}
