package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// judgeSpellings finds the names that filters can miss, and one partition that is
// registered in several spellings: of a typed value, or of a time.
func (p *planner) judgeSpellings() {
	// In a zone with summer time, the hour that the clock skips would pass for its neighbour.
	clock := *p.rules.clock
	clock.Zone, clock.SinkReadsFirstKey = time.UTC, false
	spellings := map[string][]registered{}
	for _, audited := range p.located() {
		values := p.rules.valuesOf(audited.name)
		key := p.rules.identityOf(audited.name)
		if period, timing := clock.Period(partition.Whole(values)); timing == partition.Timed {
			key = fmt.Sprint(period.Start.UnixNano(), period.Length(), p.rules.schema.Group(values, period))
		}
		spellings[key] = append(spellings[key], audited)
	}
	for _, twins := range spellings {
		if len(twins) > 1 {
			p.judgeTwinNames(twins)
			continue
		}
		name := twins[0].name
		if !p.thorough {
			continue
		}
		if right := p.rightSpelling(twins[0], name); right != name {
			p.noteOn(name, ReasonMisspelt, "Hive spells it "+right+", so a filter on its key can find nothing; "+
				p.rules.fixCommand+" respells it")
			p.planRename(twins[0], right)
		}
	}
}

// rightSpelling is the name that the partition should have, with its numbers padded as in the given name or path.
func (p *planner) rightSpelling(r registered, padding string) string {
	if p.rules.options.LiteralNames {
		return r.name
	}
	var values []string
	if r.directory != nil {
		values = r.directory.prefix(p.rules.layout, &partition.Prefix{}).Values
	}
	right := p.rules.valuesOf(cmp.Or(p.rules.schema.Respell(r.name, values), r.name))
	if right = p.rules.keepPadding(right, padding); slices.Equal(right, p.rules.valuesOf(r.name)) {
		return r.name
	}
	return partition.Name(p.rules.schema.Keys, right)
}

// isRespelt reports whether the table's names have no padding. It is worked out once for all the twins.
func (p *planner) isRespelt() bool {
	if p.respelt == nil {
		p.respelt = new(p.rules.isRespelt(p.match, p.match.unpairedNames()))
	}
	return *p.respelt
}

// judgeTwinNames keeps, of names at one location, the right spelling of the one whose directory that is.
func (p *planner) judgeTwinNames(twins []registered) {
	slices.SortFunc(twins, func(a, b registered) int { return strings.Compare(a.name, b.name) })
	first := p.registrations[twins[0].name]
	apart := slices.ContainsFunc(twins, func(r registered) bool { return p.registrations[r.name].comparable() != first.comparable() })
	advice := "gather the files in one directory, and keep the name that points there"
	if !apart {
		advice = p.rules.fixCommand + " keeps one"
		keeper := twins[max(0, slices.IndexFunc(twins, func(r registered) bool { return r.directory != nil && p.standsAt(r.directory) }))]
		padding := ""
		if keeper.directory != nil && !p.isRespelt() {
			padding = keeper.directory.path
		}
		for _, twin := range twins {
			p.planRename(twin, p.rightSpelling(keeper, padding))
		}
	}
	names := strings.Join(registeredNames(twins), " and ")
	p.plan.sharers[twins[0].name] = registeredNames(twins[1:])
	p.noteOn(twins[0].name, ReasonTwin, names+" are one partition, so rows can count twice; "+advice)
}

func (p *planner) planRename(r registered, to string) {
	at := p.registrations[r.name]
	held := p.tree.held.over(p.rules.valuesOf(r.name), p.rules.schema) != "" ||
		r.directory != nil && r.directory.listed() && r.directory.inside.held
	if to == r.name || at.location == "" || at.err != nil || held || len(p.rules.badProperties) > 0 {
		return
	}
	p.plan.fixes[r.name] = &step{
		kind: stepRename, from: at.place(r.name), to: at.place(to),
		path: p.rules.pathOfPartition(r.name, at), directory: p.rules.directoryAt(at.place(r.name)),
	}
}
