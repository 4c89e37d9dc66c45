package partition

import (
	"regexp"
	"slices"
)

// unitKeys has, for a unit, the names of the keys that give it as a number.
var unitKeys = [unitCount][]string{year: {"year"}, month: {"month"}, day: {"day"}, hour: hourKeys, minute: minuteKeys}

// IsTime reports whether the key's value spells a time, or a part of the partition's.
func (c *Clock) IsTime(values []string, key int) bool {
	prefix := Whole(values)
	if period, timing := c.Period(prefix); timing == Timed && period.Uses(key) {
		return true
	}
	text := c.inferredText(prefix, key)
	for _, g := range c.guesses {
		if _, ok := g.read(text, true); ok && g.key == key {
			return true
		}
	}
	for u, names := range unitKeys {
		if slices.Contains(names, c.schema.Keys[key]) && new(fields).setFrom(unit(u), text) {
			return true
		}
	}
	return false
}

var digitRuns = regexp.MustCompile(`\d+`)

// maxDigitRuns is enough for a time to the second, with another as its extra text.
const maxDigitRuns = 12

// TimeWithin returns the longest time that the key's value has among other text, as 2030-03-02_bak does; or "".
func (c *Clock) TimeWithin(values []string, key int) (found string) {
	value := values[key]
	runs := digitRuns.FindAllStringIndex(value, maxDigitRuns)
	if len(runs) == 0 || !c.schema.types[key].isText() || c.IsTime(values, key) {
		return ""
	}
	trimmed := slices.Clone(values)
	for i, first := range runs {
		for _, last := range runs[i:] {
			// A time may also begin with a month's name.
			for _, start := range []int{0, first[0]} {
				trimmed[key] = value[start:last[1]]
				if len(trimmed[key]) > len(found) && c.IsTime(trimmed, key) {
					found = trimmed[key]
				}
			}
		}
	}
	return found
}
