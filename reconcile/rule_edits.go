package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// editOrder brings names back before any goes, and places a hold before its drop.
var editOrder = []stepKind{stepRename, stepHold, stepDrop, stepRelocate, stepAdd}

// stepsOf turns the edits that a person has ordered into steps.
func (r *rules) stepsOf(edits []Edit, resolve func(Change) place) (steps []*step) {
	restored := map[string]bool{}
	for _, e := range edits {
		if e.kind() == stepAdd {
			restored[e.To.Location] = true
		}
	}
	for _, e := range edits {
		s := &step{kind: e.kind(), from: resolve(e.From), to: resolve(e.To), ordered: true, descriptor: e.To.Descriptor}
		s.path, s.leastBytes = cmp.Or(s.from.location, s.to.location), e.To.Bytes
		if s.kind == stepRename {
			s.keep, s.to.location, s.to.canonical = e.Keep, s.from.location, s.from.canonical
		}
		switch {
		case s.kind == stepHold:
			s.keep, s.file = true, joinPath(s.from.location, holdFile)
		case s.kind != stepDrop:
			s.directory = r.directoryAt(s.to)
		case e.Hold && !restored[e.From.Location]:
			hold := &step{kind: stepHold, from: s.from, path: s.path, file: joinPath(s.from.location, holdFile), ordered: true}
			s.needs, steps = []*step{hold}, append(steps, hold)
		}
		steps = append(steps, s)
	}
	return r.inOrder(steps)
}

// inOrder sorts the steps, and gives each the earlier ones that it needs.
func (r *rules) inOrder(steps []*step) []*step {
	slices.SortStableFunc(steps, func(a, b *step) int { return slices.Index(editOrder, a.kind) - slices.Index(editOrder, b.kind) })
	namedBy, copiedBy, droppedBy := map[string]*step{}, map[string][]*step{}, map[string]*step{}
	for _, s := range steps {
		// A name must be there before it is changed, or another merged into it.
		needs := []*step{namedBy[s.from.name]}
		switch s.kind {
		case stepRename:
			needs = append(needs, namedBy[s.to.name])
			namedBy[s.to.name] = cmp.Or(namedBy[s.to.name], s)
			if s.keep {
				copiedBy[s.from.name] = append(copiedBy[s.from.name], s)
			}
		case stepHold, stepDrop:
			// A name that did not come back would be lost with the one that it is copied from.
			needs = append(needs, copiedBy[s.from.name]...)
			if !s.keep {
				droppedBy[r.identityOf(s.from.name)] = s
			}
		case stepAdd:
			needs = append(needs, droppedBy[s.directory.identity()])
		}
		s.needs = append(s.needs, filtered(needs, func(need *step) bool { return need != nil })...)
	}
	return steps
}

// judgeNeeds leaves a step that needs one which was declined, unless that is done already.
func judgeNeeds(s *step, declined map[*step]outcome) verdict {
	for _, need := range s.needs {
		if o, is := declined[need]; is && !o.stands() {
			return o.unmet()
		}
	}
	return verdict{}
}

func (s *step) plannedNeeds(declined map[*step]outcome) []*step {
	return filtered(s.needs, func(need *step) bool { return declined[need].fate == pending })
}

// awaitsCatalog reports whether a step of the plan has yet to give the catalog the state that this one expects.
func (s *step) awaitsCatalog(declined map[*step]outcome) bool {
	return slices.ContainsFunc(s.plannedNeeds(declined), func(need *step) bool { return need.kind != stepHold && !need.keep })
}

// complete gives a step that goes into the plan what its first look has shown.
func (s *step) complete(l *look, declined map[*step]outcome) {
	s.needs, s.directory = s.plannedNeeds(declined), l.directories[s]
	named := slices.ContainsFunc(s.needs, func(need *step) bool { return need.to.name == s.to.name })
	s.merges = s.kind == stepRename && !s.keep && (named || !l.registrations[s.to.name].absent)
}

func judgeObjection(s *step, l *look) verdict {
	if why := l.objections[s.name()]; why != "" {
		return s.reject(why)
	}
	if s.descriptor != nil && l.traits.TableFormatOnly {
		return s.reject(l.traits.advise(l.traits.backend() + " cannot give it back its format and parameters"))
	}
	return verdict{}
}

// keepReplaced takes out each drop that only makes room for a restore at the same location, if that was declined.
func (p *plan) keepReplaced() {
	kept := map[*step]bool{}
	for _, o := range p.declined {
		for _, need := range ofKind(o.needs, stepDrop) {
			kept[need] = !o.stands() && need.from.location == o.to.location
		}
	}
	p.steps = filtered(p.steps, func(s *step) bool { return !kept[s] })
}

// claimsDirectory reports whether the step points a partition at a directory that exists, and is no add of a run.
func (s *step) claimsDirectory() bool {
	return (s.ordered && s.kind == stepAdd || s.kind == stepRelocate) && !s.directory.inside.gone
}

// judgeOwners returns a judge that lets no step point a partition at the rows of another, or restore two spellings of one.
func (r *rules) judgeOwners(steps []*step, registrations map[string]registration) func(*step, *look) verdict {
	staying := maps.Clone(registrations)
	for _, s := range ofKind(steps, stepDrop, stepRelocate) {
		delete(staying, s.from.name)
	}
	o, restored := newOwners(staying, nil), map[string]string{}
	return func(s *step, _ *look) verdict {
		if !s.claimsDirectory() {
			return verdict{}
		}
		if why := o.conflict(s.to.canonical); why != "" {
			return s.leave(ReasonConflict, why)
		}
		if twin := restored[s.directory.identity()]; s.kind == stepAdd && twin != "" {
			return s.leave(ReasonConflict, fmt.Sprintf("%s is the same partition in another spelling, so rows could count twice", twin))
		}
		restored[s.directory.identity()] = s.to.name
		o.add(s.to.name, registration{canonical: s.to.canonical})
		return verdict{}
	}
}
