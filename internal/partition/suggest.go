package partition

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	labelledValue = regexp.MustCompile(`^([\pL\pN_]+=|\pL+[-_])(.+)$`)
	datePath      = regexp.MustCompile(`^(19|2\d)\d\d/[01]?\d/[0-3]?\d$`)
)

// SuggestLayout returns the flags under which a sample path, from the root down
// to some data, is a partition's directory, or "" if it sees none.
func SuggestLayout(schema *Schema, sample []string) string {
	for depth := len(sample); depth >= len(schema.Keys); depth-- {
		layout, values := guessLayout(schema, sample[:depth])
		if layout == "" || strings.Contains(layout, "'") || !fitsLayout(schema, layout, values, sample[:depth]) {
			continue
		}
		flags := fmt.Sprintf("--layout '%s'", layout)
		for _, value := range values {
			flags += fmt.Sprintf(" --value '%s'", value)
		}
		return flags
	}
	return ""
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
	for i, label := range labels {
		if key := slices.Index(open, strings.ToLower(strings.TrimRight(label, "=-_"))); key >= 0 {
			segments[i] = label + "{" + open[key] + "}"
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
			segments[i], open = labels[i]+"{"+open[0]+"}", open[1:]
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

func fitsLayout(schema *Schema, text string, values, names []string) bool {
	layout, err := NewLayout(schema, text, values)
	if err != nil {
		return false
	}
	prefix := layout.Root()
	for _, name := range names {
		var child Prefix
		if fits, bad := layout.Enter(&child, prefix, name); !fits || bad != nil {
			return false
		}
		prefix = child
	}
	return true
}
