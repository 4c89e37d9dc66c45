package partition

import (
	"regexp"
	"slices"
	"strings"
)

// Settles reports whether the prefix has a whole value for each key that the filter names.
func (f *Filter) Settles(prefix Prefix) bool {
	return !slices.ContainsFunc(f.conditions, func(c condition) bool { return !prefix.whole.has(c.key) })
}

// IsWiderThan reports whether a directory says something about a key that the filter leaves open.
// root is the layout's, whose values no directory gives.
func (f *Filter) IsWiderThan(prefix, root Prefix) bool {
	for key, value := range prefix.Values {
		named := slices.ContainsFunc(f.conditions, func(c condition) bool { return c.key == key })
		if !named && value != root.Values[key] {
			return true
		}
	}
	return false
}

// SharesKey reports whether a --where is about a key that an --expect gives a value. It is false if either is malformed.
func SharesKey(expect, where string) bool {
	expected, _ := parseExpect(expect)
	c, _ := parseCondition(where)
	return slices.ContainsFunc(expected, func(e condition) bool { return strings.EqualFold(e.keyName, c.keyName) })
}

// timeLike is a value that starts with a number or has a year. A name such as eu-west-1 is not.
var timeLike = regexp.MustCompile(`^\d|\d{4}`)

// MayNameTime reports whether an --expect could give a partition time.
func MayNameTime(expect string) bool {
	expected, _ := parseExpect(expect)
	return slices.ContainsFunc(expected, func(e condition) bool { return timeLike.MatchString(e.value) })
}
