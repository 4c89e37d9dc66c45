package reconcile

import (
	"slices"
	"sort"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
)

// moment is a due partition that is registered, or that the plan adds.
type moment struct {
	time time.Time
	// leaf is its one directory, if it has exactly one.
	leaf *leaf
}

// timeline holds, oldest first, the moments of each group of partitions that differ only in time.
type timeline map[string][]moment

// newTimeline takes the registered partitions that are later than the given time.
func (r *rules) newTimeline(m match, after, now time.Time) timeline {
	line := timeline{}
	add := func(prefix partition.Prefix, l *leaf) {
		period, timing := r.clock.Period(prefix)
		if timing == partition.Timed && period.Start.After(after) && !now.Before(r.dueAt(period.Start)) {
			group := r.schema.Group(prefix.Values, period)
			line[group] = append(line[group], moment{period.Start, l})
		}
	}
	var memory partition.Prefix
	for _, l := range m.paired {
		add(l.prefix(r.layout, &memory), l)
	}
	for _, doubtful := range m.doubtful {
		if len(doubtful.names) > 0 {
			add(partition.Whole(r.valuesOf(doubtful.names[0])), nil)
		}
	}
	for _, moments := range line {
		sortMoments(moments)
	}
	return line
}

func sortMoments(moments []moment) {
	slices.SortStableFunc(moments, func(a, b moment) int { return a.time.Compare(b.time) })
}

func firstAfter(moments []moment, t time.Time) int {
	return sort.Search(len(moments), func(i int) bool { return moments[i].time.After(t) })
}

// vouch gives each subject of one group the best word of the witnesses that are later than it.
func (p *planner) vouch(moments []moment, subjects []*subject) {
	best := make([]time.Time, len(moments)+1)
	for i := len(moments) - 1; i >= 0; i-- {
		best[i] = best[i+1]
		if l := moments[i].leaf; l != nil && p.contents[l.path] != nil && p.standsAt(l) {
			best[i] = latest(best[i], p.contents[l.path].vouchesUntil())
		}
	}
	for _, s := range subjects {
		s.vouchedUntil = best[firstAfter(moments, s.time)]
	}
}

// standsAt reports whether the leaf is known to be its partition's location, now or after this plan.
func (p *planner) standsAt(l *leaf) bool {
	return l.name == "" || p.places[l.name].canonical == p.rules.canonical(l.path)
}

// seekWitnesses asks for the missing facts of the nearest few partitions that
// could still vouch for one of the subjects, which are oldest first.
func (p *planner) seekWitnesses(moments []moment, subjects []*subject) {
	p.wanted.laterPartitions = true
	oldestWrite, newestWrite, asked := subjects[0].inside.lastWrite, time.Time{}, 0
	for _, m := range moments[firstAfter(moments, subjects[0].time):] {
		for len(subjects) > 0 && subjects[0].time.Before(m.time) {
			write := subjects[0].inside.lastWrite
			oldestWrite, newestWrite, subjects = earliest(oldestWrite, write), latest(newestWrite, write), subjects[1:]
		}
		if m.leaf == nil || m.leaf.name == "" {
			continue
		}
		_, located := p.places[m.leaf.name]
		switch inside := p.contents[m.leaf.path]; {
		case inside == nil && m.leaf.modifiedAt().After(oldestWrite):
			p.wanted.contents = append(p.wanted.contents, m.leaf)
		case inside != nil && !located && inside.vouchesUntil().After(oldestWrite):
			p.wanted.places = append(p.wanted.places, m.leaf.name)
			if len(subjects) == 0 && inside.vouchesUntil().After(newestWrite) {
				return // unless it is registered elsewhere, this one settles them all
			}
		default:
			continue
		}
		if asked++; asked >= p.witnessesAtOnce {
			return
		}
	}
}
