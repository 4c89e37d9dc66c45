package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/explain"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const maxChanges = 10

// Text is the report for a person. Errors that ended a run are not in it: see Failures.
type Text struct {
	Style terminal.Style
	// Quiet leaves out the tables where nothing changed or failed and that have no problem, unless they are Owed.
	Quiet bool
	// Owed are the tables with a problem that has not been printed, though it may have become a note.
	Owed map[string]bool
}

// page is a text report in the making.
type page struct {
	terminal.Page
	undoes bool
	// cut says that some list was cut short.
	cut bool
}

// Write describes each table that has news, and sums up.
func (t Text) Write(out io.Writer, outcomes []runner.Outcome) error {
	p := &page{Page: terminal.Page{Style: t.Style}}
	if len(outcomes) == 1 && outcomes[0].Err != nil && !t.shows(outcomes[0], true) {
		return nil
	}
	for _, o := range problemsFirst(outcomes) {
		if t.shows(o, len(outcomes) == 1) {
			p.table(o)
			p.ifUpToDate(o)
			p.Break()
		}
	}
	p.summary(outcomes)
	return p.Print(out)
}

func problemsFirst(outcomes []runner.Outcome) []runner.Outcome {
	var first, rest []runner.Outcome
	for _, o := range outcomes {
		if countProblems(o) > 0 {
			first = append(first, o)
		} else {
			rest = append(rest, o)
		}
	}
	return append(first, rest...)
}

func (t Text) shows(o runner.Outcome, alone bool) bool {
	switch {
	case o.Err != nil:
		return touched(o)
	case touched(o) || o.Verdict() == reconcile.ClassProblem:
		return true
	case t.Quiet:
		return t.Owed[o.Table]
	default:
		return alone || len(o.Findings) > 0
	}
}

func (p *page) table(o runner.Outcome) {
	about := visible(o.Location)
	if job := jobName(o); job != "" {
		about += " (job " + job + ")"
	}
	p.Line(0, strings.TrimSpace(p.Paint(terminal.Bold, o.Table)+"  "+p.Paint(terminal.Dim, about)))
	if o.Status == reconcile.StatusRefused {
		p.Text(2, terminal.Red, fmt.Sprintf("Refused (%s)", o.Refused))
		p.sentence(4, o.Error)
	}
	if o.Layout != nil {
		p.Text(2, terminal.Dim, explain.Layout(*o.Layout))
	}
	p.changes(o)
	p.findings(o.Findings)
	if statement := explain.LayoutSQL(o.Result); statement != "" {
		p.Text(2, "", "To keep the suggested layout on the table:")
		p.Text(4, terminal.Bold, statement)
	}
	switch {
	case o.Err != nil:
		p.Text(2, terminal.Red, "Stopped before the end")
	case o.Status == reconcile.StatusPartial:
		p.Text(2, terminal.Red, "Partly done: "+o.Error)
	case o.ExpectUnmet:
		p.Text(2, terminal.Red, expectUnmet+": "+whyUnmet(o))
	}
}

func (p *page) ifUpToDate(o runner.Outcome) {
	if o.Troubled() || o.Status != reconcile.StatusOK || touched(o) || len(o.Findings) > 0 {
		return
	}
	p.Text(2, terminal.Green, upToDate(o))
	// "Up to date" must not promise more than a run has read.
	if _, expected := o.Settings["expect"]; !expected && o.Registered > 0 && o.Command != nil {
		p.Text(2, terminal.Dim, "To check that they hold data too: "+o.Command("status"))
	}
}

func upToDate(o runner.Outcome) string {
	if o.Registered == 0 {
		return "No partition and no directory is in scope"
	}
	return "Up to date, with " + terminal.Count(o.Registered, "partition", "partitions") + " in scope"
}

// list shows both ends of a long list, which in a sorted one gives its range.
func (p *page) list(n int, item func(int) string) {
	const head, tail = 5, 3
	for i := 0; i < n; i++ {
		if n > maxChanges && i == head {
			p.more(n - head - tail)
			i = n - tail
		}
		p.Line(4, item(i))
	}
}

func (p *page) more(n int) {
	p.cut = true
	p.Text(4, terminal.Dim, "... "+terminal.Number(n)+" more")
}

func (p *page) noteCut() {
	if p.cut {
		p.sentence(0, "Long lists were cut short; --output json has them in full.")
	}
}

func (p *page) name(text string) string { return p.Paint("", visible(text)) }

// visible puts quotes around a name with a blank at either end.
func visible(name string) string {
	if name != strings.TrimSpace(name) {
		return `"` + name + `"`
	}
	return name
}

func relative(root, location string) string {
	if root == "" {
		return location
	}
	return strings.TrimPrefix(location, strings.TrimSuffix(root, "/")+"/")
}

// sentence wraps on a terminal only, so that grep finds it whole in a log.
func (p *page) sentence(indent int, text string) {
	if p.Style.Interactive {
		p.Paragraph(indent, text)
	} else {
		p.Text(indent, "", text)
	}
}
