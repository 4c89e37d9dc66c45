package hive

import (
	"regexp"
	"strconv"
)

// trinoNames are the names from which Trino takes a bucket's number. The first that matches counts.
var trinoNames = []*regexp.Regexp{
	regexp.MustCompile(`^\d{8}_\d{6}_\d{5}_[a-z0-9]{5}_bucket-(\d+)`), // Presto's, after the query's id
	regexp.MustCompile(`^(\d+)_\d`),                                   // Hive's 000003_0, and 000003_0_copy_1
	regexp.MustCompile(`^bucket_(\d+)(?:_\d+)?$`),                     // those of Hive's transactional tables
}

// sparkNames matches part-00000-<uuid>_00003.c000.parquet. Spark writes at least five digits.
// It reads fewer too, but so it takes each of Hive's files for bucket 0.
var sparkNames = []*regexp.Regexp{regexp.MustCompile(`^.*_(\d{5,})(?:\..*)?$`)}

// FitsBuckets reports whether Hive, Trino or Spark can map a directory's visible files to so many buckets.
// A bucket may have no file, or several. Where the names give no numbers, each bucket needs exactly one.
func FitsBuckets(names []string, buckets int) bool {
	if buckets <= 0 || len(names) == buckets {
		return true
	}
	return allNumbered(names, trinoNames, buckets) || allNumbered(names, sparkNames, buckets)
}

func allNumbered(names []string, patterns []*regexp.Regexp, buckets int) bool {
	for _, name := range names {
		if number, ok := bucketOf(name, patterns); !ok || number >= buckets {
			return false
		}
	}
	return true
}

func bucketOf(name string, patterns []*regexp.Regexp) (int, bool) {
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(name); match != nil {
			number, err := strconv.Atoi(match[1])
			return number, err == nil
		}
	}
	return 0, false
}
