package status_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/status"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// runJob repairs all tables as a daemon does.
func runJob(t *testing.T, s *runnertest.Servers, board *status.Board) {
	job := settings.Job{Name: "night", Tables: []string{"db.*"}, Concurrency: 2}
	job.Options.OnInspection = func(table reconcile.Inspection) { board.Observe(job, table) }
	run := runner.Runner{
		Connect: s.Connect, Log: slog.New(slog.DiscardHandler),
		OnTargets: func(selection runner.Selection) { board.KeepTables(job.Name, selection) },
		OnOutcome: func(outcome runner.Outcome) { board.Record(job, outcome) },
	}
	run.Run(t.Context(), job)
}

func visit(board *status.Board, method string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	board.ServeHTTP(answer, httptest.NewRequest(method, "/status", nil))
	return answer
}

func withoutTags(page string) string { return regexp.MustCompile("<[^>]*>").ReplaceAllString(page, "") }

func wantOnPage(t *testing.T, board *status.Board, wants ...string) {
	t.Helper()
	_, page, _ := strings.Cut(visit(board, http.MethodGet).Body.String(), "<body>")
	page, _, _ = strings.Cut(page, "<script>")
	for _, want := range wants {
		if !strings.Contains(page, want) && !strings.Contains(withoutTags(page), want) {
			t.Errorf("no %q in:\n%s", want, page)
		}
	}
}

func TestTheBoardShowsWhatTheRunsSaw(t *testing.T) {
	s, board := runnertest.New(), status.NewBoard()
	wantOnPage(t, board, "No table has been looked at yet")

	a := hourly(s, "db.a")
	a.commit(hours("2020-08-29", 0, 19)...)
	a.lose("dt=2020-08-29/hour=20")
	hourly(s, "db.b").commit("dt=2020-08-29/hour=00")
	runJob(t, s, board)
	s.Before = func(_ context.Context, call, subject string) error {
		t.Errorf("a visit made the call %s %s", call, subject)
		return nil
	}
	wantOnPage(t, board, "Nothing to look at in 2 tables", "21 registered", "job night",
		"hour=20\nregistered: queries see it", "\nregistered, but not checked")

	s.Before = func(_ context.Context, _, subject string) error {
		if subject == "db.a" {
			return errors.New("on fire")
		}
		return nil
	}
	s.DeleteTable("db.b")
	runJob(t, s, board)
	wantOnPage(t, board, "db.a needs a look", "on fire")

	board.KeepJobs([]string{"day"})
	wantOnPage(t, board, "No table has been looked at yet")
	if code := visit(board, http.MethodPost).Code; code != http.StatusMethodNotAllowed {
		t.Errorf("POST got %d", code)
	}
}

func TestVisitsAndRunsAtOnce(t *testing.T) {
	s, board := runnertest.New("db.a", "db.b", "db.c"), status.NewBoard()
	board.SetReportDir(t.TempDir())
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { runJob(t, s, board) })
		all.Go(func() { visit(board, http.MethodGet) })
	}
	all.Wait()
	wantOnPage(t, board, "in 3 tables")
}

// journalOf writes one report for each result, an hour apart and the first one newest.
func journalOf(t *testing.T, results ...reconcile.Result) string {
	dir := t.TempDir()
	for i, result := range results {
		ended := now.Add(-time.Duration(i+1) * time.Hour)
		var out strings.Builder
		err := terminal.PrintJSON(&out, report.Document{Version: report.Version, Ended: ended, Tables: []report.Table{{Result: result}}})
		name := ended.Format("reconcile-20060102T150405.000Z") + "-0123abcd.json"
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(out.String()), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRepairsAndHowLateTheyWere(t *testing.T) {
	s := runnertest.New("db.t")
	dir := journalOf(t,
		reconcile.Result{Table: "db.t", Added: []reconcile.Change{{Partition: "dt=3", LastWrite: now.Add(-80 * time.Minute)}}, Marked: []string{"m"}},
		reconcile.Result{Table: "db.other", Dropped: []reconcile.Change{{Partition: "dt=9"}}},
		reconcile.Result{Table: "db.t", Added: []reconcile.Change{
			{Partition: "dt=0"}, {Partition: "dt=1", LastWrite: now.Add(-8 * time.Hour)}, {Partition: "dt=2", LastWrite: now.Add(-4 * time.Hour)},
		}},
	)
	wantWords(t, ask(t, s, "-t", "db.t", "--report-dir", dir),
		"Repaired lately: 2020-08-29 06:30:00 UTC registered dt=3, 20 minutes after its last write; wrote 1 marker "+
			"2020-08-29 04:30:00 UTC registered 3 partitions, up to 5 hours after their last write (dt=1) In all")

	board := status.NewBoard()
	runJob(t, s, board)
	board.SetReportDir(dir)
	wantOnPage(t, board, "registered dt=3, 20 minutes after its last write")
	board.SetReportDir(filepath.Join(dir, "gone"))
	wantOnPage(t, board, "Repairs are not shown", "db.t")
}

func TestALongPageStaysSmall(t *testing.T) {
	s := runnertest.New()
	for i := range 60 {
		table := hourly(s, fmt.Sprintf("db.t%03d", i))
		for _, day := range days("2020-08-15", 14) {
			table.commit(day + "/hour=00")
		}
	}
	var page strings.Builder
	if err := ask(t, s, "-t", "db.*").HTML(&page); err != nil {
		t.Fatal(err)
	}
	cards := strings.Split(page.String(), "<details")[1:]
	first, last := cards[0], cards[len(cards)-1]
	if len(cards) != 60 || strings.Count(first, "<td") != 14*24 || strings.Count(last, "<td") != 2*24 || !strings.Contains(withoutTags(last), "reconcile status --table db.t059") {
		t.Errorf("%d tables, the last being:\n%s", len(cards), last)
	}
}
