//go:build slow

package engines

import (
	"fmt"
	"strings"
	"testing"
)

// Settings of a Spark session. The last two make its jobs end badly: see testdata/Failing.java.
const (
	dynamicOverwrite = "SET spark.sql.sources.partitionOverwriteMode=dynamic"
	anyPartitions    = "SET hive.exec.dynamic.partition.mode=nonstrict"
	algorithm2       = "SET mapreduce.fileoutputcommitter.algorithm.version=2"
	failing          = "SET spark.sql.sources.commitProtocolClass=Failing"
	killed           = "SET spark.sql.sources.commitProtocolClass=Failing$Killed"
)

// twoTasks selects the ids 20 and 21, one in each task, and twoTasksByDay gives both the second day as k.
const (
	twoTasks      = "SELECT int(id) AS id FROM range(20, 22, 1, 2)"
	twoTasksByDay = "SELECT int(id) AS id, '2020-03-02' AS k FROM range(20, 22, 1, 2)"
)

func day(n int) string { return fmt.Sprintf("2020-03-%02d", n) }

// saveTo is what DataFrameWriter.save does with no partitionBy: a job that writes and marks one directory.
func saveTo(directory, format, query string) string {
	return fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s' USING %s %s", directory, format, query)
}

// job runs statements in one session.
func (e engine) job(t *testing.T, statements ...string) {
	t.Helper()
	_, err := e.query(t.Context(), statements...)
	must(t, err)
}

// failedJob is job for a session that is set to be failing or killed.
func (e engine) failedJob(t *testing.T, statements ...string) {
	t.Helper()
	if _, err := e.query(t.Context(), statements...); err == nil || !strings.Contains(err.Error(), "TASK_WRITE_FAILED") {
		t.Fatalf("want a task to fail, got %v", err)
	}
}
