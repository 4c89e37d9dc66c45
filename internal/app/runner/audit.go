package runner

import "github.com/hivereconcile/hive-reconcile/reconcile"

var auditMessages = map[reconcile.EventKind]string{
	reconcile.EventAdded:     "partition added",
	reconcile.EventMarked:    "marker written",
	reconcile.EventDropped:   "partition dropped",
	reconcile.EventTakenBack: "add taken back",
	reconcile.EventEdited:    "partition edited",
	reconcile.EventHeld:      "hold placed",
}

// audit logs each change as it is made.
func (run *jobRun) audit(table string, event reconcile.Event) {
	if message := auditMessages[event.Kind]; message != "" {
		run.Log.Info(message, "job", run.job.Name, "table", table, "partition", event.Partition, "location", event.Location)
	}
	if run.OnEvent != nil {
		run.OnEvent(table, event)
	}
}
