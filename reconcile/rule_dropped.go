package reconcile

import (
	"slices"
	"sort"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

// lastSeen returns what is remembered of a partition that has been registered.
func (p *planner) lastSeen(d *directory) (seen.Partition, bool) {
	was, known := p.memory.Get(d.key())
	return was, known && !was.Has(seen.Unseen)
}

// judgeDropped reports whether someone dropped the directory's partition, and it is still as it was then.
func (p *planner) judgeDropped(d *directory) bool {
	if p.memory == nil || p.rules.options.Force {
		return false
	}
	was, known := p.lastSeen(d)
	switch {
	case !known:
		return false
	case !was.Has(seen.Told) && was.At.After(p.startedAt) && !was.At.After(p.now):
		return true // another run saw it registered while we looked, so the next run tells whether it is new or has gone
	case p.rules.isRenewed(d, was, p.now):
		return false
	}
	newest := was.Has(seen.Newest) || !was.Has(seen.Told) && p.isNewest(d, was.At)
	why := "it was registered, and someone has dropped it"
	if newest {
		why = "it has gone with the table's newest partitions, as after a restore of the metastore"
	}
	p.noteDropped(d, why, !was.Has(seen.Told), newest)
	return true
}

// isRenewed reports whether the directory was replaced or written after its partition was last seen, or is being written.
// Its own time does not count, since removing a file moves that too, and nor does a marker that may be ours.
func (r *rules) isRenewed(d *directory, was seen.Partition, now time.Time) bool {
	c := &d.inside
	since := func(t time.Time) bool { return t.Truncate(time.Millisecond).After(was.At) && !inFuture(t, now) }
	replaced := was.ID != 0 && d.shortID() != 0 && was.ID != d.shortID()
	atWork := (c.unfinished != "" || c.open != "") && since(c.lastWrite) && r.writerAtWork(d, now).reason != ""
	return replaced || since(c.newestData) || since(c.marker) && !r.sink.SuccessFile || atWork
}

func (p *planner) noteDropped(d *directory, why string, untold, newest bool) {
	options, table := p.rules.options, p.rules.table
	detail := why + ", so no query sees it; " + options.suggest("", table, "--expect", d.name, "--force") + " brings it back"
	if newest {
		detail += " (with --since in place of --expect, the others too), and " +
			options.suggest("hold", table, "--partition", d.name) + " keeps it out"
	}
	finding := d.finding(ReasonDropped, detail)
	if untold || newest {
		finding.Class = ClassProblem
	}
	p.note(finding)
	if untold {
		p.plan.dropped[d] = newest
	}
}

// isNewest reports whether a dropped directory is later than all that is left of the partitions that were seen with it.
// One whose time had not begun by then does not count: its writer has registered it since, or it stands for "never".
func (p *planner) isNewest(d *directory, lastSeen time.Time) bool {
	if p.rules.isNarrowed() && !p.hasWholePicture() {
		return false
	}
	if p.survivors == nil {
		p.survivors = p.findSurvivors()
	}
	s := p.survivors
	if !d.timed() {
		return !s.any || len(s.starts) == 0 && !s.modified.IsZero() && d.modifiedAt().After(s.modified)
	}
	next := sort.Search(len(s.starts), func(i int) bool { return s.starts[i] > d.period.Start.Unix() })
	return next == len(s.starts) || s.starts[next] > lastSeen.Unix() && !d.period.Start.After(lastSeen)
}

// survivors sums up the partitions that are remembered and still registered.
type survivors struct {
	any bool
	// starts are their partition times in order, as seconds, and modified is the latest time of their directories.
	starts   []int64
	modified time.Time
}

func (p *planner) findSurvivors() *survivors {
	s := &survivors{}
	var prefix partition.Prefix
	for _, d := range p.widest().paired {
		if _, known := p.lastSeen(d); !known {
			continue
		}
		s.any, s.modified = true, latest(s.modified, d.modifiedAt())
		if period, timing := p.rules.clock.Period(d.prefix(p.rules.layout, &prefix)); timing == partition.Timed {
			s.starts = append(s.starts, period.Start.Unix())
		}
	}
	slices.Sort(s.starts)
	return s
}
