//go:build slow

package fix_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestFixOnTheOldestMetastore(t *testing.T) {
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{Distribution: testcluster.Hive1})
	fixAndUndo(t, c, false)
	t.Run("statistics", func(t *testing.T) { keepsOnlyTrueStatistics(t, c) })
	t.Run("restore", func(t *testing.T) { restoresADrop(t, c) })
	t.Run("copies", func(t *testing.T) { movesToWholeCopies(t, c) })
	t.Run("two metastores", func(t *testing.T) { changesOnlyTheJobsMetastore(t, testcluster.Shared(t), c) })
}

// changesOnlyTheJobsMetastore has one table, at one location, in the top level's metastore and in a job's.
func changesOnlyTheJobsMetastore(t *testing.T, top, second *testcluster.Cluster) {
	s := newEmptyScene(t, top)
	second.CreateDatabase(t, s.table.DB)
	second.CreateTable(t, s.table)
	s.write(s.table.Location+"/h=1", "1\n")
	jobs := "--config=" + s.save(testcluster.Result{Stdout: fmt.Sprintf(
		"metastore: %s\njobs: [{name: second, table: %s, metastore: '%s'}]", top.MetastoreURI(), s.table, second.MetastoreURI())})
	want := func(when string, inTop, inSecond int) {
		t.Helper()
		if a, b := top.PartitionNames(t, s.table), second.PartitionNames(t, s.table); len(a) != inTop || len(b) != inSecond {
			t.Errorf("%s, the top level's metastore has %q and the job's %q", when, a, b)
		}
	}
	plan := s.save(s.run(0, jobs, "--dry-run", "--output", "json"))
	applied := s.save(s.run(0, "apply", plan, jobs, "--output", "json"))
	want("after apply", 0, 1)
	top.AddPartition(t, s.table, s.table.Location+"/h=1", "1")
	s.run(0, "undo", applied, jobs)
	want("after undo", 1, 0)
}

func TestFixBySQL(t *testing.T) {
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{})
	server := c.SQL(t, testcluster.SQLOptions{Distribution: testcluster.Hive40})
	bySQL := "--hiveserver=" + server.URL()
	moved := with(broken, map[string]string{"h=2": "h=2 b", "h=3": "h=3 c"})
	t.Run("Hive counts the rows after a move", func(t *testing.T) {
		s := newEmptyScene(t, c)
		s.moveToOtherRows()
		// SQL cannot remove the statistics of h=2, and so moves only h=1.
		for _, args := range [][]string{{"--output", "sql"}, {"--output", "sql", bySQL}} {
			script := s.fix(3, args...)
			says(t, script.Stderr, "h=2: SET LOCATION would keep statistics")
			if strings.Count(script.Stdout, "SET LOCATION") != 1 {
				t.Errorf("want one move: %s", script)
			}
		}
		says(t, s.fix(3, bySQL).Stdout, "Fixed 1 partition", "SET LOCATION would keep statistics")
		s.fix(0)
		if rows := server.Query(t, fmt.Sprintf("SELECT count(*) FROM %s", s.table)); rows[0][0] != "6" {
			t.Errorf("Hive counts %q of 6 rows", rows)
		}
	})
	t.Run("a move to a copy", func(t *testing.T) {
		s := newEmptyScene(t, c)
		s.addCopied("1", "a", "sub/b")
		source := s.Snapshot(t, s.old)
		report := s.save(s.fix(0, bySQL, "--from", s.old, "--output", "json"))
		s.wantAt(s.table.Location, "h=1")
		s.run(0, "undo", bySQL, report)
		s.wantAt(s.old, "h=1")
		if diff := cmp.Diff(source, s.Snapshot(t, s.old)); diff != "" {
			t.Errorf("the source's files (-want +got):\n%s", diff)
		}
	})
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			s := newScene(t, c, kind)
			wantRows := func(n int) {
				t.Helper()
				if rows := server.Query(t, fmt.Sprintf("SELECT id FROM %s WHERE h = 2", s.table)); len(rows) != n {
					t.Errorf("got the rows %q, want %d", rows, n)
				}
			}
			result := s.fix(3, bySQL, "--output", "json")
			says(t, result.Stdout, `"partition":"h=04","detail":"SQL cannot tell it`, `"partition":"h=05","detail":"SQL cannot tell it`)
			s.want(moved)
			wantRows(1)

			s.run(0, "undo", bySQL, s.save(result))
			s.want(broken)

			server.Beeline(t, s.fix(3, "--output", "sql").Stdout)
			s.want(moved)
			wantRows(1)
		})
	}
}
