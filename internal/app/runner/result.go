package runner

import (
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// adopt makes a table's result fit to be shown, whatever Work it came from.
func (o *Outcome) adopt(result reconcile.Result) {
	o.Result = result
	o.Error = settings.Redact(o.Error)
	o.LatestPartition = printable(o.LatestPartition)
	for i := range o.Added {
		o.Added[i].LastWrite = printable(o.Added[i].LastWrite)
	}
	for i := range o.Findings {
		f := &o.Findings[i]
		f.ReadyAt, f.LastWrite = printable(f.ReadyAt), printable(f.LastWrite)
	}
}

// printable takes a time that RFC 3339 cannot spell for unknown, since it would fail the whole report.
func printable(t time.Time) time.Time {
	if _, err := t.MarshalText(); err != nil {
		return time.Time{}
	}
	return t
}
