package change

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/record"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// undoDocument is the JSON of an undo.
type undoDocument struct {
	Version int         `json:"version"`
	DryRun  bool        `json:"dry_run"`
	Started time.Time   `json:"started,omitzero"`
	Ended   time.Time   `json:"ended,omitzero"`
	Tables  []undoTable `json:"tables"`

	outcomes []runner.Outcome
}

type undoTable struct {
	Table       string             `json:"table"`
	Status      reconcile.Status   `json:"status"`
	Refused     reconcile.Refusal  `json:"refused"`
	Error       string             `json:"error"`
	Dropped     []reconcile.Change `json:"dropped"`
	Skipped     []skipped          `json:"skipped"`
	MarkersLeft []string           `json:"markers_left"`
	Reverted    []reconcile.Edit   `json:"reverted,omitempty"`
	Restored    []reconcile.Change `json:"restored,omitempty"`
	Held        []string           `json:"held,omitempty"`
	InDoubt     []reconcile.Doubt  `json:"in_doubt,omitempty"`
}

type skipped struct {
	Partition string           `json:"partition"`
	Reason    reconcile.Reason `json:"reason"`
	Detail    string           `json:"detail"`
}

// JSON implements Command.
func (u *Undo) JSON(out io.Writer, outcomes []runner.Outcome) error {
	return terminal.PrintJSON(out, u.Record(outcomes))
}

// Record implements Command.
func (u *Undo) Record(outcomes []runner.Outcome) record.Report {
	d := undoDocument{Version: report.Version, DryRun: u.dryRun, Tables: []undoTable{}, outcomes: outcomes}
	d.Started, d.Ended = report.Span(outcomes)
	for _, o := range outcomes {
		left := []skipped{}
		for _, f := range o.Findings {
			if f.Reason == reconcile.ReasonChanged {
				f.Reason = reconcile.ReasonMoved // the word that this JSON promises
			}
			left = append(left, skipped{f.Partition, f.Reason, f.Detail})
		}
		d.Tables = append(d.Tables, undoTable{
			Table: o.Table, Status: o.Status, Refused: o.Refused, Error: o.Error, Dropped: o.Dropped, Skipped: left,
			MarkersLeft: u.markersLeft(o), Reverted: o.Edited, Restored: o.Added, Held: o.Held, InDoubt: o.InDoubt,
		})
	}
	return d
}

func (d undoDocument) Changed() bool { return !d.DryRun && anyChange(d.outcomes) }

func anyChange(outcomes []runner.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o runner.Outcome) bool { return o.Changes() > 0 })
}

func (d undoDocument) Summary() string {
	var tables []string
	for _, o := range d.outcomes {
		if o.Changes() > 0 {
			tables = append(tables, report.Code(o.Table))
		}
	}
	if shown := terminal.Shown(len(tables)); shown < len(tables) {
		tables = append(tables[:shown], "and "+terminal.Number(len(tables)-shown)+" more")
	}
	return "reconcile undo: " + sumUp(d.outcomes, d.DryRun) + " in " + strings.Join(tables, ", ")
}
