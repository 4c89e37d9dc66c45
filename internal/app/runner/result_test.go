package runner_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

func TestAGlobWithSincePassesOverATableWithNoTime(t *testing.T) {
	r := newRunner(runnertest.New("db.a"))
	for table, want := range map[string]int{"db.*": runner.ExitOK, "db.a": runner.ExitUsage} {
		outcomes := r.Run(t.Context(), settings.Job{Tables: []string{table}, Options: reconcile.Options{Since: "3d"}}).Outcomes
		if got := runner.ExitCode(outcomes, false); got != want || !strings.Contains(outcomes[0].Error, "--time-pattern") {
			t.Errorf("%s: exit %d, want %d: %+v", table, got, want, outcomes[0].Result)
		}
	}
}

func runWork(t *testing.T, job settings.Job, result reconcile.Result) []runner.Outcome {
	r := newRunner(runnertest.New())
	r.Work = func(context.Context, connect.Servers, string, reconcile.Options) (reconcile.Result, error) {
		return result, nil
	}
	return r.Run(t.Context(), job).Outcomes
}

func TestATimeAfterTheYear9999DoesNotFailTheReport(t *testing.T) {
	far := time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	outcomes := runWork(t, settings.Job{Tables: []string{"db.t"}}, reconcile.Result{
		LatestPartition: far, Added: []reconcile.Change{{Partition: "dt=9999-12-31", LastWrite: far}},
		Findings: []reconcile.Finding{{Reason: reconcile.ReasonNotDue, ReadyAt: far, LastWrite: far}},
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
	o := runWork(t, config.Jobs[0], reconcile.Result{
		Table: "db.t", Error: "see `reconcile doctor --table db.t`", Findings: []reconcile.Finding{{Detail: "`reconcile fix --table db.t` mends it"}},
	})[0]
	if o.Error != "see `reconcile doctor --table db.t --require-marker --user etl`" ||
		o.Findings[0].Detail != "`reconcile fix --table db.t --require-marker --user etl` mends it" {
		t.Errorf("got %+v", o.Result)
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
