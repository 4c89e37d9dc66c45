package partition

import (
	"math/bits"
	"regexp"
	"slices"
)

// Digits with no dashes are an id rather than a time outside these years.
const firstCompactYear, lastCompactYear = 1900, 2999

var (
	dateKeyName  = regexp.MustCompile(`(^|_)(dt|ds|date|day)$`)
	monthKeyName = regexp.MustCompile(`(^|_)(dt|ds|date|month|mon|mth|ym|yyyymm|yearmonth|period)$`)
	hourKeys     = []string{"hour", "hr", "hh", "h"}
	minuteKeys   = []string{"minute", "min", "mi", "mm", "m"}

	dayFormats   = []timeFormat{dashedTime, mustFormat("yyyyMMdd")}
	monthFormats = []timeFormat{mustFormat("yyyy-MM"), mustFormat("yyyyMM")}
	hourFormats  = []timeFormat{
		mustFormat("yyyyMMddHH"), mustFormat("yyyyMMddHHmm"),
		mustFormat("yyyy-MM-dd-HH"), mustFormat("yyyy-MM-dd HH"), mustFormat("yyyy-MM-dd'T'HH"),
	}
)

// guess is a key that may contain a time in one of these formats.
type guess struct {
	key     int
	formats []timeFormat
}

// rankGuesses puts the likeliest first. A month needs a key that is named for it, since 2011-12 may be a season and 200101 a postcode.
func rankGuesses(schema *Schema) []guess {
	var named, days, hours, months []guess
	for key, name := range schema.Keys {
		if schema.types[key].kind == kindDate || dateKeyName.MatchString(name) {
			named = append(named, guess{key, slices.Concat(dayFormats, hourFormats)})
		} else {
			days, hours = append(days, guess{key, dayFormats}), append(hours, guess{key, hourFormats})
		}
		if monthKeyName.MatchString(name) {
			months = append(months, guess{key, monthFormats})
		}
	}
	return slices.Concat(named, days, hours, months)
}

// calendarKeys returns the keys named year, month and day, as far as the table has them.
func calendarKeys(schema *Schema) (keys []int) {
	for _, name := range []string{"year", "month", "day"} {
		key := slices.Index(schema.Keys, name)
		if key < 0 {
			break
		}
		keys = append(keys, key)
	}
	return keys
}

// infer finds the time of a table that states no pattern.
func (c *Clock) infer(prefix Prefix) (Period, Timing) {
	read, period, found := c.inferDate(prefix)
	if !found || !c.refine(prefix, &read, &period) {
		return Period{}, Timeless
	}
	return c.spanning(period, read, read.finest())
}

func (c *Clock) inferDate(prefix Prefix) (fields, Period, bool) {
	byCalendar, used, ok := c.readCalendarKeys(prefix)
	if ok && len(c.calendar) > int(day) {
		return byCalendar, Period{used: used, dated: used}, true
	}
	for _, g := range c.guesses {
		whole := prefix.whole.has(g.key)
		read, ok := g.read(c.inferredText(prefix, g.key), whole)
		switch {
		case !ok:
		case !whole:
			return read, Period{}, true
		case read.finest() > day:
			return read, Period{used: 1 << g.key}, true
		default:
			return read, Period{used: 1 << g.key, dated: 1 << g.key}, true
		}
	}
	return byCalendar, Period{used: used, dated: used}, ok && len(c.calendar) > int(month)
}

// inferredText is the same for all spellings of a whole value.
func (c *Clock) inferredText(prefix Prefix, key int) string {
	if !prefix.whole.has(key) || c.schema.types[key].verbatim() {
		return prefix.Values[key]
	}
	return c.schema.canonical(key, prefix.Values[key])
}

func (c *Clock) readCalendarKeys(prefix Prefix) (read fields, used keySet, ok bool) {
	for i, key := range c.calendar {
		if !prefix.whole.has(key) {
			break
		}
		if !read.setFrom(unit(i), c.inferredText(prefix, key)) {
			return read, 0, false
		}
		used |= 1 << key
	}
	return read, used, true
}

func (g guess) read(text string, whole bool) (fields, bool) {
	for _, format := range g.formats {
		read, ok := format.read(text, whole)
		dashed := format[1].literal != ""
		if ok && (dashed || firstCompactYear <= read.value[year] && read.value[year] <= lastCompactYear) {
			return read, true
		}
	}
	return fields{}, false
}

// finerKeys has, for a unit, the names of the keys that may give it.
var finerKeys = [unitCount][]string{day: {"day"}, hour: hourKeys, minute: minuteKeys}

// refine adds the day, hour and minute keys that follow, and reports whether those that are known form a time.
func (c *Clock) refine(prefix Prefix, read *fields, period *Period) bool {
	if period.used == 0 {
		return true
	}
	for u := read.finest() + 1; u <= minute; u++ {
		key := bits.Len64(uint64(period.used))
		for key < len(c.schema.Keys) && !slices.Contains(finerKeys[u], c.schema.Keys[key]) {
			key++
		}
		if key == len(c.schema.Keys) || !prefix.whole.has(key) {
			break
		}
		if !read.setFrom(u, c.inferredText(prefix, key)) {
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
