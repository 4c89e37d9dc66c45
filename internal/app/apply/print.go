package apply

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/fix"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Report is what became of a plan. The findings of its outcomes are the changes that were left.
type Report struct {
	DryRun   bool
	Planned  int
	Outcomes []runner.Outcome
}

// JSON writes a report that `undo` takes.
func (r Report) JSON(out io.Writer) error { return report.JSON(out, r.Outcomes, r.DryRun) }

// Text says what was made and what was left. The errors that ended a table are left to stderr.
func (r Report) Text(out io.Writer, style terminal.Style) error {
	page := &terminal.Page{Style: style}
	made := 0
	for _, o := range r.Outcomes {
		made += o.Changes()
		if o.Err == nil || o.Changes() > 0 {
			writeTable(page, o)
		}
	}
	of := fmt.Sprintf("%s of the plan's %s", terminal.Number(made), terminal.Count(r.Planned, "change", "changes"))
	switch {
	case r.Planned == 0:
		page.Paragraph(0, "The plan has no changes.")
	case r.DryRun:
		page.Paragraph(0, "Would make "+of+", and no others.")
	default:
		page.Paragraph(0, "Made "+of+", and no others.")
	}
	return page.Print(out)
}

func writeTable(page *terminal.Page, o runner.Outcome) {
	defer page.Break()
	page.Title(o.Table, o.Location)
	if len(o.Settings) > 0 {
		page.Text(2, terminal.Dim, "Planned with "+spell(o.Settings))
	}
	markers := make([]string, len(o.Marked))
	for i, marker := range o.Marked {
		markers[i] = strings.TrimPrefix(marker, o.Location+"/")
	}
	list := fix.List{Page: page, DryRun: o.DryRun}
	list.Write("Added", "Would add", "partition", "partitions", names(o.Added))
	list.Write("Wrote", "Would write", "marker", "markers", markers)
	list.Write("Dropped", "Would drop", "partition with no directory", "partitions with no directory", names(o.Dropped))
	fix.WriteEdits(page, o.Edited, o.DryRun)
	fix.WriteFindings(page, o.Findings, func(reason reconcile.Reason, n int) string {
		if reason == reconcile.ReasonUnreadable {
			return "Could not read " + terminal.Count(n, "directory", "directories")
		}
		return "Left " + terminal.Count(n, "change", "changes")
	})
	fix.WriteEnd(page, o)
}

func names(changes []reconcile.Change) []string {
	all := make([]string, len(changes))
	for i, change := range changes {
		all[i] = change.Partition
	}
	return all
}

func spell(rules settings.RuleSettings) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		all = append(all, name+": "+strings.Join(rules[name].Values, ", "))
	}
	return strings.Join(all, "; ")
}
