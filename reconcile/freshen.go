package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// factLife is how old the facts behind a write may be.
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

// freshen returns the steps that still stand, on facts that are young enough, and the time of those facts.
func (a *applier) freshen(ctx context.Context, steps []step, asOf time.Time) ([]step, time.Time, error) {
	started := a.now()
	if started.Sub(asOf) <= factLife {
		return steps, asOf, nil
	}
	if err := a.confirmTable(ctx); err != nil {
		return nil, asOf, err
	}
	var leaves []*leaf
	var locations, registered []string
	for _, s := range steps {
		leaves, locations = append(leaves, s.leaf), append(locations, a.rules.canonical(s.leaf.path))
		if !s.add {
			registered = append(registered, s.name)
		}
	}
	inside, places := map[string]*contents{}, map[string]place{}
	if err := a.locate(ctx, registered, places); err != nil {
		return nil, asOf, err
	}
	around, err := a.lookAround(ctx, locations)
	if err == nil {
		err = a.inspect(ctx, leaves, inside)
	}
	if err != nil {
		return nil, asOf, err
	}
	var standing []step
	for i, s := range steps {
		s.inside, s.around = inside[s.leaf.path], *around[locations[i]]
		if !s.add && places[s.name].canonical != locations[i] {
			continue
		}
		if a.ledger.note(a.rules.reconsider(&s, a.now())...); s.add || s.mark {
			standing = append(standing, s)
		}
	}
	return standing, started, nil
}

// reconsider takes from a step what its new facts no longer allow, and returns what to report at once.
func (r *rules) reconsider(s *step, now time.Time) []Finding {
	findings, blocked := s.blocked()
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
	names := make([]string, len(drops))
	for i, d := range drops {
		names[i] = d.name
	}
	places := map[string]place{}
	if err := a.examine(ctx, names, places); err != nil {
		return nil, err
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
