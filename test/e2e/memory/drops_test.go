package memory_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

var (
	week    = days(1, 7)
	gone    = week[1]
	theRest = slices.Delete(slices.Clone(week), 1, 2)
)

// afterADrop has a week that a run saw registered, and of which a person then dropped one day.
func afterADrop(t *testing.T) scene {
	s := newScene(t, nil)
	s.write(longAgo, week...)
	s.register(week...)
	s.run()
	s.drop(gone)
	return s
}

func TestADropOutlastsRuns(t *testing.T) {
	s := afterADrop(t)
	same(t, "drops that a dry run finds", s.repair("--dry-run").found("dropped"), []string{gone})
	if first := s.repair().theDrop(t); first.Class != "problem" || first.Partition != gone {
		t.Errorf("the first run found %+v", first)
	}
	if second := s.repair("--grace", "0").theDrop(t); second.Class != "note" {
		t.Errorf("the second run found %+v", second)
	}
	if quiet := s.run("--quiet"); quiet != (testcluster.Result{}) {
		t.Errorf("the drop is told again: %s", quiet)
	}
	s.run("--metastore", s.MetastoreURI(), "--timeout", "1m")
	s.wantRegistered("after four runs", theRest...)
}

func TestADropOutlastsAChangeOfMetastoreServers(t *testing.T) {
	s := afterADrop(t)
	second := "thrift://" + newRelay(t, s.MetastoreAddr).addr
	for _, servers := range []string{second + "," + s.MetastoreURI(), second} {
		same(t, "drops through "+servers, s.repair("--metastore", servers).found("dropped"), []string{gone})
	}
	s.wantRegistered("after the change", theRest...)
}

func TestADropOutlastsJobsWithOtherFilters(t *testing.T) {
	s := newScene(t, nil)
	s.write(longAgo, week...)
	settings := s.file(fmt.Sprintf(`
grace: 0
jobs:
  - {name: early, table: %[1]s, where: "dt<=2020-01-03"}
  - {name: late, table: %[1]s, where: "dt>2020-01-03"}
  - {name: all, table: %[1]s}
`, s.table))
	s.run("--config", settings, "--job", "early")
	s.run("--config", settings, "--job", "late")
	s.wantRegistered("before the drop", week...)
	s.drop(gone)
	for _, job := range []string{"late", "all", "early", "late", "all"} {
		s.run("--config", settings, "--job", job)
		s.wantRegistered("after the job "+job, theRest...)
	}
}

func TestADropOutlastsADaemonsRestart(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newScene(t, nil)
			s.write(longAgo, week...)
			settings := s.file(fmt.Sprintf("{table: %s, schedule: '@every 1s', grace: 0, log-level: debug}", s.table))
			runTwice := func() (log string) {
				daemon := watch.Start(t, s.Env(), "daemon", "--config", settings)
				daemon.Until("two runs", func() bool { return strings.Count(daemon.Log(), "run ended") >= 2 })
				daemon.Signal(signal)
				return daemon.Wait().Stderr
			}
			runTwice()
			s.wantRegistered("before the drop", week...)
			s.drop(gone)
			warning := regexp.MustCompile(`level=WARN.*` + gone)
			if log := runTwice() + runTwice(); len(warning.FindAllString(log, -1)) != 1 {
				t.Errorf("two daemons did not warn of the drop once:\n%s", log)
			}
			s.run()
			s.wantRegistered("after two restarts and a run", theRest...)
		})
	}
}

func TestUndoOutlastsTheNextRun(t *testing.T) {
	s := newScene(t, nil)
	s.write(longAgo, week...)
	s.register(theRest...)
	// The undo has never met the table, and remembers all the same.
	elsewhere := s.run("--output", "json", "--state-dir", t.TempDir())
	s.wantRegistered("before the undo", week...)
	s.run("undo", s.file(elsewhere.Stdout))
	same(t, "drops", s.repair("--grace", "0").found("dropped"), []string{gone})
	s.wantRegistered("after the next run", theRest...)

	s.run("undo", s.file(s.run("--output", "json", "--force").Stdout))
	s.run()
	s.wantRegistered("after a forced add was undone", theRest...)
}

func TestWhatBringsADropBack(t *testing.T) {
	for name, change := range map[string]func(scene){
		"another file": func(s scene) { s.WriteFile(s.t, s.dir(gone)+"/part-1", []byte("2\n"), time.Time{}) },
		"a rewrite": func(s scene) {
			s.Remove(s.t, s.dir(gone)+"/part-0")
			s.write(time.Time{}, gone)
		},
		"a replacement with the old times": func(s scene) {
			s.Remove(s.t, s.dir(gone))
			s.write(longAgo, gone)
		},
	} {
		t.Run(name+" with no run between", func(t *testing.T) {
			s := afterADrop(t)
			change(s)
			same(t, "added", added(s.repair()), []string{gone})
		})
		t.Run(name+" once it is told", func(t *testing.T) {
			s := afterADrop(t)
			s.repair().theDrop(t)
			change(s)
			same(t, "added", added(s.repair()), []string{gone})
			s.drop(gone)
			s.run()
			s.wantRegistered("after a second drop", theRest...)
		})
	}
}

func TestTheCommandInTheFindingBringsOnlyItsDropBack(t *testing.T) {
	s := afterADrop(t)
	detail := s.repair().theDrop(t).Detail
	command := regexp.MustCompile("reconcile --[^`]*").FindString(detail)
	if command == "" {
		t.Fatalf("%q gives no command", detail)
	}
	s.drop(week[2])
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", command)
	path := "PATH=" + filepath.Dir(testcluster.Binary(t)) + ":" + os.Getenv("PATH")
	shell.Env = append(testcluster.BinaryCommand(t, s.Env()).Env, path)
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	s.wantRegistered("after "+command, slices.Concat(week[:2], week[3:])...)
}

func TestATableKeptAt30DaysDoesNotGrow(t *testing.T) {
	s := newScene(t, nil)
	backfill, old, kept := days(1, 9), days(10, 10), days(20, 30)
	s.write(time.Time{}, old...)
	s.write(time.Time{}, kept...)
	s.register(kept...)

	dry := s.repair("--dry-run")
	same(t, "adds of the dry run", added(dry), nil)
	same(t, "drops that the dry run finds", dry.found("dropped"), old)
	if text := s.run("--dry-run").Stdout; !strings.Contains(text, "dropped") {
		t.Errorf("the dry run does not tell of the old days:\n%s", text)
	}
	s.run()
	s.wantRegistered("after the first meeting", kept...)

	s.write(time.Time{}, backfill...)
	firstMeeting := s.repair("--dry-run", "--state-dir", t.TempDir())
	same(t, "adds of a dry run with no memory", added(firstMeeting), backfill)
	s.run()
	s.run()
	s.wantRegistered("after a backfill", slices.Concat(backfill, kept)...)
}
