package partition

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Dialect is what a table and its catalog say about the spelling of values.
type Dialect struct {
	// NullName is the catalog's name for NULL. "" is Hive's own.
	NullName string
	// OtherNullNames also stand for NULL in a directory's name. Empty ones are ignored.
	OtherNullNames []string
	// Zone is where timestamps with an offset are taken to. nil is UTC.
	Zone *time.Location
	// Literal registers each value as Hive unescapes its directory's name, and refuses what engines cannot cast in that form.
	Literal bool
}

// nullNames stand for NULL in a key of any type.
var nullNames = []string{
	Null,                    // Hive, Spark, Trino, DuckDB, pyarrow, Polars
	"__DEFAULT_PARTITION__", // Flink's filesystem connector
}

// words are what writers put, in any case, where a key that is not text has no digits to show.
var words = []struct {
	text, meaning string
	floatsOnly    bool
}{
	{"null", Null, false},            // older DuckDB; paths that a program joins by itself
	{"inf", "Infinity", true},        // DuckDB, pyarrow, Polars
	{"-inf", "-Infinity", true},      // DuckDB, pyarrow, Polars
	{"nan", "NaN", true},             // DuckDB, pyarrow
	{"-nan", "NaN", true},            // C and C++
	{"+inf", "Infinity", true},       // Go
	{"infinity", "Infinity", true},   // Java's word in another case
	{"+infinity", "Infinity", true},  // Java's word with a sign
	{"-infinity", "-Infinity", true}, // Java's word in another case
}

// reserved are the texts that Hive refuses anywhere in a value.
var reserved = []string{
	"_INTERMEDIATE_ORIGINAL", "_INTERMEDIATE_ARCHIVED", "_INTERMEDIATE_EXTRACTED", // the working copies of ARCHIVE PARTITION
	"__HIVE_DEFAULT_ZOOKEEPER_PARTITION__", Null,
}

// SetDialect must come before the schema's layouts and filters are made. Until then the schema has the zero Dialect.
func (s *Schema) SetDialect(d Dialect) {
	s.nullName, s.zone, s.literal = cmp.Or(d.NullName, Null), cmp.Or(d.Zone, time.UTC), d.Literal
	names := slices.Concat(nullNames, d.OtherNullNames, []string{d.NullName})
	s.nullNames = slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (s *Schema) isNullName(value string) bool { return slices.Contains(s.nullNames, value) }

// unescape reads a key or a value in a directory's name.
func (s *Schema) unescape(text string) string {
	if s.literal {
		return Unescape(text)
	}
	return unescapeUTF8(text)
}

func (t keyType) meaningOf(word string) (meaning string, known bool) {
	for _, w := range words {
		applies := t.kind == kindFloat || !w.floatsOnly && !t.isText()
		if applies && strings.EqualFold(word, w.text) {
			return w.meaning, true
		}
	}
	return "", false
}

// reservedPart returns what Hive would refuse the value for, or "".
func reservedPart(value string) string {
	if value == Null || strings.IndexByte(value, '_') < 0 {
		return ""
	}
	for _, text := range reserved {
		if strings.Contains(value, text) {
			return text
		}
	}
	return ""
}
