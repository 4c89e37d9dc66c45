package released_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
)

const marker = "/dt=2020-08-29/hour=01/_SUCCESS"

// journal copies the journal of 466d814, and returns its directory and files.
func (s scene) journal(t *testing.T) (dir string, files []string) {
	t.Helper()
	dir = t.TempDir()
	for _, path := range []string{journalAdd, journalUndo, journalRepair, journalFix} {
		files = append(files, s.copy(t, second, path, dir))
	}
	return dir, files
}

func onlyTable(t *testing.T, printed string) report.Table {
	t.Helper()
	var document report.Document
	if err := json.Unmarshal([]byte(printed), &document); err != nil || len(document.Tables) != 1 {
		t.Fatalf("%v: %s", err, printed)
	}
	return document.Tables[0]
}

func TestApplyMakesThePlansChanges(t *testing.T) {
	for name, hasFile := range map[string]bool{"with the job's file": true, "with no file": false} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			args := []string{"apply", s.fixture(t, second, "plan.json"), "--drop-dangling", "--output", "json"}
			if hasFile {
				args = append(args, "--config", s.jobs(t))
			}
			table := onlyTable(t, s.run(t, 0, args...))
			if len(table.Added) != 3 || len(table.Marked) != 1 || len(table.Dropped) != 1 || len(table.Findings) != 0 {
				t.Errorf("apply reported %+v", table)
			}
			s.wantPartitions(t, s.plays, playsAfter)
			if !s.Exists(t, s.plays.Location+marker) {
				t.Error("the marker, which needs the plan's watermark, was not written")
			}
		})
	}
}

func TestApplyMakesThePlannedFixesAndTheReportOfFixUndoesThem(t *testing.T) {
	s := newScene(t)
	hours := s.addHours(t)
	table := onlyTable(t, s.run(t, 0, "apply", s.fixture(t, second, "fix-plan.json"), "--output", "json"))
	if len(table.Edited) != 3 || len(table.Findings) != 0 {
		t.Errorf("apply reported %+v", table)
	}
	s.wantPartitions(t, hours, hoursAfter)

	s.Mkdir(t, s.root+"/old/h=2") // undo points no partition at a directory that is gone
	s.run(t, 0, "undo", s.fixture(t, second, "fix.json"))
	s.wantPartitions(t, hours, hoursBefore)
}

func TestUndoTakesBackTheJournal(t *testing.T) {
	s := newScene(t)
	hours := s.addHours(t)
	s.run(t, exitRefused, s.repair(filepath.Join(t.TempDir(), "reconcile.prom"))...)
	s.run(t, 0, "fix", "--table", hours.String())
	s.wantPartitions(t, s.plays, playsAfter)
	s.wantPartitions(t, hours, hoursAfter)

	s.Mkdir(t, s.root+"/old/h=2")
	_, files := s.journal(t)
	s.run(t, 0, append([]string{"undo"}, files...)...)
	s.wantPartitions(t, s.plays, playsAt("05")) // hour 03 has no directory to come back to
	s.wantPartitions(t, hours, hoursBefore)
	if !s.Exists(t, s.plays.Location+marker) {
		t.Error("undo removed the marker")
	}
}

func TestStatusShowsTheJournalsRepairs(t *testing.T) {
	s := newScene(t)
	hours := s.addHours(t)
	dir, _ := s.journal(t)
	printed := s.run(t, 0, "status", "-t", s.plays.String(), "-t", hours.String(), "--report-dir", dir, "-o", "json")

	type repair struct {
		At                            string
		Added, Marked, Dropped, Fixed int
		Partition                     string
	}
	var status struct {
		Tables []struct {
			Table   string
			Repairs []repair
		}
	}
	must(t, json.Unmarshal([]byte(printed), &status))
	got := map[string][]repair{}
	for _, table := range status.Tables {
		got[table.Table] = table.Repairs
	}
	want := map[string][]repair{
		s.plays.String(): {
			{At: "2026-12-31T03:57:28.331Z", Added: 3, Marked: 1, Dropped: 1, Partition: "dt=2020-08-29/hour=00"},
			{At: "2026-12-31T03:57:28.191Z", Dropped: 1},
			{At: "2026-12-31T03:57:28.087Z", Added: 1, Partition: "dt=2020-08-29/hour=00"},
		},
		hours.String(): {{At: "2026-12-31T03:57:32.814Z", Fixed: 3}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
