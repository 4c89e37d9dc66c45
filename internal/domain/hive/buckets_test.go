package hive

import (
	"strings"
	"testing"
)

func TestFitsBuckets(t *testing.T) {
	const spark, query = "part-00007-0b7e5c1a-52d4-4c0e-9f3a-123456789012", "20300302_101500_00395_nv6ng"
	for name, c := range map[string]struct {
		files string
		fit   bool
	}{
		"no files":                      {"", true},
		"Hive's":                        {"000000_0 000001_0 000002_0 000003_0", true},
		"some buckets with no file":     {"000003_0.gz", true},
		"a second insert":               {"000000_0 000000_0_copy_1 000001_0 000001_0_copy_1 000001_0_copy_9", true},
		"a transactional table's":       {"bucket_00000 bucket_00003_1", true},
		"Trino's beside Hive's":         {"000000_0 000003_0_" + query, true},
		"Presto's":                      {query + "_bucket-00003.gz", true},
		"Spark's":                       {spark + "_00000.c000.snappy.parquet " + spark + "_00003.c000", true},
		"one file for each bucket":      {"a b c d", true},
		"as many files, counted from 1": {"000001_0 000002_0 000003_0 000004_0", true},
		"fewer files with no numbers":   {"a b c", false},
		"more files with no numbers":    {"a b c d e", false},
		"a stray file":                  {"000000_0 000001_0 000002_0 000003_0 extra", false},
		"Hive's, past the count":        {"000000_0 000004_0", false},
		"a copy past the count":         {"000004_0_copy_1", false},
		"Presto's, past the count":      {query + "_bucket-00004", false},
		"Spark's, past the count":       {spark + "_00004.c000.snappy.parquet", false},
		"Spark's, with no buckets":      {spark + "-c000.snappy.parquet", false},
		"Trino's, with no buckets":      {query + "_0b7e5c1a-52d4-4c0e-9f3a-123456789012", false},
		"Spark's beside Hive's":         {"000001_0 " + spark + "_00000.c000", false},
		"a number too long to parse":    {"99999999999999999999_0", false},
	} {
		if got := FitsBuckets(strings.Fields(c.files), 4); got != c.fit {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnyFilesFitATableWithNoBuckets(t *testing.T) {
	for _, buckets := range []int{0, -1} {
		if !FitsBuckets([]string{"a", "000009_0"}, buckets) {
			t.Errorf("no fit for %d buckets", buckets)
		}
	}
}
