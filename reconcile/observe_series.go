package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// mostStopped bounds the series that have stopped, and whose last partitions are listed.
const mostStopped = 32

// history is which series of the table have delivered in which recent periods.
type history struct {
	*calendar.Deliveries
	unit   calendar.Unit
	lapses []calendar.Lapse
	// last has the latest two partitions of each series, the later first. Those of a series that has stopped are listed.
	last map[string]*[2]timedPartition
}

// readHistory leaves f.history nil where series cannot be compared: with no time, or under a filter that hides some periods.
func (r *reader) readHistory(ctx context.Context, f *facts) error {
	filter, front := r.rules.filter, f.front
	if r.options.Complete {
		return r.readHistoryBeforeExpected(ctx, f)
	}
	if front == nil || r.options.Expect != "" || filter.BoundsLatest(front.period) || len(f.tree.unreadable.all) > 0 {
		return nil
	}
	h := r.rules.newHistory(f, calendar.Wall(front.period.Start), front.times().Unit())
	if filter.BoundsEarliest(front.period, h.From()) && !r.rules.staysEven(f, h) {
		if err := r.fetchHistory(ctx, h, *front); err != nil {
			return err
		}
	}
	f.history, h.lapses = h, h.Lapses()
	return r.listStopped(ctx, f)
}

// readHistoryBeforeExpected finds out which series are due in the span of Options.Expect.
func (r *reader) readHistoryBeforeExpected(ctx context.Context, f *facts) error {
	for sample := range r.rules.periods(f.match) {
		span, timing := r.rules.expectedSpan(sample.values)
		if timing != partition.Timed || !r.checksSlice() || !r.rules.hasSeries(sample.period) {
			return nil
		}
		unit := sample.times().Unit()
		f.history = r.rules.newHistory(f, unit.Previous(unit.Floor(calendar.Wall(span.Start))), unit)
		return r.fetchHistory(ctx, f.history, sample)
	}
	return nil
}

// hasSeries reports whether some key has no part in the time.
func (r *rules) hasSeries(period partition.Period) bool {
	for key := range r.schema.Keys {
		if !period.Uses(key) {
			return true
		}
	}
	return false
}

// newHistory takes the partitions in scope. A directory that is not registered counts too, since it has a finding of its own.
func (r *rules) newHistory(f *facts, latest time.Time, unit calendar.Unit) *history {
	h := &history{Deliveries: calendar.NewDeliveries(unit, r.zone, latest), unit: unit, last: map[string]*[2]timedPartition{}}
	for p := range r.recentPeriods(f, new(h.From())) {
		if p.name != "" || !p.directory.vacant() || p.directory.inside.hasMarker {
			h.add(p, r.schema)
		}
	}
	return h
}

func (h *history) add(p timedPartition, schema *partition.Schema) {
	if !h.Counts(p.times()) {
		return
	}
	series := schema.Group(p.values, p.period)
	h.Add(series, p.times())
	last := h.last[series]
	if last == nil {
		last = new([2]timedPartition)
		h.last[series] = last
	}
	p.values = nil
	switch start := p.period.Start; {
	case start.After(last[0].period.Start):
		last[0], last[1] = p, last[0]
	case start.Before(last[0].period.Start) && start.After(last[1].period.Start):
		last[1] = p
	}
}

// staysEven reports whether the periods before the filters' could show no lapse, which saves the call for them.
// A series that has stopped leaves a window of time, so on a table with series that takes the word of a recent run.
func (r *rules) staysEven(f *facts, h *history) bool {
	if !h.IsEven() || !r.hasSeries(f.front.period) {
		return h.IsEven()
	}
	last, _ := f.lastRound(r)
	return last.Even && h.Periods() >= calendar.LeastHistory && last.At.Sub(r.filter.Since) > f.now.Sub(last.At)
}

// fetchHistory adds the registered partitions that the filters hide by their time.
func (r *reader) fetchHistory(ctx context.Context, h *history, sample timedPartition) error {
	filter := r.rules.filter.ForOtherTimes(sample.period)
	filter.Since, filter.Until = calendar.Instant(h.From(), r.rules.zone.Location), sample.period.End
	window := partition.NewWindow(r.rules.clock, filter)
	window.Observe(partition.Whole(sample.values), sample.period, true)
	var index []indexedName
	var err error
	if wide := window.WideSpecs(r.now()); r.table.Traits.DotIsWildcard && len(wide) > 0 {
		index, err = r.fetchNames(ctx, wide)
	}
	// Only a name proves that the server took the dot for a wildcard.
	if err == nil && len(index) == 0 {
		index, err = r.fetchNames(ctx, [][]string{filter.Pinned()})
	}
	if err != nil {
		return fmt.Errorf("read the earlier partitions of each series: %w", err)
	}
	var values []string
	for _, indexed := range index {
		_, name := splitIndexed(indexed)
		values, _ = r.rules.schema.AppendValues(values[:0], name)
		prefix := partition.Whole(values)
		if period, timing := r.rules.clock.Period(prefix); timing == partition.Timed && filter.AdmitsValues(prefix) {
			h.add(timedPartition{period: period, values: values, name: name}, r.rules.schema)
		}
	}
	return nil
}

// isStopped reports a series that lacks more than the latest period.
func isStopped(l calendar.Lapse) bool { return l.Open && l.Since > 1 }

// listStopped lists the last partitions of the series that lag, to tell one that has stopped from one that is always late.
func (r *reader) listStopped(ctx context.Context, f *facts) error {
	stopped := filtered(f.history.lapses, isStopped)
	slices.SortStableFunc(stopped, func(a, b calendar.Lapse) int { return a.Since - b.Since })
	var unlisted []*timedPartition
	for _, lapse := range stopped[:min(len(stopped), mostStopped)] {
		for i := range 2 {
			if p := &f.history.last[lapse.Series][i]; p.name != "" {
				unlisted = append(unlisted, p)
			}
		}
	}
	names := mapped(unlisted, func(p *timedPartition) string { return p.name })
	if err := r.fetchLocations(ctx, f.unlocated(names), f.registrations); err != nil {
		return err
	}
	var directories []*directory
	for _, p := range unlisted {
		if at := f.registrations[p.name]; at.canonical != "" {
			p.directory = r.rules.directoryAt(at.place(p.name))
			directories = append(directories, p.directory)
		}
	}
	_ = r.listContents(ctx, directories, nil) // one that cannot be listed shows no sign of life
	return ctx.Err()
}
