package reconcile

import (
	"context"
	"maps"
	"slices"
)

// vet is the first look at steps that no walk has judged in full. It is the second look, and asks a little more.
// Each step goes into the plan, as one to take or as declined.
func (r *reader) vet(ctx context.Context, p *plan, proposed []*step) error {
	declined := map[*step]outcome{}
	for len(proposed) > 0 {
		batch := nextBatch(proposed, DefaultBatchSize)
		proposed = proposed[len(batch):]
		e := r.newExamination(r.table, batch)
		e.sift(func(s *step, _ *look) verdict { return judgeNeeds(s, declined) })
		if err := r.examineFirst(ctx, e, declined); err != nil {
			return err
		}
		for _, o := range e.declined {
			declined[o.step] = o
		}
		for _, s := range e.allowed {
			s.complete(&e.look, declined)
		}
		p.steps, p.declined = append(p.steps, e.allowed...), append(p.declined, e.declined...)
	}
	err := r.vetOwners(ctx, p)
	p.keepReplaced()
	return err
}

func (r *reader) examineFirst(ctx context.Context, e *examination, declined map[*step]outcome) (err error) {
	if err := r.lookAtCatalog(ctx, e); err != nil {
		return err
	}
	e.sift(func(s *step, l *look) verdict {
		if s.awaitsCatalog(declined) {
			return verdict{} // the second look judges it, after the step that it needs
		}
		return r.rules.judgeRegistration(s, l)
	})
	if err := r.lookAtStorage(ctx, e); err != nil {
		return err
	}
	e.sift(r.rules.judgeStorage)
	if e.objections, err = r.askCatalog(ctx, e.allowed, e.directories); err != nil {
		return err
	}
	e.sift(judgeObjection)
	return nil
}

// askCatalog returns, by name, why the catalog would decline each of the drops and moves that it would.
func (r *reader) askCatalog(ctx context.Context, steps []*step, directories map[*step]*directory) (map[string]string, error) {
	objections := map[string]string{}
	if checker, able := r.catalog.(DropChecker); able && len(ofKind(steps, stepDrop)) > 0 {
		answers, err := checker.CheckDrops(ctx, r.table, stepNames(ofKind(steps, stepDrop)))
		if err != nil {
			return nil, err
		}
		maps.Copy(objections, answers)
	}
	if checker, able := r.catalog.(MoveChecker); able && len(ofKind(steps, stepRelocate)) > 0 {
		moves := mapped(ofKind(steps, stepRelocate), func(s *step) Change { return s.arrival(directories[s]) })
		answers, err := checker.CheckMoves(ctx, r.table, moves)
		maps.Copy(objections, answers)
		return objections, err
	}
	return objections, nil
}

// vetOwners keeps a move or a restore from giving a directory a second partition, which a filter may hide.
// Only then are all partitions located.
func (r *reader) vetOwners(ctx context.Context, p *plan) error {
	if !slices.ContainsFunc(p.steps, (*step).claimsDirectory) {
		return nil
	}
	names, err := r.catalog.PartitionNames(ctx, r.table, nil)
	if err != nil {
		return err
	}
	if r.table.Traits.DearLookups {
		names = lastOf(names, deepLookups)
	}
	e := r.newExamination(r.table, p.steps)
	if err := r.fetchLocations(ctx, names, e.registrations); err != nil {
		return err
	}
	e.sift(r.rules.judgeOwners(p.steps, e.registrations))
	p.steps, p.declined = e.allowed, append(p.declined, e.declined...)
	return nil
}

// place resolves a location from a report.
func (r *reader) place(c Change) place {
	canonical, err := r.storage.Canonical(c.Location)
	if err != nil || c.Location == "" {
		canonical = ""
	}
	return place{c.Partition, c.Location, canonical}
}
