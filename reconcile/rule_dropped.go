package reconcile

import (
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

// lastSeen returns what is remembered of a partition that was registered before this run began.
func (p *planner) lastSeen(identity string) (seen.Partition, bool) {
	was, known := p.memory.Get(seen.KeyOf(identity))
	// Another run may have seen a new one since we read the names.
	return was, known && !was.Has(seen.Unseen) && (was.Has(seen.Told) || !was.At.After(p.startedAt))
}

// judgeDropped reports whether someone dropped the directory's partition, and it is still as it was then.
func (p *planner) judgeDropped(d *directory) bool {
	if p.memory == nil || p.rules.options.Force {
		return false
	}
	was, known := p.lastSeen(d.identity())
	if !known || p.rules.isRenewed(d, was, p.now) {
		return false
	}
	newest := was.Has(seen.Newest) || !was.Has(seen.Told) && p.isNewest(d)
	why := "it was registered on " + was.At.UTC().Format("2006-01-02 15:04 MST") + ", and someone has dropped it"
	if newest {
		why = "it has gone with the table's newest partitions, as after a restore of the metastore"
	}
	p.noteDropped(d, why, !was.Has(seen.Told), newest)
	return true
}

// isRenewed reports whether the directory was replaced or written after its partition was last seen, or is being written.
// Its own time does not count, since removing a file moves that too.
func (r *rules) isRenewed(d *directory, was seen.Partition, now time.Time) bool {
	c := &d.inside
	since := func(t time.Time) bool { return t.Truncate(time.Millisecond).After(was.At) && !inFuture(t, now) }
	replaced := was.ID != 0 && d.shortID() != 0 && was.ID != d.shortID()
	atWork := (c.unfinished != "" || c.open != "") && since(c.lastWrite) && r.writerAtWork(d, now).reason != ""
	return replaced || since(c.newestData) || since(c.marker) || atWork
}

func (p *planner) noteDropped(d *directory, why string, untold, newest bool) {
	options, table := p.rules.options, p.rules.table
	detail := why + ", so no query sees it; " + options.suggest("", table, "--expect", d.name, "--force") + " brings it back"
	if newest {
		detail += " (with --since in place of --expect, the others too), and " +
			options.suggest("hold", table, "--partition", d.name) + " keeps it out"
	}
	finding := d.finding(ReasonDropped, detail)
	finding.New, finding.Problem = untold && !options.DryRun, untold || newest
	p.note(finding)
	if untold {
		p.plan.dropped[d] = newest
	}
}

// isNewest reports whether a dropped directory is later than all that is left of the partitions that were seen with it.
// Those that its writer has registered since do not count.
func (p *planner) isNewest(d *directory) bool {
	if p.rules.isNarrowed() && !p.hasWholePicture() {
		return false
	}
	if p.newestLeft == nil {
		p.newestLeft = &newestLeft{}
		for one := range p.rules.periods(p.widest()) {
			if one.name != "" && one.period.Start.After(p.newestLeft.start) && p.wasSeen(one) {
				p.newestLeft.start = one.period.Start
			}
		}
		for _, other := range p.widest().paired {
			p.newestLeft.modified = latest(p.newestLeft.modified, other.modifiedAt())
		}
	}
	if d.timed() {
		return d.period.Start.After(p.newestLeft.start)
	}
	return p.newestLeft.start.IsZero() && d.modifiedAt().After(p.newestLeft.modified)
}

// newestLeft is the latest partition time of those that are still registered, and their directories' latest time.
type newestLeft struct{ start, modified time.Time }

func (p *planner) wasSeen(one timedPartition) bool {
	if one.directory == nil {
		return false
	}
	_, known := p.lastSeen(one.directory.identity())
	return known
}
