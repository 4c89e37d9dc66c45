package partition

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// part is literal text, or a placeholder of an exact width (0 for any).
type part struct {
	literal, name string
	width         int
}

func (p part) isLiteral() bool { return p.name == "" }

var placeholderSyntax = regexp.MustCompile(`^\{([\pL\pN_]+)(?::([1-9]\d?))?\}`)

// parseTemplate splits text such as "{y}-{m:2}" into its parts.
func parseTemplate(text string) ([]part, error) {
	var parts []part
	for rest := text; rest != ""; {
		if literal := strings.IndexAny(rest+"{", "{}"); literal > 0 {
			parts, rest = append(parts, part{literal: rest[:literal]}), rest[literal:]
			continue
		}
		match := placeholderSyntax.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%q has a brace that is not part of a placeholder such as {dt} or {y:4}", text)
		}
		width, _ := strconv.Atoi(match[2]) // no width is 0
		parts, rest = append(parts, part{name: strings.ToLower(match[1]), width: width}), rest[len(match[0]):]
	}
	return parts, nil
}

// layoutText is a --layout and its --value flags, checked as far as no table is needed.
type layoutText struct {
	segments     [][]part
	placeholders []string
	values       []valueText
}

type valueText struct {
	key    string
	pieces []piece
}

// CheckLayout says what is wrong with a --layout and its --value flags on any table.
func CheckLayout(layout string, values []string) error {
	_, err := parseLayout(layout, values)
	return err
}

func parseLayout(layout string, values []string) (layoutText, error) {
	var parsed layoutText
	if layout == "" {
		if len(values) > 0 {
			return parsed, fmt.Errorf("--value %q needs a --layout that says where its placeholders are", values[0])
		}
		return parsed, nil
	}
	for segment := range strings.SplitSeq(strings.TrimSuffix(layout, "/"), "/") {
		if err := parsed.addSegment(segment); err != nil {
			return parsed, fmt.Errorf("--layout %q: %w", layout, err)
		}
	}
	for _, value := range values {
		if err := parsed.addValue(value); err != nil {
			return parsed, fmt.Errorf("--value %q: %w", value, err)
		}
	}
	return parsed, nil
}

func (l *layoutText) addSegment(segment string) error {
	if segment == "" || segment == "." || segment == ".." || strings.ToValidUTF8(segment, "") != segment {
		return fmt.Errorf("%q is not a directory name: a layout is a path below the root, which --root can move", segment)
	}
	parts, err := parseTemplate(segment)
	if err != nil {
		return err
	}
	for i, p := range parts {
		if p.name == "" {
			continue
		}
		if l.placeholder(p.name) >= 0 {
			return fmt.Errorf("{%s} appears twice: give each placeholder its own name", p.name)
		}
		if i > 0 && parts[i-1].name != "" && parts[i-1].width == 0 && p.width == 0 {
			return fmt.Errorf("nothing tells where {%s} ends and {%s} begins: give a width, as in {%[1]s:4}", parts[i-1].name, p.name)
		}
		l.placeholders = append(l.placeholders, p.name)
	}
	l.segments = append(l.segments, parts)
	return nil
}

func (l *layoutText) addValue(text string) error {
	key, template, _ := strings.Cut(text, "=")
	parts, err := parseTemplate(template)
	if err != nil {
		return err
	}
	value := valueText{key: strings.ToLower(strings.TrimSpace(key))}
	if value.key == "" || len(parts) == 0 {
		return fmt.Errorf("write key=template, such as %s", "dt={y}-{m}-{d}")
	}
	for _, p := range parts {
		index := l.placeholder(p.name)
		if p.name != "" && index < 0 {
			return fmt.Errorf("the layout has no {%s}", p.name)
		}
		value.pieces = append(value.pieces, piece{literal: p.literal, index: index, width: p.width})
	}
	for _, earlier := range l.values {
		if earlier.key == value.key {
			return fmt.Errorf("%s has a --value already", value.key)
		}
	}
	l.values = append(l.values, value)
	return nil
}

func (l *layoutText) placeholder(name string) int { return slices.Index(l.placeholders, name) }
