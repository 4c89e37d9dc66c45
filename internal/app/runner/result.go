package runner

import (
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// adopt makes a table's result fit to be shown, whatever Work it came from.
func (o *Outcome) adopt(result reconcile.Result) {
	o.Result = result
	o.Error = settings.Redact(o.withSettings(o.Error))
	o.LatestPartition = printable(o.LatestPartition)
	for i := range o.Added {
		o.Added[i].LastWrite = printable(o.Added[i].LastWrite)
	}
	for i := range o.Findings {
		f := &o.Findings[i]
		f.Detail = o.withSettings(f.Detail)
		f.ReadyAt, f.LastWrite = printable(f.ReadyAt), printable(f.LastWrite)
	}
}

// withSettings makes the commands that a message suggests repeat the job's settings, and so its safeguards.
func (o *Outcome) withSettings(message string) string {
	if !strings.Contains(message, "`reconcile ") {
		return message
	}
	for _, subcommand := range []string{"doctor", "fix", "status"} {
		bare := "`reconcile " + subcommand + " --table " + o.Table + "`"
		message = strings.ReplaceAll(message, bare, "`"+o.Command(subcommand)+"`")
	}
	return message
}

// printable takes a time that RFC 3339 cannot spell for unknown, since it would fail the whole report.
func printable(t time.Time) time.Time {
	if _, err := t.MarshalText(); err != nil {
		return time.Time{}
	}
	return t
}
