package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// hang makes the names of some tables never come.
func hang(chosen func(table string) bool) func(context.Context, string, string) error {
	return func(ctx context.Context, call, table string) error {
		if call == "names" && chosen(table) {
			<-ctx.Done()
			return ctx.Err()
		}
		return nil
	}
}

func TestAnyNumberOfTablesThatHungLeaveRoomForTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers := runnertest.New("db.z")
		for i := range 12 {
			servers.CreateTable(fmt.Sprint("db.hung", i))
		}
		servers.Before = hang(func(table string) bool { return table != "db.z" })
		h := start(t, servers, everyMinute+"concurrency: 2\ntable-timeout: 2m")
		pass(10 * time.Minute)
		for n := 1; n <= 30; n++ {
			h.wantPartitions("db.z", n)
			servers.Write("db.z", fmt.Sprint("dt=", n+1))
			pass(time.Minute)
		}
		h.wantMetric(`reconcile_runs_total{reconcile_job="default",status="failed",table="db.hung9"} 1`+"\n", false)
	})
}

func countRuns(servers *runnertest.Servers) map[string]*atomic.Int32 {
	runs := map[string]*atomic.Int32{"db.a": {}, "db.b": {}}
	servers.Before = func(_ context.Context, call, table string) error {
		if call == "table" {
			runs[table].Add(1)
		}
		return nil
	}
	return runs
}

func TestAWaitingDirectoryIsLookedAtAgainWhenItIsReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers := runnertest.New("db.a", "db.b")
		runs := countRuns(servers)
		write := func(partition string) { servers.Storage.Write("mem://fs/db.a/"+partition+"/data", 1, time.Now()) }
		h := start(t, servers, "table: db.*\nschedule: '@every 1h'\nsettle: 5m")
		pass(57 * time.Minute)
		write("dt=2")
		pass(2 * time.Minute)
		write("dt=3")
		pass(2 * time.Minute)
		h.wantPartitions("db.a", 1)
		write("dt=4") // the turn has not seen this one
		others := runs["db.b"].Load()
		pass(time.Minute + 2*time.Second)
		h.wantPartitions("db.a", 2)
		pass(2 * time.Minute)
		h.wantPartitions("db.a", 3)
		before := runs["db.a"].Load()
		pass(50 * time.Minute)
		h.wantPartitions("db.a", 3)
		if runs["db.a"].Load() != before || runs["db.b"].Load() != others {
			t.Errorf("tables with nothing awaited were read between turns:\n%s", h.logged())
		}
		h.wantMetric(`reconcile_runs_total{reconcile_job="default",status="ok",table="db.a"} 3`, true)
		h.wantMetric(`reconcile_runs_total{reconcile_job="default",status="ok",table="db.b"} 1`, true)
	})
}

func TestAWaitThatOutlastsATurnIsRevisitedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers := runnertest.New("db.a")
		servers.Storage.Write("mem://fs/db.a/dt=2/data", 1, time.Now())
		h := start(t, servers, everyMinute+"settle: 5m30s")
		pass(5*time.Minute + 50*time.Second)
		h.wantPartitions("db.a", 2)
		h.wantMetric(`reconcile_runs_total{reconcile_job="default",status="ok",table="db.a"} 6`, true)
	})
}

func TestTheTurnsOfManyJobsShareAWriteOfTheMetricsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobs = 300
		servers, yaml := runnertest.New(), "schedule: '* * * * *'\njobs:\n"
		for i := range jobs {
			servers.CreateTable(fmt.Sprint("db.", i))
			yaml += fmt.Sprintf("- table: db.%d\n", i)
		}
		// Each turn ends at a moment of its own.
		const step = 10 * time.Millisecond
		servers.Before = func(_ context.Context, call, table string) error {
			if n, _ := strconv.Atoi(strings.TrimPrefix(table, "db.")); call == "names" {
				time.Sleep(time.Duration(n) * step)
			}
			return nil
		}
		h := start(t, servers, yaml)
		pass(time.Minute - step)
		sizes := map[int64]bool{}
		for range 2 * saveRest / step {
			pass(step)
			info, err := os.Stat(h.metrics)
			if err != nil {
				t.Fatal(err)
			}
			sizes[info.Size()] = true
		}
		saved, _ := os.ReadFile(h.metrics)
		if n := strings.Count(string(saved), "\nreconcile_last_run_success{"); n != jobs || len(sizes) > 2 {
			t.Errorf("%d writes left %d of %d jobs in the file", len(sizes), n, jobs)
		}
	})
}

