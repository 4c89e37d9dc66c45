package status

import (
	"fmt"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
)

const (
	minSummaryWidth = 24
	maxNameWidth    = 44
	verdictWidth    = len("problem ")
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
		summary := terminal.Safe(p.summary())
		if p.about.silence > 0 {
			summary += "; ends " + calendar.Day.Format(p.about.latest)
		}
		summary = terminal.Truncate(summary, max(minSummaryWidth, page.Width()-verdictWidth-terminal.Columns(name))) // the worst comes first
		page.Line(0, page.Paint(colours[p.Verdict], terminal.Pad(string(p.Verdict), verdictWidth))+name+summary)
	}
	page.Break()
	if unlisted > 0 {
		page.Paragraph(0, "Not checked: "+terminal.Count(unlisted, "registered partition", "registered partitions")+", which could be empty or moved.")
	}
	page.Paragraph(0, filesUnread)
	tables, troubled, worst := terminal.Count(len(pictures), "table", "tables"), countTroubled(pictures), pictures[0]
	switch {
	case troubled == 0:
		page.Paragraph(0, tables+", and none to look at.")
	case worst.failed:
		page.Paragraph(0, fmt.Sprintf("%s, %s to look at.", tables, terminal.Number(troubled)))
	default:
		page.Paragraph(0, fmt.Sprintf("%s, %s to look at. To see the worst:", tables, terminal.Number(troubled)))
		page.Text(2, terminal.Bold, worst.command("status"))
	}
}

func countTroubled(pictures []*picture) (troubled int) {
	for _, p := range pictures {
		if p.isTroubled() {
			troubled++
		}
	}
	return troubled
}
