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

func (p *planner) noteExpired() {
	detail := "it ended over --retention " + duration.Format(p.rules.options.Retention) + " ago, so it is never added"
	for _, d := range p.expired {
		name := p.rules.nameOf(d, d.prefix(p.rules.layout, &partition.Prefix{}))
		p.note(Finding{Reason: ReasonExpired, Path: d.path, Partition: name, Detail: detail})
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

// hasMet reports whether a run has seen enough of the table that judgeTrimmed is not needed again.
func (r *rules) hasMet(f *facts) bool {
	if !r.isNarrowed() {
		return f.postponed == 0
	}
	if f.picture == nil || !f.picture.complete {
		return false
	}
	// What this run adds must not make the rest look older than the oldest.
	oldest := r.oldestRegistered(f.picture.whole)
	return oldest == nil || r.spanBefore(f.picture.whole, oldest.start) <= firstMeetingSpan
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
	none := &trimmed{}
	oldest := p.rules.oldestRegistered(p.widest())
	precedes := func(d *directory) bool {
		return !d.registered() && p.rules.writtenToTable(d) && (oldest == nil || d.period.Start.Before(oldest.start))
	}
	found := filtered(p.candidates, precedes)
	if len(found) == 0 || p.rules.isNarrowed() && !p.hasWholePicture() || oldest == nil {
		return none
	}
	if p.rules.isNarrowed() && p.rules.spanBefore(p.widest(), oldest.start) <= firstMeetingSpan {
		return none
	}
	if !p.rules.isNarrowed() && spanOf(found) <= firstMeetingSpan || !p.hasPicture() {
		return none
	}
	first, pending := p.listing(oldest)
	if pending || first == nil || !first.inside.hasData {
		return none
	}
	found = filtered(found, func(d *directory) bool { return d.inside.oldestData.Before(first.inside.oldestData) })
	if !p.rules.isNarrowed() && spanOf(found) <= firstMeetingSpan {
		return none
	}
	t := &trimmed{oldest.name, map[*directory]bool{}}
	for _, d := range found {
		t.directories[d] = true
	}
	return t
}

// oldestRegistered is the first in time of the partitions that have a directory, or nil.
func (r *rules) oldestRegistered(m match) (oldest *neighbour) {
	for one := range r.periods(m) {
		if one.name != "" && one.directory != nil && (oldest == nil || one.period.Start.Before(oldest.start)) {
			oldest = &neighbour{name: one.name, start: one.period.Start, directory: one.directory}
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
