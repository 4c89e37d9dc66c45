package partition

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hivereconcile/hive-reconcile/internal/domain/shell"
)

// Layout maps the directories below a table's root to partition values.
type Layout struct {
	schema *Schema
	levels []level
	// values builds each key's value from the placeholders.
	values [][]piece
	// template is what gave the layout, or would give Hive's.
	template Template
	// guard is nil for Hive's layout, and for one that was given.
	guard guard
}

// Template is a layout in the notation of --layout and --value.
type Template struct {
	Layout string
	Values []string
	// TimePattern and TimeFormat are set where the layout spells a time that cannot be inferred from the values.
	TimePattern, TimeFormat string
}

// Flags is the template as a shell takes it.
func (t Template) Flags() string {
	words := []string{"--layout", t.Layout}
	for _, value := range t.Values {
		words = append(words, "--value", value)
	}
	if t.TimePattern != "" {
		words = append(words, "--time-pattern", t.TimePattern, "--time-format", t.TimeFormat)
	}
	return shell.Join(words...)
}

// Template returns the layout's notation.
func (l *Layout) Template() Template { return l.template }

// IsHives reports whether the layout is key=value, however it was written.
func (l *Layout) IsHives() bool {
	return len(l.template.Values) == 0 && strings.EqualFold(l.template.Layout, hiveTemplate(l.schema))
}

func hiveTemplate(schema *Schema) string {
	return strings.Join(collect(schema.Keys, func(key string) string { return key + "={" + key + "}" }), "/")
}

// level matches one directory name: by its pattern, or else as key=value.
type level struct {
	shape   string
	key     string
	pattern *regexp.Regexp
	// greedy is the pattern with the longest matches first, where the level has several placeholders.
	greedy *regexp.Regexp
	// null is nil unless the level holds parts of one key.
	null *nullLevel
}

// Hidden reports whether readers skip a name.
func Hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// NewLayout takes the notation of --layout and --value. No layout is Hive's key=value.
func NewLayout(schema *Schema, layout string, values []string) (*Layout, error) {
	text, err := parseLayout(layout, values)
	if err != nil {
		return nil, err
	}
	l := &Layout{schema: schema, values: make([][]piece, len(schema.Keys)), template: Template{Layout: layout, Values: values}}
	if layout == "" {
		for i, key := range schema.Keys {
			l.levels = append(l.levels, level{shape: key + "=<value>", key: key})
			l.values[i] = []piece{{index: i}}
		}
		l.template.Layout = hiveTemplate(schema)
		return l, nil
	}
	for _, value := range text.values {
		key, err := schema.index(value.key)
		if err != nil {
			return nil, fmt.Errorf("--value: %w", err)
		}
		l.values[key] = value.pieces
	}
	for i, key := range schema.Keys {
		if l.values[i] != nil {
			continue
		}
		if text.placeholder(key) < 0 {
			return nil, fmt.Errorf("--layout %q gives no value for the key %s: add {%[2]s}, or --value '%[2]s=...'", layout, key)
		}
		l.values[i] = []piece{{index: text.placeholder(key)}}
	}
	for _, segment := range text.segments {
		l.levels = append(l.levels, compileLevel(segment, text.dateParts()))
	}
	for key := range l.values {
		l.planNull(text, key)
	}
	return l, nil
}

// dateParts are the placeholders that take only digits, so that backup/a/b is no date.
func (l *layoutText) dateParts() []string {
	parts := []string{"y", "m", "d"}
	if len(l.values) == 0 || slices.ContainsFunc(parts, func(name string) bool { return l.placeholder(name) < 0 }) {
		return nil
	}
	return parts
}

func compileLevel(parts []part, numeric []string) level {
	var shape, pattern strings.Builder
	for _, p := range parts {
		if p.name == "" {
			shape.WriteString(p.literal)
			pattern.WriteString(regexp.QuoteMeta(p.literal))
			continue
		}
		class, count := ".", "+?"
		if slices.Contains(numeric, p.name) {
			class = `\d`
		}
		if p.width > 0 {
			count = fmt.Sprintf("{%d}", p.width)
		}
		shape.WriteString("{" + p.name + "}")
		pattern.WriteString("(" + class + count + ")")
	}
	l := level{shape: shape.String(), pattern: regexp.MustCompile("(?s)^" + pattern.String() + "$")}
	if l.pattern.NumSubexp() > 1 {
		l.greedy = regexp.MustCompile("(?U)" + l.pattern.String())
	}
	return l
}

// Root is the Prefix of the table's root.
func (l *Layout) Root() Prefix {
	root := Prefix{Values: make([]string, len(l.values))}
	l.derive(&root)
	return root
}

