package hive

import "testing"

func TestOnlyAPlainExternalTableKeepsItsDataOnADrop(t *testing.T) {
	for _, c := range []struct {
		kind, key, value string
		deletes          bool
	}{
		{"EXTERNAL_TABLE", "EXTERNAL", "TRUE", false},
		{"EXTERNAL_TABLE", "external.table.purge", "false", false},
		{"EXTERNAL_TABLE", "external.table.purge", " True", true},
		{"EXTERNAL_TABLE", "EXTERNAL", "FALSE", true},
		{"MANAGED_TABLE", "EXTERNAL", "TRUE", true},
		{"", "", "", true},
	} {
		if got := DropDeletesData(c.kind, map[string]string{c.key: c.value}); got != c.deletes {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
