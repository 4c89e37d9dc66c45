package change

import (
	"io"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Text describes each table, and says how to keep the partitions from coming back.
func (u *Undo) Text(out io.Writer, style terminal.Style, outcomes []runner.Outcome) error {
	return report.Account{
		Style: style, Undoes: true, Remarks: u.writeMarkers, Closing: func(page *terminal.Page) { u.close(page, outcomes) },
	}.Write(out, outcomes)
}

func (u *Undo) writeMarkers(page *terminal.Page, o runner.Outcome) {
	if markers := u.markersLeft(o); len(markers) > 0 && o.Status != reconcile.StatusRefused {
		page.Text(2, terminal.Yellow, "Left "+terminal.Count(len(markers), "marker", "markers")+", which may have started downstream jobs")
		page.List(4, markers)
	}
}

func (u *Undo) close(page *terminal.Page, outcomes []runner.Outcome) {
	if u.dryFixes > 0 {
		page.Paragraph(0, "A dry run fixed nothing, so there is nothing to undo of the "+partitions(u.dryFixes)+" that it lists.")
	}
	if u.dryAdds > 0 {
		page.Paragraph(0, "A dry run added nothing, so there is nothing to undo of the "+partitions(u.dryAdds)+" that it lists.")
	}
	switch {
	case len(outcomes) > 0:
		page.Paragraph(0, u.summary(outcomes))
	case u.dryAdds+u.dryFixes > 0:
	case len(u.globs) > 0:
		page.Paragraph(0, "No partition was added to "+strings.Join(u.globs, " or ")+", so there is nothing to undo.")
	default:
		page.Paragraph(0, "No partition was added, so there is nothing to undo.")
	}
	if slices.ContainsFunc(outcomes, func(o runner.Outcome) bool { return len(o.Dropped) > 0 }) && !u.hold {
		page.Paragraph(0, "Runs that share this state directory, or that saw those partitions registered, leave them out. "+
			"To keep them out on every machine, undo with --hold.")
	}
}

func (u *Undo) summary(outcomes []runner.Outcome) string {
	summary := sumUp(outcomes, u.dryRun)
	if !anyChange(outcomes) {
		return summary + "."
	}
	if u.reports > 1 {
		summary += " from " + terminal.Number(u.reports) + " reports"
	}
	switch {
	case u.dryRun:
		return summary + ". To do so, run again without --dry-run."
	case u.hold:
		return summary + ". No other file was touched. Remove a hold to let its directory be registered again."
	}
	return summary + ". No file was touched."
}

// sumUp words what an undo did to all its tables.
func sumUp(outcomes []runner.Outcome, dryRun bool) string {
	var dropped, restored, edited, held int
	for _, o := range outcomes {
		dropped, restored = dropped+len(o.Dropped), restored+len(o.Added)
		edited, held = edited+len(o.Edited), held+len(o.Held)
	}
	var parts []string
	add := func(n int, did, would, what string) {
		if dryRun {
			did = would
		}
		if n > 0 {
			parts = append(parts, did+" "+what)
		}
	}
	add(dropped, "unregistered", "unregister", partitions(dropped))
	add(restored, "restored", "restore", partitions(restored))
	add(edited, "took back", "take back", terminal.Count(edited, "fix", "fixes"))
	add(held, "placed", "place", terminal.Count(held, "hold", "holds"))
	if len(parts) == 0 {
		add(1, "took back", "take back", "nothing")
	}
	text := strings.Join(parts, " and ")
	if dryRun {
		return "Would " + text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
