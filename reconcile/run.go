// Package reconcile compares one table's directories with its registered
// partitions, registers what is missing and finishes the commit as the writer
// would have. It never deletes, moves or overwrites a file, and needs no state.
//
// Run repairs a table, Inspect shows it as Run sees it, and Amend changes
// registered partitions. Files named observe_* read, rule_* judge without any
// I/O, and apply_* write.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/stop"
)

var errStopped = fmt.Errorf("the run was stopped: %w", context.Canceled)

// Run repairs the table named "db.table". The Result always tells what was done.
// The error is non-nil if the run failed or was cut short; a refusal, or a
// directory or partition that failed alone, shows only in the Result.
func Run(ctx context.Context, catalog Catalog, storage Storage, table string, options Options) (Result, error) {
	return newRun(catalog, storage, table, options).repair(ctx)
}

// run does the I/O of one call of Run, Inspect or Amend.
type run struct {
	catalog Catalog
	storage Storage
	name    string
	options Options
	depth   Depth
	now     func() time.Time
	after   func(time.Duration) <-chan time.Time

	table  Table
	rules  *rules
	facts  *facts
	plan   *plan
	ledger ledger

	listed        int
	writersUnseen bool
	// largeListings are by canonical location, and stagings by path.
	largeListings map[string]largeListing
	stagings      map[string]*staging
}

func newRun(catalog Catalog, storage Storage, table string, options Options) *run {
	return &run{
		catalog: catalog, storage: storage, name: table, options: options, now: time.Now, after: time.After,
		ledger: newLedger(strings.ToLower(table)), largeListings: map[string]largeListing{}, stagings: map[string]*staging{},
	}
}

func (r *run) repair(ctx context.Context) (Result, error) {
	err := r.planAndApply(ctx)
	if r.facts != nil {
		err = cmp.Or(err, r.judgeFreshness())
	}
	result, err := r.ledger.close(err, r.options)
	if r.options.OnInspection != nil {
		r.options.OnInspection(r.inspection(result))
	}
	return result, err
}

func (r *run) planAndApply(ctx context.Context) error {
	if err := r.options.Validate(); err != nil {
		return err
	}
	p, err := r.observeUntilStopped(ctx)
	if err != nil {
		return err
	}
	r.ledger.Registered = r.facts.match.registered
	r.ledger.note(p.findings...)
	if err := r.rules.refusePlan(p, r.facts.putOffAdds); err != nil {
		for _, d := range p.drops {
			r.ledger.note(d.finding(ReasonDangling, danglingDetail+"its drop was refused with the rest of the plan"))
		}
		return err
	}
	r.emit(Event{Kind: EventPlanned, Count: p.changes()})
	if r.options.DryRun {
		r.ledger.pretend(p, r.rules)
		return nil
	}
	return r.apply(ctx, p)
}

// judgeFreshness comes last, since it tells what queries see after the run.
func (r *run) judgeFreshness() error {
	calendar := r.rules.newCalendar(r.facts, r.ledger.Added, r.options.Complete)
	r.ledger.LatestPartition, r.ledger.Gaps = reportable(calendar.latest.End), calendar.gaps()
	r.ledger.note(calendar.stale(r.facts.now)...)
	findings, err := calendar.incomplete()
	r.ledger.note(findings...)
	return err
}

// observeUntilStopped gives up at once on Stop, since nothing has been written yet.
func (r *run) observeUntilStopped(ctx context.Context) (*plan, error) {
	ctx, cancel := stop.Context(ctx, r.options.Stop)
	defer cancel()
	p, err := r.observe(ctx)
	if errors.Is(err, context.Canceled) && stop.Asked(r.options.Stop) {
		return nil, errStopped
	}
	return p, err
}

func (r *run) emit(event Event) {
	isChange := event.Kind != EventListed && event.Kind != EventPlanned
	if r.options.OnEvent != nil && (!isChange || !r.options.DryRun) {
		r.options.OnEvent(event)
	}
}
