// Package terminal holds what all output for people needs: harmless text, colour and width.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const defaultWidth = 80

// Style is what an output can show. The zero value is a file or a pipe.
type Style struct {
	// Interactive says that the output is a terminal whose cursor can be moved.
	Interactive bool
	Colour      bool
	columns     int
}

// Detect looks at an output and at NO_COLOR and TERM.
func Detect(out io.Writer) Style {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return Style{}
	}
	columns, _, _ := term.GetSize(int(file.Fd())) // an unknown size is 0
	return Style{Interactive: true, Colour: os.Getenv("NO_COLOR") == "", columns: columns}
}

// Width is the terminal's number of columns, or 80.
func (s Style) Width() int {
	if s.columns <= 0 {
		return defaultWidth
	}
	return s.columns
}

// Colour is the parameter of an ANSI escape sequence.
type Colour string

// The colours.
const (
	Bold    Colour = "1"
	Dim     Colour = "2"
	Red     Colour = "31"
	Green   Colour = "32"
	Yellow  Colour = "33"
	Blue    Colour = "34"
	Magenta Colour = "35"
	Cyan    Colour = "36"
)

// Paint colours text where the output allows it.
func (s Style) Paint(colour Colour, text string) string {
	if !s.Colour || colour == "" || text == "" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Hidden reports whether a rune could move the cursor, break the line, reorder the text or hide in it.
func Hidden(r rune) bool { return !unicode.IsGraphic(r) }

// Safe spells out hidden runes and stray bytes, as Go would.
func Safe(text string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case !Hidden(r):
			safe.WriteRune(r)
		default:
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		text = text[size:]
	}
	return safe.String()
}

// widths ignores the locale, so that a report is the same everywhere.
var widths = &runewidth.Condition{StrictEmojiNeutral: true}

// Columns is how wide safe, unpainted text is on a terminal.
func Columns(text string) int { return widths.StringWidth(text) }

// Pad fills safe, unpainted text with blanks up to a number of columns.
func Pad(text string, columns int) string { return widths.FillRight(text, columns) }

// Truncate cuts safe, unpainted text to a number of columns, ending it with "...".
func Truncate(text string, columns int) string {
	return widths.Truncate(text, columns, "..."[:max(0, min(3, columns))])
}

// Wrap breaks safe, unpainted text at spaces. A word longer than a line stays whole.
func Wrap(text string, columns int) []string {
	var lines []string
	for word := range strings.SplitSeq(text, " ") {
		if last := len(lines) - 1; last >= 0 && Columns(lines[last])+1+Columns(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Count spells "1 table" or "12,000 tables".
func Count(n int, singular, plural string) string {
	return Number(n) + " " + english.PluralWord(n, singular, plural)
}

// Number groups the digits of a count in threes.
func Number(n int) string { return humanize.Comma(int64(n)) }
