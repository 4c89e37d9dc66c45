package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	maxFindings = 5
	maxDetails  = 2
)

// heading introduces the findings of one reason. Its texts take their number.
type heading struct {
	reason    reconcile.Reason
	colour    terminal.Colour
	one, many string
}

// headings start with what needs a person, and end with what mends itself.
var headings = []heading{
	{reconcile.ReasonUnreadable, terminal.Red, "Could not read %s directory", "Could not read %s directories"},
	{reconcile.ReasonRejected, terminal.Red, "The server declined %s partition", "The server declined %s partitions"},
	{reconcile.ReasonConflict, terminal.Yellow, "Left %s directory that would count rows twice", "Left %s directories that would count rows twice"},
	{reconcile.ReasonDangling, terminal.Yellow, "Left %s partition with no directory", "Left %s partitions with no directory"},
	{reconcile.ReasonUnchecked, terminal.Yellow, "Could not check %s location", "Could not check %s locations"},
	{reconcile.ReasonBadValue, terminal.Yellow, "Left %s directory whose value does not fit its key", "Left %s directories whose values do not fit their keys"},
	{reconcile.ReasonStray, terminal.Yellow, "Left %s name that is no partition", "Left %s names that are no partitions"},
	{reconcile.ReasonBadProperty, terminal.Yellow, "Could not use %s table property", "Could not use %s table properties"},
	{reconcile.ReasonPolicyNotRun, terminal.Yellow, "Did not run %s commit policy", "Did not run %s commit policies"},
	{reconcile.ReasonAbandoned, terminal.Yellow, "Found unfinished files in %s directory", "Found unfinished files in %s directories"},
	{reconcile.ReasonUnmarked, terminal.Yellow, "Left %s partition without a marker", "Left %s partitions without a marker"},
	{reconcile.ReasonHeld, terminal.Cyan, "Left %s directory on hold", "Left %s directories on hold"},
	{reconcile.ReasonWriting, terminal.Cyan, "Waiting for the writer of %s directory", "Waiting for the writers of %s directories"},
	{reconcile.ReasonEmpty, terminal.Cyan, "Waiting for data in %s directory", "Waiting for data in %s directories"},
	{reconcile.ReasonNoMarker, terminal.Cyan, "Waiting for a marker in %s directory", "Waiting for a marker in %s directories"},
	{reconcile.ReasonSettling, terminal.Cyan, "Waiting for %s directory to stay quiet", "Waiting for %s directories to stay quiet"},
	{reconcile.ReasonNotDue, terminal.Cyan, "Waiting for the time of %s directory", "Waiting for the time of %s directories"},
}

func (p *page) findings(findings []reconcile.Finding) {
	byReason := map[reconcile.Reason][]reconcile.Finding{}
	for _, f := range findings {
		byReason[f.Reason] = append(byReason[f.Reason], f)
	}
	for _, h := range headings {
		p.findingGroup(h, byReason[h.reason])
		delete(byReason, h.reason)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		p.findingGroup(heading{reason, terminal.Yellow, "%s finding", "%s findings"}, byReason[reason])
	}
}

// findingGroup ends with the last finding, whose advice (a watermark, say) tends to cover the others.
func (p *page) findingGroup(h heading, findings []reconcile.Finding) {
	if len(findings) == 0 {
		return
	}
	title := h.many
	if len(findings) == 1 {
		title = h.one
	}
	p.Line(2, p.Paint(h.colour, fmt.Sprintf(title, terminal.Number(len(findings))))+p.Paint(terminal.Dim, " ("+string(h.reason)+")"))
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
		path = "the table"
	}
	text := p.Paint("", path)
	if f.Partition != "" && f.Partition != path {
		text += p.Paint(terminal.Dim, "  as "+f.Partition)
	}
	if !f.ReadyAt.IsZero() {
		text += p.Paint(terminal.Dim, "  ready at "+f.ReadyAt.UTC().Format("2006-01-02 15:04:05 MST"))
	}
	return text
}
