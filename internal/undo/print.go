package undo

import (
	"fmt"
	"io"
	"regexp"

	"github.com/hivereconcile/hive-reconcile/internal/report"
	"github.com/hivereconcile/hive-reconcile/internal/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// plainLocation means itself to a shell and to `hdfs dfs`, which expands globs.
var plainLocation = regexp.MustCompile(`^[\w/:.=@+-]+$`)

// JSON writes the report as one line.
func (r *Report) JSON(out io.Writer) error {
	return terminal.PrintJSON(out, struct {
		Version int            `json:"version"`
		DryRun  bool           `json:"dry_run"`
		Tables  []*tableResult `json:"tables"`
	}{report.Version, r.dryRun, r.tables})
}

// Text describes each table, and says how to keep the partitions from coming back.
// The errors that ended a table's undo are left to stderr.
func (r *Report) Text(out io.Writer, style terminal.Style) error {
	page := &terminal.Page{Style: style}
	var dropped []reconcile.Change
	for _, t := range r.tables {
		if t.err == nil || len(t.Dropped) > 0 {
			r.writeTable(page, t)
		}
		dropped = append(dropped, t.Dropped...)
	}
	if n := r.saved.dryAdds; n > 0 {
		page.Paragraph(0, fmt.Sprintf("A dry run added nothing, so there is nothing to undo of the %s that it lists.", partitions(n)))
	} else if len(r.tables) == 0 {
		page.Paragraph(0, "No partition was added, so there is nothing to undo.")
	}
	r.sumUp(page, dropped)
	return page.Print(out)
}

func (r *Report) writeTable(page *terminal.Page, t *tableResult) {
	defer page.Break()
	page.Text(0, terminal.Bold, t.Table)
	if t.Status == reconcile.StatusRefused {
		page.Text(2, terminal.Red, fmt.Sprintf("Refused (%s)", t.Refused))
		page.Paragraph(4, t.Error)
		return
	}
	if len(t.Dropped) > 0 {
		page.Text(2, terminal.Magenta, r.verb()+" "+partitions(len(t.Dropped)))
		var names []string
		for _, change := range t.Dropped {
			names = append(names, change.Partition)
		}
		page.List(4, names)
	}
	writeSkipped(page, t)
	if n := len(t.MarkersLeft); n > 0 {
		page.Text(2, terminal.Yellow, "Left "+terminal.Count(n, "marker", "markers")+", which may have started downstream jobs")
		page.List(4, t.MarkersLeft)
	}
	if n := r.saved.tables[t.Table].dropped; n > 0 {
		page.Text(2, terminal.Yellow, "Did not bring back "+terminal.Count(n, "dropped partition", "dropped partitions")+" with no directory")
	}
	if t.err != nil {
		page.Text(2, terminal.Red, "Stopped before the end")
	}
}

func writeSkipped(page *terminal.Page, t *tableResult) {
	for _, heading := range []struct {
		reason reconcile.Reason
		colour terminal.Colour
		text   string
	}{
		{reconcile.ReasonRejected, terminal.Red, "The server declined to drop %s"},
		{reconcile.ReasonUnchecked, terminal.Red, "Could not check %s"},
		{reasonMoved, terminal.Yellow, "Kept %s whose location has changed"},
		{reasonNotRegistered, "", "Found %s already gone"},
	} {
		all := t.skippedFor(heading.reason)
		if len(all) == 0 {
			continue
		}
		page.Text(2, heading.colour, fmt.Sprintf(heading.text, partitions(len(all))))
		shown := all[:terminal.Shown(len(all))]
		for _, s := range shown {
			if page.Text(4, "", s.Partition); s.Reason != reasonNotRegistered {
				page.Paragraph(6, s.Detail)
			}
		}
		page.More(4, len(all)-len(shown))
	}
}

func (r *Report) sumUp(page *terminal.Page, dropped []reconcile.Change) {
	if len(dropped) == 0 {
		if len(r.tables) > 0 {
			page.Paragraph(0, r.verb()+" nothing.")
		}
		return
	}
	summary := r.verb() + " " + partitions(len(dropped))
	if r.saved.reports > 1 {
		summary += " from " + terminal.Number(r.saved.reports) + " reports"
	}
	if r.dryRun {
		page.Paragraph(0, summary+". To do so, run again without --dry-run.")
	} else {
		page.Paragraph(0, summary+". No file was touched.")
	}
	page.Paragraph(0, "The next run will register the directories again. To prevent that, narrow its job with --since or --where, "+
		"set the table property reconcile.enabled=false, or put a hold in each directory or in one above them:")
	directory := "DIRECTORY"
	if plainLocation.MatchString(dropped[0].Location) {
		directory = dropped[0].Location
	}
	page.Text(2, terminal.Bold, "hdfs dfs -touchz "+directory+"/_NO_RECONCILE")
}

func (r *Report) verb() string {
	if r.dryRun {
		return "Would unregister"
	}
	return "Unregistered"
}

func partitions(n int) string { return terminal.Count(n, "partition", "partitions") }
