package undo

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// reasonMoved is how an undo's JSON spells reconcile.ReasonChanged.
const reasonMoved reconcile.Reason = "moved"

// Report is what an undo did, or in a dry run would do.
type Report struct {
	History  *History
	DryRun   bool
	Outcomes []runner.Outcome
}

type document struct {
	Version int         `json:"version"`
	DryRun  bool        `json:"dry_run"`
	Started time.Time   `json:"started,omitzero"`
	Ended   time.Time   `json:"ended,omitzero"`
	Tables  []tableJSON `json:"tables"`
}

type tableJSON struct {
	Table       string             `json:"table"`
	Status      reconcile.Status   `json:"status"`
	Refused     reconcile.Refusal  `json:"refused"`
	Error       string             `json:"error"`
	Dropped     []reconcile.Change `json:"dropped"`
	Skipped     []skipped          `json:"skipped"`
	MarkersLeft []string           `json:"markers_left"`
	Reverted    []reconcile.Edit   `json:"reverted,omitempty"`
	Held        []string           `json:"held,omitempty"`
}

type skipped struct {
	Partition string           `json:"partition"`
	Reason    reconcile.Reason `json:"reason"`
	Detail    string           `json:"detail"`
}

// JSON writes the report as one line.
func (r *Report) JSON(out io.Writer) error { return terminal.PrintJSON(out, r.document()) }

// MarshalJSON gives the same to the journal and the hooks.
func (r *Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.document()) }

func (r *Report) document() document {
	d := document{Version: report.Version, DryRun: r.DryRun, Tables: []tableJSON{}}
	d.Started, d.Ended = report.Span(r.Outcomes)
	for _, t := range r.Outcomes {
		left := []skipped{}
		for _, f := range t.Findings {
			if f.Reason == reconcile.ReasonChanged {
				f.Reason = reasonMoved
			}
			left = append(left, skipped{f.Partition, f.Reason, f.Detail})
		}
		d.Tables = append(d.Tables, tableJSON{t.Table, t.Status, t.Refused, t.Error, t.Dropped, left, r.markersLeft(t.Table), t.Edited, t.Held})
	}
	return d
}

func (r *Report) markersLeft(table string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(r.History.tables[table].markers)))...)
}

// Changed reports whether a table was changed.
func (r *Report) Changed() bool { return !r.DryRun && r.hasChanges() }

func (r *Report) hasChanges() bool {
	return slices.ContainsFunc(r.Outcomes, func(o runner.Outcome) bool { return o.Changes() > 0 })
}

// Summary is a message for a chat.
func (r *Report) Summary() string {
	var tables []string
	for _, t := range r.Outcomes {
		if t.Changes() > 0 {
			tables = append(tables, report.Code(t.Table))
		}
	}
	if shown := terminal.Shown(len(tables)); shown < len(tables) {
		tables = append(tables[:shown], "and "+terminal.Number(len(tables)-shown)+" more")
	}
	return "reconcile undo: " + r.counts() + " in " + strings.Join(tables, ", ")
}
