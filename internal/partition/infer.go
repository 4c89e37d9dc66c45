package partition

import (
	"math/bits"
	"slices"
)

// Eight digits outside these years are an id rather than a date.
const firstCompactYear, lastCompactYear = 1900, 2999

// inferDate finds the date of a table that states no pattern.
func (c *Clock) inferDate(prefix Prefix) (fields, Period, Timing) {
	if read, used, ok := c.readCalendarKeys(prefix); ok {
		return read, Period{used: used, dated: used}, Timed
	}
	for _, key := range c.dateKeys {
		whole := prefix.whole.has(key)
		read, ok := readDate(prefix.Values[key], whole)
		switch {
		case !ok:
		case !whole:
			return read, Period{}, Timed
		case read.finest() > day:
			return read, Period{used: 1 << key}, Timed
		default:
			return read, Period{used: 1 << key, dated: 1 << key}, Timed
		}
	}
	return fields{}, Period{}, Timeless
}

func (c *Clock) readCalendarKeys(prefix Prefix) (read fields, used keySet, ok bool) {
	for i, key := range c.calendar {
		if !prefix.whole.has(key) {
			break
		}
		if !read.setFrom(unit(i), prefix.Values[key]) {
			return read, 0, false
		}
		used |= 1 << key
	}
	return read, used, c.calendar != nil
}

func readDate(text string, whole bool) (fields, bool) {
	if read, ok := dashedTime.read(text, whole); ok {
		return read, true
	}
	read, ok := compactDate.read(text, whole)
	return read, ok && firstCompactYear <= read.value[year] && read.value[year] <= lastCompactYear
}

// inferTimeOfDay adds the hour and minute keys that follow the date, and
// reports whether those that are known hold a time.
func (c *Clock) inferTimeOfDay(prefix Prefix, read *fields, period *Period) bool {
	if period.used == 0 {
		return true
	}
	for i, names := range [...][]string{hourKeys, minuteKeys} {
		key := bits.Len64(uint64(period.used))
		for key < len(c.schema.Keys) && !slices.Contains(names, c.schema.Keys[key]) {
			key++
		}
		if key == len(c.schema.Keys) || !prefix.whole.has(key) {
			break
		}
		if !read.setFrom(hour+unit(i), prefix.Values[key]) {
			return false
		}
		period.used |= 1 << key
	}
	return true
}

func (f *fields) setFrom(u unit, text string) bool {
	minDigits, maxDigits := 1, 2
	if u == year {
		minDigits, maxDigits = 4, 4
	}
	number, digits := leadingNumber(text, maxDigits)
	f.set(u, number)
	return digits == len(text) && digits >= minDigits && f.valid()
}
