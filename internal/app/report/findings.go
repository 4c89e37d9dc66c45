package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	maxFindings = 5
	maxDetails  = 2
	timeFormat  = "2006-01-02 15:04:05 MST"
)

var colours = map[reconcile.Class]terminal.Colour{
	reconcile.ClassProblem: terminal.Red, reconcile.ClassNote: terminal.Yellow, reconcile.ClassWaiting: terminal.Cyan,
}

// findings groups by class, the worst first, and within it by reason.
func (p *page) findings(findings []reconcile.Finding) {
	for _, class := range []reconcile.Class{reconcile.ClassProblem, reconcile.ClassWaiting, reconcile.ClassNote} {
		byReason := map[reconcile.Reason][]reconcile.Finding{}
		for _, f := range findings {
			if f.Class == class {
				byReason[f.Reason] = append(byReason[f.Reason], f)
			}
		}
		for _, meaning := range reconcile.Meanings() {
			p.findingGroup(byReason[meaning.Reason])
			delete(byReason, meaning.Reason)
		}
		for _, reason := range slices.Sorted(maps.Keys(byReason)) {
			p.findingGroup(byReason[reason])
		}
	}
}

// findingGroup ends with the last finding, whose advice (a watermark, say) tends to cover the others.
func (p *page) findingGroup(findings []reconcile.Finding) {
	if len(findings) == 0 {
		return
	}
	reason, class := findings[0].Reason, findings[0].Class
	title := fmt.Sprintf(reason.Meaning().Heading[min(len(findings)-1, 1)], terminal.Number(len(findings)))
	p.Line(2, p.Paint(colours[class], title)+p.Paint(terminal.Dim, fmt.Sprintf(" (%s): %s", reason, class)))
	// Each detail takes lines of its own, so fewer are shown where they differ.
	head := maxFindings
	if slices.ContainsFunc(findings, func(f reconcile.Finding) bool { return f.Detail != findings[0].Detail }) {
		head = maxDetails
	}
	if more := len(findings) - head - 1; more > 1 {
		p.findingList(findings[:head])
		p.more(more)
		findings = findings[head+more:]
	}
	p.findingList(findings)
}

// findingList says a detail once for all the paths in a row that share it.
func (p *page) findingList(findings []reconcile.Finding) {
	for i, f := range findings {
		p.Line(4, p.place(f))
		if i == len(findings)-1 || findings[i+1].Detail != f.Detail {
			p.sentence(6, f.Detail)
		}
	}
}

func (p *page) place(f reconcile.Finding) string {
	path := cmp.Or(f.Path, f.Partition)
	if path == "." || path == "" {
		path = cmp.Or(f.Series, "the table")
	}
	text := p.name(path)
	if f.Partition != "" && f.Partition != path {
		text += p.Paint(terminal.Dim, "  as "+visible(f.Partition))
	}
	if !f.ReadyAt.IsZero() {
		text += p.Paint(terminal.Dim, "  ready at "+f.ReadyAt.UTC().Format(timeFormat))
	}
	if !f.ProblemAt.IsZero() && f.Class == reconcile.ClassWaiting {
		text += p.Paint(terminal.Dim, "  becomes a problem at "+f.ProblemAt.UTC().Format(timeFormat))
	}
	return text
}
