package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/client/requests"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// abandonAfter is how long a cancelled run may take to end, which includes finding out
// whether an add in flight went through. A read of a dead NFS mount cannot be cancelled.
const abandonAfter = 8 * time.Second

// tableRun keeps the changes as they are made, so that a run that panics or
// hangs still reports them.
type tableRun struct {
	*jobRun
	mu    sync.Mutex
	soFar Outcome
	// edited says that a partition was. An event tells too little to list the edit.
	edited bool
}

// table runs one table within its time limit. Its work has ceased once the channel is closed.
func (run *jobRun) table(ctx context.Context, target Target) (Outcome, <-chan struct{}) {
	started := time.Now()
	if limit := run.job.TableTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	ctx, counter := requests.WithCounter(ctx)
	t := &tableRun{jobRun: run, soFar: NewOutcome(run.job, target)}
	done, ended := make(chan Outcome, 1), make(chan struct{})
	go func() {
		outcome := t.reconcile(ctx, target)
		close(ended)
		done <- outcome
	}()
	outcome := t.await(ctx, done)
	outcome.Duration = time.Since(started)
	outcome.Requests = Requests{S3: int(counter.S3.Load()), Glue: int(counter.Glue.Load())}
	return outcome, ended
}

func (t *tableRun) await(ctx context.Context, done <-chan Outcome) Outcome {
	select {
	case outcome := <-done:
		return outcome
	case <-ctx.Done():
	}
	select {
	case outcome := <-done:
		return outcome
	case <-time.After(abandonAfter):
		return t.cutShort(t.explain(ctx, "", ctx.Err()))
	}
}

func (t *tableRun) reconcile(ctx context.Context, target Target) (outcome Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = t.cutShort(t.panicked(cause, target.Name))
		}
	}()
	options := t.job.Options
	options.Stop, options.OnEvent = t.Stop, func(event reconcile.Event) { t.hear(target.Name, event) }
	work := t.Work
	if work == nil {
		work = repair
	}
	result, err := work(ctx, t.servers, target.Name, options)
	outcome = NewOutcome(t.job, target)
	outcome.adopt(result)
	if errors.Is(err, reconcile.ErrNoPartitionTime) && !target.Named {
		outcome.Status, outcome.Refused = reconcile.StatusRefused, RefusedNoPartitionTime
		return outcome
	}
	if err != nil {
		unknown := ""
		if result.Location == "" {
			unknown = target.Name
		}
		outcome.fail(t.explain(ctx, unknown, err))
	}
	return outcome
}

func repair(ctx context.Context, servers connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
	return reconcile.Run(ctx, servers.Catalog, servers.Storage, table, options)
}

// PlanForSQL is the Work of a run whose plan will be printed as SQL for someone else to run.
func PlanForSQL(ctx context.Context, servers connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
	return reconcile.Run(ctx, hiveql.Scripted(servers.Catalog), servers.Storage, table, options)
}

// explain words an error for an operator. unread names the table if it was never read.
func (t *tableRun) explain(ctx context.Context, unread string, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return worded{fmt.Sprintf("not done within the --table-timeout of %s: raise it, or let the next run go on from here",
			spell(t.job.TableTimeout)), ctx.Err()}
	case errors.Is(err, context.Canceled):
		return worded{"interrupted: the next run goes on from here", err}
	case errors.Is(err, reconcile.ErrNoSuchTable) && unread != "":
		return fmt.Errorf("%w%s", reconcile.ErrNoSuchTable, t.names.hint(ctx, unread))
	case errors.Is(err, fs.ErrPermission) && isPathError(err):
		return fmt.Errorf("%w (ask for that permission, or run as another user)", err)
	default:
		return err
	}
}

// isPathError tells the storage's errors from the catalog's, which bring their own advice.
func isPathError(err error) bool {
	_, is := errors.AsType[*fs.PathError](err)
	return is
}

func spell(d time.Duration) string {
	if d < time.Minute {
		return d.String()
	}
	return duration.Format(d)
}

// worded is an error under a message of our own.
type worded struct {
	message string
	cause   error
}

func (w worded) Error() string { return w.message }

func (w worded) Unwrap() error { return w.cause }

func (t *tableRun) cutShort(err error) Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	outcome := t.soFar
	outcome.Added, outcome.Marked, outcome.Dropped = slices.Clone(outcome.Added), slices.Clone(outcome.Marked), slices.Clone(outcome.Dropped)
	outcome.fail(err)
	if t.edited {
		outcome.Status = reconcile.StatusPartial
	}
	return outcome
}
