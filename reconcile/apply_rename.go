package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// rename registers the new name before it drops the old one, so that the rows are never without a partition.
func (a *applier) rename(ctx context.Context, renames []*step) error {
	if err := a.copyToNewNames(ctx, renames); err != nil {
		return err
	}
	renames = filtered(renames, func(s *step) bool { return a.ledger.of(s).fate == pending })
	// Only the catalog is read: once there are two names, stopping would count the rows twice.
	e, err := a.lookAgain(ctx, renames, a.reader.examineOldNames)
	if err != nil {
		return err
	}
	w := a.dropping(ctx)
	w.lookAgain = func(steps []*step) (*examination, error) { return a.lookAgain(ctx, steps, a.reader.examineOldNames) }
	w.settle = a.settleOldName
	for _, o := range e.declined {
		a.settleOldName(o.step, o.verdict)
	}
	err = a.submit(ctx, e.allowed, w)
	return cmp.Or(err, a.restoreNameless(ctx, e.allowed))
}

func (a *applier) copyToNewNames(ctx context.Context, renames []*step) error {
	isNew := func(s *step) bool { return a.registrations[s.to.name].absent }
	return a.submit(ctx, filtered(renames, isNew), write{
		name: func(s *step) string { return s.to.name },
		send: func(steps []*step) (copied []string, err error) {
			editor, able := a.catalog.(Editor)
			if !able {
				return nil, errNoEditor
			}
			for _, s := range steps {
				if err := editor.Copy(ctx, a.table, s.from.name, s.to.name); err != nil {
					return copied, err
				}
				copied = append(copied, s.to.name)
			}
			return copied, nil
		},
		lookAgain: func(steps []*step) (*examination, error) { return a.lookAgain(ctx, steps, a.reader.examine) },
		judge:     judgeArrived,
		settle:    a.settleNewName,
	})
}

// settleNewName leaves a rename pending while its old name is still to be dropped.
func (a *applier) settleNewName(s *step, v verdict) {
	copied := v.fate == done
	if !s.keep && (copied || v.fate == doneByAnother) {
		v = verdict{}
	}
	a.ledger.update(s, func(o *outcome) {
		o.verdict, o.inDoubt = v, nil
		if copied {
			o.made = &Edit{From: s.from.change(), To: s.to.change(), Keep: true}
		}
	})
	if copied {
		a.options.emit(Event{Kind: EventEdited, Partition: s.to.name, Location: s.to.location})
	}
}

func (a *applier) settleOldName(s *step, v verdict) {
	a.ledger.update(s, func(o *outcome) {
		copied := o.made != nil
		o.verdict, o.inDoubt = v, nil
		if v.fate == done || v.fate == doneByAnother && copied {
			o.verdict, o.made = verdict{fate: done}, &Edit{From: s.from.change(), To: s.to.change(), Merged: !copied}
		}
	})
	if v.fate == done {
		a.options.emit(Event{Kind: EventEdited, Partition: s.from.name})
	}
}

// restoreNameless registers each partition again that has lost both its names, as when a fix and its undo run at once.
// Both then choose the same name, so that they make no twin.
func (a *applier) restoreNameless(ctx context.Context, renames []*step) error {
	ctx, cancel := outlast(ctx)
	defer cancel()
	nameless, err := a.reader.findNameless(ctx, filtered(renames, func(s *step) bool {
		o := a.ledger.of(s)
		return o.fate == done || o.inDoubt != nil
	}))
	if err != nil {
		return fmt.Errorf("check that the respelled partitions are still registered: %w", err)
	}
	for _, s := range filtered(nameless, func(s *step) bool { return a.ledger.of(s).fate != done }) {
		a.settleOldName(s, verdict{fate: done})
	}
	name := func(s *step) string { return min(s.from.name, s.to.name) }
	var failure error
	err = a.submit(ctx, filtered(nameless, func(s *step) bool { return !a.directories[s].inside.gone }), write{
		name: name,
		send: func(steps []*step) ([]string, error) {
			return a.catalog.Add(ctx, a.table, mapped(steps, func(s *step) NewPartition {
				return a.newPartition(s, name(s), a.descriptor(s))
			}))
		},
		lookAgain: func(steps []*step) (*examination, error) {
			return &examination{allowed: steps}, a.checkTable(ctx, steps)
		},
		judge: judgeArrived,
		settle: func(s *step, v verdict) {
			if v.fate == rejected {
				failure = errors.New(v.findings[0].Detail)
			}
			a.settleRestored(s, name(s), v)
		},
	})
	if err = cmp.Or(err, failure); err != nil {
		return fmt.Errorf("%s lost both its names to another command; a run registers its directory again: %w", nameless[0].name(), err)
	}
	return nil
}

func (a *applier) settleRestored(s *step, name string, v verdict) {
	a.ledger.update(s, func(o *outcome) {
		o.inDoubt = nil
		if name == s.from.name && v.fate != rejected {
			o.made, o.verdict = nil, s.leave(ReasonChanged, "someone dropped "+s.to.name+" at the same time, so it keeps its name")
		}
	})
	if v.fate == done {
		a.options.emit(Event{Kind: EventEdited, Partition: name, Location: s.to.location})
	}
}
