package partition

import (
	"regexp"
	"slices"
	"strings"
)

// timeGap is what may stand between two fields of a time in a path. It captures the label of a level.
var timeGap = regexp.MustCompile(`^(?:[-_. T:]|%3A|/(?:([A-Za-z][\w-]*?)[-_=]?)?)$`)

// timeIn returns the fields of the longest time in a path, and of two such the deeper.
func timeIn(path string) (longest []span) {
	joins := func(gap string, next unit) bool {
		match := timeGap.FindStringSubmatch(gap)
		return match != nil && (match[1] == "" || namesUnit(match[1], next))
	}
	for _, run := range digitRuns.FindAllStringIndex(path, -1) {
		if spans := timeSpans(path, run[0], year, joins); len(spans) >= len(longest) {
			longest = spans
		}
	}
	return longest
}

// reading gives the leading fields of the paths' time to keys. With none, every key takes a whole level.
type reading struct {
	// keys has the key of each field.
	keys []int
	// mayNest says that the keys' names end the time here, so that finer levels below are no part of it.
	mayNest bool
}

var (
	// timeKeyName is that of a key that may have a whole time, and hourKeyName that of one down to the hour.
	timeKeyName = regexp.MustCompile(`(^|_)(dt|ds|ts|pt|ymd|yyyymmdd|period)(_|$)|date|time|day|month|hour|(^|_)(ym|yyyymm|ymdh)$`)
	hourKeyName = regexp.MustCompile(`hour|hr$|hh$|ymdh$`)
	dayKeyName  = regexp.MustCompile(`(date|day|ymd|yyyymmdd|(^|_)(dt|ds))_?$`)
	// anyUnitKeyName is that of a key that mostly has a day, and may have any time.
	anyUnitKeyName = regexp.MustCompile(`(^|_)(dt|ds)_?$`)
	// untimedKeyName is that of a key that has no time, whatever the directories spell.
	untimedKeyName = regexp.MustCompile(
		`region|country|city|state|account|customer|client|tenant|supplier|vendor|source|host|store|shard|name|type|topic|(^|_)id$`)
)

// readings returns the ways to share the time among the keys, in ranks: a later one counts only if no earlier one fits.
func (f *fitting) readings() [3][]reading {
	var ranks [3][]reading
	ranks[2] = []reading{{}}
	byUnit := map[unit]int{}
	for key, u := range f.units {
		byUnit[u] = key
	}
	// chain adds the keys of the next units.
	chain := func(keys []int) []int {
		for key, named := byUnit[unit(len(keys))]; named; key, named = byUnit[unit(len(keys))] {
			keys = append(keys, key)
		}
		return keys
	}
	if keys := chain(nil); len(keys) > 0 {
		ranks[0] = []reading{{keys, true}}
		return ranks
	}
	for _, key := range f.timeKeys() {
		stated, only := f.statedFields(key)
		for count := 2; count <= int(second)+1; count++ {
			keys := chain(slices.Repeat([]int{key}, count))
			if count == stated {
				ranks[0] = append(ranks[0], reading{keys, true})
			} else if !only {
				ranks[1] = append(ranks[1], reading{keys, false})
			}
		}
	}
	return ranks
}

// timeKeys are those that could have a whole time: by type, values or name, or else any that is not named for something else.
func (f *fitting) timeKeys() []int {
	var named, others []int
	for key, name := range f.schema.Keys {
		_, isUnit := f.units[key]
		switch {
		case isUnit || crawledKey.MatchString(name) || len(f.registered) > 0 && f.forms[key] == nil:
		case f.isTimeKey(key):
			named = append(named, key)
		case !untimedKeyName.MatchString(name):
			others = append(others, key)
		}
	}
	if len(named) > 0 {
		return named
	}
	return others
}

func (f *fitting) isTimeKey(key int) bool {
	return f.schema.types[key].isTime() || f.forms[key] != nil || timeKeyName.MatchString(f.schema.Keys[key])
}

// statedFields returns how many fields a key's values, type or name call for, or 0; and whether no other count will do.
func (f *fitting) statedFields(key int) (count int, only bool) {
	name, kind := f.schema.Keys[key], f.schema.types[key].kind
	switch {
	case kind == kindTimestamp:
		return 0, false
	case f.forms[key] != nil:
		return f.forms[key].fields(), true
	case kind == kindDate:
		return 3, true
	case hourKeyName.MatchString(name):
		return 4, true
	case dayKeyName.MatchString(name):
		return 3, !anyUnitKeyName.MatchString(name)
	case monthKeyName.MatchString(name) && name != "period":
		return 2, true
	}
	return 0, false
}

// usualForm is how a key of its type spells so many fields, if nothing shows another way.
func (s *Schema) usualForm(key, fields int) *form {
	gaps := []string{"", "-", "-", "-", "-", "-"}[:fields]
	switch s.types[key].kind {
	case kindDate:
		gaps = []string{"", "-", "-"}
	case kindTimestamp:
		gaps = []string{"", "-", "-", " ", ":", ":"}
	case kindInteger:
		gaps = make([]string, fields)
	}
	return &form{gaps: append(gaps, ""), padded: true}
}

// valueOfTime spells a key's fields as the registered values do, or else as one directory does, or else as is usual.
func (f *fitting) valueOfTime(key int, path string, spans []span) string {
	numbers := collect(spans, func(s span) string { return path[s.from:s.to] })
	if known := f.forms[key]; known != nil {
		return known.join(numbers)
	}
	text := f.schema.unescape(path[spans[0].from:spans[len(spans)-1].to])
	isPadded := every(numbers, func(number string) bool { return len(number) > 1 })
	if len(spans) == 1 || f.schema.types[key].isText() && !strings.Contains(text, "/") && isPadded {
		return text
	}
	_, gaps := splitTime(text, year)
	if f.schema.types[key].isText() && gaps != nil && !strings.Contains(text, "/") {
		return (&form{gaps: gaps, padded: true}).join(numbers)
	}
	return f.schema.usualForm(key, len(spans)).join(numbers)
}
