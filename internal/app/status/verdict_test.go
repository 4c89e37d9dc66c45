package status_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/robfig/cron/v3"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/status"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

type drawnCell struct {
	From, Until, State, Class, Reason string
	Lacks                             []string
}

type drawnTable struct {
	Verdict  string
	Counts   map[string]int
	Cells    []drawnCell
	Problems []struct{ State, Class, Reason string }
}

func drawn(t *testing.T, report *status.Report) drawnTable {
	t.Helper()
	var document struct{ Tables []drawnTable }
	if err := json.Unmarshal([]byte(asJSON(t, report)), &document); err != nil {
		t.Fatal(err)
	}
	return document.Tables[0]
}

// wantFlaws compares the cells that are not registered.
func wantFlaws(t *testing.T, report *status.Report, want ...drawnCell) {
	t.Helper()
	got := slices.DeleteFunc(drawn(t, report).Cells, func(c drawnCell) bool { return c.State == "registered" })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func hourAgo(age int) string {
	return present.Add(-time.Duration(age) * time.Hour).Format("2006-01-02T15:00")
}

func TestARegionThatStoppedIsNamedAndItsHoursAreNotGreen(t *testing.T) {
	s := runnertest.New()
	regions(s, "db.t")
	report := askAt(t, s, present, "-t", "db.t")
	var want []drawnCell
	for age := 3; age > 0; age-- {
		want = append(want, drawnCell{hourAgo(age), hourAgo(age - 1), "gap", "problem", "stale", []string{"region=eu"}})
	}
	wantFlaws(t, report, want...)
	wantWords(t, report, ": lacks a series", "stale (problem): 1 series has stopped. region=eu", "Found 1 problem.")
	wantWords(t, askAt(t, s, present, "-t", "db.*"), "problem db.t stale (region=eu)")
	if page := asHTML(t, report); strings.Count(page, "stale (problem): no partition for region=eu") != 3 {
		t.Errorf("got %s", page)
	}
	if code := runner.ExitCode(report.Outcomes, true); code != runner.ExitWorkFound {
		t.Errorf("--check exits %d", code)
	}
}

func TestTheSilentHoursOfAStaleTableAreDrawn(t *testing.T) {
	s := runnertest.New()
	hourly(s, "db.t").set("", "reconcile.stale-after=3h").commit(hoursAgo(20, 7, "")...)
	report := askAt(t, s, present, "-t", "db.t")
	wantFlaws(t, report, drawnCell{hourAgo(6), hourAgo(0), "gap", "problem", "stale", nil})
	wantWords(t, report, "_ _ _", "_ stale")
}

func TestWeekendsAreOnlyANote(t *testing.T) {
	s := runnertest.New()
	weekdays(s, "db.t")
	report := askAt(t, s, present, "-t", "db.t")
	wantWords(t, report, "gap (note):", "Found no problem.")
	table := drawn(t, report)
	if table.Verdict == "problem" || slices.ContainsFunc(table.Cells, func(c drawnCell) bool { return c.Class == "problem" }) {
		t.Errorf("got %+v", table)
	}
}

func TestOneBackfilledDayMakesNoGaps(t *testing.T) {
	s := runnertest.New()
	table := create(s, "db.t", "dt date")
	table.commit("dt=2020-06-01")
	table.commit(days("2020-08-23", 6)...)
	if got := drawn(t, ask(t, s, "-t", "db.t")); got.Counts["gap"] != 0 || len(got.Cells) != 7 {
		t.Errorf("got %+v", got)
	}
}

func TestTheTextSaysARunsWordAndTheJSONKeepsItsOwn(t *testing.T) {
	s := runnertest.New()
	hourly(s, "db.t").commit("dt=2020-08-29/hour=2", "dt=2020-08-29/hour=02")
	report := ask(t, s, "-t", "db.t")
	wantWords(t, report, "! twin (problem): 1 partition", "In all: 1 twin", "Found 1 problem.")
	got := drawn(t, report)
	if p := got.Problems[0]; got.Verdict != "problem" || p.State != "conflict" || p.Class != "problem" || p.Reason != "twin" {
		t.Errorf("got %+v", got)
	}
}

func TestAGlobsTableWithNoRootIsAProblem(t *testing.T) {
	s := runnertest.New()
	hourly(s, "db.t").commit("dt=2020-08-29/hour=02")
	s.Storage.Remove(memory.FileSystem + "/db.t")
	report := ask(t, s, "-t", "db.*")
	wantWords(t, report, "problem db.t refused (root_missing)")
	plain, checked := runner.ExitCode(report.Outcomes, false), runner.ExitCode(report.Outcomes, true)
	if plain != runner.ExitOK || checked != runner.ExitWorkFound || !strings.Contains(withoutTags(asHTML(t, report)), "reconcile doctor --table db.t") {
		t.Errorf("exit codes %d and %d, or no command in:\n%s", plain, checked, asHTML(t, report))
	}
}

func TestTheBoardSaysWhatItAwaitsAndWhatIsOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, board := runnertest.New("db.a", "db.b"), status.NewBoard()
		board.SetJobs([]settings.Job{{Name: "night", Schedule: cron.Every(20 * time.Hour)}})
		wantAlarm := func(want bool) {
			t.Helper()
			page := visit(board, http.MethodGet).Body.String()
			if strings.Contains(page, `<p class="notice alarm">`) != want || want && strings.Contains(page, `"badge ok" aria-hidden="true"></i><span>`) {
				t.Errorf("at %s, want an alarm: %v, got %s", time.Now(), want, page)
			}
		}
		wantOnPage(t, board, "Waiting for the tables of job night. Its first run is 2000-01-01 20:00:00 UTC")
		wantAlarm(false)
		time.Sleep(21 * time.Hour)
		wantAlarm(true)

		runJob(t, s, board)
		time.Sleep(20*time.Hour + time.Minute)
		wantOnPage(t, board, "Checked 2000-01-01 21:00:00 UTC.")
		wantAlarm(false)
		time.Sleep(10 * time.Minute)
		wantOnPage(t, board, "Out of date: 2 tables of job night had a run due 2000-01-02 17:00:00 UTC", "out of date: 1 registered")
		wantAlarm(true)
		runJob(t, s, board)
		wantAlarm(false)
	})
}
