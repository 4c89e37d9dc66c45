package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// revisitRest keeps fruitless revisits to a tenth of a table's time, since each reads all of the job's scope.
const revisitRest = 10

// planRevisit runs a table again when the first of some waiting directories
// is ready, unless the job's next turn comes as soon.
func (d *daemon) planRevisit(ctx context.Context, j *job, o runner.Outcome, waiting []reconcile.Finding) {
	if len(waiting) == 0 || o.Err != nil {
		return
	}
	first := slices.MinFunc(waiting, func(a, b reconcile.Finding) int { return a.ReadyAt.Compare(b.ReadyAt) })
	pause := max(time.Until(first.ReadyAt), 0) + time.Second
	if o.Changes() == 0 {
		pause = max(pause, revisitRest*o.Duration)
	}
	if pause+o.Duration >= time.Until(*j.nextTurn.Load()) {
		return
	}
	d.revisits.Go(func() {
		select {
		case <-time.After(pause):
			d.revisit(ctx, j, runner.Target{Name: o.Table, Named: o.Named}, waiting)
		case <-j.retired:
		}
	})
}

// revisit follows only the directories that a turn saw waiting. A stream always
// has a newer one, and would keep a nightly job running all day.
func (d *daemon) revisit(ctx context.Context, j *job, target runner.Target, awaited []reconcile.Finding) {
	current := d.settingsOf(j)
	defer d.survivePanic(current.Name)
	paths := map[string]bool{}
	for _, f := range awaited {
		paths[f.Path] = true
	}
	r := d.newRunner(j)
	r.OnOutcome = func(o runner.Outcome) {
		// The next turn's glob will not match a table that was dropped meanwhile.
		if !target.Named && errors.Is(o.Err, reconcile.ErrNoSuchTable) {
			return
		}
		d.takeOutcome(j, o)
		d.planRevisit(ctx, j, o, slices.DeleteFunc(timedWaits(o), func(f reconcile.Finding) bool { return !paths[f.Path] }))
	}
	r.RunTarget(ctx, current, d.gate.between(current.Name), target)
	d.endRun(j)
}

// timedWaits are the findings that a clock will end.
func timedWaits(o runner.Outcome) (waits []reconcile.Finding) {
	for _, f := range o.Findings {
		if !f.ReadyAt.IsZero() {
			waits = append(waits, f)
		}
	}
	return waits
}
