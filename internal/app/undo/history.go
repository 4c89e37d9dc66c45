package undo

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// History is what one or more reports changed.
type History struct {
	// Hold makes Undo put a hold in the directory of each partition that it unregisters.
	Hold bool

	reports int
	// narrowed words the globs, if there are any.
	narrowed string
	// dryAdds and dryFixes count what dry runs would have done.
	dryAdds, dryFixes int
	tables            map[string]*changes
}

// changes are the sum of the reports for one table.
type changes struct {
	// back holds, by a partition's present name, the edit that takes it back to before the first report.
	back map[string]reconcile.Edit
	// twins holds, by a second name that was removed, the edit that registers it again.
	twins   map[string]reconcile.Edit
	markers []string
	dropped int
	fixed   bool
}

// Sum takes the reports by their time, if all have one, and else as given. No globs means every table.
func Sum(reports []saved.Report, globs []string) *History {
	reports = slices.DeleteFunc(slices.Clone(reports), func(r saved.Report) bool { return r.ByUndo })
	if !slices.ContainsFunc(reports, func(r saved.Report) bool { return r.Started.IsZero() }) {
		slices.SortStableFunc(reports, func(a, b saved.Report) int { return a.Started.Compare(b.Started) })
	}
	h := &History{reports: len(reports), tables: map[string]*changes{}}
	if len(globs) > 0 {
		h.narrowed = " to " + strings.Join(globs, " or ")
	}
	for _, r := range reports {
		for _, table := range r.Tables {
			if saved.Changes(table) > 0 && matches(globs, table.Table) {
				h.take(table)
			}
		}
	}
	return h
}

func matches(globs []string, table string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, table) // the settings have refused bad patterns
		return matched
	})
}

// Tables names the tables that the reports changed.
func (h *History) Tables() []string { return slices.Sorted(maps.Keys(h.tables)) }

func (h *History) take(table report.Table) {
	if table.DryRun {
		h.dryAdds += len(table.Added)
		h.dryFixes += len(table.Edited)
		return
	}
	c := h.tables[table.Table]
	if c == nil {
		c = &changes{back: map[string]reconcile.Edit{}, twins: map[string]reconcile.Edit{}}
		h.tables[table.Table] = c
	}
	for _, added := range table.Added {
		c.back[added.Partition] = reconcile.Edit{From: place(added)}
	}
	for _, edit := range table.Edited {
		c.takeEdit(edit)
	}
	c.markers = append(c.markers, table.Marked...)
	c.fixed = c.fixed || len(table.Edited) > 0
	c.dropped += len(table.Dropped)
}

// takeEdit joins a fix to the change before it, so that a partition that was added and then moved is just unregistered.
func (c *changes) takeEdit(edit reconcile.Edit) {
	from, to := place(edit.From), place(edit.To)
	before := from
	if earlier := c.back[from.Partition]; earlier.From == from {
		before = earlier.To
	}
	switch {
	case edit.Keep:
		// The fix was cut short, and left both names.
		c.back[to.Partition] = reconcile.Edit{From: to, To: from}
	case edit.Merged && before.Partition != "":
		c.twins[from.Partition] = reconcile.Edit{From: to, To: from, Keep: true}
	case edit.Merged || before == to:
		delete(c.back, from.Partition)
	default:
		delete(c.back, from.Partition)
		c.back[to.Partition] = reconcile.Edit{From: to, To: before}
	}
}

// edits returns those that bring names back, and those that follow: they relocate or unregister.
func (c *changes) edits() (naming, placing []reconcile.Edit) {
	for _, name := range slices.Sorted(maps.Keys(c.twins)) {
		naming = append(naming, c.twins[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.back)) {
		edit := c.back[name]
		if edit.To.Partition != "" && edit.To.Partition != name {
			renamed := reconcile.Change{Partition: edit.To.Partition, Location: edit.From.Location}
			naming = append(naming, reconcile.Edit{From: edit.From, To: renamed})
			edit.From = renamed
		}
		if edit.From != edit.To {
			placing = append(placing, edit)
		}
	}
	return naming, placing
}

// place leaves out what a report tells of a directory's contents.
func place(c reconcile.Change) reconcile.Change {
	return reconcile.Change{Partition: c.Partition, Location: c.Location}
}
