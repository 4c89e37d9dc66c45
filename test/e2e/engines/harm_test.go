//go:build slow

package engines

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/datafile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

type files = map[string][]byte

// harmCase is a table whose days 1, 3 and 4 are registered and marked, and whose day 5 is new and sound.
// Each of those has one row, whose id is the day. Day 2 does the harm.
type harmCase struct {
	name  string
	table testcluster.Table
	// earlier is the format and serde of days 1 and 3, if the table's have changed since.
	earlier testcluster.Partition
	// files lie in the directory, which is day 2's by default. Or else a job writes it.
	directory string
	files     files
	job       func(t *testing.T, spark engine, table testcluster.Table)

	// The finding has the reason, and the directory's path with the suffix.
	reason, suffix string
	// After --force the judge, by default Trino, reads these rows or fails with these words.
	onSpark        bool
	reads, failure string
	// culprit is the file that is then to be named.
	culprit string
}

const soundRows = "1 3 4 5"

var (
	parquetTable = testcluster.Table{Format: testcluster.Parquet}
	twoColumns   = []string{"id int", "amount int"}
)

var harmCases = []harmCase{
	{
		name: "backup_of_a_day", directory: "k=2020-03-03_bak", files: files{"rows": []byte("3\n")},
		reason: "bad_value", reads: "1 3 3 4 5",
	},
	{
		name: "cut_parquet", table: parquetTable,
		files:  files{"intact": datafile.Parquet(20), "short": datafile.Cut(datafile.Parquet(21))},
		reason: "corrupt", failure: "short", culprit: "short",
	},
	{
		name: "cut_orc", table: testcluster.Table{Format: testcluster.ORC},
		files:  files{"intact": datafile.ORC(20), "short": datafile.Cut(datafile.ORC(21))},
		reason: "corrupt", failure: "short", culprit: "short",
	},
	{
		name: "csv_among_parquet", table: parquetTable,
		files:  files{"intact": datafile.Parquet(20), "export.csv": []byte("id\n21\n22\n23\n24\n25\n")},
		reason: "wrong_format", failure: "export.csv", culprit: "export.csv",
	},
	{
		name: "manifest_among_parquet", table: parquetTable,
		files:  files{"intact": datafile.Parquet(20), "manifest.json": []byte(`{"files": 1, "rows": 1}`)},
		reason: "wrong_format", failure: "manifest.json", culprit: "manifest.json",
	},
	{
		name: "orc_among_parquet", table: parquetTable,
		files:  files{"intact": datafile.Parquet(20), "000001_0": datafile.ORC(21)},
		reason: "wrong_format", failure: "000001_0", culprit: "000001_0",
	},
	{
		name: "text_in_a_number_column", table: parquetTable,
		files:  files{"intact": datafile.Parquet(20), "000001_0": datafile.ParquetText("n/a")},
		reason: "wrong_format", failure: "Unsupported Trino column type", culprit: "000001_0",
	},
	{
		name: "parquet_among_text", files: files{"intact": []byte("20\n"), "000001_0": datafile.Parquet(21)},
		reason: "wrong_format", reads: "1 20 3 4 5 NULL", culprit: "000001_0",
	},
	{
		name:    "older_delimiter",
		table:   testcluster.Table{Columns: twoColumns, SerdeParameters: map[string]string{"field.delim": "|"}},
		earlier: testcluster.Partition{SerdeParameters: map[string]string{"field.delim": ","}},
		files:   files{"rows": []byte("20,100\n")},
		reason:  "wrong_format", reads: "1 3 4 5 NULL",
	},
	{
		name: "older_format", table: parquetTable, earlier: testcluster.Partition{Format: testcluster.ORC},
		files:  files{"000000_0": datafile.ORC(20)},
		reason: "wrong_format", failure: "000000_0", culprit: "000000_0",
	},
	{
		name: "subdirectory", files: files{"rows": []byte("20\n"), "late/rows": []byte("21\n")},
		reason: "nested", suffix: "/late", onSpark: true, failure: "is a directory",
	},
	{
		name: "too_many_files_for_the_buckets", table: testcluster.Table{Buckets: 2},
		files:  files{"a": []byte("20\n"), "b": []byte("21\n"), "c": []byte("22\n")},
		reason: "wrong_format", failure: "does not match the declared bucket count",
	},
	{
		name: "part_of_an_upload", table: parquetTable,
		files:  files{"intact": datafile.Parquet(20), "next._COPYING_": datafile.Cut(datafile.Parquet(21))},
		reason: "abandoned", failure: "next._COPYING_", culprit: "next._COPYING_",
	},
	{
		name: "tmp_beside_its_copy", files: files{"events": []byte("20\n"), "events.tmp": []byte("20\n")},
		reason: "abandoned", reads: "1 20 20 3 4 5",
	},
	{
		name: "failed_job", table: parquetTable,
		job: func(t *testing.T, spark engine, table testcluster.Table) {
			spark.failedJob(t, algorithm2, failing, saveTo(table.Location+"/k="+day(2), "parquet", twoTasks))
		},
		reason: "no_marker", reads: "1 20 3 4 5",
	},
	{
		name: "rows_stranded_in_staging", table: parquetTable,
		job: func(t *testing.T, spark engine, table testcluster.Table) {
			spark.failedJob(t, algorithm2, killed, fmt.Sprintf("INSERT INTO %s %s", table, twoTasksByDay))
		},
		reason: "abandoned", reads: "1 20 3 4 5",
	},
}