// steppedSchedule answers as its schedule would on a clock that is ahead.
type steppedSchedule struct {
	cron.Schedule
	ahead atomic.Int64
}

func (s *steppedSchedule) Next(now time.Time) time.Time {
	return s.Schedule.Next(now.Add(time.Duration(s.ahead.Load())))
}

func TestTurnsGoOnAfterTheClockStepsForwardAndBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		schedule := &steppedSchedule{Schedule: cron.Every(time.Minute)}
		h := start(t, runnertest.New("db.a"), everyMinute, func(config *settings.Config) { config.Jobs[0].Schedule = schedule })
		pass(59 * time.Second)
		if strings.Contains(h.logged(), "clock") {
			t.Errorf("a steady clock is no news:\n%s", h.logged())
		}
		schedule.ahead.Store(int64(time.Hour))
		pass(2 * time.Second)
		schedule.ahead.Store(0)
		h.servers.Write("db.a", "dt=2")
		pass(time.Minute + clockCheckEvery)
		h.wantPartitions("db.a", 2)
		h.wantLog(`level=WARN msg="the clock has stepped back`)
	})
}

func TestHealthFailsOnlyWhileTurnsComeAndNoRunEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers, release := runnertest.New("db.a"), make(chan struct{})
		var stuck atomic.Bool
		servers.Before = func(context.Context, string, string) error {
			if stuck.Load() {
				<-release
			}
			return errors.New("down")
		}
		config := &settings.Config{Jobs: []settings.Job{{Tables: []string{"db.*"}, Schedule: cron.Every(time.Hour), TableTimeout: time.Minute}}}
		d := newDaemon(config, Options{Connect: servers.Connect, NewLog: func(settings.Process) *slog.Logger { return slog.New(slog.DiscardHandler) }})
		d.schedule(t.Context(), config)
		d.cron.Start()
		defer d.shutDown(t.Context())
		after := func(pause time.Duration, want int) {
			t.Helper()
			pass(pause)
			reply := httptest.NewRecorder()
			d.routes().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/healthz", nil))
			if reply.Code != want {
				t.Errorf("at %s: %d %s, want %d", time.Now(), reply.Code, reply.Body, want)
			}
		}
		after(150*time.Minute, http.StatusOK)
		stuck.Store(true)
		after(32*time.Minute, http.StatusOK)
		after(time.Second, http.StatusServiceUnavailable)
		close(release)
		after(0, http.StatusOK)
	})
}

func TestAPartitionThatSomeoneDroppedStaysDroppedAndIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers := runnertest.New("db.a")
		h := start(t, servers, everyMinute)
		pass(2 * time.Minute)
		h.wantPartitions("db.a", 1)
		if err := servers.Drop(t.Context(), reconcile.Table{Name: "db.a"}, []string{"dt=1"}); err != nil {
			t.Fatal(err)
		}
		h.reload(everyMinute + "grace: 10m")
		pass(9 * time.Minute)
		h.wantPartitions("db.a", 0)
		h.wantMetric(`reconcile_findings{reason="dropped",reconcile_job="default",table="db.a"} 1`, true)
		pass(2 * time.Hour)
		h.wantPartitions("db.a", 0)
		if warnings := strings.Count(h.logged(), "level=WARN msg=finding"); warnings != 1 {
			t.Errorf("%d warnings:\n%s", warnings, h.logged())
		}
	})
}
