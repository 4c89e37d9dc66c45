package status

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	minSummaryWidth = 24
	maxNameWidth    = 44
)

// writeOverview writes a line for each table. A name is never cut, since it is there to be copied.
func writeOverview(page *terminal.Page, pictures []*picture) {
	if len(pictures) == 0 {
		page.Text(0, "", "No table is left after --exclude and --shard.")
		return
	}
	width, unlisted := 0, 0
	for _, p := range pictures {
		width = max(width, min(maxNameWidth, terminal.Columns(terminal.Safe(p.label()))))
		unlisted += p.Unlisted
	}
	for _, p := range pictures {
		name := " " + terminal.Pad(terminal.Safe(p.label()), width) + "  "
		summary := p.summary()
		if p.about.silence > 0 {
			summary += "; ends " + calendar.Day.Format(p.about.latest)
		}
		summary = terminal.Truncate(summary, max(minSummaryWidth, page.Width()-1-terminal.Columns(name))) // the worst comes first
		page.Line(0, page.Paint(p.appearance().colour, p.appearance().symbol)+name+summary)
	}
	page.Break()
	if unlisted > 0 {
		page.Paragraph(0, "Not looked into: "+terminal.Count(unlisted, "registered partition", "registered partitions")+"; doctor checks them all.")
	}
	tables, troubled, worst := terminal.Count(len(pictures), "table", "tables"), countTroubled(pictures), pictures[0]
	switch {
	case troubled == 0:
		page.Paragraph(0, tables+", and none to look at.")
	case worst.failed:
		page.Paragraph(0, fmt.Sprintf("%s, %s to look at.", tables, terminal.Number(troubled)))
	default:
		page.Paragraph(0, fmt.Sprintf("%s, %s to look at. To see the worst:", tables, terminal.Number(troubled)))
		page.Text(2, terminal.Bold, worst.job.Command("status", worst.Table))
	}
}

func countTroubled(pictures []*picture) (troubled int) {
	for _, p := range pictures {
		if p.needsAttention() {
			troubled++
		}
	}
	return troubled
}

func (p *picture) summary() string {
	switch {
	case p.skipped:
		return fmt.Sprintf("skipped (%s)", p.Refused)
	case p.Status == reconcile.StatusRefused:
		return fmt.Sprintf("refused (%s)", p.Refused)
	case p.failed:
		return "failed"
	case p.nothingFits():
		return "nothing fits the layout"
	}
	counts := maps.Clone(p.Counts)
	if p.State > registered && !p.isOnlyFilling() {
		delete(counts, registered)
	}
	summary, others := cmp.Or(formatCounts(counts), "no partitions"), len(p.Findings)
	if p.isStale() {
		summary, others = "stale, "+summary, others-1
	}
	if others > 0 {
		summary += ", " + terminal.Count(others, "other finding", "other findings")
	}
	return summary
}
