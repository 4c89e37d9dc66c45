package cli_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestUndoOnAManagedTableLeavesEveryFile(t *testing.T) {
	s := newScene(t)
	table := s.CreateTable(t, testcluster.Table{DB: s.db, Type: testcluster.Managed, Keys: []string{"dt string", "hour string"}, Properties: soundCommit})
	if kind := s.GetTable(t, table).TableType; kind != testcluster.Managed {
		t.Fatalf("the server made a table of type %s", kind)
	}
	for _, hour := range []string{"00", "01", "02", "03"} {
		s.WriteFile(t, table.Location+"/dt=2020-08-29/hour="+hour+"/part-0", []byte("1\n"), time.Now().Add(-time.Hour))
	}
	s.hour(table, "2020-08-29", "04", time.Time{})
	saved := s.file("report.json", s.run(0, "--table DB.t --output json").Stdout)

	// Since that run, someone has dropped hour 00 and pointed hour 01 elsewhere.
	s.DropPartition(t, table, "2020-08-29", "00")
	s.DropPartition(t, table, "2020-08-29", "01")
	s.AddPartition(t, table, s.TempDir(t), "2020-08-29", "01")
	files := s.Snapshot(t, table.Location)

	wantText(t, s.run(0, "undo --dry-run "+saved).Stdout, "Would unregister 2 partitions")
	s.wantPartitions(table, "dt=2020-08-29/hour=01 dt=2020-08-29/hour=02 dt=2020-08-29/hour=03 dt=2020-08-29/hour=04")

	text := s.run(0, "undo "+saved).Stdout
	t.Log(text)
	wantText(t, text, "Unregistered 2 partitions", "Kept 1 partition whose location has changed", "Found 1 partition already gone",
		"Left 4 markers", "hour=02/_SUCCESS", "undo with --hold")
	s.wantPartitions(table, "dt=2020-08-29/hour=01 dt=2020-08-29/hour=04")
	if diff := cmp.Diff(files, s.Snapshot(t, table.Location)); diff != "" {
		t.Errorf("undo changed files:\n%s", diff)
	}
	wantText(t, s.run(0, "undo --output json "+saved).Stdout, `"dropped":[]`, `"reason":"moved"`, `"reason":"not_registered"`)

	// What was dropped or undone stays so. With another memory, only the directories with no hold come back.
	s.run(0, "--table DB.t")
	s.wantPartitions(table, "dt=2020-08-29/hour=01 dt=2020-08-29/hour=04")
	s.WriteFile(t, table.Location+"/dt=2020-08-29/hour=02/_NO_RECONCILE", nil, time.Time{})
	s.run(0, "--table DB.t --state-dir "+t.TempDir())
	s.wantPartitions(table, "dt=2020-08-29/hour=00 dt=2020-08-29/hour=01 dt=2020-08-29/hour=03 dt=2020-08-29/hour=04")
}

func TestUndoKeepsOneTablesTroubleFromTheRest(t *testing.T) {
	s := newScene(t)
	gone, kept := s.table("gone", "1"), s.table("kept", "1", "a%2Fb")
	saved := s.file("report.json", s.run(0, "--table DB.* --output json").Stdout)
	s.DropTable(t, gone)
	wantText(t, s.run(3, "undo "+saved).Stderr, "DB.gone", "no such table")
	s.wantPartitions(kept, "")
}

func TestUndoTakesNothingFromADryRunOrADamagedReport(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1")
	dry := s.run(0, "--table DB.t --output json --dry-run").Stdout
	real := s.run(0, "--table DB.t --output json").Stdout
	wantText(t, s.run(0, "undo "+s.file("dry.json", dry)).Stdout, "A dry run added nothing")
	wantText(t, s.run(64, "undo "+s.file("log", real+real[:len(real)/2])).Stderr, "log:2", "cut short")
	wantText(t, s.run(64, "undo "+s.file("status.json", s.run(0, "status --table DB.t --output json").Stdout)).Stderr, "not the report of a run")
	s.wantPartitions(table, "dt=1")

	cmd := testcluster.BinaryCommand(t, s.Env(), "undo", "-")
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(real, "DB", s.db))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("undo from stdin: %v\n%s", err, out)
	}
	s.wantPartitions(table, "")
}

// journal waits for so many reports, and returns their paths as a shell would.
func (s scene) journal(dir string, reports int) string {
	s.t.Helper()
	var paths []string
	for deadline := time.Now().Add(3 * time.Minute); len(paths) < reports && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		paths, _ = filepath.Glob(dir + "/*.json")
	}
	if len(paths) != reports {
		s.t.Fatalf("the journal has %q, want %d reports", paths, reports)
	}
	return strings.Join(paths, " ")
}

func TestADaemonsAddIsFoundInTheJournalAndUndoneForGood(t *testing.T) {
	s := newScene(t)
	table, journal := s.table("t", "1"), t.TempDir()
	daemon := testcluster.BinaryCommand(t, s.Env(), "daemon", "--table", table.String(), "--schedule", "@every 1s", "--report-dir", journal)
	daemon.Stderr = t.Output()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
	entry := s.journal(journal, 1)

	wantText(t, s.run(0, "undo --hold --dry-run "+entry).Stdout, "Would place 1 hold", "Would unregister 1 partition")
	if s.Exists(t, table.Location+"/dt=1/_NO_RECONCILE") {
		t.Error("a dry run placed a hold")
	}
	wantText(t, s.run(0, "undo --hold --report-dir "+journal+" "+entry).Stdout, "Unregistered 1 partition and placed 1 hold")

	// A later add shows that the daemon has had its turn. The journal also has the undo.
	s.WriteFile(t, table.Location+"/dt=2/_SUCCESS", nil, time.Time{})
	all := s.journal(journal, 3)
	s.wantPartitions(table, "dt=2")
	wantText(t, s.run(0, "undo --hold "+all).Stdout, "Unregistered 1 partition", "Found 1 partition already gone")
	s.wantPartitions(table, "")
}

func TestUndoTakesSeveralReportsAndSomeTables(t *testing.T) {
	s := newScene(t)
	a, b := s.table("a", "1"), s.table("b", "1")
	first := s.file("first.json", s.run(0, "--table DB.* --output json").Stdout)
	s.WriteFile(t, a.Location+"/dt=2/_SUCCESS", nil, time.Time{})
	both := first + " " + s.file("second.json", s.run(0, "--table DB.* --output json").Stdout)

	wantText(t, s.run(64, "undo "+both+" "+s.file("third.json", `{"version":1,`)).Stderr, "third.json")
	wantText(t, s.run(0, "undo --table DB.c "+both).Stdout, "No partition was added to DB.c")
	s.wantPartitions(a, "dt=1 dt=2")
	own := s.run(0, "undo --table DB.a* --output json "+both).Stdout
	s.wantPartitions(a, "")
	s.wantPartitions(b, "dt=1")
	wantText(t, s.run(64, "undo "+s.file("undo.json", own)).Stderr, "not the report of a run")
}
