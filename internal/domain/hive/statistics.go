package hive

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

const numFiles, totalSize, accurate = "numFiles", "totalSize", "COLUMN_STATS_ACCURATE"

// statistics are the parameters in which Hive, Impala and Glue's crawlers describe a partition's files.
var statistics = []string{
	accurate, "numRows", "rawDataSize", numFiles, totalSize, "numFilesErasureCoded",
	"recordCount", "objectCount", "sizeKey", "averageRecordSize",
}

var statisticsPrefixes = []string{"spark.sql.statistics.", "impala_intermediate_stats"}

// ForFiles returns a partition's parameters for a location with so many files and bytes.
// Statistics stay only if they were taken of as many, since Hive answers count(*) from them.
func ForFiles(parameters map[string]string, files int, bytes int64) map[string]string {
	if counts(parameters, files, bytes) {
		return parameters
	}
	kept := maps.Clone(parameters)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		return slices.Contains(statistics, name) || slices.ContainsFunc(statisticsPrefixes, hasPrefix)
	})
	// A site that gathers no statistics gets none.
	if _, counted := parameters[numFiles]; counted {
		kept[numFiles], kept[totalSize] = strconv.Itoa(files), strconv.FormatInt(bytes, 10)
	}
	return kept
}

// Miscounts reports whether Hive would answer count(*) from statistics of other files than these.
func Miscounts(parameters map[string]string, files int, bytes int64) bool {
	return strings.Contains(parameters[accurate], "true") && !counts(parameters, files, bytes)
}

func counts(parameters map[string]string, files int, bytes int64) bool {
	return parameters[numFiles] == strconv.Itoa(files) && parameters[totalSize] == strconv.FormatInt(bytes, 10)
}
