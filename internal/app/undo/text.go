package undo

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/fix"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// plainLocation means itself to a shell and to `hdfs dfs`, which expands globs.
var plainLocation = regexp.MustCompile(`^[\w/:.=@+-]+$`)

// Text describes each table, and says how to keep the partitions from coming back.
// The errors that ended a table's undo are left to stderr.
func (r *Report) Text(out io.Writer, style terminal.Style) error {
	page := &terminal.Page{Style: style}
	for _, t := range r.Outcomes {
		if t.Err == nil || t.Changes() > 0 {
			r.writeTable(page, t)
		}
	}
	if n := r.History.dryFixes; n > 0 {
		page.Paragraph(0, fmt.Sprintf("A dry run fixed nothing, so there is nothing to undo of the %s that it lists.", partitions(n)))
	}
	if n := r.History.dryAdds; n > 0 {
		page.Paragraph(0, fmt.Sprintf("A dry run added nothing, so there is nothing to undo of the %s that it lists.", partitions(n)))
	} else if len(r.Outcomes) == 0 && r.History.dryFixes == 0 {
		page.Paragraph(0, "No partition was added"+r.History.narrowed+", so there is nothing to undo.")
	}
	r.sumUp(page)
	return page.Print(out)
}

func (r *Report) writeTable(page *terminal.Page, t runner.Outcome) {
	defer page.Break()
	page.Text(0, terminal.Bold, t.Table)
	if t.Status == reconcile.StatusRefused {
		page.Text(2, terminal.Red, fmt.Sprintf("Refused (%s)", t.Refused))
		page.Paragraph(4, t.Error)
		return
	}
	list := fix.List{Page: page, DryRun: r.DryRun}
	list.Write("Placed", "Would place", "hold", "holds", t.Held)
	list.Write("Took back", "Would take back", "fix", "fixes", reverted(t.Edited))
	if len(t.Dropped) > 0 {
		page.Text(2, terminal.Magenta, r.verb()+" "+partitions(len(t.Dropped)))
		var names []string
		for _, change := range t.Dropped {
			names = append(names, change.Partition)
		}
		page.List(4, names)
	}
	declined := "The server declined to drop %s"
	if r.History.tables[t.Table].fixed {
		declined = "The server declined to change %s"
	}
	writeSkipped(page, t, reconcile.ReasonRejected, terminal.Red, declined)
	writeSkipped(page, t, reconcile.ReasonUnchecked, terminal.Red, "Could not check %s")
	writeSkipped(page, t, reconcile.ReasonChanged, terminal.Yellow, "Kept %s whose location has changed")
	writeSkipped(page, t, reconcile.ReasonNotRegistered, "", "Found %s already gone")
	if markers := r.markersLeft(t.Table); len(markers) > 0 {
		page.Text(2, terminal.Yellow, "Left "+terminal.Count(len(markers), "marker", "markers")+", which may have started downstream jobs")
		page.List(4, markers)
	}
	if n := r.History.tables[t.Table].dropped; n > 0 {
		page.Text(2, terminal.Yellow, "Did not bring back "+terminal.Count(n, "dropped partition", "dropped partitions")+" with no directory")
	}
	if t.Err != nil {
		page.Text(2, terminal.Red, "Stopped before the end")
	}
}

func reverted(edits []reconcile.Edit) (lines []string) {
	for _, e := range edits {
		switch {
		case e.Keep:
			lines = append(lines, e.To.Partition+"  registered again beside "+e.From.Partition)
		case e.From.Partition == e.To.Partition:
			lines = append(lines, e.To.Partition+"  back at "+e.To.Location)
		default:
			lines = append(lines, e.To.Partition+"  in place of "+e.From.Partition)
		}
	}
	return lines
}

func writeSkipped(page *terminal.Page, t runner.Outcome, reason reconcile.Reason, colour terminal.Colour, heading string) {
	all := findings(t.Result, reason)
	if len(all) == 0 {
		return
	}
	page.Text(2, colour, fmt.Sprintf(heading, partitions(len(all))))
	shown := all[:terminal.Shown(len(all))]
	for _, f := range shown {
		page.Text(4, "", f.Partition)
		if reason != reconcile.ReasonNotRegistered {
			page.Paragraph(6, f.Detail)
		}
	}
	page.More(4, len(all)-len(shown))
}

func (r *Report) sumUp(page *terminal.Page) {
	if len(r.Outcomes) == 0 {
		return
	}
	summary := r.counts()
	if !r.hasChanges() {
		page.Paragraph(0, summary+".")
		return
	}
	if r.History.reports > 1 {
		summary += " from " + terminal.Number(r.History.reports) + " reports"
	}
	switch {
	case r.DryRun:
		page.Paragraph(0, summary+". To do so, run again without --dry-run.")
	case r.History.Hold:
		page.Paragraph(0, summary+". No other file was touched. Remove a hold to let its directory be registered again.")
	default:
		page.Paragraph(0, summary+". No file was touched.")
	}
	for _, t := range r.Outcomes {
		if len(t.Dropped) > 0 && !r.History.Hold {
			adviseHold(page, t.Dropped[0].Location)
			return
		}
	}
}

// counts words what was done to all tables.
func (r *Report) counts() string {
	dropped, edited, held := 0, 0, 0
	for _, t := range r.Outcomes {
		dropped, edited, held = dropped+len(t.Dropped), edited+len(t.Edited), held+len(t.Held)
	}
	tookBack, placed := "Took back ", "placed "
	if r.DryRun {
		tookBack, placed = "Would take back ", "place "
	}
	text, fixes := r.verb()+" "+partitions(dropped), terminal.Count(edited, "fix", "fixes")
	switch {
	case dropped == 0 && edited == 0:
		text = r.verb() + " nothing"
	case dropped == 0:
		text = tookBack + fixes
	case edited > 0:
		text += " and " + strings.ToLower(tookBack) + fixes
	}
	if held > 0 {
		text += " and " + placed + terminal.Count(held, "hold", "holds")
	}
	return text
}

func adviseHold(page *terminal.Page, location string) {
	page.Paragraph(0, "The next run will register the directories again. To prevent that, undo with --hold, narrow its job with --since or --where, "+
		"set the table property reconcile.enabled=false, or put a hold in each directory or in one above them:")
	directory := "DIRECTORY"
	if plainLocation.MatchString(location) {
		directory = location
	}
	page.Text(2, terminal.Bold, "hdfs dfs -touchz "+directory+"/_NO_RECONCILE")
}

func (r *Report) verb() string {
	if r.DryRun {
		return "Would unregister"
	}
	return "Unregistered"
}

func partitions(n int) string { return terminal.Count(n, "partition", "partitions") }
