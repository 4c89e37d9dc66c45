package partition

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	labelledValue  = regexp.MustCompile(`^([\pL\pN_]+=|\pL+[-_])(.+)$`)
	digit, letters = regexp.MustCompile(`\d`), regexp.MustCompile(`\pL+`)
	datePath       = regexp.MustCompile(`^(19|2\d)\d\d/[01]?\d/[0-3]?\d$`)
)

// dateSegments read the dates that a date key does not take as they stand.
var dateSegments = []struct {
	format  timeFormat
	segment string
}{
	{mustFormat("yyyyMMdd"), "{y:4}{m:2}{d:2}"},
	{mustFormat("yyyy_M_d"), "{y}_{m}_{d}"},
	{mustFormat("yyyy.M.d"), "{y}.{m}.{d}"},
}

// dateSegment returns the part of a layout that reads the text for a date key, or "".
func dateSegment(schema *Schema, key int, text string) string {
	for _, candidate := range dateSegments {
		if _, ok := candidate.format.read(text, true); ok && schema.types[key].kind == kindDate {
			return candidate.segment
		}
	}
	return ""
}

// SampleNames picks up to count names to follow down: one of each shape, the commonest shapes first, and then others.
func SampleNames(names []string, count int) []string {
	byShape := map[string][]string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		shape := letters.ReplaceAllString(digit.ReplaceAllString(name, "0"), "a")
		byShape[shape] = append(byShape[shape], name)
	}
	groups := slices.SortedFunc(maps.Values(byShape), func(a, b []string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a[0], b[0]))
	})
	var firsts, others []string
	for _, group := range groups {
		firsts, others = append(firsts, group[0]), append(others, group[1:]...)
	}
	return slices.Concat(firsts, others)[:min(count, len(names))]
}

// BestLayout takes the names at the root, and paths from some of them down to their data. It
// returns the flags of the layout that most of the names fit and how many do, or "" if it sees none.
func BestLayout(schema *Schema, names []string, samples [][]string) (flags string, fitting int) {
	for _, sample := range samples {
		layout := layoutOf(schema, sample)
		if layout == nil {
			continue
		}
		count := 0
		for _, name := range names {
			if layout.accepts([]string{name}) {
				count++
			}
		}
		if count > fitting {
			flags, fitting = layoutFlags(layout.text, layout.valueTexts), count
		}
	}
	return flags, fitting
}

// layoutOf returns a layout under which the sample is, or lies in, a partition's directory, or nil.
func layoutOf(schema *Schema, sample []string) *Layout {
	for depth := len(sample); depth >= len(schema.Keys); depth-- {
		text, values := guessLayout(schema, sample[:depth])
		if text == "" || layoutFlags(text, values) == "" {
			continue
		}
		layout, err := NewLayout(schema, text, values)
		if err == nil && layout.accepts(sample[:depth]) {
			return layout
		}
	}
	return nil
}

// layoutFlags returns "" for what cannot go between single quotes.
func layoutFlags(layout string, values []string) string {
	if strings.Contains(layout+strings.Join(values, ""), "'") {
		return ""
	}
	flags := fmt.Sprintf("--layout '%s'", layout)
	for _, value := range values {
		flags += fmt.Sprintf(" --value '%s'", value)
	}
	return flags
}

func guessLayout(schema *Schema, names []string) (layout string, values []string) {
	labels, texts := make([]string, len(names)), slices.Clone(names)
	for i, name := range names {
		if match := labelledValue.FindStringSubmatch(name); match != nil && (strings.Contains(name, "=") || startsWithDigit(match[2])) {
			labels[i], texts[i] = match[1], match[2]
		}
	}
	open := slices.Clone(schema.Keys)
	segments := make([]string, len(names))
	assign := func(i int, key string) {
		segment := dateSegment(schema, slices.Index(schema.Keys, key), texts[i])
		if segment != "" {
			values = append(values, dateValue(schema, key))
		}
		segments[i] = labels[i] + cmp.Or(segment, "{"+key+"}")
	}
	for i, label := range labels {
		if key := slices.Index(open, strings.ToLower(strings.TrimRight(label, "=-_"))); key >= 0 {
			assign(i, open[key])
			open = slices.Delete(open, key, key+1)
		}
	}
	spare := len(names) - len(schema.Keys)
	for i := range names {
		switch {
		case segments[i] != "":
		case spare >= 2 && len(open) > 0 && i+3 <= len(names) && datePath.MatchString(strings.Join(texts[i:i+3], "/")):
			for n, placeholder := range []string{"{y}", "{m}", "{d}"} {
				segments[i+n] = labels[i+n] + placeholder
			}
			values, open, spare = append(values, dateValue(schema, open[0])), open[1:], spare-2
		case spare > 0 && len(open) == len(schema.Keys)-countFilled(segments[i:]) && labels[i] == "" && !startsWithDigit(names[i]):
			segments[i], spare = names[i], spare-1
		case len(open) == 0:
			return "", nil
		default:
			assign(i, open[0])
			open = open[1:]
		}
	}
	return strings.Join(segments, "/"), values
}

func countFilled(segments []string) int {
	return len(slices.DeleteFunc(slices.Clone(segments), func(segment string) bool { return segment == "" }))
}

func startsWithDigit(text string) bool {
	_, digits := leadingNumber(text, 1)
	return digits > 0
}

func dateValue(schema *Schema, key string) string {
	if schema.types[slices.Index(schema.Keys, key)].kind == kindInteger {
		return key + "={y}{m}{d}"
	}
	return key + "={y}-{m}-{d}"
}

// accepts reports whether a path from the root fits the layout and has good values.
func (l *Layout) accepts(names []string) bool {
	prefix := l.Root()
	for _, name := range names {
		if l.IsLeaf(prefix) {
			break
		}
		var child Prefix
		if fits, bad := l.Enter(&child, prefix, name); !fits || bad != nil {
			return false
		}
		prefix = child
	}
	return true
}
