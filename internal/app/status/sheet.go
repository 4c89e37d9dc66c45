package status

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// sheet writes the picture of one table as text: the drawing, its legend, and then why and what to do.
type sheet struct {
	*terminal.Page
	*picture
}

func (s sheet) write() {
	if s.failed {
		return // the error goes to stderr
	}
	s.Title(s.label(), s.Location)
	s.Break()
	switch {
	case s.Status == reconcile.StatusRefused:
		s.Labelled(0, terminal.Red, "Refused ", fmt.Sprintf("(%s): %s", s.Refused, s.Error))
		return
	case s.request.Partition != "":
		s.writePortraits()
		return
	}
	if len(s.Cells)+len(s.groups) > 0 {
		s.writeDrawing()
		s.Break()
		s.writeLegend()
		s.writeParagraphs(s.caveats())
	}
	for _, section := range s.sections() {
		s.writeSection(section)
	}
	s.writeRepairs()
	s.Break()
	s.Paragraph(0, s.conclusion())
	if s.about.silence > 0 {
		s.Paragraph(0, fmt.Sprintf("The latest %s is %s, which ended %s ago.",
			s.Unit, s.Unit.Format(s.about.latest), duration.Words(s.about.silence)))
	}
	s.Paragraph(0, s.found())
}

func (s sheet) writeParagraphs(paragraphs []string) {
	for _, paragraph := range paragraphs {
		s.Paragraph(0, paragraph)
	}
}

func (s sheet) writeDrawing() {
	switch s.Unit {
	case calendar.Hour:
		s.writeHours()
	case calendar.Day:
		s.writeCalendar()
	default:
		s.writeGroups()
	}
}

// writeHours has a row for each day, and is 80 columns wide.
func (s sheet) writeHours() {
	year := 0
	for _, row := range s.grid() {
		if row.cells == nil {
			s.writeFolded(row)
			continue
		}
		if row.start.Year() != year {
			year = row.start.Year()
			s.Text(0, terminal.Dim, fmt.Sprintf("%-9d", year)+strings.Join(columns(calendar.Hour), " "))
		}
		line := row.start.Format("01-02 ") + row.start.Weekday().String()[:2]
		for _, c := range row.cells {
			line += "  " + s.symbol(c.mark())
		}
		s.Line(0, line)
	}
}

func (s sheet) writeCalendar() {
	s.Text(0, terminal.Dim, "week of       "+strings.Join(columns(calendar.Day), "    "))
	for _, row := range s.grid() {
		if row.cells == nil {
			s.writeFolded(row)
			continue
		}
		line := calendar.Day.Format(row.start)
		for _, c := range row.cells {
			if c.State == nothing {
				line += strings.Repeat(" ", len("   29 #"))
			} else {
				line += "   " + s.Paint(terminal.Dim, c.From.Format("_2")) + " " + s.symbol(c.mark())
			}
		}
		s.Line(0, line)
	}
}

func (s sheet) writeFolded(row gridRow) {
	s.Line(0, s.Paint(terminal.Dim, row.formatFolded()+": all ")+s.symbol(row.folded.mark()))
}

func (s sheet) symbol(m mark) string { return s.Paint(m.colour(), m.Symbol) }

func (s sheet) writeGroups() {
	width := 0
	for _, g := range s.groups {
		width = max(width, min(maxNameWidth, terminal.Columns(terminal.Safe(g.name))))
	}
	for _, g := range s.groups {
		name := terminal.Pad(terminal.Truncate(terminal.Safe(g.name), width), width)
		s.Labelled(0, g.worst.mark().colour(), g.worst.mark().Symbol+" "+name+"  ", formatCounts(g.counts))
	}
	if s.ungrouped > 0 {
		s.Text(2, terminal.Dim, "... "+s.formatUngrouped()+"; --where picks some")
	}
}

func (s sheet) writeLegend() {
	line, used := "", 0
	for _, l := range s.legend() {
		width := len(l.symbol + " " + l.name)
		if used+width > s.Width() {
			s.Line(0, line)
			line, used = "", 0
		}
		line, used = line+l.symbol+" "+l.name+"  ", used+width+2
	}
	s.Line(0, line)
}

func (s sheet) writeSection(section section) {
	s.Break()
	s.Labelled(0, section.colour(), section.Symbol+" ", section.Title()+": "+section.Headline)
	for _, e := range section.Entries {
		s.Line(4, s.Paint("", cmp.Or(e.Name, "the table"))+"  "+s.Paint(terminal.Dim, e.Aside))
		if e.Detail != "" {
			s.Paragraph(6, e.Detail)
		}
	}
	s.More(4, section.More)
	if section.Command != "" {
		s.Paragraph(2, section.Advice)
		s.Text(4, terminal.Bold, section.Command)
	}
}

func (s sheet) writeRepairs() {
	if len(s.Repairs) == 0 {
		return
	}
	s.Break()
	s.Paragraph(0, "Repaired lately:")
	for _, r := range s.Repairs {
		s.Labelled(4, terminal.Dim, r.At.String()+"  ", r.String())
	}
}

func (s sheet) writePortraits() {
	shown := s.Partitions[:min(len(s.Partitions), maxPortraits)]
	for _, p := range shown {
		s.Break()
		s.Labelled(0, p.mark().colour(), p.mark().Symbol+" ", p.Partition)
		for _, fact := range p.facts() {
			label := terminal.Pad(fact[0], len("last write  "))
			s.Labelled(2, terminal.Dim, label, fact[1])
		}
	}
	s.More(0, len(s.Partitions)-len(shown))
	for _, section := range s.sections() {
		// Portraits need only the commands. With no portrait, a hold or an unreadable directory above may explain why.
		if len(shown) == 0 && section.Word != appearances[gap].name {
			s.writeSection(section)
		} else if section.repairs {
			s.Break()
			s.Paragraph(0, section.Advice)
			s.Text(2, terminal.Bold, section.Command)
		}
	}
	if s.State == nothing {
		s.Break()
		s.Paragraph(0, s.formatAbsence())
	}
}
