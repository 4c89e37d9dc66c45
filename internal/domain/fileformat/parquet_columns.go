package fileformat

import (
	"fmt"
	"slices"
	"strings"
)

// content is what a file's column holds, in the words of a message.
type content string

const (
	inDoubt      content = ""
	booleans     content = "booleans"
	wholeNumbers content = "whole numbers"
	floats       content = "floating-point numbers"
	decimals     content = "decimals"
	dates        content = "dates"
	times        content = "times"
	text         content = "text"
	rawBytes     content = "bytes" // with no annotation, which is how Impala writes text
	nested       content = "nested values"
)

// unreadable returns the contents that fail a query on a column of this Hive type.
// Hive and Trino turn many primitives into strings, and one kind of number or time into another, so those pass.
func unreadable(hiveType string) []content {
	switch hiveType {
	case "tinyint", "smallint", "int", "integer", "bigint":
		return []content{booleans, floats, text, rawBytes, nested}
	case "float", "double":
		return []content{booleans, text, rawBytes, nested}
	case "decimal":
		return []content{booleans, text, nested}
	case "date", "timestamp":
		return []content{booleans, floats, text, nested}
	case "boolean":
		return []content{wholeNumbers, floats, decimals, dates, times, text, rawBytes, nested}
	case "string", "varchar", "char", "binary":
		return []content{nested}
	case "array", "map", "struct":
		return []content{booleans, wholeNumbers, floats, decimals, dates, times, text, rawBytes}
	}
	return nil
}

func checkColumns(schema []element, columns []Column) *Fault {
	contents := topLevel(schema)
	for _, column := range columns {
		hiveType := baseType(column.Type)
		if found := contents[strings.ToLower(column.Name)]; slices.Contains(unreadable(hiveType), found) {
			return &Fault{Why: fmt.Sprintf("has %s in the %s column %s", found, hiveType, column.Name)}
		}
	}
	return nil
}

// baseType returns a Hive type without its parameters: decimal for DECIMAL(10,2).
func baseType(hiveType string) string {
	if end := strings.IndexAny(hiveType, "(<"); end >= 0 {
		hiveType = hiveType[:end]
	}
	return strings.ToLower(strings.TrimSpace(hiveType))
}

// topLevel returns what each child of the schema's root holds, by its name in lower case.
func topLevel(schema []element) map[string]content {
	contents := make(map[string]content, len(schema))
	var descendants int64 // of the last column, that are still to come
	for _, e := range schema[1:] {
		if descendants > 0 {
			descendants += int64(e.children) - 1
			continue
		}
		descendants = int64(e.children)
		name := strings.ToLower(e.name)
		if _, twice := contents[name]; twice {
			contents[name] = inDoubt // Engines differ on which of id and ID they read.
		} else {
			contents[name] = e.content()
		}
	}
	return contents
}

// The numbers of Parquet's Type, FieldRepetitionType, ConvertedType and LogicalType.
const (
	typeBoolean, typeInt32, typeInt64, typeInt96 = 0, 1, 2, 3
	typeFloat, typeDouble, typeByteArray         = 4, 5, 6

	repeated = 2

	convertedUTF8, convertedDecimal, convertedDate   = 0, 5, 6
	convertedTimeMillis, convertedTimestampMicros    = 7, 10
	logicalString, logicalDecimal, logicalDate       = 1, 5, 6
	logicalTime, logicalTimestamp, logicalAlwaysNull = 7, 8, 11
)

func (e element) content() content {
	switch {
	case e.children > 0:
		return nested
	case e.repetition == repeated, e.logical == logicalAlwaysNull: // the oldest form of a list; a column of no type
		return inDoubt
	case e.logical == logicalDecimal, e.converted == convertedDecimal:
		return decimals
	case e.logical == logicalString, e.converted == convertedUTF8:
		return text
	case e.logical == logicalDate, e.converted == convertedDate:
		return dates
	case e.logical == logicalTime, e.logical == logicalTimestamp, e.physical == typeInt96,
		convertedTimeMillis <= e.converted && e.converted <= convertedTimestampMicros:
		return times
	}
	switch e.physical {
	case typeBoolean:
		return booleans
	case typeInt32, typeInt64:
		return wholeNumbers
	case typeFloat, typeDouble:
		return floats
	case typeByteArray:
		return rawBytes
	}
	return inDoubt
}
