package status

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/hivereconcile/hive-reconcile/internal/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const minSummaryWidth = 24

// writeOverview writes a line for each table. A name is never cut, since it is there to be copied.
func writeOverview(page *terminal.Page, pictures []*picture) {
	if len(pictures) == 0 {
		page.Text(0, "", "No table is left after --exclude and --shard.")
		return
	}
	width, troubled := 0, 0
	for _, p := range pictures {
		width = max(width, min(maxNameWidth, terminal.Columns(terminal.Safe(p.Table))))
	}
	for _, p := range pictures {
		l, summary := p.summary()
		name := " " + terminal.Pad(terminal.Safe(p.Table), width) + "  "
		summary = terminal.Truncate(summary, max(minSummaryWidth, page.Width()-1-terminal.Columns(name))) // the worst comes first
		page.Line(0, page.Paint(l.colour, l.symbol)+name+summary)
		if p.rank() > int(registered) {
			troubled++
		}
	}
	page.Break()
	tables := terminal.Count(len(pictures), "table", "tables")
	switch {
	case troubled == 0:
		page.Paragraph(0, tables+", and nothing is missing from the metastore.")
	case pictures[0].Status == reconcile.StatusFailed:
		page.Paragraph(0, fmt.Sprintf("%s, %s to look at.", tables, terminal.Number(troubled)))
	default:
		page.Paragraph(0, fmt.Sprintf("%s, %s to look at. To see the worst:", tables, terminal.Number(troubled)))
		page.Text(2, terminal.Bold, "reconcile status --table "+pictures[0].Table)
	}
}

func (p *picture) summary() (look, string) {
	switch {
	case p.skipped:
		return looks[nothing], fmt.Sprintf("skipped (%s)", p.Refused)
	case p.Status == reconcile.StatusRefused:
		return looks[unreadable], fmt.Sprintf("refused (%s)", p.Refused)
	case p.Status == reconcile.StatusFailed:
		return looks[unreadable], "failed"
	}
	counts := maps.Clone(p.Counts)
	if p.State > registered {
		delete(counts, registered)
	}
	summary := cmp.Or(spellCounts(counts), "no partitions")
	if n := len(p.Findings); n > 0 {
		summary += ", " + terminal.Count(n, "other finding", "other findings")
	}
	if p.about.silence > 0 {
		summary += "; ends " + daily.spell(p.about.latest)
	}
	return looks[p.State], summary
}
