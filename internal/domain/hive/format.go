package hive

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/fileformat"
)

// Spark keeps the format and the number of buckets of a data source table in these properties.
const (
	SparkProvider = "spark.sql.sources.provider"
	SparkBuckets  = "spark.sql.sources.schema.numBuckets"
)

var byInputFormat = map[string]fileformat.Format{
	"org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat": fileformat.Parquet,
	"parquet.hive.DeprecatedParquetInputFormat":                     fileformat.Parquet,
	"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat":               fileformat.ORC,
	"org.apache.hadoop.mapred.TextInputFormat":                      fileformat.Text,
}

var byProvider = map[string]fileformat.Format{
	"parquet": fileformat.Parquet, "org.apache.spark.sql.parquet": fileformat.Parquet,
	"orc": fileformat.ORC, "org.apache.spark.sql.hive.orc": fileformat.ORC,
	"csv": fileformat.Text, "json": fileformat.Text, "text": fileformat.Text,
}

// FormatOfInput is the plain format that an input format reads, or "".
func FormatOfInput(inputFormat string) fileformat.Format { return byInputFormat[inputFormat] }

// FormatOfProvider is the plain format that a Spark data source reads, or "".
func FormatOfProvider(provider string) fileformat.Format {
	return byProvider[strings.ToLower(provider)]
}

// rowProperties are the serde properties, besides the delimiter, that decide how a line is cut into columns.
var rowProperties = []string{
	"collection.delim", "colelction.delim", "mapkey.delim", "line.delim", "escape.delim", "serialization.encoding",
	"separatorChar", "quoteChar", "escapeChar", "input.regex",
}

// SplitAlike reports whether one serde gives the same columns under either set of properties.
func SplitAlike(a, b map[string]string) bool { return maps.Equal(splitting(a), splitting(b)) }

func splitting(properties map[string]string) map[string]string {
	delimiter := cmp.Or(properties["field.delim"], properties["serialization.format"], "1")
	// Hive takes a number for a character's code.
	if code, err := strconv.ParseInt(delimiter, 10, 8); err == nil {
		delimiter = string(rune(code))
	}
	chosen := map[string]string{"field.delim": delimiter}
	for _, name := range rowProperties {
		chosen[name] = properties[name]
	}
	chosen["line.delim"] = cmp.Or(chosen["line.delim"], "\n")
	return chosen
}

// ParquetByPosition reports whether the table's columns are matched to a file's by their order, and not by name.
func ParquetByPosition(properties map[string]string) bool {
	return isTrue(properties, "parquet.column.index.access")
}
