package reconcile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
)

const notInPlan = "it is not in the plan"

// reviewed are the changes that Options.Only confines a plan to. A nil one allows all.
type reviewed struct {
	steps []*step
	keys  map[stepKey]bool
}

// stepKey is equal for one change in two plans. An add goes by identity, since a plan may spell its name otherwise.
type stepKey struct {
	kind     stepKind
	from, to Change
}

func (r *rules) keyOf(s *step) stepKey {
	key := stepKey{s.kind, s.from.change(), s.to.change()}
	switch s.kind {
	case stepAdd:
		key.to.Partition = r.identityOf(s.to.name)
	case stepMark:
		key.to = Change{Location: s.file}
	}
	return key
}

func (r *rules) newReviewed(only *Result) *reviewed {
	if only == nil {
		return nil
	}
	asGiven := func(c Change) place { return place{name: c.Partition, location: c.Location} }
	edits := only.Edited
	if r.goal == repairing {
		edits = slices.Concat(
			mapped(only.Added, func(c Change) Edit { return Edit{To: c} }),
			mapped(only.Dropped, func(c Change) Edit { return Edit{From: c} }),
		)
	}
	v := &reviewed{keys: map[stepKey]bool{}}
	for _, e := range edits {
		name := cmp.Or(e.From.Partition, e.To.Partition)
		v.steps = append(v.steps, &step{kind: e.kind(), from: asGiven(e.From), to: asGiven(e.To), path: name})
	}
	for _, marker := range only.Marked {
		directory := place{location: location.Parent(marker)}
		v.steps = append(v.steps, &step{kind: stepMark, to: directory, file: marker, path: r.pathOfText(marker)})
	}
	for _, s := range v.steps {
		v.keys[r.keyOf(s)] = true
	}
	return v
}

// pathOfText takes the root off a location from a plan, which is compared as text and never resolved.
func (r *rules) pathOfText(location string) string { return strings.TrimPrefix(location, r.root+"/") }

func (v *reviewed) has(kind stepKind, from, to Change) bool {
	return v == nil || v.keys[stepKey{kind, from, to}]
}

// declineRestOfReviewed says of each reviewed change that has no step why not.
func (p *planner) declineRestOfReviewed() {
	if p.rules.reviewed == nil {
		return
	}
	planned := map[stepKey]bool{}
	for _, s := range p.plan.steps {
		planned[p.rules.keyOf(s)] = true
	}
	rest := filtered(p.rules.reviewed.steps, func(s *step) bool { return !planned[p.rules.keyOf(s)] })
	e := p.newExplainer(rest)
	unadded := map[string]bool{}
	for _, s := range rest {
		switch s.kind {
		case stepAdd:
			unadded[s.to.location] = true
			p.decline(s, e.whyNotAdded(s))
		case stepMark:
			if !unadded[s.to.location] {
				p.decline(s, e.whyNotMarked(s))
			}
		case stepDrop:
			p.decline(s, e.whyNotDropped(s))
		default:
			p.decline(s, e.whyNotFixed(s))
		}
	}
}

// explainer indexes what a plan knows of the changes that it does not make.
type explainer struct {
	*planner
	// byPath and byName have the worst finding of each.
	byPath, byName map[string]Finding
	// directories are by path, and names by identity.
	directories map[string]*directory
	names       map[string][]string
}

func (p *planner) newExplainer(steps []*step) *explainer {
	e := &explainer{p, map[string]Finding{}, map[string]Finding{}, map[string]*directory{}, map[string][]string{}}
	if len(steps) == 0 {
		return e
	}
	findings := slices.Clone(p.plan.findings)
	for _, s := range p.plan.steps {
		findings = append(findings, s.notes...)
	}
	for _, f := range slices.Backward(worstFirst(findings)) {
		if explains(f) {
			e.byPath[f.Path], e.byName[f.Partition] = f, f
			if f.Reason == ReasonNested {
				e.byPath[path.Dir(f.Path)] = f
			}
		}
	}
	for _, s := range steps {
		for _, name := range []string{s.from.name, s.to.name} {
			identity := p.rules.identityOf(name)
			e.names[identity] = p.match.namesOf(identity)
		}
		e.directories[p.rules.pathOfText(s.to.location)] = nil
	}
	for _, parent := range p.tree.parents {
		for i := range parent.directories {
			if _, wanted := e.directories[parent.directories[i].path]; wanted {
				e.directories[parent.directories[i].path] = &parent.directories[i]
			}
		}
	}
	return e
}

// explains reports whether a finding can be why a change is not made.
func explains(f Finding) bool {
	stopsDirectory := f.Reason == ReasonStray || f.Reason == ReasonBadValue || f.Reason == ReasonExpired
	return (f.State() != "" || stopsDirectory) && !strings.HasSuffix(f.Detail, notInPlan)
}

