package writers

import (
	"regexp"
	"strings"
	"time"
)

// The writers that put a job's id in the names of its files.
const (
	Spark      = "Spark"
	Flink      = "Flink"
	Trino      = "Trino"
	Databricks = "Databricks"
)

// Job is one run of a writer. The zero Job is unknown.
type Job struct{ Writer, ID string }

const uuid = `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`

var jobNames = []struct {
	writer  string
	pattern *regexp.Regexp
}{
	{Spark, regexp.MustCompile(`^(?:part-\d+-|\.spark-staging-)(` + uuid + `)`)},
	{Databricks, regexp.MustCompile(`^(?:part-\d+-tid-|_started_)(\d+)`)},
	{Flink, regexp.MustCompile(`^(?:compacted-)?part-(` + uuid + `)-`)},
	// Presto and Athena name their files so too. The number of a bucket may come first.
	{Trino, regexp.MustCompile(`(?:^|_)(\d{8}_\d{6}_\d{5}_[a-z0-9]{5})(?:$|[_.-])`)},
}

// JobOf reads the name of a data file, or of a job's staging.
func JobOf(name string) Job {
	for _, known := range jobNames {
		if match := known.pattern.FindStringSubmatch(name); match != nil {
			return Job{known.writer, match[1]}
		}
	}
	return Job{}
}

// Started is when a Trino query began. It is zero for any other job.
func (j Job) Started() time.Time {
	const layout = "20060102_150405"
	if j.Writer != Trino {
		return time.Time{}
	}
	started, _ := time.Parse(layout, j.ID[:len(layout)]) // what is no time is no query
	return started
}

// Spark puts a dot before cNNN, and no dash, when a job writes many partitions. It then marks the root, or nothing.
// A file with no format's ending came through a Hive serde, whose commit moves it into place with or without a marker.
var oneDirectory = regexp.MustCompile(`^part-(?:\d+-` + uuid + `-c\d{3,}.*\.(?:parquet|orc|csv|json|txt|avro)|[mr]-\d+)(?:$|[.-])`)

// MarksItsDirectory reports whether the file is that of a job which writes one directory, and ends by marking it.
func MarksItsDirectory(name string) bool { return oneDirectory.MatchString(name) }

// Uncommitted returns those of a directory's entries by which a Databricks job began a write that it has not committed.
func Uncommitted(names []string) (started []string) {
	committed := map[string]bool{}
	for _, name := range names {
		if id, is := strings.CutPrefix(name, "_committed_"); is {
			committed[id] = true
		}
	}
	for _, name := range names {
		if id, is := strings.CutPrefix(name, "_started_"); is && !committed[id] {
			started = append(started, name)
		}
	}
	return started
}

// IsStatistics reports whether a staged file is one in which Hive counts rows, and that it never moves into place.
func IsStatistics(name string) bool { return strings.HasPrefix(name, "tmpstats-") }

// dataName is an engine's output, or any file in a format that is used for little but rows.
var dataName = regexp.MustCompile(`(?i)^part-|^\d{6}_\d+|\.(parquet|orc|avro|csv|tsv|jsonl|ndjson|gz|snappy|zst|bz2|lz4|deflate)$`)

// IsNamedLikeData tells rows from the schemas, notes and checkpoints that people keep beside them.
func IsNamedLikeData(name string) bool { return dataName.MatchString(name) }
