package terminal

import (
	"io"
	"strings"
)

const (
	// maxPageWidth keeps sentences readable on a wide terminal.
	maxPageWidth = 110
	minTextWidth = 20
)

// Page is text for a person in the making. Only Line takes text as it is.
type Page struct {
	Style Style
	text  strings.Builder
}

// Paint makes text harmless, and colours it unless the colour is "".
func (p *Page) Paint(colour Colour, text string) string {
	return p.Style.Paint(colour, Safe(text))
}

// Line adds text that has been through Paint.
func (p *Page) Line(indent int, painted string) {
	p.text.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+painted, " ") + "\n")
}

// Text adds one line, which stays whole so that it can be copied.
func (p *Page) Text(indent int, colour Colour, text string) { p.Line(indent, p.Paint(colour, text)) }

// Paragraph adds wrapped text.
func (p *Page) Paragraph(indent int, text string) { p.Labelled(indent, "", "", text) }

// Labelled adds wrapped text that hangs from a coloured label.
func (p *Page) Labelled(indent int, colour Colour, label, text string) {
	hang := Columns(Safe(label))
	label = p.Paint(colour, label)
	for _, line := range Wrap(Safe(text), max(minTextWidth, p.Width()-indent-hang)) {
		p.Line(indent, label+line)
		label = strings.Repeat(" ", hang)
	}
}

// Title adds a name and what it is, on two lines if one is too short.
func (p *Page) Title(name, about string) {
	if Columns(Safe(name+"  "+about)) <= p.Width() {
		p.Line(0, p.Paint(Bold, name)+"  "+p.Paint(Dim, about))
		return
	}
	p.Text(0, Bold, name)
	p.Text(0, Dim, about)
}

// List adds the first few of the items, and says how many more there are.
func (p *Page) List(indent int, items []string) {
	shown := Shown(len(items))
	for _, item := range items[:shown] {
		p.Text(indent, "", item)
	}
	p.More(indent, len(items)-shown)
}

// Shown is how many items of a list are worth their lines.
func Shown(items int) int {
	const few = 5
	if items > few+1 {
		return few
	}
	return items
}

// More ends a list that was cut short.
func (p *Page) More(indent, left int) {
	if left > 0 {
		p.Text(indent, Dim, "... "+Number(left)+" more, which --output json lists")
	}
}

// Break adds an empty line, unless the page is empty or ends with one.
func (p *Page) Break() {
	if p.text.Len() > 0 && !strings.HasSuffix(p.text.String(), "\n\n") {
		p.text.WriteString("\n")
	}
}

// Width is the number of columns to fill.
func (p *Page) Width() int { return min(p.Style.Width(), maxPageWidth) }

// Print writes the page.
func (p *Page) Print(out io.Writer) error {
	_, err := io.WriteString(out, p.text.String())
	return err
}
