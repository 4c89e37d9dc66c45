package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// plan saves the dry run of a command line.
func (s scene) plan(line string) string {
	s.t.Helper()
	return s.run(0, line+" --dry-run --output json").Stdout
}

// wantLeft applies a plan, and checks the reason for each change that it leaves.
func (s scene) wantLeft(plan, flags string, want map[string]string) {
	s.t.Helper()
	got := map[string]string{}
	for _, table := range decode(s.t, s.run(0, "apply --output json "+s.file("plan.json", plan)+" "+flags)).Tables {
		for _, f := range table.Findings {
			got[f.Partition] = string(f.Reason)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("left:\n%s", diff)
	}
}

func TestApplyMakesOnlyWhatWasReviewedAndStillHolds(t *testing.T) {
	s := newScene(t)
	table, other := s.table("t", "1", "2", "3", "4", "5", "6"), s.table("other")
	plan := s.plan("--table DB.*")

	s.WriteFile(t, table.Location+"/dt=7/_SUCCESS", nil, time.Time{})
	s.WriteFile(t, other.Location+"/dt=1/_SUCCESS", nil, time.Time{})
	s.Remove(t, table.Location+"/dt=2")
	s.AddPartition(t, table, "", "3")
	s.WriteFile(t, table.Location+"/dt=4/_NO_RECONCILE", nil, time.Time{})
	s.WriteFile(t, table.Location+"/dt=5/_temporary/0/part", nil, time.Time{})
	files := s.Snapshot(t, table.Location)

	text := s.run(0, "apply --dry-run "+s.file("plan.json", plan)).Stdout
	t.Log(text)
	wantText(t, text, "Would add 2 partitions", "its directory is gone", "Would make 2 of the plan's 6 changes")
	s.wantPartitions(table, "dt=3")

	journal := t.TempDir()
	s.wantLeft(plan, "--report-dir "+journal, map[string]string{"dt=2": "gone", "dt=3": "already_done", "dt=4": "held", "dt=5": "writing"})
	s.wantPartitions(table, "dt=1 dt=3 dt=6")
	s.wantPartitions(other, "")
	if diff := cmp.Diff(files, s.Snapshot(t, table.Location)); diff != "" {
		t.Errorf("apply changed files:\n%s", diff)
	}

	s.run(0, "undo "+s.journal(journal, 1))
	s.wantPartitions(table, "dt=3")
}

func TestApplyWritesOnlyThePlansMarkers(t *testing.T) {
	s := newScene(t)
	table := s.CreateTable(t, testcluster.Table{DB: s.db, Keys: []string{"dt string", "hour string"}, Properties: soundCommit})
	for _, hour := range []string{"00", "01"} {
		s.WriteFile(t, table.Location+"/dt=2020-08-29/hour="+hour+"/part-0", []byte("1\n"), time.Now().Add(-time.Hour))
	}
	s.hour(table, "2020-08-29", "04", time.Time{})
	plan := s.plan("--table DB.t")
	s.WriteFile(t, table.Location+"/dt=2020-08-29/hour=02/part-0", []byte("1\n"), time.Now().Add(-time.Hour))

	s.wantLeft(strings.Replace(plan, "hour=01/_SUCCESS", "hour=01/_OTHER", 1), "", map[string]string{"dt=2020-08-29/hour=01": "not_allowed"})
	s.wantPartitions(table, "dt=2020-08-29/hour=00 dt=2020-08-29/hour=01 dt=2020-08-29/hour=04")
	for file, want := range map[string]bool{"00/_SUCCESS": true, "01/_SUCCESS": false, "01/_OTHER": false, "02/_SUCCESS": false} {
		if s.Exists(t, table.Location+"/dt=2020-08-29/hour="+file) != want {
			t.Errorf("%s: want it to exist: %v", file, want)
		}
	}
}

func TestApplyJudgesUnderThePlansSettings(t *testing.T) {
	s := newScene(t)
	table := s.table("t")
	for _, file := range []string{"2020/08/_SUCCESS", "2020/08/part-0", "2020/09/_SUCCESS", "2020/09/part-0"} {
		s.WriteFile(t, table.Location+"/"+file, []byte("1\n"), time.Now().Add(-48*time.Hour))
	}
	plan := s.plan("--table DB.t --layout {y}/{m} --value dt={y}-{m} --require-marker")
	s.Remove(t, table.Location+"/2020/09/_SUCCESS")
	s.wantLeft(plan, "", map[string]string{"dt=2020-09": "no_marker"})
	s.wantPartitions(table, "dt=2020-08")
}

func TestAPlanIsNoBolderThanWhoeverAppliesIt(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1")
	s.WriteFile(t, table.Location+"/dt=2/part-0", []byte("1\n"), time.Time{})
	for _, value := range []string{"8", "9"} {
		s.AddPartition(t, table, "", value)
		s.Remove(t, table.Location+"/dt="+value)
	}
	plan := s.file("plan.json", s.plan("--table DB.t --force --drop-dangling --max-drop 500"))
	wantText(t, s.run(64, "apply "+plan).Stderr, "--drop-dangling --force", "nothing was changed")
	wantText(t, s.run(64, "apply "+s.file("plan.json", s.plan("--table DB.t --grace 1s"))).Stderr, "--grace 1s")
	wantText(t, s.run(5, "apply --force --drop-dangling --max-drop 1 --dry-run "+plan).Stdout, "too_many_drops")
	wantText(t, s.run(5, "apply --force --drop-dangling --max-add 1 "+plan).Stdout, "too_many_adds")
	s.wantPartitions(table, "dt=8 dt=9")

	s.WriteFile(t, table.Location+"/dt=9/_SUCCESS", nil, time.Time{})
	wantText(t, s.run(0, "apply --force --drop-dangling "+plan).Stdout, "it has a directory", "Made 3 of the plan's 4 changes")
	s.wantPartitions(table, "dt=1 dt=2 dt=9")
}

func TestAPlanThatWasWrittenByHandOnlyNarrows(t *testing.T) {
	s := newScene(t)
	table, elsewhere := s.table("t", "1", "2", "3"), s.TempDir(t)
	s.WriteFile(t, elsewhere+"/dt=4/_SUCCESS", nil, time.Time{})
	s.AddPartition(t, table, "", "3")
	plan := func(fields string) string {
		fields = strings.NewReplacer("ROOT", table.Location, "ELSEWHERE", elsewhere).Replace(fields)
		return `{"version":1,"dry_run":true,"tables":[{"table":"DB.t","location":"` + table.Location + `",` + fields + `}]}`
	}
	s.wantLeft(plan(`"added":[{"partition":"dt=1","location":"ROOT/dt=1"},{"partition":"dt=2","location":"ELSEWHERE/dt=4"},`+
		`{"partition":"dt=4","location":"ELSEWHERE/dt=4"}],"dropped":[{"partition":"dt=3","location":"ROOT/dt=3"}]`), "--drop-dangling",
		map[string]string{"dt=2": "not_allowed", "dt=3": "not_allowed", "dt=4": "not_allowed"})
	s.wantLeft(plan(`"added":[],"edited":[{"from":{"partition":"dt=3","location":"ROOT/dt=3"},"to":{"partition":"dt=3","location":"ELSEWHERE/dt=4"}}]`),
		"", map[string]string{"dt=3": "not_allowed"})
	for _, setting := range []string{"root", "metastore", "on-change", "report-dir"} {
		asks := plan(`"added":[{"partition":"dt=4","location":"ELSEWHERE/dt=4"}],"settings":{"` + setting + `":{"values":["ELSEWHERE"],"from":"flag"}}`)
		wantText(t, s.run(64, "apply "+s.file("plan.json", asks)).Stderr, "not a setting that a plan may give")
	}
	s.wantPartitions(table, "dt=1 dt=3")
	if at := s.Partitions(t, table)[1].Location; at != table.Location+"/dt=3" {
		t.Errorf("dt=3 is at %s", at)
	}

	rooted := s.plan("--table DB.t --root " + elsewhere)
	wantText(t, s.run(0, "apply "+s.file("plan.json", rooted)).Stdout, "--root", "Made 0 of")
	s.wantLeft(rooted, "--root "+elsewhere, map[string]string{})
	s.wantPartitions(table, "dt=1 dt=3 dt=4")
}

func TestApplyTakesOneReportOfAnyNumberOfJobs(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1", "2", "3")
	plan := s.plan("--config " + s.file("jobs.yaml", "jobs:\n- {name: a, table: DB.t, where: dt=1}\n- {name: b, table: DB.t, where: dt=3}\n"))
	wantText(t, s.run(64, "apply "+s.file("log", plan+plan)).Stderr, "holds 2 reports")
	s.wantLeft(plan, "", map[string]string{})
	s.wantPartitions(table, "dt=1 dt=3")
}
