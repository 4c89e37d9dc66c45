package doctor

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/explain"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// bodyIndent is where the text after a verdict starts.
const bodyIndent = len("  problem  ")

var colours = map[reconcile.Class]terminal.Colour{
	problem: terminal.Red, reconcile.ClassWaiting: terminal.Cyan, note: terminal.Cyan,
}

// JSON writes the report as one line.
func (r *Report) JSON(out io.Writer) error { return terminal.PrintJSON(out, r) }

// Text writes the report for a person.
func (r *Report) Text(out io.Writer, style terminal.Style) error {
	page := &terminal.Page{Style: style}
	r.writeSetUp(page)
	r.writeMemory(page)
	if len(r.Servers) > 0 {
		page.Break()
		page.Text(0, terminal.Bold, "Servers")
	}
	for _, s := range r.Servers {
		writeServer(page, s)
	}
	page.Break()
	writeDiagnoses(page, r.SetUp)
	for _, t := range r.Tables {
		page.Break()
		title := t.Table
		if t.Job != "" {
			title += " (" + t.Job + ")"
		}
		page.Title(title, t.Location)
		writeSettings(page, t.Settings)
		if t.Layout != nil && t.Layout.Source != reconcile.LayoutProperty {
			page.Text(2, terminal.Dim, explain.Layout(*t.Layout))
		}
		writeDiagnoses(page, t.Diagnoses)
		if len(t.Diagnoses) == 0 {
			verdict(page, terminal.Green, "ok", "nothing is wrong with its settings, directories or locations")
		}
		if t.registered > 0 {
			page.Break()
			page.Paragraph(2, fmt.Sprintf("Checked the location and files of %s of %s.",
				terminal.Number(t.listed), terminal.Count(t.registered, "registered partition", "registered partitions")))
		}
	}
	page.Break()
	switch {
	case r.Problems > 0:
		page.Text(0, terminal.Red, "Found "+terminal.Count(r.Problems, "problem", "problems")+".")
	case len(r.Tables) == 0:
		page.Text(0, terminal.Green, "Found nothing wrong with the set-up.")
		page.Paragraph(0, "No table was examined; --table names one.")
	default:
		page.Text(0, terminal.Green, "Found nothing wrong.")
	}
	return page.Print(out)
}

func (r *Report) writeMemory(page *terminal.Page) {
	if r.Memory == nil {
		return
	}
	page.Break()
	page.Text(0, terminal.Bold, "Memory")
	if r.Memory.Error == "" {
		verdict(page, terminal.Green, "ok", r.Memory.Directory)
	} else {
		verdict(page, terminal.Yellow, "none", r.Memory.Error)
	}
}

func writeSettings(page *terminal.Page, all []setting) {
	job, indent := "", 2
	for _, s := range all {
		if s.Job != job {
			job, indent = s.Job, 4
			page.Text(2, terminal.Bold, "job "+job)
		}
		page.Line(indent, page.Paint("", s.Name+": "+s.Value)+page.Paint(terminal.Dim, "  (from "+s.Source+")"))
	}
}

func (r *Report) writeSetUp(page *terminal.Page) {
	page.Text(0, terminal.Bold, "Settings")
	writeSettings(page, r.Settings)
	if len(r.Settings) == 0 {
		page.Text(2, "", "all at their defaults")
	}
	page.Break()
	page.Text(0, terminal.Bold, "Site files")
	for _, file := range r.SiteFiles {
		page.Text(2, "", file)
	}
	if len(r.SiteFiles) == 0 {
		page.Paragraph(2, "none in force; HADOOP_CONF_DIR and HIVE_CONF_DIR, or --conf-dir, say where they are")
	}
}

func writeServer(page *terminal.Page, s server) {
	about := strings.TrimSpace(s.Service + " " + s.Address)
	if s.Identity != "" {
		about += fmt.Sprintf(", as %s (%s)", s.Identity, s.Security)
	}
	if s.About != "" {
		about += ": " + s.About
	}
	switch {
	case s.Error != "":
		verdict(page, terminal.Red, "problem", about)
		page.Paragraph(bodyIndent, s.Error)
	case s.Service == hdfsService && s.Address == "":
		verdict(page, terminal.Cyan, "note", about)
		page.Paragraph(bodyIndent, "The site files lead to no default NameNode, so none was asked. With --table, the table's own is.")
	default:
		verdict(page, terminal.Green, "ok", about)
	}
}

func writeDiagnoses(page *terminal.Page, diagnoses []Diagnosis) {
	for i, d := range diagnoses {
		if i > 0 {
			page.Break()
		}
		verdict(page, colours[d.Class], string(d.Class), cmp.Or(string(d.Reason), d.Check)+": "+d.Detail)
		shown := d.Items
		if d.Check != "flink_generic" {
			shown = shown[:terminal.Shown(len(shown))]
		}
		for _, item := range shown {
			page.Labelled(bodyIndent, "", "- ", item)
		}
		page.More(bodyIndent, len(d.Items)-len(shown))
		if d.Fix != "" {
			page.Labelled(bodyIndent-len("fix: "), terminal.Bold, "fix: ", d.Fix)
		}
		if d.Command != "" {
			page.Text(bodyIndent+2, terminal.Bold, d.Command)
		}
		if d.SQL != "" {
			page.Break()
			for line := range strings.SplitSeq(d.SQL, "\n") {
				page.Text(0, "", line)
			}
		}
	}
}

func verdict(page *terminal.Page, colour terminal.Colour, label, text string) {
	page.Labelled(2, colour, terminal.Pad(label, bodyIndent-2), text)
}
