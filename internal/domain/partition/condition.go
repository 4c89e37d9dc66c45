package partition

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// condition is one --where, or one level of --expect.
type condition struct {
	keyName, operator, value string
	// glob is set for = and != with a wildcard, and value is then the text before the first one.
	glob *regexp.Regexp

	schema *Schema
	key    int
}

var (
	conditionSyntax = regexp.MustCompile(`(?s)^\s*([^\s<>=!]+)\s*(==|!=|<>|<=|>=|<|>|=)\s*(.*?)\s*$`)
	globSyntax      = regexp.MustCompile(`\*|\?|\[[^\]]+\]`)
	sqlConjunction  = regexp.MustCompile(`(?i)\s(and|or)\s+\w+\s*[<>=!]`)
)

// CheckCondition says what is wrong with a --where on any table.
func CheckCondition(text string) error {
	_, err := parseCondition(text)
	return err
}

func parseCondition(text string) (condition, error) {
	parts := conditionSyntax.FindStringSubmatch(text)
	if parts == nil || parts[3] == "" || strings.ContainsAny(parts[3][:1], "<>=") {
		return condition{}, fmt.Errorf("--where %q: write a key, one of = != < <= > >=, and a value, such as 'dt>=2020-08-29'", text)
	}
	if sqlConjunction.MatchString(parts[3]) {
		return condition{}, fmt.Errorf("--where %q holds several conditions: repeat --where for each, and all must hold", text)
	}
	c := condition{keyName: parts[1], operator: strings.NewReplacer("==", "=", "<>", "!=").Replace(parts[2]), value: repairMisread(parts[3])}
	if last := len(c.value) - 1; last > 1 && c.value[0] == c.value[last] && strings.ContainsAny(c.value[:1], `'"`) {
		c.value = c.value[1:last]
	}
	wildcards := globSyntax.FindAllStringIndex(c.value, -1)
	if wildcards == nil || (c.operator != "=" && c.operator != "!=") {
		return c, nil
	}
	glob, err := compileGlob(c.value, wildcards)
	if err != nil {
		return condition{}, fmt.Errorf("--where %q: the pattern is malformed; use *, ? and classes such as [0-5]", text)
	}
	c.glob, c.value = glob, c.value[:wildcards[0][0]]
	return c, nil
}

// compileGlob differs from path.Match in that a wildcard also matches "/", which values may contain.
func compileGlob(glob string, wildcards [][]int) (*regexp.Regexp, error) {
	pattern, at := "(?s)^", 0
	for _, span := range wildcards {
		pattern += regexp.QuoteMeta(glob[at:span[0]])
		switch wildcard := glob[span[0]:span[1]]; wildcard {
		case "*":
			pattern += ".*"
		case "?":
			pattern += "."
		default:
			members, negated := strings.CutPrefix(wildcard[1:len(wildcard)-1], "!")
			if negated {
				members = "^" + members
			}
			pattern += "[" + strings.NewReplacer(`\`, `\\`, `[`, `\[`).Replace(members) + "]"
		}
		at = span[1]
	}
	return regexp.Compile(pattern + regexp.QuoteMeta(glob[at:]) + "$")
}

func (c *condition) bind(schema *Schema) error {
	key, err := schema.index(c.keyName)
	if err != nil {
		return err
	}
	c.schema, c.key = schema, key
	if c.glob != nil {
		return nil
	}
	text, how := schema.readCanonical(key, c.value)
	if how == lossy && c.operator != "=" && c.operator != "!=" {
		text, how = schema.types[key].forBounds().read(c.value, schema.zone)
	}
	if !how.readable() || !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxValueLength {
		return schema.explain(key, c.value, how)
	}
	c.value = text
	return nil
}

// matches uses only the canonical value, so all spellings of a partition are in or out together.
func (c *condition) matches(value string) bool {
	value, how := c.schema.readCanonical(c.key, value)
	switch {
	case !how.readable():
		return c.operator == "!="
	case c.glob != nil:
		return c.glob.MatchString(value) == (c.operator == "=")
	case c.operator == "=" || c.operator == "!=":
		return (value == c.value) == (c.operator == "=")
	case value == Null || c.value == Null:
		return false
	}
	switch order := c.schema.types[c.key].compare(value, c.value); {
	case order < 0:
		return c.operator[0] == '<'
	case order > 0:
		return c.operator[0] == '>'
	default:
		return strings.HasSuffix(c.operator, "=")
	}
}

// mayMatch reports whether a value with this start can match.
func (c *condition) mayMatch(start string) bool {
	// Only these types are ordered as their texts are.
	if t := c.schema.types[c.key]; !t.verbatim() && t.kind != kindDate {
		return true
	}
	start = c.schema.canonicalStart(c.key, start)
	shared := min(len(start), len(c.value))
	order := strings.Compare(start[:shared], c.value[:shared])
	switch c.operator[0] {
	case '=':
		return order == 0
	case '<':
		return order <= 0
	case '>':
		return order >= 0
	default:
		return true
	}
}

func canonicalDateStart(start string) string {
	read, ok := dashedDate.read(start, false)
	if !ok || read.finest() < year {
		return ""
	}
	return read.start(time.UTC).Format([]string{"2006-", "2006-01-", time.DateOnly}[read.finest()])
}
