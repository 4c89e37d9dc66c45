package partition

import (
	"slices"
	"strings"
)

// maxPadding is the most zeros that a number can have lost: 0000 as HHmm is registered as 0.
const maxPadding = 3

// fromAnySpelling reads the pattern so that a partition has one time, whether its
// values come from its directory (hour=08) or from its registered name (hour=8).
func (c *Clock) fromAnySpelling(prefix Prefix) (Period, Timing) {
	prefix = c.withCanonical(prefix, keyType.isTime)
	period, timing := c.fromPattern(prefix)
	if timing != Timeless {
		return period, timing
	}
	isInteger := func(t keyType) bool { return t.kind == kindInteger }
	prefix = c.withCanonical(prefix, isInteger).Clone()
	for i, p := range c.pattern {
		if p.literal != "" || !prefix.whole.has(p.index) || !isInteger(c.schema.types[p.index]) {
			continue
		}
		digits := prefix.Values[p.index]
		for zeros := 1; zeros <= maxPadding && !c.fillsItsFields(prefix, i); zeros++ {
			prefix.Values[p.index] = strings.Repeat("0", zeros) + digits
		}
	}
	return c.fromPattern(prefix)
}

// withCanonical respells the whole values of some types, and copies the prefix only if that changes one.
func (c *Clock) withCanonical(prefix Prefix, chosen func(keyType) bool) Prefix {
	for key, value := range prefix.Values {
		if !prefix.whole.has(key) || !chosen(c.schema.types[key]) {
			continue
		}
		if text := c.schema.canonical(key, value); text != value {
			prefix = prefix.Clone()
			prefix.Values[key] = text
		}
	}
	return prefix
}

// fillsItsFields reports whether the pattern's piece at this position ends where a field of the format does.
func (c *Clock) fillsItsFields(prefix Prefix, position int) bool {
	if !slices.ContainsFunc(c.pattern[position+1:], piece.isValue) {
		_, timing := c.fromPattern(prefix)
		return timing != Timeless
	}
	text, _ := fill(c.pattern[:position+1], prefix.value)
	read, ok := c.format.read(text, false)
	return ok && slices.Contains(read.to[:], len(text))
}
