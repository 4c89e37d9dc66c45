package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

// facts are what a run has fetched. What is not in them is unknown, and unknown permits no write.
type facts struct {
	// started is when the oldest fact was read.
	started, now time.Time
	// listingTime is how long the candidates took to list.
	listingTime time.Duration
	traits      CatalogTraits
	tree        *tree
	match       match
	// candidates are the directories that may be registered or marked, oldest first.
	candidates []*directory
	// putOffAdds counts the new directories that there was no time to list.
	putOffAdds int
	// droppedAt is when each partition that someone dropped lately was first missed, by the hash of its identity.
	droppedAt map[uint64]time.Time
	// registrations are by name.
	registrations map[string]registration
	// audited are the registered partitions that were looked at for their own sake; unaudited counts those that cost too much.
	audited   []registered
	unaudited int
	// sample is the few of them that every run locates.
	sample []registered
	// thorough says that more was asked than whether the table has moved, and verifies that contents were read too.
	thorough, verifies bool
	// elsewhere holds, by name, the location of each that is not at its directory in the tree.
	elsewhere map[string]*directory

	timeline timeline
	// witnessesAtOnce is how many witnesses of a series to ask for next.
	witnessesAtOnce int
	dropsChecked    bool
	declinedDrops   map[string]string
	// addedByOthers are the planned adds that someone else made first.
	addedByOthers []Change
}

// leaveForLater keeps only the candidates that were listed.
func (f *facts) leaveForLater(listed []*directory) {
	for _, d := range f.candidates {
		if d.inside.unlisted == 0 {
			continue
		}
		d.details = nil
		if !d.registered() {
			f.putOffAdds++
		}
	}
	f.candidates = listed
}

// wanted are the facts that could change a plan.
type wanted struct {
	contents  []*directory
	locations []string
	// laterPartitions asks for those that the filters hide.
	laterPartitions bool
}

// plan is what a run will do, in order.
type plan struct {
	commits  []*commit
	drops    []drop
	findings []Finding
	// fixes are by name. They are no part of a run, which never alters a partition.
	fixes map[string]*Edit
}

// commit finishes what a writer left undone: it registers a directory, marks it, or both.
type commit struct {
	*directory
	add, mark bool
	// ours says that this run has added it.
	ours bool
	// notes are the findings that hold once it is done.
	notes []Finding
}

func (p *plan) adds() (adds int) {
	for _, c := range p.commits {
		if c.add {
			adds++
		}
	}
	return adds
}

