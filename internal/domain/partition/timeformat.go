package partition

import (
	"fmt"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"unicode"
)

type unit int

const (
	year unit = iota
	month
	day
	hour
	minute
	second
	fraction
	unitCount
)

// token is literal text, a number of minDigits to maxDigits digits, or with no digits the name of a month.
type token struct {
	literal              string
	unit                 unit
	minDigits, maxDigits int
	// optional says that the text may end before this token.
	optional bool
}

type timeFormat []token

var (
	dashedDate = timeFormat{{"", year, 4, 4, false}, {literal: "-"}, {"", month, 1, 2, false}, {literal: "-"}, {"", day, 1, 2, false}}
	// dashedTime is also what Flink reads when no formatter is set.
	dashedTime = append(dashedDate[:len(dashedDate):len(dashedDate)],
		token{literal: " ", optional: true}, token{"", hour, 1, 2, false},
		token{literal: ":"}, token{"", minute, 1, 2, false},
		token{literal: ":"}, token{"", second, 1, 2, false},
		token{literal: ".", optional: true}, token{"", fraction, 1, 9, false})

	javaLetters = map[byte]unit{'y': year, 'u': year, 'M': month, 'd': day, 'H': hour, 'm': minute, 's': second, 'S': fraction}
)

func mustFormat(pattern string) timeFormat {
	format, err := parseJavaFormat(pattern)
	if err != nil {
		panic(err)
	}
	return format
}

// parseJavaFormat reads the part of Java's DateTimeFormatter notation that describes a date and a time of day.
func parseJavaFormat(pattern string) (timeFormat, error) {
	var format timeFormat
	var seen [unitCount]bool
	for rest := pattern; rest != ""; {
		next, length, err := nextJavaToken(rest)
		if err != nil {
			return nil, fmt.Errorf("time format %q: %w", pattern, err)
		}
		if next.literal == "" {
			if seen[next.unit] {
				return nil, fmt.Errorf("time format %q has the field %s twice (MM is the month, mm the minute)", pattern, rest[:length])
			}
			seen[next.unit] = true
		}
		format, rest = append(format, next), rest[length:]
	}
	for u := range unitCount {
		if (u == year && !seen[u]) || (u > year && seen[u] && !seen[u-1]) {
			return nil, fmt.Errorf("time format %q skips a field: it needs each of yyyy, MM, dd, HH, mm and ss down to its finest", pattern)
		}
	}
	return format, nil
}

func nextJavaToken(text string) (next token, length int, err error) {
	c := text[0]
	if c == '\'' {
		return nextQuoted(text)
	}
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	if !isLetter && !strings.Contains("[]{}#", text[:1]) {
		return token{literal: text[:1]}, 1, nil
	}
	count := len(text) - len(strings.TrimLeft(text, text[:1]))
	u, ok := javaLetters[c]
	switch {
	case ok && u == year && count == 2, ok && u == fraction && count <= 9:
		return token{unit: u, minDigits: count, maxDigits: count}, count, nil
	case ok && u == year && count <= 4:
		return token{unit: u, minDigits: 4, maxDigits: 4}, count, nil
	case ok && u != year && count <= 2:
		return token{unit: u, minDigits: count, maxDigits: 2}, count, nil
	case ok && u == month && count <= 4:
		return token{unit: u}, count, nil
	default:
		return token{}, 0, fmt.Errorf("%s is not supported: use yyyy, MM, MMM, dd, HH, mm, ss, S and 'quoted' text", text[:count])
	}
}

func nextQuoted(text string) (next token, length int, err error) {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] != '\'':
		case i+1 < len(text) && text[i+1] == '\'':
			i++
		case i == 1:
			return token{literal: "'"}, 2, nil
		default:
			return token{literal: strings.ReplaceAll(text[1:i], "''", "'")}, i + 1, nil
		}
	}
	return token{}, 0, fmt.Errorf("the quote in %s is not closed", text)
}

// fields are the numbers read from a text, and where each stood.
type fields struct {
	value    [unitCount]int
	from, to [unitCount]int
	seen     [unitCount]bool
}

// read parses a whole text, or else as many fields as the start of one settles.
func (f timeFormat) read(text string, whole bool) (read fields, ok bool) {
	at := 0
	for _, t := range f {
		rest := text[at:]
		if t.literal != "" {
			if strings.HasPrefix(rest, t.literal) {
				at += len(t.literal)
				continue
			}
			ended := (rest == "" && t.optional) || (!whole && strings.HasPrefix(t.literal, rest))
			return read, ended && read.valid()
		}
		value, length, mayGoOn := t.readField(rest)
		if !whole && mayGoOn {
			return read, read.valid()
		}
		if length == 0 {
			return read, false
		}
		read.set(t.unit, value)
		read.from[t.unit], read.to[t.unit] = at, at+length
		at += length
	}
	return read, at == len(text) && read.valid()
}

// readField returns a length of 0 if the text does not start with the field, and reports whether more text could change the answer.
func (t token) readField(text string) (value, length int, mayGoOn bool) {
	if t.maxDigits == 0 {
		value, length = leadingMonth(text)
		return value, length, len(text) < len("September") && strings.TrimFunc(text, unicode.IsLetter) == ""
	}
	number, digits := leadingNumber(text, t.maxDigits)
	mayGoOn = digits == len(text) && digits < t.maxDigits
	if digits < t.minDigits {
		return 0, 0, mayGoOn
	}
	return scaled(t.unit, number, digits), digits, mayGoOn
}

// leadingMonth takes an English name in full or in three letters: which of them MMMM gives depends on the Java.
func leadingMonth(text string) (number, length int) {
	for m := time.January; m <= time.December; m++ {
		for _, name := range [...]string{m.String(), m.String()[:3]} {
			if len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) {
				return int(m), len(name)
			}
		}
	}
	return 0, 0
}

func leadingNumber(text string, maxDigits int) (number, digits int) {
	for digits < min(maxDigits, len(text)) && '0' <= text[digits] && text[digits] <= '9' {
		number = number*10 + int(text[digits]-'0')
		digits++
	}
	return number, digits
}

// scaled turns a two-digit year into a whole one, and a fraction into nanoseconds.
func scaled(u unit, number, digits int) int {
	if u == year && digits == 2 {
		return 2000 + number
	}
	for ; u == fraction && digits < 9; digits++ {
		number *= 10
	}
	return number
}

func (f *fields) set(u unit, value int) { f.value[u], f.seen[u] = value, true }

// finest is the last of the fields that are known from the year down, or -1.
func (f *fields) finest() unit {
	u := year
	for u < unitCount && f.seen[u] {
		u++
	}
	return u - 1
}

func (f *fields) valid() bool {
	v := &f.value
	if f.seen[month] && (v[month] < 1 || v[month] > 12) || f.seen[day] && (v[day] < 1 || v[day] > 31) {
		return false
	}
	if v[day] > 28 && f.finest() >= day && f.start(time.UTC).Day() != v[day] {
		return false
	}
	return v[hour] < 24 && v[minute] < 60 && v[second] < 60
}

func (f *fields) start(zone *time.Location) time.Time {
	v := &f.value
	m, d := time.Month(max(v[month], 1)), max(v[day], 1)
	return calendar.Instant(time.Date(v[year], m, d, v[hour], v[minute], v[second], v[fraction], time.UTC), zone)
}

// end is one unit after the start on the wall clock, which a change of offset can stretch.
func (f fields) end(u unit, zone *time.Location) time.Time {
	f.value[month], f.value[day] = max(f.value[month], 1), max(f.value[day], 1)
	f.value[min(u, second)]++
	return f.start(zone)
}
