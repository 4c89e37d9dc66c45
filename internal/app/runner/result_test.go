package runner_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

func TestAWindowOnATableWithNoTime(t *testing.T) {
	for _, c := range []struct {
		table, since, until string
		exit, added         int
	}{
		{"db.*", "3d", "", runner.ExitOK, 1}, {"db.*", "3d", "1d", runner.ExitOK, 0}, {"db.a", "3d", "", runner.ExitUsage, 0},
	} {
		servers := runnertest.New("db.a")
		servers.Register("db.a", "dt=2", "")
		job := settings.Job{Tables: []string{c.table}, Options: reconcile.Options{Since: c.since, Until: c.until, DropDangling: true}}
		outcomes := newRunner(servers).Run(t.Context(), job).Outcomes
		o := outcomes[0]
		if runner.ExitCode(outcomes, false) != c.exit || len(o.Added) != c.added || len(o.Dropped) > 0 {
			t.Errorf("%+v: got %+v", c, o.Result)
		}
		if c.added == 0 && !strings.Contains(o.Error, "--time-pattern") {
			t.Errorf("%+v: the error is %q", c, o.Error)
		}
	}
}

func TestATimeAfterTheYear9999DoesNotFailTheReport(t *testing.T) {
	servers := runnertest.New("db.t")
	servers.Register("db.t", "dt=9999-12-31", "")
	for _, file := range []string{"dt=9999-12-31/f", "dt=2/f", "dt=3/f", "dt=3/g.tmp"} {
		servers.Storage.Write(memory.FileSystem+"/db.t/"+file, 1, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))
	}
	var outcomes []runner.Outcome
	synctest.Test(t, func(t *testing.T) {
		outcomes = newRunner(servers).Run(t.Context(), settings.Job{Tables: []string{"db.t"}}).Outcomes
	})
	var out strings.Builder
	if err := report.JSON(&out, outcomes, false); err != nil || !strings.Contains(out.String(), `"ready_at":null`) {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestASuggestedCommandRepeatsTheSettings(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	loader := settings.Bind(flags, settings.ForRun)
	if err := flags.Parse([]string{"--table", "db.t", "--user", "etl", "--require-marker"}); err != nil {
		t.Fatal(err)
	}
	config, err := loader.Load()
	if err != nil {
		t.Fatal(err)
	}
	servers := runnertest.New("db.t")
	servers.Register("db.t", "dt=1", memory.FileSystem+"/old")
	o := newRunner(servers).Run(t.Context(), config.Jobs[0]).Outcomes[0]
	if len(o.Findings) != 1 || !strings.Contains(o.Findings[0].Detail, "`reconcile fix --table db.t --require-marker --user etl`") {
		t.Errorf("for a moved partition, got %+v", o.Result)
	}
	servers.Alter("db.t", func(table *reconcile.Table) { table.Properties = map[string]string{"is_generic": "true"} })
	o = newRunner(servers).Run(t.Context(), config.Jobs[0]).Outcomes[0]
	if !strings.Contains(o.Error, "`reconcile doctor --table db.t --require-marker --user etl`") {
		t.Errorf("for a generic table, got %+v", o.Result)
	}
}

// slowToAnswer applies an add, and then does not answer.
type slowToAnswer struct{ *runnertest.Servers }

func (s slowToAnswer) Add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error) {
	if _, err := s.Servers.Add(ctx, table, partitions); err != nil {
		return nil, err
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAnAddThatWentThroughAsTimeRanOutIsReported(t *testing.T) {
	for name, patience := range map[string]time.Duration{"table-timeout": time.Hour, "second signal": 30 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			servers := runnertest.New("db.a")
			r := newRunner(servers)
			r.Connect = func(settings.Connection) (connect.Servers, error) {
				return connect.Servers{Catalog: slowToAnswer{servers}, Storage: servers.Storage, Close: func() error { return nil }}, nil
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer time.AfterFunc(patience, cancel).Stop()
			result := r.Run(ctx, settings.Job{Tables: []string{"db.a"}, TableTimeout: time.Minute})
			if got := statuses(result); got != "db.a:partial:1" && got != "db.a:ok:1" {
				t.Errorf("%s: got %s: %s", name, got, result.Outcomes[0].Error)
			}
		})
	}
}

// mute applies an add, and then answers nothing more. With hangs set it ignores the context too.
type mute struct {
	*runnertest.Servers
	sent  *atomic.Bool
	hangs <-chan struct{}
}

func (m mute) Add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error) {
	m.sent.Store(true)
	_, err := slowToAnswer{m.Servers}.Add(ctx, table, partitions)
	if m.hangs != nil {
		<-m.hangs
	}
	return nil, err
}

func (m mute) Locations(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	if m.sent.Load() {
		<-ctx.Done()
	}
	return m.Servers.Locations(ctx, table, names)
}

func TestAnEndInMidCallLeavesTheChangeInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		signal time.Duration
		hangs  bool
		says   string
	}{
		"table-timeout":     {time.Hour, false, "--table-timeout"},
		"second signal":     {30 * time.Second, false, "interrupted"},
		"a call that hangs": {time.Hour, true, "--table-timeout"},
	} {
		synctest.Test(t, func(t *testing.T) {
			servers, release := runnertest.New("db.a"), make(chan struct{})
			catalog := mute{Servers: servers, sent: new(atomic.Bool)}
			if c.hangs {
				catalog.hangs = release
			}
			r := newRunner(servers)
			r.Connect = func(settings.Connection) (connect.Servers, error) {
				return connect.Servers{Catalog: catalog, Storage: servers.Storage, Close: func() error { return nil }}, nil
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer time.AfterFunc(c.signal, cancel).Stop()
			o := r.Run(ctx, settings.Job{Tables: []string{"db.a"}, TableTimeout: time.Minute}).Outcomes[0]
			close(release)
			time.Sleep(time.Minute) // lets the abandoned run end
			if !strings.Contains(o.Error, c.says) || !strings.Contains(o.Error, "1 change may or may not have gone through") {
				t.Errorf("%s: the error is %q", name, o.Error)
			}
			if len(o.InDoubt) != 1 || o.InDoubt[0].Step != "add" || o.InDoubt[0].Partition != "dt=1" || len(o.Added) > 0 {
				t.Errorf("%s: got %+v", name, o.Result)
			}
		})
	}
}