func (h harmCase) path() string { return cmp.Or(h.directory, "k="+day(2)) }

func (h harmCase) create(t *testing.T, spark engine, db string) testcluster.Table {
	h.table.DB, h.table.Name, h.table.Keys = db, h.name, []string{"k string"}
	table := spark.CreateTable(t, h.table)
	for name, content := range h.files {
		spark.WriteFile(t, table.Location+"/"+h.path()+"/"+name, content, time.Time{})
	}
	if h.job != nil {
		h.job(t, spark, table)
	}
	var registered []testcluster.Partition
	for _, n := range []int{1, 3, 4, 5} {
		var partition testcluster.Partition
		if n < 4 {
			partition = h.earlier
		}
		partition.Values, partition.Location = []string{day(n)}, table.Location+"/k="+day(n)
		// The name is that of the row's bucket, where there are two.
		file := fmt.Sprintf("%s/%06d_0", partition.Location, n%2)
		spark.WriteFile(t, file, oneRow(cmp.Or(partition.Format, table.Format), int32(n)), time.Time{})
		if n < 5 {
			spark.WriteFile(t, partition.Location+"/_SUCCESS", nil, time.Time{})
			registered = append(registered, partition)
		}
	}
	spark.AddPartitions(t, table, registered)
	spark.age(t, table.Location, 30*time.Hour)
	return table
}

func oneRow(format testcluster.Format, id int32) []byte {
	switch format {
	case testcluster.Parquet:
		return datafile.Parquet(id)
	case testcluster.ORC:
		return datafile.ORC(id)
	}
	return fmt.Appendln(nil, id)
}

// harm shows that a run with no flags keeps each harm from queries, and that --force lets it in.
func (l *lab) harm(t *testing.T) {
	trino, spark := l.bothOnHive2(t)
	db := spark.Database(t)
	for _, h := range harmCases {
		t.Run(h.name, func(t *testing.T) {
			table, judge := h.create(t, spark, db), trino
			if h.onSpark {
				judge = spark
			}
			reports(t, judge.reconcile(t, 0, table), h.reason+" "+h.path()+h.suffix)
			judge.scans(t, table, soundRows)

			judge.reconcile(t, 0, table, "--force")
			if h.failure != "" {
				judge.failsToScan(t, table, h.failure)
			} else {
				judge.scans(t, table, h.reads)
			}
			if h.culprit != "" {
				judge.namesTheCulprit(t, table, h.path(), h.culprit)
			}
		})
	}
}

// namesTheCulprit checks the commands that read a registered partition's files.
func (e engine) namesTheCulprit(t *testing.T, table testcluster.Table, partition, culprit string) {
	t.Helper()
	for command, exit := range map[string]int{
		"doctor": exitProblem, "status --partition " + partition: 0, "--expect " + partition: exitUnmet,
	} {
		result := e.Run(t, append(strings.Fields(command), "--table", table.String())...)
		if result.Exit != exit || !strings.Contains(result.Stdout, culprit) || strings.Contains(result.Stdout, "intact") {
			t.Errorf("%s: want exit %d and no file named but %s, got %s", command, exit, culprit, result)
		}
	}
	e.reconcile(t, 0, table, "--expect", "k="+day(5))
}
