package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"
)

// factLife is how old the facts behind an add may be. Markers and drops get a second look, however soon.
const factLife = 10 * time.Second

// confirmTable stops a run whose table is no longer the one that it planned for.
func (a *applier) confirmTable(ctx context.Context) error {
	table, err := a.catalog.Table(ctx, a.table.Name)
	if err != nil {
		return fmt.Errorf("read the table again before writing: %w", err)
	}
	switch refused := errors.Join(refuseKind(table), refuseShape(table)); {
	case table.Created != a.table.Created:
		return errors.New("the table was dropped and created again during the run; run again")
	case tableRoot(table) != tableRoot(a.table):
		return fmt.Errorf("the table was moved to %s during the run; run again", tableRoot(table))
	case refused != nil:
		// Not wrapped: a refusal promises that nothing was written.
		return errors.New("the table changed during the run: " + refused.Error())
	}
	a.table = table
	return nil
}

func (a *applier) stale(asOf time.Time) bool { return a.now().Sub(asOf) > factLife }

// freshen returns the steps that still stand, on facts that are young enough, and the time of those facts.
// It reads the table first, so that any wait for a server that is restarting counts towards their age.
func (a *applier) freshen(ctx context.Context, steps []step, asOf time.Time) ([]step, time.Time, error) {
	if err := a.confirmTable(ctx); err != nil || !a.stale(asOf) {
		return steps, asOf, err
	}
	asOf = a.now()
	steps, err := a.stillRegistered(ctx, steps)
	if err == nil {
		steps, err = a.lookAgain(ctx, steps)
	}
	return steps, asOf, err
}

// confirmAdds freshens the named steps in place, and returns the names of those that still stand.
func (a *applier) confirmAdds(ctx context.Context, names []string, adds map[string]*step, asOf time.Time) ([]string, error) {
	if !a.stale(asOf) {
		return names, nil
	}
	steps := make([]step, len(names))
	for i, name := range names {
		steps[i] = *adds[name]
	}
	steps, _, err := a.freshen(ctx, steps, asOf)
	wanted := make([]string, len(steps))
	for i, s := range steps {
		wanted[i], *adds[s.name] = s.name, s
	}
	return wanted, err
}

// confirmMarks returns the markers that a second look still allows. The add before them proves
// nothing: the metastore creates a directory that has vanished, and a marker would call it complete.
func (a *applier) confirmMarks(ctx context.Context, steps []step, asOf time.Time) (_ []step, err error) {
	if a.markerOutage != nil {
		return steps, nil
	}
	if err = a.confirmTable(ctx); err == nil && a.stale(asOf) {
		steps, err = a.stillRegistered(ctx, steps)
	}
	if err != nil {
		return nil, err
	}
	return a.lookAgain(ctx, steps)
}

// stillRegistered leaves out the steps that would only mark a partition that has been dropped or moved.
func (a *applier) stillRegistered(ctx context.Context, steps []step) ([]step, error) {
	var names []string
	for _, s := range steps {
		if !s.add {
			names = append(names, s.name)
		}
	}
	places := map[string]place{}
	if err := a.locate(ctx, names, places); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(steps, func(s step) bool {
		return !s.add && places[s.name].canonical != a.rules.canonical(s.leaf.path)
	}), nil
}

// lookAgain lists the steps' directories and their ancestors, and returns the steps that still stand.
func (a *applier) lookAgain(ctx context.Context, steps []step) ([]step, error) {
	leaves, locations := make([]*leaf, len(steps)), make([]string, len(steps))
	for i, s := range steps {
		leaves[i], locations[i] = s.leaf, a.rules.canonical(s.leaf.path)
	}
	inside := map[string]*contents{}
	around, err := a.lookAround(ctx, locations)
	if err == nil {
		err = a.inspect(ctx, leaves, inside)
	}
	if err != nil {
		return nil, err
	}
	var standing []step
	for i, s := range steps {
		s.inside, s.around = inside[s.leaf.path], *around[locations[i]]
		if a.ledger.note(a.rules.reconsider(&s, a.now())...); s.add || s.mark {
			standing = append(standing, s)
		}
	}
	return standing, nil
}

// reconsider takes from a step what its new facts no longer allow, and returns what to report at once.
func (r *rules) reconsider(s *step, now time.Time) []Finding {
	findings, blocked := s.blocked()
	if s.inside.gone && !s.add {
		findings = append(findings, r.unmarkedFinding(&s.subject, removedDuringRun))
	}
	if !blocked && s.add {
		if w := r.readiness(&s.subject, now); w.reason != "" {
			findings, blocked = []Finding{r.waitFinding(&s.subject, w)}, true
		}
	}
	if blocked {
		s.add, s.mark = false, false
		return findings
	}
	if s.mark = s.mark && r.wantsMarker(&s.subject); s.mark {
		if why, _ := r.withheld(&s.subject, now); why != "" {
			s.mark = false
			return []Finding{r.unmarkedFinding(&s.subject, why)}
		}
	}
	return nil
}

// confirmDrops returns the drops that a second look, however soon, still allows.
func (a *applier) confirmDrops(ctx context.Context, drops []drop) ([]drop, error) {
	if err := a.confirmTable(ctx); err != nil {
		return nil, err
	}
	places := map[string]place{}
	if err := a.examine(ctx, dropNames(drops), places); err != nil {
		return nil, err
	}
	// Without its root all of a table looks dangling, which is why a run that starts then is refused.
	if _, err := a.storage.Stat(ctx, a.rules.root); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the table's root %s was removed during the run, so nothing more is dropped; restore it", a.rules.root)
	} else if err != nil {
		return nil, fmt.Errorf("look at the table's root before dropping: %w", err)
	}
	var confirmed []drop
	for _, d := range drops {
		if places[d.name].unregistered {
			a.ledger.byOthers--
		}
		if places[d.name].location != d.place.location {
			continue
		}
		d.place = places[d.name]
		findings, droppable := a.rules.judgeDrop(d, a.table, a.now())
		if a.ledger.note(findings...); droppable {
			confirmed = append(confirmed, d)
		}
	}
	return confirmed, nil
}
