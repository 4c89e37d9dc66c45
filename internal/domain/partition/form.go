package partition

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// form is how all the values of a key spell a time, or one unit of it.
type form struct {
	// first is the unit of the first field.
	first unit
	// gaps are the texts before, between and after the fields.
	gaps []string
	// padded says that each field has two digits or more. Otherwise none has a leading zero.
	padded bool
}

func (f *form) fields() int { return len(f.gaps) - 1 }

// unitNames has, for a unit, the words that stand for it in a key's name or a directory's label.
var unitNames = [unitCount][]string{
	year: {"year", "yyyy", "yr", "y"}, month: {"month", "mon", "mth", "mo", "mm", "m"}, day: {"day", "dd", "dy", "d"},
	hour: {"hour", "hr", "hh", "h"}, minute: {"minute", "min", "mi", "mm", "m"}, second: {"second", "sec", "ss", "s"},
}

// namesUnit reports whether a name such as hr or event_hour stands for the unit.
func namesUnit(name string, u unit) bool {
	return slices.Contains(unitNames[u], strings.ToLower(name[strings.LastIndexAny(name, "_-")+1:]))
}

// unitsByName returns the keys that are named for one unit each. A month needs its year, a day its month and a minute its hour.
func (s *Schema) unitsByName() map[int]unit {
	units, found := map[int]unit{}, [unitCount]bool{}
	for u := year; u <= minute; u++ {
		for key, name := range s.Keys {
			_, taken := units[key]
			if !taken && !found[u] && namesUnit(name, u) && (u == year || u == hour || found[u-1]) {
				units[key], found[u] = u, true
			}
		}
	}
	return units
}

// crawledKey is the name that Glue's crawler gives a level with no label.
var crawledKey = regexp.MustCompile(`^partition_(\d+)$`)

// formsOf takes the values of some partitions, and returns for each key its form or nil.
func (s *Schema) formsOf(partitions [][]string) []*form {
	forms, units := make([]*form, len(s.Keys)), s.unitsByName()
	for key, name := range s.Keys {
		values := s.column(partitions, key)
		if u, named := units[key]; named {
			forms[key] = s.formOf(key, values, u, true)
		}
		if forms[key] == nil {
			forms[key] = s.formOf(key, values, year, false)
		}
		if forms[key] != nil || !crawledKey.MatchString(name) {
			continue
		}
		next := year
		if key > 0 && forms[key-1] != nil {
			next = forms[key-1].first + unit(forms[key-1].fields())
		}
		if next <= hour {
			forms[key] = s.formOf(key, values, next, true)
		}
	}
	return forms
}

// column returns the canonical values of one key, without NULL.
func (s *Schema) column(partitions [][]string, key int) (values []string) {
	for _, partition := range partitions {
		if value := s.canonical(key, partition[key]); value != Null {
			values = append(values, value)
		}
	}
	return values
}

func (s *Schema) formOf(key int, values []string, first unit, single bool) *form {
	if len(values) == 0 {
		return nil
	}
	_, gaps := splitTime(values[0], first)
	switch count := len(gaps) - 1; {
	case count < 1, single != (count == 1), single && gaps[0]+gaps[1] != "":
		return nil
	case count == 2 && !monthKeyName.MatchString(s.Keys[key]): // 2011-12 may be a season, and 200101 a postcode
		return nil
	}
	for _, padded := range []bool{true, false} {
		f := &form{first: first, gaps: gaps, padded: padded && (!single || s.types[key].isText())}
		if !slices.ContainsFunc(values, func(value string) bool { return !f.fits(value) }) {
			return f
		}
	}
	return nil
}

func (f *form) fits(value string) bool {
	numbers, gaps := splitTime(value, f.first)
	return slices.Equal(gaps, f.gaps) && !slices.ContainsFunc(numbers, func(number string) bool {
		return len(number) < 2 && f.padded || hasLeadingZero(number) && !f.padded
	})
}

// join is the reverse of splitTime. The fields that are not given are at their start.
func (f *form) join(numbers []string) string {
	text := f.gaps[0]
	for i, gap := range f.gaps[1:] {
		if i < len(numbers) {
			text += f.spell(numbers[i]) + gap
		} else {
			text += f.floor(i) + gap
		}
	}
	return text
}

func (f *form) spell(number string) string {
	if f.padded {
		return pad(number, 2)
	}
	return unpad(number)
}

// floor is the field's value at the start of the unit above it.
func (f *form) floor(field int) string {
	if f.first+unit(field) <= day {
		return f.spell("1")
	}
	return f.spell("0")
}

// javaFormat is the form in the notation of --time-format.
func (f *form) javaFormat() string {
	quote := func(gap string) string {
		if strings.Trim(gap, "-_./: ") == "" {
			return gap
		}
		return "'" + strings.ReplaceAll(gap, "'", "''") + "'"
	}
	text := quote(f.gaps[0])
	for i, gap := range f.gaps[1:] {
		letters := [...]string{"yyyy", "MM", "dd", "HH", "mm", "ss"}[f.first+unit(i)]
		if !f.padded && len(letters) == 2 {
			letters = letters[:1]
		}
		text += letters + quote(gap)
	}
	return text
}

// splitTime cuts a text into the fields of a time and the gaps around them. Both are nil unless all its digits form one.
func splitTime(text string, first unit) (numbers, gaps []string) {
	end := 0
	for _, s := range timeSpans(text, 0, first, func(string, unit) bool { return true }) {
		numbers, gaps, end = append(numbers, text[s.from:s.to]), append(gaps, text[end:s.from]), s.to
	}
	if len(numbers) == 0 || hasDigit(text[end:]) {
		return nil, nil
	}
	return numbers, append(gaps, text[end:])
}

// span is a part of a text, in bytes.
type span struct{ from, to int }

// timeSpans reads the fields of a time from the digits at or after an offset, as far as they are valid.
// joins says whether a gap may come before the field of a unit.
func timeSpans(text string, at int, first unit, joins func(gap string, next unit) bool) (spans []span) {
	var read fields
	for {
		start := strings.IndexAny(text[at:], digits)
		if start < 0 || len(spans) > 0 && first+unit(len(spans)) <= second && !joins(text[at:at+start], first+unit(len(spans))) {
			return spans
		}
		at += start
		whole, length := len(spans), digitsAt(text, at)
		for end := at + length; at < end; {
			u, width := first+unit(len(spans)), min(2, length)
			if u == year {
				width = 4
			}
			number := text[at:min(at+width, end)]
			if u > second || len(number) < width || !read.setFrom(u, number) || u == year && !isPlausibleYear(number) {
				return spans[:whole]
			}
			spans, at = append(spans, span{at, at + width}), at+width
		}
	}
}

const digits = "0123456789"

func isPlausibleYear(text string) bool {
	number, _ := strconv.Atoi(text)
	return firstCompactYear <= number && number <= lastCompactYear
}

// digitsAt counts the digits in a row from an offset.
func digitsAt(text string, at int) int {
	return len(text) - at - len(strings.TrimLeft(text[at:], digits))
}

func hasDigit(text string) bool { return strings.ContainsAny(text, digits) }

func startsWithDigit(text string) bool { return digitsAt(text, 0) > 0 }

func isNumber(text string) bool { return text != "" && digitsAt(text, 0) == len(text) }

func hasLeadingZero(number string) bool { return len(number) > 1 && number[0] == '0' }

func pad(number string, width int) string {
	return strings.Repeat("0", max(0, width-len(number))) + number
}

func unpad(number string) string { return pad(strings.TrimLeft(number, "0"), 1) }