func (p *plan) changes() int {
	changes := p.adds() + len(p.drops)
	for _, c := range p.commits {
		if c.mark {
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
	p := &planner{facts: f, rules: r, plan: &plan{fixes: map[string]*Edit{}}, owners: newOwners(f)}
	p.note(r.propertyFindings()...)
	p.note(f.tree.findings...)
	p.judgeUnpaired()
	p.judgeMarkers(p.judgeCandidates())
	p.audit()
	return p.plan, p.wanted
}

func (p *planner) note(findings ...Finding) { p.plan.findings = append(p.plan.findings, findings...) }

// judgeCandidates returns a commit for each directory that is registered or ready, oldest first.
// It goes newest first, because a partition that is added overtakes the earlier ones.
func (p *planner) judgeCandidates() []*commit {
	newest := map[string]time.Time{}
	for series, due := range p.timeline {
		newest[series] = due[len(due)-1].time
	}
	var commits []*commit
	for _, d := range slices.Backward(p.candidates) {
		d.overtaken = d.timed() && newest[d.series].After(d.period.Time)
		findings, blocked := d.blocked()
		switch {
		case blocked:
			p.note(findings...)
		case d.registered():
			commits = append(commits, &commit{directory: d})
		case p.judgeNew(d):
			commits = append(commits, &commit{directory: d, add: true, notes: p.rules.remarks(d, p.now)})
			if p.isDue(d) {
				newest[d.series] = latest(newest[d.series], d.period.Time)
			}
		}
	}
	slices.Reverse(commits)
	return commits
}

// judgeNew reports whether an unregistered directory is to be added, and notes why not.
func (p *planner) judgeNew(d *directory) bool {
	if why := p.conflict(d); why != "" {
		p.note(conflictFinding(d.path, d.name, why))
		return false
	}
	if missed, dropped := p.droppedAt[hashOf(d.identity())]; dropped {
		finding := d.finding(ReasonDropped, "someone dropped this partition, so it is left alone for --grace "+duration.Format(p.rules.grace)+
			"; to keep it from coming back, remove the directory or create "+joinPath(d.location, holdFile))
		finding.ReadyAt = roundUp(missed.Add(p.rules.grace))
		p.note(finding)
		return false
	}
	if w := p.rules.readiness(d, p.now); w.reason != "" {
		p.note(append(p.rules.remarks(d, p.now), p.rules.waitFinding(d, w))...)
		p.wanted.laterPartitions = p.wanted.laterPartitions || p.rules.readyIfOvertaken(d, p.now)
		return false
	}
	if why := p.rules.withheldAdd(d); why != "" {
		p.note(d.finding(ReasonNotAdded, "it is ready, but no query sees it, because "+why))
		return false
	}
	return true
}

// isDue reports whether the directory, once added, counts as a later partition for others.
func (p *planner) isDue(d *directory) bool {
	return d.timed() && !p.now.Before(p.rules.dueAt(d.period.Time))
}

// judgeMarkers decides which commits mark, and keeps those that change something.
func (p *planner) judgeMarkers(commits []*commit) {
	if p.rules.writesMarkers() && p.rules.followsWatermark() {
		p.consultWitnesses(commits)
	}
	for _, c := range commits {
		if p.rules.wantsMarker(c.directory) {
			if why, _ := p.rules.withheld(c.directory, p.now); why != "" {
				c.notes = append(c.notes, p.rules.unmarkedFinding(c.directory, why))
			} else if only := p.rules.reviewed; only == nil || only.markers[p.rules.markerLocation(c.directory)] {
				c.mark = c.add || p.registeredHere(c.directory)
			}
		}
		if c.add || c.mark {
			p.plan.commits = append(p.plan.commits, c)
		} else {
			p.note(c.notes...)
		}
	}
}

func (p *planner) consultWitnesses(commits []*commit) {
	unmarked, added := map[string][]*directory{}, timeline{}
	for _, c := range commits {
		if c.timed() && p.rules.wantsMarker(c.directory) {
			unmarked[c.series] = append(unmarked[c.series], c.directory)
		}
		if c.add && p.isDue(c.directory) {
			added[c.series] = append(added[c.series], duePartition{c.period.Time, c.directory})
		}
	}
	for _, series := range slices.Sorted(maps.Keys(unmarked)) {
		due := slices.Concat(p.timeline[series], added[series])
		sortByTime(due)
		p.vouch(due, unmarked[series])
		unvouched := slices.DeleteFunc(unmarked[series], func(d *directory) bool {
			_, needsWitness := p.rules.withheld(d, p.now)
			return !needsWitness
		})
		if len(unvouched) > 0 {
			p.seekWitnesses(due, unvouched)
		}
	}
}

// registeredHere reports whether a registered partition is known to be at its directory.
func (p *planner) registeredHere(d *directory) bool {
	at, known := p.registrations[d.name]
	switch {
	case !known:
		p.wanted.locations = append(p.wanted.locations, d.name)
	case p.standsAt(d):
		return true
	case at.location != "" && !at.gone():
		p.note(conflictFinding(d.path, d.name, registeredElsewhere(at.location)))
	}
	return false
}

func sortFindings(findings []Finding) {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason),
			strings.Compare(a.Partition, b.Partition), strings.Compare(a.Detail, b.Detail))
	})
}
