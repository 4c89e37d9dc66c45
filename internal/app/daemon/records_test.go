package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/journal"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// webhook takes the place of the network, and keeps "event: tables" for each report. The path /hang never answers.
type webhook struct {
	mu   sync.Mutex
	told []string
}

func newWebhook(t *testing.T) *webhook {
	w, network := &webhook{}, http.DefaultTransport
	http.DefaultTransport = w
	t.Cleanup(func() { http.DefaultTransport = network })
	return w
}

func (w *webhook) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path == "/hang" {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	var body struct {
		report.Document
		Event string
	}
	err := json.NewDecoder(request.Body).Decode(&body)
	line := body.Event + ":"
	for _, table := range body.Tables {
		line += " " + table.Table
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.told = append(w.told, line)
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, err
}

func (w *webhook) want(t *testing.T, news ...string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.told, news) {
		t.Errorf("the webhook was told %q, want %q", w.told, news)
	}
	w.told = nil
}

func TestAFailureIsToldWhenItStartsAndWhenItEnds(t *testing.T) {
	for _, test := range []struct{ call, subject, table string }{{"names", "db.a", "db.a"}, {"list", "db", "db.*"}} {
		synctest.Test(t, func(t *testing.T) {
			hook, servers := newWebhook(t), runnertest.New("db.a", "db.b")
			var down atomic.Bool
			servers.Before = func(_ context.Context, call, subject string) error {
				if down.Load() && call == test.call && subject == test.subject {
					return errors.New("down")
				}
				return nil
			}
			start(t, servers, everyMinute+"on-failure: http://hook.invalid/")
			for range 2 {
				pass(3 * time.Minute)
				hook.want(t)
				down.Store(true)
				pass(10 * time.Minute)
				hook.want(t, "failure: "+test.table)
				down.Store(false)
				pass(time.Minute)
				hook.want(t, "recovery: "+test.table)
			}
		})
	}
}

func wantReports(t *testing.T, dir string, want int) {
	t.Helper()
	if reports, err := journal.Recent(dir, 100); len(reports) != want {
		t.Errorf("the journal has %d reports, want %d (%v)", len(reports), want, err)
	}
}

func TestATurnsChangesShareAReportThatAHungTableDoesNotHoldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hook, servers, dir := newWebhook(t), runnertest.New("db.a", "db.b", "db.hung"), t.TempDir()
		servers.Before = hang(func(table string) bool { return table == "db.hung" })
		start(t, servers, everyMinute+"on-change: http://hook.invalid/\nreport-dir: "+dir)
		pass(time.Minute + recordWithin)
		hook.want(t, "change: db.a db.b")
		pass(10 * time.Minute)
		hook.want(t)
		wantReports(t, dir, 1)
	})
}

func TestADryRunLeavesNoRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hook, dir := newWebhook(t), t.TempDir()
		start(t, runnertest.New("db.a", "db.b"), "schedule: '@every 1m'\nreport-dir: "+dir+`
on-change: http://hook.invalid/
on-failure: http://hook.invalid/
jobs: [{table: [db.a, db.unknown], dry-run: true}, {table: db.b}]`)
		pass(3 * time.Minute)
		hook.want(t, "change: db.b")
		wantReports(t, dir, 1)
	})
}

func TestAHookThatHangsDelaysNoTurnAndIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hook := newWebhook(t)
		h := start(t, runnertest.New("db.a"), "table: db.a\nschedule: '@every 1s'\non-change: [http://hook.invalid/hang, http://hook.invalid/]")
		h.wantMetric(`reconcile_undelivered_reports_total{reconcile_job="default",to="on-change"} 0`, true)
		for n := 1; n <= 40; n++ {
			pass(time.Second)
			h.wantPartitions("db.a", n)
			hook.want(t, "change: db.a")
			h.servers.Write("db.a", fmt.Sprint("dt=", n+1))
		}
		stopped := time.Now()
		h.stop()
		if took := time.Since(stopped); took > 10*time.Second || strings.Contains(h.logged(), "hook.invalid") {
			t.Errorf("stopping took %s:\n%s", took, h.logged())
		}
		h.wantLog(`msg="hook failed" job=default hook=on-change target=1 error="no answer within 30s"`)
		h.wantMetric(`reconcile_undelivered_reports_total{reconcile_job="default",to="on-change"} 40`, true)
	})
}

func TestAJournalThatFailsStopsNoRepairAndGetsTheReportLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		h := start(t, runnertest.New("db.a"), everyMinute+"report-dir: "+dir)
		h.reload(everyMinute + "report-dir: " + h.file)
		h.wantLog("reload failed")
		// A file in its place stands for a full disk.
		if err := errors.Join(os.Remove(dir), os.WriteFile(dir, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		pass(2 * time.Minute)
		h.wantPartitions("db.a", 1)
		h.wantLog("report not kept")
		if err := os.Remove(dir); err != nil {
			t.Fatal(err)
		}
		pass(2 * time.Minute)
		if reports, err := os.ReadDir(dir); len(reports) != 1 {
			t.Errorf("the journal has %d reports (%v)", len(reports), err)
		}
		h.wantMetric(`reconcile_undelivered_reports_total{reconcile_job="default",to="report-dir"} 1`, true)
	})
}
