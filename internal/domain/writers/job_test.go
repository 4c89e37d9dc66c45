package writers

import (
	"slices"
	"testing"
	"time"
)

const someID = "5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215"

func TestNamesGiveTheirJobAndWhetherItMarksTheirDirectory(t *testing.T) {
	const query = "20300302_101500_00395_nv6ng"
	for name, want := range map[string]struct {
		job   Job
		marks bool
	}{
		"part-00000-" + someID + "-c000.snappy.parquet":       {Job{Spark, someID}, true},
		"part-00000-" + someID + "-c000":                      {Job{Spark, someID}, false},
		"part-00000-" + someID + "-c000.csv.gz":               {Job{Spark, someID}, true},
		"part-00000-" + someID + ".c000.snappy.parquet":       {Job{Spark, someID}, false},
		"part-00000-" + someID + "_00002.c000.snappy.parquet": {Job{Spark, someID}, false},
		".spark-staging-" + someID:                            {Job{Spark, someID}, false},
		"part-r-00000.gz":                                     {Job{}, true},
		"part-m-00012":                                        {Job{}, true},
		"part-" + someID + "-0-17":                            {Job{Flink, someID}, false},
		"compacted-part-" + someID + "-3-0":                   {Job{Flink, someID}, false},
		"part-00000-tid-7101-" + someID + "-1-c000.csv":       {Job{Databricks, "7101"}, false},
		"_started_7101":                                       {Job{Databricks, "7101"}, false},
		query + "_" + someID + ".gz":                          {Job{Trino, query}, false},
		"000001_0_" + someID + "_" + query:                    {Job{Trino, query}, false},
		query + "_bucket-00003":                               {Job{Trino, query}, false},
		"20300302_101500_00395_sales2.csv":                    {},
		"part-0.parquet":                                      {},
		"000000_0":                                            {},
	} {
		if job, marks := JobOf(name), MarksItsDirectory(name); job != want.job || marks != want.marks {
			t.Errorf("%s: got %v and %v, want %v", name, job, marks, want)
		}
	}
}

func TestOnlyAQueryHasAStart(t *testing.T) {
	if got := JobOf("20300302_101500_00395_nv6ng").Started(); !got.Equal(time.Date(2030, 3, 2, 10, 15, 0, 0, time.UTC)) {
		t.Errorf("got %v", got)
	}
	for _, name := range []string{"99999999_999999_00395_nv6ng", "_started_7", "f"} {
		if got := JobOf(name).Started(); !got.IsZero() {
			t.Errorf("%s began at %v", name, got)
		}
	}
}

func TestAStartWithNoCommitIsOpen(t *testing.T) {
	got := Uncommitted([]string{"_committed_1", "_committed_3", "_committed_vacuum9", "_started_1", "_started_12", "part-0"})
	if !slices.Equal(got, []string{"_started_12"}) {
		t.Errorf("got %q", got)
	}
}
