package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// facts are what a run has fetched. What is not in them is unknown, and unknown permits no write.
type facts struct {
	now   time.Time
	table Table
	tree  *tree
	match match
	// subjects are the directories that were looked into for their own sake, oldest first.
	subjects []subject
	// contents are by path, and places by registered name.
	contents map[string]*contents
	places   map[string]place
	timeline timeline
	// witnessesAtOnce is how many witnesses of a group to ask for next.
	witnessesAtOnce int
}

// wanted are the facts that could change a plan.
type wanted struct {
	contents []*leaf
	places   []string
	// laterPartitions asks for those that the filters hide.
	laterPartitions bool
}

// plan is what a run will do, in order.
type plan struct {
	registered int
	steps      []step
	drops      []drop
	findings   []Finding
	// asOf is when the oldest fact was read.
	asOf time.Time
}

// step registers a directory, marks it, or both.
type step struct {
	subject
	add, mark bool
	// notes are the findings that hold once the step is done.
	notes []Finding
}

func (p *plan) adds() (adds int) {
	for i := range p.steps {
		if p.steps[i].add {
			adds++
		}
	}
	return adds
}

func (p *plan) changes() int {
	changes := p.adds() + len(p.drops)
	for i := range p.steps {
		if p.steps[i].mark {
			changes++
		}
	}
	return changes
}

// planner holds the state of one call of decide.
type planner struct {
	*facts
	rules  *rules
	plan   *plan
	wanted wanted
	owners owners
}

// decide makes the plan that the facts allow, and says which further facts could change it.
func decide(r *rules, f *facts) (*plan, wanted) {
	p := &planner{facts: f, rules: r, plan: &plan{registered: f.match.registered}, owners: newOwners(f)}
	p.note(r.propertyFindings()...)
	p.note(f.tree.findings...)
	p.judgeDoubtful()
	p.judgeMarkers(p.judgeDirectories())
	sortFindings(p.plan.findings)
	return p.plan, p.wanted
}

func (p *planner) note(findings ...Finding) { p.plan.findings = append(p.plan.findings, findings...) }

// judgeDirectories returns a step for each directory that is registered or ready, oldest first.
// It goes newest first, because a partition that is added overtakes the earlier ones.
func (p *planner) judgeDirectories() []step {
	newest := map[string]time.Time{}
	for group, moments := range p.timeline {
		newest[group] = moments[len(moments)-1].time
	}
	var steps []step
	for _, s := range slices.Backward(p.subjects) {
		if findings, blocked := s.blocked(); blocked {
			p.note(findings...)
			continue
		}
		if s.leaf.name != "" {
			steps = append(steps, step{subject: s})
			continue
		}
		if why := p.conflict(&s); why != "" {
			p.note(conflictFinding(s.leaf.path, s.name, why))
			continue
		}
		s.overtaken = s.timed && newest[s.group].After(s.time)
		if w := p.rules.readiness(&s, p.now); w.reason != "" {
			p.note(append(p.rules.abandoned(&s, p.now), p.rules.waitFinding(&s, w))...)
			p.wanted.laterPartitions = p.wanted.laterPartitions || p.rules.readyIfOvertaken(s, p.now)
			continue
		}
		steps = append(steps, step{subject: s, add: true, notes: p.rules.abandoned(&s, p.now)})
		if p.isLater(&s) {
			newest[s.group] = latest(newest[s.group], s.time)
		}
	}
	slices.Reverse(steps)
	return steps
}

func (r *rules) readyIfOvertaken(s subject, now time.Time) bool {
	s.overtaken = true
	return r.readiness(&s, now).reason == ""
}

// isLater reports whether the subject, once added, counts as a later partition for others.
func (p *planner) isLater(s *subject) bool { return s.timed && !p.now.Before(p.rules.dueAt(s.time)) }

// judgeMarkers decides which steps mark, and keeps those that change something.
func (p *planner) judgeMarkers(steps []step) {
	if p.rules.writesMarkers() && p.rules.followsWatermark() {
		p.consultWitnesses(steps)
	}
	for _, s := range steps {
		if p.rules.wantsMarker(&s.subject) {
			if why, _ := p.rules.withheld(&s.subject, p.now); why != "" {
				s.notes = append(s.notes, p.rules.unmarkedFinding(&s.subject, why))
			} else {
				s.mark = s.add || p.registeredHere(&s.subject)
			}
		}
		if s.add || s.mark {
			p.plan.steps = append(p.plan.steps, s)
		} else {
			p.note(s.notes...)
		}
	}
}

func (p *planner) consultWitnesses(steps []step) {
	unmarked, added := map[string][]*subject{}, timeline{}
	for i := range steps {
		s := &steps[i].subject
		if s.timed && p.rules.wantsMarker(s) {
			unmarked[s.group] = append(unmarked[s.group], s)
		}
		if steps[i].add && p.isLater(s) {
			added[s.group] = append(added[s.group], moment{s.time, s.leaf})
		}
	}
	for _, group := range slices.Sorted(maps.Keys(unmarked)) {
		moments := slices.Concat(p.timeline[group], added[group])
		sortMoments(moments)
		p.vouch(moments, unmarked[group])
		unvouched := slices.DeleteFunc(unmarked[group], func(s *subject) bool {
			_, needsWitness := p.rules.withheld(s, p.now)
			return !needsWitness
		})
		if len(unvouched) > 0 {
			p.seekWitnesses(moments, unvouched)
		}
	}
}

// registeredHere reports whether a registered partition is known to be at its directory.
func (p *planner) registeredHere(s *subject) bool {
	at, known := p.places[s.name]
	switch {
	case !known:
		p.wanted.places = append(p.wanted.places, s.name)
	case p.standsAt(s.leaf):
		return true
	case at.location != "":
		p.note(conflictFinding(s.leaf.path, s.name, registeredElsewhere(at.location)))
	}
	return false
}

func sortFindings(findings []Finding) {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason),
			strings.Compare(a.Partition, b.Partition), strings.Compare(a.Detail, b.Detail))
	})
}
