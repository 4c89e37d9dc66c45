// Package hive says what a table's type and properties make Hive do. Nothing in it does I/O.
package hive

import "strings"

// isTrue reads a switch as Hive does: in any letter case, in the name too.
func isTrue(properties map[string]string, name string) bool {
	for key, value := range properties {
		if strings.EqualFold(key, name) && strings.EqualFold(strings.TrimSpace(value), "true") {
			return true
		}
	}
	return false
}

// Transactional reports whether the table is an ACID or insert-only one.
func Transactional(properties map[string]string) bool { return isTrue(properties, "transactional") }

// DropDeletesData reports whether a drop by Hive itself could delete the files of a table of that type.
func DropDeletesData(tableType string, properties map[string]string) bool {
	if Transactional(properties) || isTrue(properties, "external.table.purge") {
		return true
	}
	external, stated := properties["EXTERNAL"]
	return tableType != "EXTERNAL_TABLE" || stated && !strings.EqualFold(external, "true")
}
