package daemon

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// startPage starts a daemon as far as its page needs, and opens no port.
func startPage(t *testing.T, servers *runnertest.Servers, every time.Duration) (visit func(path string) *httptest.ResponseRecorder) {
	config := &settings.Config{Jobs: []settings.Job{{Name: "night", Tables: []string{"db.*"}, Schedule: cron.Every(every)}}}
	config.Listen, config.StateDir = "127.0.0.1:0", t.TempDir()
	d := newDaemon(config, Options{
		Connect: servers.Connect, NewLog: func(settings.Process) *slog.Logger { return slog.New(slog.DiscardHandler) },
	})
	d.schedule(t.Context(), config)
	t.Cleanup(d.startPreviews(t.Context()))
	t.Cleanup(d.jobs["night"].retire)
	return func(path string) *httptest.ResponseRecorder {
		synctest.Wait()
		answer := httptest.NewRecorder()
		d.routes().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		return answer
	}
}

func wantOnPage(t *testing.T, page *httptest.ResponseRecorder, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(page.Body.String(), want) {
			t.Errorf("no %q in:\n%s", want, page.Body)
		}
	}
}

func TestThePageIsFilledAtTheStartAndNothingIsChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers, slow := runnertest.New("db.a", "db.b"), make(chan struct{})
		servers.Before = func(_ context.Context, call, table string) error {
			if call == "names" && table == "db.b" {
				<-slow
			}
			return nil
		}
		visit := startPage(t, servers, 20*time.Hour)
		wantOnPage(t, visit("/status"), "db.a needs a look", "1 missing", "Waiting for 1 table of job night", "2000-01-01 20:00:00 UTC")
		close(slow)
		wantOnPage(t, visit("/status"), "2 of 2 tables need a look", `<div id="notices"></div>`)
		if got := servers.Partitions("db.a"); len(got) > 0 {
			t.Errorf("%v was registered ahead of the schedule", got)
		}
	})
}

func TestThePageWaitsForARunThatIsNear(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers := runnertest.New("db.a")
		visit := startPage(t, servers, 30*time.Second)
		wantOnPage(t, visit("/status"), "Waiting for the tables of job night", "2000-01-01 00:00:30 UTC")
		if n := servers.Connects.Load(); n > 0 {
			t.Errorf("%d connections ahead of the run", n)
		}
		if root := visit("/"); root.Code != http.StatusFound || root.Header().Get("Location") != "status" {
			t.Errorf("/ gave %d %v", root.Code, root.Header())
		}
		if code := visit("/other").Code; code != http.StatusNotFound {
			t.Errorf("/other gave %d", code)
		}
	})
}
