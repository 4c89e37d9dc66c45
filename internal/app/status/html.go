package status

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

const (
	// Once the page has cellBudget cells, a table gets only its latest shortRows rows, so that the file can still be mailed.
	cellBudget = 15_000
	shortRows  = 2
	// openTables is how many tables start unfolded.
	openTables = 3
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is all that page.html draws. Other people's text goes through safe, so that no rune hides in it or reorders it.
type page struct {
	Style          template.CSS
	Script         template.JS
	ScriptHash     string
	Headline       string
	Now            moment
	Notice         string
	Searchable     bool
	Troubled, Rest []card
}

// card is one table.
type card struct {
	*picture
	Badge                               badge
	Summary, Freshness, Checked, Notice string
	Open, Stale, Silent                 bool
	Columns                             []string
	Rows                                []cardRow
	Groups                              []cardGroup
	Year                                int
	Legend                              []legendEntry
	Caveats, Conclusion                 []string
	Sections                            []cardSection
}

// badge is a state's symbol in its colours.
type badge struct{ Name, Symbol string }

func (l appearance) badge() badge {
	if l.name == appearances[registered].name {
		return badge{l.name, "✓"} // a page has more than ASCII
	}
	return badge{l.name, l.symbol}
}

type legendEntry struct {
	Badge badge
	Text  string
}

type cardRow struct {
	Label string
	// Cells has one that spans the row if Folded.
	Cells  []cardCell
	Folded bool
}

type cardCell struct{ Class, Text, Title string }

type cardGroup struct {
	Badge        badge
	Name, Counts string
}

type cardSection struct {
	section
	Badge badge
}

// HTML writes the report as one self-contained page.
func (r *Report) HTML(out io.Writer) error {
	hash := sha256.Sum256([]byte(pageScript))
	p := page{Style: template.CSS(pageStyle), Script: template.JS(pageScript), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
		Headline: r.headline(), Now: moment{r.request.Now}, Searchable: len(r.pictures) > openTables}
	if r.JournalError != nil {
		p.Notice = "Repairs are not shown: " + r.JournalError.Error()
	}
	cells := 0
	for i, picture := range r.pictures {
		c := picture.card(r.request.Now, cells > cellBudget)
		c.Open = len(r.pictures) <= openTables || i < openTables && picture.needsAttention()
		cells += len(c.Rows) * len(c.Columns)
		if picture.needsAttention() {
			p.Troubled = append(p.Troubled, c)
		} else {
			p.Rest = append(p.Rest, c)
		}
	}
	buffered := bufio.NewWriter(out)
	if err := pageTemplate().Execute(buffered, p); err != nil {
		return err
	}
	return buffered.Flush()
}

// pageTemplate is parsed on first use, which a run never makes.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"safe": terminal.Safe, "number": terminal.Number}).Parse(pageSource))
})

func (r *Report) headline() string {
	all, troubled := len(r.pictures), countTroubled(r.pictures)
	switch {
	case all == 0:
		return "No table has been looked at yet"
	case all == 1 && troubled == 1:
		return r.pictures[0].Table + " needs a look"
	case all == 1:
		return "Nothing to look at in " + r.pictures[0].Table
	case troubled == 0:
		return "Nothing to look at in " + terminal.Number(all) + " tables"
	case troubled == 1:
		return "1 of " + terminal.Number(all) + " tables needs a look"
	}
	return terminal.Number(troubled) + " of " + terminal.Number(all) + " tables need a look"
}

func (p *picture) card(now time.Time, short bool) card {
	c := card{picture: p, Badge: p.appearance().badge(), Summary: p.summary(), Stale: p.isStale(), Silent: p.about.silence > 0, Freshness: p.freshness(now)}
	if age := now.Sub(p.request.Now); age >= time.Second {
		c.Checked = "Checked " + duration.Words(age) + " before this page was made."
	}
	if p.failed || p.Refused != "" {
		c.Notice = p.Error
	}
	if c.Notice != "" && p.State == nothing {
		return c
	}
	c.Caveats, c.Conclusion = p.caveats(), p.conclusion()
	if p.State != nothing {
		c.Conclusion = c.Conclusion[1:] // the legend has the counts
	}
	rows := p.grid()
	if short && len(rows) > shortRows {
		rows = rows[len(rows)-shortRows:]
		c.Caveats = append(c.Caveats, "To keep this page small, earlier rows are left out. For all, run: "+p.job.Command("status", p.Table))
	}
	for _, row := range rows {
		c.Rows = append(c.Rows, p.cardRow(row))
		c.Columns, c.Year = columns(p.Unit), row.start.Year()
	}
	for _, g := range p.groups {
		c.Groups = append(c.Groups, cardGroup{appearances[g.worst].badge(), g.name, formatCounts(g.counts)})
	}
	if p.ungrouped > 0 {
		c.Caveats = append(c.Caveats, "Not listed: "+p.formatUngrouped()+".")
	}
	for _, s := range p.legend() {
		if p.Counts[s] > 0 {
			c.Legend = append(c.Legend, legendEntry{appearances[s].badge(), formatCount(s, p.Counts[s])})
		}
	}
	if slices.ContainsFunc(p.Cells, cell.isUnlisted) {
		c.Legend = append(c.Legend, legendEntry{badge{"unseen", appearances[registered].badge().Symbol}, "registered, not looked into"})
	}
	for _, s := range p.sections() {
		c.Sections = append(c.Sections, cardSection{s, s.appearance.badge()})
	}
	return c
}

// freshness says how far the data that queries see reaches.
func (p *picture) freshness(now time.Time) string {
	switch {
	case p.Latest.IsZero():
		return ""
	case p.Latest.After(now):
		return "current"
	}
	return duration.Ago(p.Latest.Time, now)
}

func (p *picture) cardRow(row gridRow) cardRow {
	if row.cells == nil {
		l := appearances[row.folded.State]
		text := row.formatFolded() + ": " + l.name
		return cardRow{Folded: true, Cells: []cardCell{{l.name, text, row.folded.stretch(calendar.Day) + "\n" + holeVerdict(row.folded.State)}}}
	}
	drawn := cardRow{Label: row.start.Format("Mon 2 Jan")}
	if p.Unit == calendar.Day {
		drawn.Label = row.start.Format("2 Jan")
	}
	for _, c := range row.cells {
		drawn.Cells = append(drawn.Cells, p.cardCell(c))
	}
	return drawn
}

func (p *picture) cardCell(c cell) cardCell {
	if c.State == nothing {
		return cardCell{}
	}
	drawn := cardCell{Class: appearances[c.State].name, Text: appearances[c.State].badge().Symbol}
	if p.Unit == calendar.Day {
		drawn.Text = strconv.Itoa(c.From.Day()) + " " + drawn.Text
	}
	if c.isUnlisted() {
		drawn.Class = "unseen"
	}
	name, verdict := c.stretch(p.Unit), holeVerdict(c.State)
	if c.worst != nil && c.worst.State == c.State {
		name, verdict = cmp.Or(c.worst.Partition, name), c.worst.verdict(c.unlisted == 0)
	}
	if c.Partitions > 1 {
		name += fmt.Sprintf(" and %s more, none worse", terminal.Number(c.Partitions-1))
	}
	drawn.Title = terminal.Safe(name) + "\n" + terminal.Safe(verdict)
	return drawn
}

// holeVerdict describes a cell that has no partition.
func holeVerdict(s state) string {
	if s == gap {
		return "gap: the writer never delivered it"
	}
	return appearances[s].name + ": a " + appearances[s].one
}
