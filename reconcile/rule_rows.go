package reconcile

import (
	"cmp"
	"path"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// rows joins the facts with the findings and steps, one row at a time.
type rows struct {
	*facts
	rules *rules
	// findings are by partition, or by path where they name none.
	findings map[string][]Finding
	// applied says that the steps below were taken. Otherwise they are only planned.
	applied       bool
	added, marked map[*directory]bool
	// dropped and fixes are by name.
	dropped map[string]bool
	fixes   map[string]*step
	// checked are the registered partitions whose contents were judged, and all that was found told.
	checked map[string]bool
}

func (r report) newRows(findings []Finding) *rows {
	s := &rows{
		facts: r.facts, rules: r.rules, applied: r.applied, fixes: r.plan.fixes, findings: map[string][]Finding{},
		added: map[*directory]bool{}, marked: map[*directory]bool{}, dropped: map[string]bool{}, checked: map[string]bool{},
	}
	for _, p := range r.facts.slice {
		s.checked[p.name] = !r.plan.untold[p.name]
	}
	if r.facts.verifies {
		for _, p := range r.facts.audited {
			s.checked[p.name] = true
		}
	}
	for _, finding := range worstFirst(findings) {
		key := cmp.Or(finding.Partition, finding.Path)
		s.findings[key] = append(s.findings[key], finding)
	}
	for _, step := range r.effects() {
		switch step.kind {
		case stepAdd:
			s.added[step.directory] = true
		case stepMark:
			s.marked[step.directory] = true
		case stepDrop:
			s.dropped[step.from.name] = true
		}
	}
	return s
}

func worstFirst(findings []Finding) []Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b Finding) int {
		return cmp.Or(b.Class.Compare(a.Class), a.Reason.rank()-b.Reason.rank())
	})
}

func (s *rows) all(yield func(Row) bool) {
	for _, directories := range [][]*directory{s.match.paired, s.match.unregistered} {
		for _, d := range directories {
			// The row of a hold stands for all that is unregistered below it.
			if (d.registered() || !d.underHold() && !s.rules.isExpired(d, s.matchedAt)) && !yield(s.ofDirectory(d)) {
				return
			}
		}
	}
	for _, unpaired := range s.match.unpaired {
		for _, row := range s.ofUnpaired(unpaired) {
			if !yield(row) {
				return
			}
		}
	}
	for _, b := range slices.Concat(s.tree.held.all, s.tree.unreadable.all) {
		if !yield(s.ofBranch(b)) {
			return
		}
	}
}

func (s *rows) ofDirectory(d *directory) Row {
	prefix := d.prefix(s.rules.layout, &partition.Prefix{})
	row := s.newRow(s.rules.nameOf(d, prefix), d.identity(), prefix)
	row.Values = s.rules.valuesOf(row.Partition)
	row.Registered, row.Path = d.registered(), d.path
	if !d.registered() {
		row.Location = s.rules.location(d.path)
	}
	return s.judge(row, d)
}

func (s *rows) ofUnpaired(unpaired unpaired) (found []Row) {
	for _, name := range unpaired.names {
		if unpaired.directoryOf(name) == nil && (!s.applied || !s.dropped[name]) {
			row := s.newRow(name, unpaired.identity, partition.Whole(s.rules.valuesOf(name)))
			row.Registered = true
			found = append(found, s.judge(row, nil))
		}
	}
	for _, d := range unpaired.directories {
		// A vacant twin hides nothing, so it has no row beside one that tells the partition's state.
		if !d.registered() && (d.underHold() || d.vacant() && len(unpaired.names)+len(unpaired.candidates()) > 0) {
			continue
		}
		row := s.ofDirectory(d)
		if !d.registered() && len(unpaired.names) > 0 {
			// Its findings go by the name that is registered.
			row.Partition, row.Findings = unpaired.names[0], nil
			row = s.judge(row, d)
		}
		found = append(found, row)
	}
	return found
}

func (s *rows) ofBranch(b *branch) Row {
	row := s.newRow("", "", b.prefix)
	row.Values, row.Path, row.Findings = nil, b.path, s.findings[b.path]
	row.Class = WorstClass(row.Findings)
	row.takeWorstFinding()
	return row
}

func (s *rows) newRow(name, identity string, prefix partition.Prefix) Row {
	row := Row{Partition: name, Identity: identity, Values: prefix.Values}
	row.Location = location.HidePasswords(s.registrations[name].location)
	period, timing := s.rules.clock.Period(prefix)
	if timing == partition.Timed {
		row.Start, row.End = period.Start, period.End
	}
	row.Timeless = timing == partition.Timeless
	return row
}

// judge gives the row its state. d is its directory in the tree, or nil.
func (s *rows) judge(row Row, d *directory) Row {
	for _, finding := range s.findings[row.Partition] {
		if row.Registered || isAtOrBelow(finding.Path, row.Path) {
			row.Findings = append(row.Findings, finding)
		}
	}
	for level := row.Path; !row.Registered && level != rootPath && level != ""; level = path.Dir(level) {
		// A bad value is told once, for all the directories below it.
		row.Findings = append(row.Findings, filtered(s.findings[level], func(f Finding) bool { return f.Unsound && f.Partition == "" })...)
	}
	added, marked := s.added[d], s.marked[d]
	if fix := s.fixes[row.Partition]; fix != nil && row.Registered {
		row.Fix = new(fix.edit(nil))
	}
	if row.Registered {
		d = cmp.Or(s.elsewhere[row.Partition], d)
	}
	// A listing that only sought a marker says nothing of a partition's health.
	if d != nil && d.listed() && (!row.Registered || s.checked[row.Partition]) && !d.inside.gone && d.inside.err == nil {
		c := d.inside
		row.Contents = &Contents{
			Files: c.files, Bytes: c.bytes,
			FirstData: reportable(c.oldestData), LastWrite: reportable(c.lastWrite), Marker: reportable(c.marker),
		}
	}
	row.Registered = row.Registered || s.applied && added
	row.State = StateRegistered
	if !row.Registered {
		row.State = StateMissing
	}
	row.Class = WorstClass(row.Findings)
	if !s.applied && (added || marked || row.Registered && s.dropped[row.Partition]) {
		row.Class = ClassProblem
	}
	switch {
	case s.applied:
		row.takeWorstFinding()
	case row.Registered && s.dropped[row.Partition]:
		row.State, row.Detail = StateDangling, "a run unregisters it"
	case !row.Registered && added:
		row.Detail = "a run registers it"
	case marked:
		row.State, row.Detail = StateUnmarked, "a run writes "+s.rules.sink.Marker
	default:
		row.takeWorstFinding()
	}
	return row
}

func (row *Row) takeWorstFinding() {
	for _, finding := range row.Findings {
		state := finding.State()
		if row.Registered && finding.Reason == ReasonEmpty {
			state = StateEmpty
		}
		// A hold takes nothing from a partition that is registered.
		if state != "" && (state != StateHeld || !row.Registered) {
			row.State, row.Reason, row.Detail = state, finding.Reason, finding.Detail
			return
		}
	}
}
