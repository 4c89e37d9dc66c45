package partition

import "strings"

// DropDeletesData reports whether SQL's DROP PARTITION could delete the files of a table of that type.
func DropDeletesData(tableType string, properties map[string]string) bool {
	for key, value := range properties {
		switch strings.ToLower(key) {
		case "external.table.purge", "transactional":
			if strings.EqualFold(strings.TrimSpace(value), "true") {
				return true
			}
		}
	}
	external, stated := properties["EXTERNAL"]
	return tableType != "EXTERNAL_TABLE" || stated && !strings.EqualFold(external, "true")
}
