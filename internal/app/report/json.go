// Package report shows the outcomes of a run: as text for people, as JSON for
// programs, as SQL for another engine, and as progress while it lasts.
package report

import (
	"io"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/explain"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Version changes only if a field of the JSON report goes or changes its meaning.
const Version = 1

// Document is the JSON report.
type Document struct {
	Version int `json:"version"`
	// DryRun says that every job was a dry run.
	DryRun bool `json:"dry_run"`
	// Started and Ended span the runs of the tables.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Tables  []Table   `json:"tables"`
}

// Table is one table's part of the JSON report.
type Table struct {
	reconcile.Result
	// Verdict is the worst class of its findings, and a problem if its run failed or a dry run would change it.
	Verdict reconcile.Class `json:"verdict,omitempty"`
	// LayoutSQL is the statement that keeps the suggested layout on the table.
	LayoutSQL string `json:"suggested_sql,omitempty"`
	// ProblemsStarted and ProblemsEnded are set for --on-failure.
	ProblemsStarted []state.Problem `json:"problems_started,omitzero"`
	ProblemsEnded   []state.Problem `json:"problems_ended,omitzero"`
	// Job is set for an entry of the settings file's jobs.
	Job string `json:"job,omitempty"`
	// DryRun is set for a dry job among jobs that are not.
	DryRun bool `json:"dry_run,omitempty"`
	// Recovered says that the changes are those of an earlier run, which did not get to report them.
	Recovered bool `json:"recovered,omitempty"`
	// MarkersLeft is set for those of an undo, whose record is known by this field.
	MarkersLeft []string `json:"markers_left,omitzero"`
	// Settings are the rules under which the table was judged, for `apply`.
	Settings settings.RuleSettings `json:"settings,omitempty"`
	Requests runner.Requests       `json:"requests,omitzero"`
}

// NewDocument is the report of these outcomes.
func NewDocument(outcomes []runner.Outcome, dryRun bool) Document {
	document := Document{Version: Version, DryRun: dryRun, Tables: make([]Table, len(outcomes))}
	for i, o := range outcomes {
		document.Tables[i] = Table{
			Result: o.Result, Verdict: o.Verdict(), Job: jobName(o), DryRun: o.DryRun && !dryRun,
			Settings: o.Settings, Requests: o.Requests, LayoutSQL: explain.LayoutSQL(o.Result),
		}
		if document.Tables[i].Recovered = o.Earlier != nil; o.Earlier != nil && o.Earlier.Undo {
			document.Tables[i].MarkersLeft = []string{}
		}
	}
	document.Started, document.Ended = Span(outcomes)
	return document
}

// Span is when the first of these runs started and the last ended, as a report gives it.
func Span(outcomes []runner.Outcome) (started, ended time.Time) {
	for i, o := range outcomes {
		if i == 0 || o.Started.Before(started) {
			started = o.Started
		}
		if o.Ended.After(ended) {
			ended = o.Ended
		}
	}
	return started.UTC().Truncate(time.Millisecond), ended.UTC().Truncate(time.Millisecond)
}

// JSON writes the report as one line.
func JSON(out io.Writer, outcomes []runner.Outcome, dryRun bool) error {
	return terminal.PrintJSON(out, NewDocument(outcomes, dryRun))
}
