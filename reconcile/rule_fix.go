package reconcile

import (
	"fmt"
	"slices"
)

// judgeMovedTwins reports whether the partition's names all point at nothing, while the tree has directories for it.
func (p *planner) judgeMovedTwins(twins unpaired) bool {
	if len(twins.directories) == 0 || len(twins.names) == 0 {
		return false
	}
	if slices.ContainsFunc(twins.names, func(name string) bool { return !p.registrations[name].gone() }) {
		return false
	}
	filled := filtered(twins.directories, func(d *directory) bool { return !d.vacant() })
	for _, name := range twins.names {
		if len(filled) == 1 && len(twins.names) == 1 {
			p.judgeMoved(name, filled[0])
			continue
		}
		p.note(Finding{Reason: ReasonMoved, Path: twins.directories[0].path, Partition: name, Detail: fmt.Sprintf(
			"it points at %s, which is gone, and it has several names or directories; keep one of each", p.registrations[name].location)})
	}
	return true
}

// judgeMoved handles a partition whose location is gone, and which has a directory in the tree.
func (p *planner) judgeMoved(name string, d *directory) {
	at := p.registrations[name]
	finding := p.rules.movedFinding(d.path, name, at)
	switch relation, owner := p.owners.claimOn(p.rules.canonical(d.path)); {
	case owner != "" && owner != name:
		finding.Detail = fmt.Sprintf(
			"it points at %s, which is gone, and this directory %s the location of %s; decide whose it is", at.location, relation, owner)
	case !d.listed() || len(p.rules.badProperties) > 0:
	case at.around == nil:
		p.wanted.surroundings = append(p.wanted.surroundings, name)
	default:
		move := p.rules.moveTo(d.path, name, at)
		move.directory = d
		v := p.rules.judgeMove(move, at, d, p.now)
		if v.fate == pending {
			p.plan.fixes[name] = move
			break
		}
		p.obstacles[name] = v
		// The finding below says all there is to say of a short copy.
		p.note(filtered(v.findings, func(f Finding) bool { return f.Reason != ReasonBadCopy })...)
		finding.Detail = fmt.Sprintf("queries look for it in %s, which is gone, and it cannot be pointed here yet: %s",
			at.location, v.findings[0].Detail)
	}
	p.note(finding)
}

func (r *rules) movedFinding(path, name string, at registration) Finding {
	return Finding{Reason: ReasonMoved, Path: path, Partition: name,
		Detail: "queries look for it in " + at.location + ", which is gone; " + r.fixCommand + " points it at this directory"}
}

// proposeFixes returns the steps of Fix, which then get their first look.
func (p *planner) proposeFixes() (steps []*step) {
	for _, name := range sortedKeys(p.plan.fixes) {
		if s := *p.plan.fixes[name]; p.rules.reviewed.has(s.kind, s.from.change(), s.to.change()) {
			steps = append(steps, &s)
		}
	}
	for _, f := range p.plan.findings {
		isSpelling := f.Reason == ReasonTwin || f.Reason == ReasonMisspelt
		if isSpelling && p.rules.reviewed == nil && p.traits.BlindToSpelling && p.registrations[f.Partition].location == "" {
			s := &step{kind: stepRename, from: place{name: f.Partition}, path: f.Path}
			p.decline(s, s.reject(p.traits.advise(p.traits.backend()+" cannot tell it from its other spelling, not even to read its location")))
		}
	}
	return p.rules.inOrder(steps)
}

func (p *planner) decline(s *step, v verdict) {
	p.plan.declined = append(p.plan.declined, outcome{step: s, verdict: v})
}

// leftToAPerson drops the findings that a run sees to, and those that the fixes put right.
func leftToAPerson(findings []Finding, fixes []*step) []Finding {
	fixed := map[string]bool{}
	for _, s := range fixes {
		fixed[s.from.name], fixed[s.to.name] = true, true
	}
	return filtered(findings, func(f Finding) bool {
		matters := f.classified().Class == ClassProblem || f.Reason == ReasonUnchecked || f.Reason == ReasonCopied
		return !fixed[f.Partition] && f.Reason != ReasonDropped && matters
	})
}
