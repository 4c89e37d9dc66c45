package change

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/record"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Fix takes its steps from the rules. It corrects the registrations that a run may not change, and touches no file.
type Fix struct{ Config *settings.Config }

// Run implements Command.
func (f Fix) Run(ctx context.Context, r runner.Runner) (outcomes []runner.Outcome) {
	r.Work = func(ctx context.Context, servers connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
		var catalog reconcile.Catalog = servers.Catalog
		if f.Config.Output == settings.FormatSQL {
			catalog = hiveql.Scripted(catalog)
		}
		return reconcile.Fix(ctx, catalog, servers.Storage, table, options)
	}
	for _, job := range f.Config.Jobs {
		outcomes = append(outcomes, r.Run(ctx, job).Outcomes...)
	}
	return outcomes
}

// Record implements Command.
func (Fix) Record(outcomes []runner.Outcome) record.Report { return record.Changes(outcomes) }

// JSON writes a report that undo and apply take.
func (f Fix) JSON(out io.Writer, outcomes []runner.Outcome) error {
	return report.JSON(out, outcomes, f.Config.DryRun())
}

// Text describes each table that has news.
func (f Fix) Text(out io.Writer, style terminal.Style, outcomes []runner.Outcome) error {
	news := slices.DeleteFunc(slices.Clone(outcomes), func(o runner.Outcome) bool {
		return o.Changes() == 0 && !o.Troubled() && len(o.Findings) == 0
	})
	return report.Account{Style: style, Closing: func(page *terminal.Page) { f.close(page, outcomes, news) }}.Write(out, news)
}

func (f Fix) close(page *terminal.Page, outcomes, news []runner.Outcome) {
	fixed, failed := 0, 0
	for _, o := range outcomes {
		fixed += len(o.Edited)
		if o.Err != nil {
			failed++
		}
	}
	switch {
	case fixed > 0 && f.Config.DryRun():
		page.Paragraph(0, "Would fix "+partitions(fixed)+". To do so, run again without --dry-run; "+
			"--output json prints a report that `undo` takes.")
	case fixed > 0:
		page.Paragraph(0, "Fixed "+partitions(fixed)+". No file was touched.")
	case failed == len(outcomes):
	case len(news) > 0:
		page.Paragraph(0, "Fixed nothing.")
	case f.Config.Jobs[0].Options.From != "":
		page.Paragraph(0, "Nothing to move: no partition in scope is registered under "+f.Config.Jobs[0].Options.From+".")
	default:
		page.Paragraph(0, "Nothing to fix: no partition is moved, registered twice or misspelled.")
	}
}

// SQL writes the fixes as a script, or nothing if one cannot be written. A plan for SQL has only moves.
func (Fix) SQL(out io.Writer, outcomes []runner.Outcome) error {
	var script strings.Builder
	for _, o := range outcomes {
		var moves []hiveql.Partition
		for _, edit := range o.Edited {
			moves = append(moves, hiveql.Partition{Name: edit.To.Partition, Location: edit.To.Location})
		}
		statements, err := hiveql.MoveScript(o.Table, moves)
		if err != nil {
			return fmt.Errorf("%s: %w", o.Table, err)
		}
		script.WriteString(statements)
	}
	_, err := io.WriteString(out, script.String())
	return err
}

// BeyondSQL tells what a script leaves out.
func (Fix) BeyondSQL(outcomes []runner.Outcome) (notes []report.Note) {
	for _, o := range outcomes {
		warn := func(message string) {
			notes = append(notes, report.Note{Level: slog.LevelWarn, Tables: []string{o.Table}, Message: "the script leaves out " + message})
		}
		others := 0
		for _, f := range o.Findings {
			if f.Reason == reconcile.ReasonRejected {
				warn(f.Partition + ": " + f.Detail)
			} else {
				others++
			}
		}
		if others > 0 {
			warn(terminal.Count(others, "finding", "findings") + ", which --dry-run shows")
		}
	}
	return notes
}
