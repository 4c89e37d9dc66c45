// Package reconcile compares one table's directories with its registered
// partitions, registers what is missing and finishes the commit as the writer
// would have. It never deletes, moves or overwrites a file, and keeps no state.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

var errStopped = fmt.Errorf("the run was stopped: %w", context.Canceled)

// Run repairs the table named "db.table". The Result always tells what was done.
// The error is non-nil if the run failed or was cut short; a refusal, or a
// directory or partition that failed alone, shows only in the Result.
func Run(ctx context.Context, catalog Catalog, storage Storage, table string, options Options) (Result, error) {
	return runAt(ctx, catalog, storage, table, options, time.Now)
}

// run does the I/O of one call of Run.
type run struct {
	catalog Catalog
	storage Storage
	options Options
	now     func() time.Time

	table  Table
	rules  *rules
	listed int
	ledger ledger
}

func runAt(ctx context.Context, catalog Catalog, storage Storage, table string, options Options, now func() time.Time) (Result, error) {
	r := &run{catalog: catalog, storage: storage, options: options, now: now, ledger: newLedger(strings.ToLower(table))}
	return r.ledger.close(r.repair(ctx, table), options)
}

func (r *run) repair(ctx context.Context, table string) error {
	if err := r.options.Validate(); err != nil {
		return err
	}
	p, err := r.observeUntilStopped(ctx, table)
	if err != nil {
		return err
	}
	r.ledger.Registered = p.registered
	r.ledger.note(p.findings...)
	if err := r.rules.refusePlan(r.table, p); err != nil {
		return err
	}
	r.emit(Event{Kind: EventPlanned, Count: p.changes()})
	if r.options.DryRun {
		r.ledger.pretend(p, r.rules)
		return nil
	}
	return r.apply(ctx, p)
}

// observeUntilStopped gives up at once on Stop, since nothing has been written yet.
func (r *run) observeUntilStopped(ctx context.Context, table string) (*plan, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-r.options.Stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	p, err := r.observe(ctx, table)
	if errors.Is(err, context.Canceled) && r.stopped() {
		return nil, errStopped
	}
	return p, err
}

func (r *run) stopped() bool {
	select {
	case <-r.options.Stop:
		return true
	default:
		return false
	}
}

func (r *run) emit(event Event) {
	if r.options.OnEvent != nil {
		r.options.OnEvent(event)
	}
}
