package reconcile

import (
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

// Memory keeps what runs have seen of a table. It may only hold a change back or finish a record, so it never fails a run.
type Memory interface {
	// Recall returns nil where there is no memory. The Record is only read.
	Recall(table Table, root string) *seen.Record
	// Update changes the Record as it is by then, which another process may have changed.
	Update(table Table, root string, change func(*seen.Record))
}

func (d *directory) key() seen.Key { return seen.KeyOf(d.identity()) }

// remembers reports whether the call may change the memory.
func (r report) remembers() bool {
	return r.options.Memory != nil && !r.options.DryRun && r.rules != nil
}

// rememberPlan keeps what was seen, and the markers that are due, before any step is taken.
func (r report) rememberPlan() {
	if !r.remembers() || r.facts == nil {
		return
	}
	f := r.facts
	r.options.Memory.Update(r.table, r.rules.canonicalRoot, func(record *seen.Record) {
		record.See(seen.Look{
			Sights: f.match.sights, Count: len(f.match.paired), Started: f.startedAt, Ended: f.matchedAt,
			Whole: !r.rules.isNarrowed() && len(f.tree.unreadable.all) == 0,
		})
		record.Met = record.Met || r.tellsDrops() && r.rules.hasMet(f)
		c := newRemembering(record)
		for d, newest := range r.plan.dropped {
			c.change(d.key(), func(p *seen.Partition) {
				if p.Has(seen.Unseen) {
					*p = seen.Partition{At: f.matchedAt, ID: d.shortID()}
				}
				if newest {
					p.Flags |= seen.Newest
				}
			})
		}
		for _, d := range f.candidates {
			if f.marksDue[d.key()] && d.inside.ownMarker {
				c.change(d.key(), func(p *seen.Partition) { p.Flags &^= seen.MarkDue })
			}
		}
		for _, s := range ofKind(r.plan.steps, stepMark) {
			c.change(s.directory.key(), func(p *seen.Partition) {
				if p.Flags |= seen.MarkDue; p.Has(seen.Unseen) {
					p.At = f.matchedAt
				}
			})
		}
		record.Set(c.changed)
	})
}

// tellsDrops reports whether the call's findings name the directories that it leaves.
func (r report) tellsDrops() bool { return r.goal == repairing && r.options.Only == nil }

// rememberOutcomes keeps what became of the steps, and that the drops have been told.
func (r report) rememberOutcomes(now time.Time) {
	if !r.remembers() || len(r.outcomes) == 0 && (len(r.plan.dropped) == 0 || !r.tellsDrops()) {
		return
	}
	r.options.Memory.Update(r.table, r.rules.canonicalRoot, func(record *seen.Record) {
		c := newRemembering(record)
		for d := range r.plan.dropped {
			if r.tellsDrops() {
				c.change(d.key(), func(p *seen.Partition) { p.Flags |= seen.Told })
			}
		}
		for _, o := range r.outcomes {
			c.change(seen.KeyOf(r.rules.identityOf(o.name())), func(p *seen.Partition) { o.remember(p, now) })
		}
		record.Set(c.changed)
	})
}

func (o outcome) remember(p *seen.Partition, now time.Time) {
	// An undo whose reply was lost may have gone through. If not, the next run sees that.
	undone := o.kind == stepDrop && o.ordered && o.takesBack == nil && (o.fate == done || o.inDoubt != nil)
	switch {
	case undone:
		*p = seen.Partition{At: now, ID: p.ID, Flags: seen.Told}
	case !o.stands():
	case o.kind == stepAdd:
		*p = seen.Partition{At: now, ID: o.directory.shortID(), Flags: p.Flags & seen.MarkDue}
	case o.kind == stepMark:
		// Our own marker is no write that would bring a dropped partition back.
		*p = seen.Partition{At: now, ID: o.directory.shortID()}
	case o.kind == stepDrop && o.fate == done:
		*p = seen.Forgotten // its directory was gone, so this was nobody's wish
	}
}

// remembering gathers changes to a Record.
type remembering struct {
	record  *seen.Record
	changed map[seen.Key]seen.Partition
}

func newRemembering(record *seen.Record) remembering {
	return remembering{record, map[seen.Key]seen.Partition{}}
}

func (r remembering) change(key seen.Key, change func(*seen.Partition)) {
	before, known := r.changed[key]
	if !known {
		before, known = r.record.Get(key)
	}
	if !known {
		before = seen.Forgotten
	}
	after := before
	if change(&after); after != before {
		r.changed[key] = after
	}
}

// sights yields each partition in scope.
func (m match) sights(yield func(seen.Sight) bool) {
	for _, directories := range [][]*directory{m.paired, m.unregistered} {
		for _, d := range directories {
			if !yield(seen.Sight{Key: d.key(), ID: d.shortID(), Registered: d.registered(), HasDirectory: true}) {
				return
			}
		}
	}
	for _, u := range m.unpaired {
		if !yield(seen.Sight{Key: seen.KeyOf(u.identity), Registered: len(u.names) > 0, HasDirectory: len(u.directories) > 0}) {
			return
		}
	}
}
