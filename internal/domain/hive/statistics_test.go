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
