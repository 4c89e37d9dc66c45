package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/runner"
	"github.com/hivereconcile/hive-reconcile/internal/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	maxChanges = 10
	// maxLineWidth keeps sentences readable on a wide terminal.
	maxLineWidth = 110
	minLineWidth = 20
)

// Text is the report for a person. Errors that ended a run are not in it: see Failures.
type Text struct {
	Style terminal.Style
	// Quiet leaves out the tables where nothing changed or failed.
	Quiet bool
}

// page is a text report in the making.
type page struct {
	Text
	text strings.Builder
	// cut says that some list was cut short.
	cut bool
}

// Write describes each table that has news, and sums up.
func (t Text) Write(out io.Writer, outcomes []runner.Outcome) error {
	p := &page{Text: t}
	if len(outcomes) == 1 && outcomes[0].Err != nil && !p.shows(outcomes[0], true) {
		return nil
	}
	for _, o := range outcomes {
		if p.shows(o, len(outcomes) == 1) {
			p.table(o)
			p.text.WriteString("\n")
		}
	}
	p.summary(outcomes)
	_, err := io.WriteString(out, p.text.String())
	return err
}

func (p *page) shows(o runner.Outcome, alone bool) bool {
	switch {
	case o.Err != nil:
		return o.Changes() > 0
	case p.Quiet:
		return noteworthy(o)
	default:
		return alone || noteworthy(o) || len(o.Findings) > 0
	}
}

func (p *page) table(o runner.Outcome) {
	about := o.Location
	if job := jobName(o); job != "" {
		about += " (job " + job + ")"
	}
	p.line(0, strings.TrimSpace(p.paint(terminal.Bold, o.Table)+"  "+p.paint(terminal.Dim, about)))
	if o.Status == reconcile.StatusRefused {
		p.line(2, p.paint(terminal.Red, fmt.Sprintf("Refused (%s)", o.Refused)))
		p.sentence(4, o.Error)
	}
	p.changes(o)
	p.findings(o.Findings)
	switch {
	case o.Err != nil:
		p.line(2, p.paint(terminal.Red, "Stopped before the end"))
	case o.Status == reconcile.StatusPartial:
		p.line(2, p.paint(terminal.Red, "Partly done: "+o.Error))
	case o.ExpectUnmet:
		p.line(2, p.paint(terminal.Red, expectUnmet+": "+whyUnmet(o)))
	case o.Status == reconcile.StatusOK && o.Changes() == 0 && len(o.Findings) == 0:
		p.line(2, p.paint(terminal.Green, inStep(o)))
	}
}

func inStep(o runner.Outcome) string {
	if o.Registered == 0 {
		return "No partition and no directory is in scope"
	}
	return "Up to date, with " + terminal.Count(o.Registered, "partition", "partitions") + " in scope"
}

func (p *page) changes(o runner.Outcome) {
	added, wrote, dropped := "Added", "Wrote", "Dropped"
	if o.DryRun {
		added, wrote, dropped = "Would add", "Would write", "Would drop"
	}
	partition := func(changes []reconcile.Change) func(int) string {
		return func(i int) string {
			name, location := changes[i].Partition, changes[i].Location
			if location == "" || relative(o.Location, location) == name {
				return p.paint("", name)
			}
			return p.paint("", name) + p.paint(terminal.Dim, "  at "+location)
		}
	}
	if n := len(o.Added); n > 0 {
		p.line(2, p.paint(terminal.Green, added+" "+terminal.Count(n, "partition", "partitions")))
		p.list(n, partition(o.Added))
	}
	if n := len(o.Marked); n > 0 {
		p.line(2, p.paint(terminal.Green, wrote+" "+terminal.Count(n, "marker", "markers")))
		p.list(n, func(i int) string { return p.paint("", relative(o.Location, o.Marked[i])) })
	}
	if n := len(o.Dropped); n > 0 {
		p.line(2, p.paint(terminal.Magenta, dropped+" "+terminal.Count(n, "partition", "partitions")+" with no directory"))
		p.list(n, partition(o.Dropped))
	}
}

// list shows both ends of a long list, which in a sorted one gives its range.
func (p *page) list(n int, item func(int) string) {
	const head, tail = 5, 3
	for i := 0; i < n; i++ {
		if n > maxChanges && i == head {
			p.more(n - head - tail)
			i = n - tail
		}
		p.line(4, item(i))
	}
}

func (p *page) more(n int) {
	p.cut = true
	p.line(4, p.paint(terminal.Dim, "... "+terminal.Number(n)+" more"))
}

func relative(root, location string) string {
	if root == "" {
		return location
	}
	return strings.TrimPrefix(location, strings.TrimSuffix(root, "/")+"/")
}

// paint is the one way in for text from outside, and makes it harmless.
func (p *page) paint(colour terminal.Colour, text string) string {
	if text = terminal.Safe(text); colour == "" {
		return text
	}
	return p.Style.Paint(colour, text)
}

func (p *page) line(indent int, painted string) {
	p.text.WriteString(strings.Repeat(" ", indent) + painted + "\n")
}

// sentence wraps on a terminal only, so that grep finds it whole in a log.
func (p *page) sentence(indent int, text string) {
	lines := []string{terminal.Safe(text)}
	if p.Style.Interactive {
		lines = terminal.Wrap(lines[0], max(minLineWidth, min(p.Style.Width(), maxLineWidth)-indent))
	}
	for _, line := range lines {
		p.line(indent, line)
	}
}