// atOrAbove returns the finding about a path, or about the nearest ancestor that has one.
func (e *explainer) atOrAbove(below string) (Finding, bool) {
	for at := below; ; at = path.Dir(at) {
		f, found := e.byPath[at]
		// The root's other findings are about the whole table.
		if found && (at != rootPath || f.Reason == ReasonHeld) {
			return f, true
		}
		if at == path.Dir(at) {
			return Finding{}, false
		}
	}
}

func (e *explainer) isRegistered(name string) bool {
	return slices.Contains(e.names[e.rules.identityOf(name)], name)
}

func (e *explainer) whyNotAdded(s *step) verdict {
	at := e.rules.pathOfText(s.to.location)
	d := e.directories[at]
	f, found := e.atOrAbove(at)
	switch {
	case len(e.names[e.rules.identityOf(s.to.name)]) > 0 && f.Reason != ReasonConflict:
		return s.foundDone(ReasonAlreadyDone, "it is registered already")
	case found && isPlainlyBelow(s.to.location, e.rules.root):
		return s.leave(f.Reason, f.Detail)
	case d != nil && (!d.listed() || !d.inside.gone):
		return s.leave(ReasonNotAllowed, "a run would not register it at "+s.to.location)
	}
	return e.whyNoDirectory(s)
}

func (e *explainer) whyNotMarked(s *step) verdict {
	at := e.rules.pathOfText(s.to.location)
	d := e.directories[at]
	f, found := e.atOrAbove(at)
	var v verdict
	switch {
	case d != nil && d.listed() && d.inside.ownMarker && s.file == e.rules.markerLocation(d):
		v = s.foundDone(ReasonAlreadyDone, "it is there already")
	case found && isPlainlyBelow(s.to.location, e.rules.root):
		v = s.leave(f.Reason, f.Detail)
	case d != nil:
		v = s.leave(ReasonNotAllowed, "a run would not write it")
	default:
		v = e.whyNoDirectory(s)
	}
	for i := range v.findings {
		v.findings[i].Detail = "the marker " + path.Base(s.file) + " was not written: " + v.findings[i].Detail
		if d != nil && d.listed() {
			v.findings[i].Partition = d.name
		}
	}
	return v
}

// whyNoDirectory handles a location that the walk did not find. Only one below the root is asked for on a plan's word.
func (e *explainer) whyNoDirectory(s *step) verdict {
	root, plannedRoot := e.rules.root, e.rules.options.Only.Location
	switch err, asked := e.found[s.to.location]; {
	case !isPlainlyBelow(s.to.location, root) && plannedRoot != root:
		return s.leave(ReasonNotAllowed, fmt.Sprintf(
			"the plan is for %s, and the table is at %s; if it was made with --root, give apply the same", plannedRoot, root))
	case !isPlainlyBelow(s.to.location, root):
		return s.leave(ReasonNotAllowed, "a run would not touch "+s.to.location)
	case !asked:
		e.wanted.exists = append(e.wanted.exists, s.to.location)
		return leave()
	case notFound(err):
		return s.leave(ReasonGone, "its directory is gone")
	case err != nil:
		return leave(unreadableFinding(s.path, s.name(), err))
	}
	return s.leave(ReasonNotAllowed, "its directory is outside the plan's filters, or no partition's")
}

func (e *explainer) whyNotDropped(s *step) verdict {
	at, located := e.registrations[s.from.name]
	f, found := e.byName[s.from.name]
	if covering := e.tree.covering(at.place(s.from.name), e.rules); covering != "" {
		f, found = e.byPath[covering], true
	}
	switch {
	case !e.isRegistered(s.from.name) && !e.tree.scope.admits(e.rules.valuesOf(s.from.name)):
		return s.leave(ReasonNotAllowed, "it is outside the plan's filters")
	case !e.isRegistered(s.from.name) || at.absent:
		return s.foundDone(ReasonAlreadyDone, noLongerRegistered)
	case located && at.location != "" && !at.isAt(s.from):
		return s.leave(ReasonChanged, changedDetail(s, at))
	case found:
		return s.leave(f.Reason, f.Detail)
	}
	return s.leave(ReasonNotAllowed, hasDirectory)
}

func (e *explainer) whyNotFixed(s *step) verdict {
	from, to := e.registrations[s.from.name], e.registrations[s.to.name]
	switch obstacle, blocked := e.obstacles[s.from.name]; {
	case to.isAt(s.to) && (s.kind == stepRelocate || !e.isRegistered(s.from.name)):
		return s.foundDone(ReasonAlreadyDone, "it is fixed already")
	case !e.isRegistered(s.from.name):
		return s.leave(ReasonNotRegistered, noLongerRegistered)
	case from.location != "" && !from.isAt(s.from):
		return s.leave(ReasonChanged, changedDetail(s, from))
	case blocked:
		return obstacle
	}
	return s.leave(ReasonNotAllowed, "fix would not make this change today")
}
