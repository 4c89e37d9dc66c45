package reconcile

import (
	"iter"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// timedPartition is a partition in scope that has a time. Its values are good until the next is yielded.
type timedPartition struct {
	period partition.Period
	values []string
	// name is "" if it is not registered, and directory is nil unless it has just one.
	name      string
	directory *directory
}

func (p timedPartition) times() calendar.Period {
	return calendar.Period{Start: p.period.Start, End: p.period.End}
}

// periods yields each partition that has a time.
func (r *rules) periods(m match) iter.Seq[timedPartition] {
	return func(yield func(timedPartition) bool) {
		visit := func(prefix partition.Prefix, name string, d *directory) bool {
			period, timing := r.clock.Period(prefix)
			return timing != partition.Timed || yield(timedPartition{period, prefix.Values, name, d})
		}
		var memory partition.Prefix
		for _, directories := range [][]*directory{m.paired, m.unregistered} {
			for _, d := range directories {
				if !visit(d.prefix(r.layout, &memory), d.registeredAs(), d) {
					return
				}
			}
		}
		for _, unpaired := range m.unpaired {
			for _, name := range unpaired.names {
				if !visit(partition.Whole(r.valuesOf(name)), name, nil) {
					return
				}
			}
		}
	}
}

// recentPeriods is periods for a caller that wants only the latest. It skips the branches that end by the horizon,
// which may move as it goes.
func (r *rules) recentPeriods(f *facts, horizon *time.Time) iter.Seq[timedPartition] {
	return func(yield func(timedPartition) bool) {
		unplaced := filtered(f.match.unpaired, func(u unpaired) bool { return len(u.names) > 0 })
		for p := range r.periods(match{unpaired: unplaced}) {
			if !yield(p) {
				return
			}
		}
		var memory partition.Prefix
		for _, parent := range r.newestFirst(f.tree.parents) {
			if parent.timeless || !parent.end.IsZero() && !calendar.Wall(parent.end).After(*horizon) {
				return
			}
			for i := range slices.Backward(parent.directories) {
				d := &parent.directories[i]
				prefix := d.prefix(r.layout, &memory)
				period, timing := r.clock.Period(prefix)
				if timing == partition.Timed && !yield(timedPartition{period, prefix.Values, d.registeredAs(), d}) {
					return
				}
			}
		}
	}
}

type datedBranch struct {
	*branch
	end      time.Time
	timeless bool
}

// newestFirst begins with the branches whose time depends on what lies below, and ends with those that have none.
func (r *rules) newestFirst(branches []*branch) []datedBranch {
	var undecided, timed, timeless []datedBranch
	for _, b := range branches {
		switch period, timing := r.clock.Period(b.prefix); timing {
		case partition.Timed:
			timed = append(timed, datedBranch{branch: b, end: period.End})
		case partition.Undecided:
			undecided = append(undecided, datedBranch{branch: b})
		default:
			timeless = append(timeless, datedBranch{branch: b, timeless: true})
		}
	}
	slices.SortFunc(timed, func(a, b datedBranch) int { return b.end.Compare(a.end) })
	return slices.Concat(undecided, timed, timeless)
}

// latestBegun returns, newest first, up to n registered partitions whose time has begun and whose locations are not gone.
func (r *rules) latestBegun(f *facts, n int) (found []timedPartition) {
	var horizon time.Time
	trim := func() {
		slices.SortStableFunc(found, func(a, b timedPartition) int { return b.period.End.Compare(a.period.End) })
		if found = found[:min(n, len(found))]; len(found) == n {
			horizon = calendar.Wall(found[n-1].period.End)
		}
	}
	for p := range r.recentPeriods(f, &horizon) {
		isLater := calendar.Wall(p.period.End).After(horizon)
		if !isLater || p.name == "" || f.now.Before(r.zone.Earliest(p.period.Start)) || f.registrations[p.name].gone() {
			continue
		}
		p.values = slices.Clone(p.values)
		if found = append(found, p); len(found) >= 2*n {
			trim()
		}
	}
	trim()
	return found
}
