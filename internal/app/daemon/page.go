package daemon

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/stop"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// soonEnough is how near a job's first run must be for the page to simply wait for it.
const soonEnough = time.Minute

// showJobs tells the page, if there is one, when to expect facts.
func (d *daemon) showJobs(config *settings.Config) {
	if d.board != nil {
		d.board.SetReportDir(config.ReportDir)
		d.board.SetJobs(config.Jobs)
	}
}

// startPreviews fills the page after a start, one job at a time. It returns what waits for them to end.
func (d *daemon) startPreviews(ctx context.Context) (wait func()) {
	var previews sync.WaitGroup
	if d.board != nil {
		started, jobs := time.Now(), slices.Collect(maps.Values(d.jobs))
		previews.Go(func() {
			for _, j := range jobs {
				d.preview(ctx, j, started)
			}
		})
	}
	return previews.Wait
}

// preview is a dry run that only the page hears of. It gives way to the job's first run.
func (d *daemon) preview(ctx context.Context, j *job, started time.Time) {
	job := *j.settings.Load()
	defer d.survivePanic(job.Name)
	first := job.Next(started)
	ctx, stopped := stop.Context(ctx, j.retired)
	defer stopped()
	ctx, cancel := context.WithDeadline(ctx, first)
	defer cancel()
	if ctx.Err() != nil || time.Until(first) <= soonEnough {
		return
	}
	var seen sync.Map
	r := runner.Runner{Connect: d.Connect, Log: slog.New(slog.DiscardHandler), State: d.current.Load().memory}
	r.Work = func(ctx context.Context, s connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
		inspection, err := reconcile.Inspect(ctx, s.Catalog, s.Storage, table, options, reconcile.Depth{})
		if err == nil {
			seen.Store(table, inspection)
		}
		return inspection.Result, err
	}
	r.OnTargets = func(selection runner.Selection) {
		if ctx.Err() == nil {
			d.board.KeepTables(job.Name, selection)
		}
	}
	r.OnOutcome = func(o runner.Outcome) {
		stored, _ := seen.LoadAndDelete(o.Table)
		if inspection, _ := stored.(reconcile.Inspection); ctx.Err() == nil {
			d.board.Preview(job, inspection, o)
		}
	}
	job.Options.DryRun = true
	r.Run(ctx, job)
}
