package runner

import (
	"slices"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// hear writes the audit trail.
func (t *tableRun) hear(table string, event reconcile.Event) {
	if message := t.record(event); message != "" {
		t.Log.Info(message, "job", t.job.Name, "table", table, "partition", event.Partition, "location", event.Location)
	}
	if t.OnEvent != nil {
		t.OnEvent(table, event)
	}
}

func (t *tableRun) record(event reconcile.Event) (message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change := reconcile.Change{Partition: event.Partition, Location: event.Location}
	switch event.Kind {
	case reconcile.EventAdded:
		t.soFar.Added = append(t.soFar.Added, change)
		return "partition added"
	case reconcile.EventMarked:
		t.soFar.Marked = append(t.soFar.Marked, event.Location)
		return "marker written"
	case reconcile.EventDropped:
		t.soFar.Dropped = append(t.soFar.Dropped, change)
		return "partition dropped"
	case reconcile.EventTakenBack:
		t.soFar.Added = slices.DeleteFunc(t.soFar.Added, func(added reconcile.Change) bool { return added.Partition == event.Partition })
		return "add taken back"
	case reconcile.EventEdited:
		t.edited = true
		return "partition edited"
	case reconcile.EventHeld:
		t.soFar.Held = append(t.soFar.Held, event.Location)
		return "hold placed"
	default:
		return ""
	}
}