// IsLeaf reports whether the prefix is a partition's own directory.
func (l *Layout) IsLeaf(prefix Prefix) bool { return prefix.depth == len(l.levels) }

// Shape describes the names that belong below the prefix.
func (l *Layout) Shape(parent Prefix) string {
	level := l.levels[parent.depth]
	if level.null.withinNull(parent) {
		return level.null.before + Null + level.null.after
	}
	return level.shape
}

// Enter fills child, whose memory it reuses, for the directory of this name. It
// reports whether the name fits the level, and if so, why it cannot be registered
// and what to do about that. The values are unescaped, in the directory's spelling.
func (l *Layout) Enter(child *Prefix, parent Prefix, name string) (fits bool, bad error) {
	child.depth, child.whole = parent.depth, parent.whole
	child.Values = append(child.Values[:0], parent.Values...)
	child.captures = append(child.captures[:0], parent.captures...)
	if !l.enterNull(child, name) {
		level := &l.levels[parent.depth]
		if child.captures, fits = level.capture(l.schema, child.captures, name); !fits || level.null.withinNull(parent) {
			return false, nil
		}
		child.depth++
	}
	l.derive(child)
	if !l.admits(*child, parent, name) {
		return false, nil
	}
	for key, value := range child.Values {
		// A constant --value is whole at the root, and is checked one level down.
		if child.whole.has(key) && (!parent.whole.has(key) || parent.depth == 0) {
			if err := l.checkValue(key, value, name); err != nil {
				return true, fmt.Errorf("%w; %s", err, l.remedy(key, value))
			}
		}
	}
	return true, CheckPath(name)
}

func (l *Layout) checkValue(key int, value, name string) error {
	// In text such a byte is read as Latin-1, which would change a binary value.
	if l.schema.types[key].kind == kindBinary && !l.schema.literal && !utf8.ValidString(unescapeBytes(name)) {
		return l.schema.explain(key, unescapeBytes(name), lossy)
	}
	return l.schema.checkDirectoryValue(key, value)
}

func (l *Layout) remedy(key int, value string) string {
	if _, how := l.schema.read(key, value); l.schema.literal && how == foreign {
		return "without --literal-names it is registered in Hive's spelling"
	}
	placeholder := "{" + l.schema.Keys[key] + "}"
	for _, date := range dateSegments {
		_, isDate := date.format.read(value, true)
		if !isDate || l.schema.types[key].kind != kindDate || !strings.Contains(l.template.Layout, placeholder) {
			continue
		}
		t := Template{Layout: strings.Replace(l.template.Layout, placeholder, date.segment, 1)}
		t.Values = append(slices.Clone(l.template.Values), l.schema.Keys[key]+"={y}-{m}-{d}")
		if CheckLayout(t.Layout, t.Values) == nil {
			return "it is read as a date with " + t.Flags()
		}
	}
	return "rename the directory, or move it out of the table"
}

// dateSegments read the dates that a date key does not take as they stand.
var dateSegments = []struct {
	format  timeFormat
	segment string
}{
	{mustFormat("yyyyMMdd"), "{y:4}{m:2}{d:2}"},
	{mustFormat("yyyy_M_d"), "{y}_{m}_{d}"},
	{mustFormat("yyyy.M.d"), "{y}.{m}.{d}"},
}

func (l *Layout) derive(prefix *Prefix) {
	for key, pieces := range l.values {
		if prefix.whole.has(key) {
			continue
		}
		begun := false
		text, whole := fill(pieces, func(index int) (string, bool) {
			if index < len(prefix.captures) {
				begun = true
				return prefix.captures[index], true
			}
			return "", false
		})
		if whole {
			prefix.whole |= 1 << key
		}
		// Until a directory gives a part, the value may yet be NULL, which lacks the template's constant start.
		if whole || begun {
			prefix.Values[key] = text
		}
	}
}

func (l *level) capture(schema *Schema, captures []string, name string) ([]string, bool) {
	if l.pattern == nil {
		key, value, ok := strings.Cut(name, "=")
		return append(captures, schema.unescape(value)), ok && strings.EqualFold(schema.unescape(key), l.key)
	}
	match := l.pattern.FindStringSubmatch(name)
	standsForNull := name == Null || !schema.literal && schema.isNullName(name)
	if match == nil || (Hidden(name) && !Hidden(l.shape) && !standsForNull) {
		return captures, false
	}
	for _, text := range match[1:] {
		captures = append(captures, schema.unescape(text))
	}
	return captures, true
}
