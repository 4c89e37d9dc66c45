package hive

import (
	"maps"
	"testing"
)

func TestStatisticsStayOnlyForTheFilesThatWereCounted(t *testing.T) {
	type parameters = map[string]string
	counted := parameters{
		"owner": "pay", "numFiles": "1", "totalSize": "2", "numRows": "1", "COLUMN_STATS_ACCURATE": "true",
		"spark.sql.statistics.numRows": "1", "recordCount": "1",
	}
	for name, c := range map[string]struct {
		before parameters
		files  int
		bytes  int64
		want   parameters
	}{
		"the same files": {counted, 1, 2, counted},
		"more bytes":     {counted, 1, 10, parameters{"owner": "pay", "numFiles": "1", "totalSize": "10"}},
		"more files":     {counted, 2, 2, parameters{"owner": "pay", "numFiles": "2", "totalSize": "2"}},
		"no files":       {counted, 0, 0, parameters{"owner": "pay", "numFiles": "0", "totalSize": "0"}},
		"rows alone":     {parameters{"numRows": "1"}, 1, 2, nil},
		"no parameters":  {nil, 1, 2, nil},
	} {
		if got := ForFiles(c.before, c.files, c.bytes); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOnlyAPartOfWhatWasCountedIsShort(t *testing.T) {
	// Each is held against 2 files of 10 bytes.
	for name, c := range map[string]struct {
		numFiles, totalSize string
		short               bool
	}{
		"the same":                   {"2", "10", false},
		"a file is missing":          {"3", "15", true},
		"a file is cut off":          {"2", "11", true},
		"empty files were counted":   {"4", "10", false},
		"files came since":           {"1", "5", false},
		"it was written again since": {"1", "50", false},
		"only empty files":           {"4", "0", false},
		"files alone":                {"3", "", true},
		"bytes alone":                {"", "11", true},
		"none":                       {"", "", false},
		"Hive's word for none":       {"-1", "-1", false},
		"not numbers":                {"many", "99999999999999999999", false},
	} {
		size := SizeOf(map[string]string{"numFiles": c.numFiles, "totalSize": c.totalSize})
		if got := size.Exceeds(2, 10); got != c.short {
			t.Errorf("%s: short is %v", name, got)
		}
	}
}
