package daemon

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// maxLoggedFindings bounds the lines of a run in which everything fails.
const maxLoggedFindings = 10

func logOutcome(log *slog.Logger, o runner.Outcome) {
	log = log.With("job", o.Job, "table", o.Table)
	counts, logged := map[reconcile.Reason]int{}, 0
	for _, f := range o.Findings {
		counts[f.Reason]++
		level := slog.LevelDebug
		if f.Class == reconcile.ClassProblem && logged < maxLoggedFindings {
			level, logged = slog.LevelWarn, logged+1
		}
		log.Log(context.Background(), level, "finding", "reason", f.Reason, "path", f.Path, "detail", f.Detail)
	}
	var findings []any
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		findings = append(findings, string(reason), counts[reason])
	}
	attributes := []any{
		"status", o.Status, "added", len(o.Added), "marked", len(o.Marked), "dropped", len(o.Dropped),
		slog.Group("findings", findings...), "seconds", o.Seconds(),
	}
	if o.Requests != (runner.Requests{}) {
		attributes = append(attributes, slog.Group("requests", "s3", o.Requests.S3, "glue", o.Requests.Glue))
	}
	if o.DryRun {
		attributes = append(attributes, "dry_run", true)
	}
	if o.Refused != "" {
		attributes = append(attributes, "refused", o.Refused)
	}
	if o.ExpectUnmet {
		attributes = append(attributes, "expect_unmet", true)
	}
	if o.Error != "" {
		attributes = append(attributes, "error", o.Error)
	}
	log.Log(context.Background(), outcomeLevel(o), "run ended", attributes...)
}

// outcomeLevel keeps a run with no news out of the log, which would get one a minute for each table.
func outcomeLevel(o runner.Outcome) slog.Level {
	switch {
	case errors.Is(o.Err, runner.ErrNotStarted):
		return slog.LevelDebug
	case o.Interrupted():
		return slog.LevelInfo
	case o.Troubled():
		return slog.LevelError
	case o.Changes() > 0:
		return slog.LevelInfo
	default:
		return slog.LevelDebug
	}
}
