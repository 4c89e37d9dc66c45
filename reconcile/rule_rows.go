package reconcile

import (
	"cmp"
	"iter"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// rows joins what a run saw with what it said, one row at a time.
type rows struct {
	*facts
	rules *rules
	// findings are by partition, or by path where they name none.
	findings map[string][]Finding
	// added and marked hold locations, and dropped names.
	added, marked, dropped map[string]bool
	fixes                  map[string]*Edit
}

func newRows(r *rules, f *facts, fixes map[string]*Edit, result Result) *rows {
	s := &rows{
		facts: f, rules: r, fixes: fixes, findings: map[string][]Finding{},
		added: map[string]bool{}, marked: map[string]bool{}, dropped: map[string]bool{},
	}
	worstFirst := slices.SortedStableFunc(slices.Values(result.Findings), func(a, b Finding) int { return a.Reason.rank() - b.Reason.rank() })
	for _, finding := range worstFirst {
		key := cmp.Or(finding.Partition, finding.Path)
		s.findings[key] = append(s.findings[key], finding)
	}
	for _, change := range slices.Concat(result.Added, f.addedByOthers) {
		s.added[change.Location] = true
	}
	for _, marker := range result.Marked {
		s.marked[marker] = true
	}
	for _, change := range result.Dropped {
		s.dropped[change.Partition] = true
	}
	return s
}

func (s *rows) all(yield func(Row) bool) {
	for _, directories := range [][]*directory{s.match.paired, s.match.unregistered} {
		for _, d := range directories {
			// The row of a hold stands for all that is unregistered below it.
			if (d.registered() || !d.underHold()) && !yield(s.ofDirectory(d)) {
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
		if unpaired.directoryOf(name) == nil && (s.rules.options.DryRun || !s.dropped[name]) {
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
	row.takeWorstFinding()
	return row
}

func (s *rows) newRow(name, identity string, prefix partition.Prefix) Row {
	row := Row{Partition: name, Identity: identity, Values: prefix.Values, Location: location.HidePasswords(s.registrations[name].location)}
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
	if row.Registered {
		row.Fix = s.fixes[row.Partition]
		d = cmp.Or(s.elsewhere[row.Partition], d)
	}
	listed := d != nil && d.listed()
	if listed && !d.inside.gone && d.inside.err == nil {
		c := d.inside
		row.Contents = &Contents{Files: c.files, Bytes: c.bytes, FirstData: reportable(c.oldestData), LastWrite: reportable(c.lastWrite), Marker: reportable(c.marker)}
	}
	dryRun := s.rules.options.DryRun
	row.Registered = row.Registered || !dryRun && s.added[row.Location]
	row.State = StateRegistered
	if !row.Registered {
		row.State = StateMissing
	}
	switch {
	case !dryRun:
		row.takeWorstFinding()
	case row.Registered && s.dropped[row.Partition]:
		row.State, row.Detail = StateDangling, "a run unregisters it"
	case !row.Registered && s.added[row.Location]:
		row.Detail = "a run registers it"
	case listed && s.marked[s.rules.markerLocation(d)]:
		row.State, row.Detail = StateUnmarked, "a run writes "+s.rules.sink.Marker
	default:
		row.takeWorstFinding()
	}
	return row
}

func (row *Row) takeWorstFinding() {
	for _, finding := range row.Findings {
		state := finding.Reason.Meaning().State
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

// timedPartition is a partition in scope that has a time. Its values are good until the next is yielded.
type timedPartition struct {
	period partition.Period
	values []string
	// name is "" if it is not registered, and directory is nil unless it has just one.
	name      string
	directory *directory
}

// periods yields each partition that has a time.
func (r *rules) periods(m match) iter.Seq[timedPartition] {
	return func(yield func(timedPartition) bool) {
		visit := func(prefix partition.Prefix, name string, d *directory) bool {
			period, timing := r.clock.Period(prefix)
			return timing != partition.Timed || yield(timedPartition{period, prefix.Values, name, d})
		}
		var memory partition.Prefix
		for _, directories := range [][]*directory{m.paired, m.unregistered} {
			for _, d := range directories {
				if !visit(d.prefix(r.layout, &memory), d.registeredAs(), d) {
					return
				}
			}
		}
		for _, unpaired := range m.unpaired {
			for _, name := range unpaired.names {
				if !visit(partition.Whole(r.valuesOf(name)), name, nil) {
					return
				}
			}
		}
	}
}
