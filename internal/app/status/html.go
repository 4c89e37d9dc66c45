package status

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
)

// Once the page has cellBudget cells, a table gets only its latest shortRows rows, so that the file can still be mailed.
const (
	cellBudget = 15_000
	shortRows  = 2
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
	Style            template.CSS
	Script           template.JS
	Policy           string
	Headline, Notice string
	// Made is the server's time, and Oldest and Newest are those of the facts.
	Made, Oldest, Newest moment
	Live                 *liveness
	Overdue              bool
	Troubled, Rest       []card
}

// HTML writes the report as one self-contained page.
func (r *Report) HTML(out io.Writer) error {
	p := page{
		Style: template.CSS(pageStyle), Script: template.JS(pageScript), Policy: policy(r.live != nil),
		Headline: r.headline(), Made: moment{r.request.Now}, Live: r.live,
	}
	if r.JournalError != nil {
		p.Notice = "Repairs are not shown: " + r.JournalError.Error()
	}
	cells := 0
	for _, picture := range r.pictures {
		overdue := r.live != nil && r.live.overdue[picture]
		c := picture.card(cells > cellBudget, overdue)
		c.Open = len(r.pictures) == 1
		cells += len(c.Rows) * len(c.Columns)
		p.add(c)
	}
	buffered := bufio.NewWriter(out)
	if err := pageTemplate().Execute(buffered, p); err != nil {
		return err
	}
	return buffered.Flush()
}

func (p *page) add(c card) {
	if c.isTroubled() {
		p.Troubled = append(p.Troubled, c)
	} else {
		p.Rest = append(p.Rest, c)
	}
	if p.Oldest.IsZero() || c.Checked.Before(p.Oldest.Time) {
		p.Oldest = c.Checked
	}
	if c.Checked.After(p.Newest.Time) {
		p.Newest = c.Checked
	}
	p.Overdue = p.Overdue || c.Overdue
}

// Spread reports whether the tables were checked at times that a reader would tell apart.
func (p page) Spread() bool { return p.Newest.Sub(p.Oldest.Time) > 2*time.Minute }

// policy allows the page's own style and script, and a daemon's page to fetch itself again.
func policy(live bool) string {
	hash := func(source string) string {
		sum := sha256.Sum256([]byte(source))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	rules := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; " +
		"style-src " + hash(pageStyle) + "; script-src " + hash(pageScript)
	if live {
		rules += "; connect-src 'self'"
	}
	return rules
}

// pageTemplate is parsed on first use, which a run never makes.
var pageTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"safe": terminal.Safe, "number": terminal.Number, "unbroken": unbroken}
	return template.Must(template.New("page").Funcs(functions).Parse(pageSource))
})

// unbroken escapes a text, and keeps each word with a hyphen, such as a flag or a date, on one line if it fits.
func unbroken(text string) template.HTML {
	words := strings.Split(template.HTMLEscapeString(terminal.Safe(text)), " ")
	for i, word := range words {
		if strings.Contains(word, "-") {
			words[i] = `<span class="word">` + word + "</span>"
		}
	}
	return template.HTML(strings.Join(words, " "))
}

// Stamp is the moment for a machine.
func (m moment) Stamp() string { return m.UTC().Format(time.RFC3339) }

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
