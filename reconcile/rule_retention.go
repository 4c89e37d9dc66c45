package reconcile

import (
	"cmp"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// firstMeetingSpan is how much must precede a table's oldest partition to look like retention, and not like lost commits.
const firstMeetingSpan = 7 * duration.Day

// isExpired reports whether the directory's partition ended before the table's retention.
func (r *rules) isExpired(d *directory, now time.Time) bool {
	if r.options.Retention == 0 {
		return false
	}
	period, timing := r.clock.Period(d.prefix(r.layout, &partition.Prefix{}))
	return timing == partition.Timed && now.Sub(period.End) > r.options.Retention
}

// namedExpired bounds the findings of a table that has kept years of directories.
const namedExpired = 1000

func (p *planner) noteExpired() {
	why := " ended over --retention " + duration.Format(p.rules.options.Retention) + " ago, so "
	for _, d := range lastOf(p.expired, namedExpired) {
		name := p.rules.nameOf(d, d.prefix(p.rules.layout, &partition.Prefix{}))
		p.note(Finding{Reason: ReasonExpired, Path: d.path, Partition: name, Detail: "it" + why + "it is never added"})
	}
	if more := len(p.expired) - namedExpired; more > 0 {
		p.note(Finding{Reason: ReasonExpired, Path: rootPath, Detail: count(more, "more directory") + why + "none is ever added"})
	}
}

// judgeTrimmed reports whether the directory seems to be one that was dropped for its age, before we met the table.
func (p *planner) judgeTrimmed(d *directory) bool {
	o := p.rules.options
	if p.memory == nil || p.memory.Met || o.Force || o.Retention > 0 || p.rules.goal != repairing || !p.rules.writtenToTable(d) {
		return false
	}
	if p.trimmed == nil {
		p.trimmed = p.findTrimmed()
	}
	if p.trimmed.directories[d] {
		p.noteDropped(d, "it is one of many that precede the oldest partition, "+p.trimmed.oldest+
			", and were written before it: someone seems to have dropped them for their age (--retention says so for good)", true, false)
	}
	return p.trimmed.directories[d]
}

// hasMet reports whether a run has judged so much of the table that judgeTrimmed is not needed again.
// What it adds must not make the directories that it leaves look older than the oldest partition.
func (r *rules) hasMet(f *facts, p *plan) bool {
	whole := f.widest()
	switch {
	case r.isNarrowed() && !f.pictureIsComplete(), len(f.tree.unreadable.all) > 0, r.options.Retention > 0:
		return false
	case whole.registered == 0:
		return true
	case r.isNarrowed():
		oldest := r.oldestRegistered(whole)
		return len(oldest) == 0 || r.spanBefore(whole, oldest[0].start) <= firstMeetingSpan
	}
	added := map[*directory]bool{}
	for _, s := range ofKind(p.steps, stepAdd) {
		added[s.directory] = true
	}
	unjudged := filtered(whole.unregistered, func(d *directory) bool {
		_, noted := p.dropped[d]
		return !added[d] && !noted && !f.remembers(d)
	})
	return r.spanBefore(match{unregistered: unjudged}, f.now) <= firstMeetingSpan
}

func (f *facts) remembers(d *directory) bool {
	if f.memory == nil {
		return false
	}
	_, known := f.memory.Get(d.key())
	return known
}

// writtenToTable reports whether the directory's first file was written while the table existed.
func (r *rules) writtenToTable(d *directory) bool {
	created := r.table.CreatedAt
	return d.timed() && !created.IsZero() && !d.inside.oldestData.Before(created)
}

// trimmed are the directories that precede the oldest registered partition, in their time and in their writing.
type trimmed struct {
	oldest      string
	directories map[*directory]bool
}

func (p *planner) findTrimmed() *trimmed {
	none, r := &trimmed{}, p.rules
	oldest := r.oldestRegistered(p.widest())
	found := filtered(p.candidates, func(d *directory) bool {
		return !d.registered() && r.writtenToTable(d) && (len(oldest) == 0 || d.period.Start.Before(oldest[0].start))
	})
	if len(found) == 0 || r.isNarrowed() && !p.hasWholePicture() || len(oldest) == 0 {
		return none
	}
	isLong := func(directories []*directory) bool {
		if r.isNarrowed() {
			return r.spanBefore(p.widest(), oldest[0].start) > firstMeetingSpan
		}
		return spanOf(directories) > firstMeetingSpan
	}
	if !isLong(found) || !p.hasPicture() {
		return none
	}
	filled, known := p.withData(oldest)
	if !known || len(filled) == 0 {
		return none
	}
	found = filtered(found, func(d *directory) bool { return d.inside.oldestData.Before(filled[0].inside.oldestData) })
	if !isLong(found) {
		return none
	}
	t := &trimmed{oldest[0].name, map[*directory]bool{}}
	for _, d := range found {
		t.directories[d] = true
	}
	return t
}

// oldestRegistered returns the first few in time of the partitions that have a directory.
func (r *rules) oldestRegistered(m match) (oldest []*neighbour) {
	for one := range r.periods(match{paired: m.paired}) {
		at, _ := slices.BinarySearchFunc(oldest, one.period.Start, func(n *neighbour, start time.Time) int {
			return cmp.Or(n.start.Compare(start), -1)
		})
		if at < mostNeighbours {
			oldest = slices.Insert(oldest, at, &neighbour{name: one.name, start: one.period.Start, directory: one.directory})
			oldest = oldest[:min(len(oldest), mostNeighbours)]
		}
	}
	return oldest
}

// spanBefore is spanOf for directories that are outside the filters too, and so not listed.
func (r *rules) spanBefore(m match, start time.Time) time.Duration {
	var periods []partition.Period
	for one := range r.periods(match{unregistered: m.unregistered}) {
		if one.period.Start.Before(start) {
			periods = append(periods, one.period)
		}
	}
	return covered(periods)
}

func spanOf(directories []*directory) time.Duration {
	return covered(mapped(directories, func(d *directory) partition.Period { return d.period }))
}

// covered is how much time the periods fill, each moment counted once.
func covered(periods []partition.Period) (length time.Duration) {
	slices.SortFunc(periods, func(a, b partition.Period) int { return cmp.Or(a.Start.Compare(b.Start), b.End.Compare(a.End)) })
	var end time.Time
	for _, period := range periods {
		if period.End.After(end) {
			length, end = length+period.End.Sub(latest(period.Start, end)), period.End
		}
	}
	return length
}
