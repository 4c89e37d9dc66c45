package fix

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Report is what `fix` did, or in a dry run would do.
type Report struct {
	DryRun   bool
	Outcomes []runner.Outcome
}

// JSON writes a report that `undo` and `apply` take.
func (r Report) JSON(out io.Writer) error { return report.JSON(out, r.Outcomes, r.DryRun) }

// Text describes each table that has news. The errors that ended one are left to stderr.
func (r Report) Text(out io.Writer, style terminal.Style) error {
	page := &terminal.Page{Style: style}
	fixed, failed := 0, 0
	for _, o := range r.Outcomes {
		fixed += len(o.Edited)
		if o.Err != nil {
			failed++
		}
		if len(o.Edited) > 0 || o.Err == nil && (o.Troubled() || len(o.Findings) > 0) {
			writeTable(page, o)
		}
	}
	count := terminal.Count(fixed, "partition", "partitions")
	switch {
	case fixed > 0 && r.DryRun:
		page.Paragraph(0, "Would fix "+count+". To do so, run again without --dry-run; --output json prints a report that `undo` takes.")
	case fixed > 0:
		page.Paragraph(0, "Fixed "+count+". No file was touched.")
	case failed == len(r.Outcomes):
	case slices.ContainsFunc(r.Outcomes, func(o runner.Outcome) bool { return o.Troubled() || len(o.Findings) > 0 }):
		page.Paragraph(0, "Fixed nothing.")
	default:
		page.Paragraph(0, "Nothing to fix: no partition is moved, registered twice or misspelled.")
	}
	return page.Print(out)
}

func writeTable(page *terminal.Page, o runner.Outcome) {
	defer page.Break()
	page.Title(o.Table, o.Location)
	if o.Status == reconcile.StatusRefused {
		WriteEnd(page, o)
		return
	}
	WriteEdits(page, o.Edited, o.DryRun)
	WriteFindings(page, o.Findings, func(reason reconcile.Reason, n int) string {
		if reason == reconcile.ReasonRejected {
			return "Could not fix " + terminal.Count(n, "partition", "partitions")
		}
		return "Not fixed: " + fmt.Sprintf(reason.Meaning().Sentence[min(n-1, 1)], terminal.Number(n))
	})
	WriteEnd(page, o)
}

// WriteEdits lists fixes by their kind.
func WriteEdits(page *terminal.Page, edits []reconcile.Edit, dryRun bool) {
	var moves, twins, respellings []string
	for _, e := range edits {
		switch {
		case isMove(e):
			moves = append(moves, e.From.Partition+"  from "+e.From.Location)
		case e.Merged:
			twins = append(twins, e.From.Partition+"  which stays registered as "+e.To.Partition)
		case e.Keep:
			respellings = append(respellings, e.From.Partition+"  as "+e.To.Partition+", but the old name is still there: fix again")
		default:
			respellings = append(respellings, e.From.Partition+"  as "+e.To.Partition)
		}
	}
	list := List{Page: page, DryRun: dryRun}
	list.Write("Pointed", "Would point", "moved partition at its directory", "moved partitions at their directories", moves)
	list.Write("Removed", "Would remove", "second name", "second names", twins)
	list.Write("Respelled", "Would respell", "name that filters cannot find", "names that filters cannot find", respellings)
}

// List writes changes of one kind under their heading.
type List struct {
	Page   *terminal.Page
	DryRun bool
}

// Write writes nothing for no items.
func (l List) Write(did, would, one, many string, items []string) {
	if len(items) == 0 {
		return
	}
	if l.DryRun {
		did = would
	}
	l.Page.Text(2, terminal.Green, did+" "+terminal.Count(len(items), one, many))
	l.Page.List(4, items)
}

// WriteFindings groups findings by their reason, and says a detail once for those in a row that share it.
func WriteFindings(page *terminal.Page, findings []reconcile.Finding, heading func(reason reconcile.Reason, n int) string) {
	var reasons []reconcile.Reason
	groups := map[reconcile.Reason][]reconcile.Finding{}
	for _, f := range findings {
		if groups[f.Reason] == nil {
			reasons = append(reasons, f.Reason)
		}
		groups[f.Reason] = append(groups[f.Reason], f)
	}
	for _, reason := range reasons {
		all := groups[reason]
		page.Text(2, terminal.Yellow, heading(reason, len(all))+" ("+string(reason)+")")
		shown := all[:terminal.Shown(len(all))]
		for i, f := range shown {
			page.Text(4, "", cmp.Or(f.Partition, f.Path))
			if i == len(shown)-1 || shown[i+1].Detail != f.Detail {
				page.Paragraph(6, f.Detail)
			}
		}
		page.More(4, len(all)-len(shown))
	}
}

// WriteEnd says why a table was not done in full.
func WriteEnd(page *terminal.Page, o runner.Outcome) {
	switch {
	case o.Err != nil:
		page.Text(2, terminal.Red, "Stopped before the end")
	case o.Status == reconcile.StatusRefused:
		page.Text(2, terminal.Red, fmt.Sprintf("Refused (%s)", o.Refused))
		page.Paragraph(4, o.Error)
	case o.Status == reconcile.StatusPartial:
		page.Text(2, terminal.Red, "Partly done: "+o.Error)
	}
}

// SQL writes the fixes as a script, or nothing if one cannot be spelt. A Scripted Fixer plans only moves.
func (r Report) SQL(out io.Writer) error {
	var script strings.Builder
	for _, o := range r.Outcomes {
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
func (r Report) BeyondSQL() (notes []report.Note) {
	for _, o := range r.Outcomes {
		warn := func(message string) {
			notes = append(notes, report.Note{Level: slog.LevelWarn, Tables: []string{o.Table}, Message: "the script leaves out " + message})
		}
		others := 0
		for _, f := range o.Findings {
			if isRejection(f) {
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
