package change

import (
	"maps"
	"slices"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// history is the sum of the reports for one table.
type history struct {
	// back has, by a partition's present name, the edit that takes it back to before the first report.
	back map[string]reconcile.Edit
	// twins has, by a second name that was removed, the edit that registers it again.
	twins map[string]reconcile.Edit
	// dropped has, by name, each partition that was there before the first report and was dropped, as it was then.
	dropped map[string]reconcile.Change
	// sourceBytes has, by name and location, what a partition had there when it was moved to a copy.
	sourceBytes map[reconcile.Change]int64
	markers     []string
}

func newHistory() *history {
	return &history{
		back: map[string]reconcile.Edit{}, twins: map[string]reconcile.Edit{}, dropped: map[string]reconcile.Change{},
		sourceBytes: map[reconcile.Change]int64{},
	}
}

// take adds the changes of the next report.
func (h *history) take(result reconcile.Result) {
	for _, added := range result.Added {
		h.back[added.Partition] = reconcile.Edit{From: place(added)}
	}
	for _, dropped := range result.Dropped {
		h.takeDrop(dropped)
	}
	for _, edit := range result.Edited {
		h.takeEdit(edit)
	}
	h.markers = append(h.markers, result.Marked...)
}

// before is what a partition was before the first report: itself unless a report has changed it, and zero if one added it.
func (h *history) before(now reconcile.Change) reconcile.Change {
	if earlier := h.back[now.Partition]; earlier.From == now {
		return earlier.To
	}
	return now
}

func (h *history) takeDrop(dropped reconcile.Change) {
	before := h.before(place(dropped))
	delete(h.back, dropped.Partition)
	if before.Location != "" {
		before.Descriptor = dropped.Descriptor
		h.dropped[before.Partition] = before
	}
}

// takeEdit joins a fix to the change before it, so that a partition that was added and then moved is just unregistered.
func (h *history) takeEdit(edit reconcile.Edit) {
	from, to := place(edit.From), place(edit.To)
	if edit.From.Bytes > 0 {
		h.sourceBytes[from] = edit.From.Bytes
	}
	switch before := h.before(from); {
	case edit.Keep:
		// The fix was cut short, and left both names.
		h.back[to.Partition] = reconcile.Edit{From: to, To: from}
	case edit.Merged && before.Partition != "":
		h.twins[from.Partition] = reconcile.Edit{From: to, To: from, Keep: true}
	case edit.Merged || before == to:
		delete(h.back, from.Partition)
	default:
		delete(h.back, from.Partition)
		h.back[to.Partition] = reconcile.Edit{From: to, To: before}
	}
}

// edits returns the way back. A partition that was moved and respelled takes two.
func (h *history) edits() (edits []reconcile.Edit) {
	for _, name := range slices.Sorted(maps.Keys(h.twins)) {
		edits = append(edits, h.twins[name])
	}
	var placing []reconcile.Edit
	for _, name := range slices.Sorted(maps.Keys(h.back)) {
		edit := h.back[name]
		if edit.To.Partition != "" && edit.To.Partition != name {
			renamed := reconcile.Change{Partition: edit.To.Partition, Location: edit.From.Location}
			edits = append(edits, reconcile.Edit{From: edit.From, To: renamed})
			edit.From = renamed
		}
		if edit.From != edit.To {
			edit.To.Bytes = h.sourceBytes[edit.To]
			placing = append(placing, edit)
		}
	}
	edits = append(edits, placing...)
	for _, name := range slices.Sorted(maps.Keys(h.dropped)) {
		edits = append(edits, reconcile.Edit{To: h.dropped[name]})
	}
	return edits
}

// place leaves out all that a report tells of a partition but its name and location.
func place(c reconcile.Change) reconcile.Change {
	return reconcile.Change{Partition: c.Partition, Location: c.Location}
}
