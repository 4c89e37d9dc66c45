package partition

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// fitting gives the levels of some paths, all of one depth, to a table's keys.
type fitting struct {
	schema *Schema
	leaves []string
	// times has the fields of each leaf's time.
	times [][]span
	units map[int]unit
	// registered are the values of some partitions, and forms theirs.
	registered [][]string
	forms      []*form
}

func newFitting(schema *Schema, leaves []string, registered [][]string) *fitting {
	f := &fitting{
		schema: schema, leaves: leaves, times: collect(leaves, timeIn), units: schema.unitsByName(),
		registered: registered, forms: schema.formsOf(registered),
	}
	// A key such as date_hour has more than its unit.
	for key, u := range f.units {
		isWhole := u == hour && len(f.units) == 1 && len(f.timeKeys()) == 0
		if known := f.forms[key]; known != nil && known.fields() > 1 || known == nil && isWhole {
			delete(f.units, key)
		}
	}
	return f
}

var yearLast = regexp.MustCompile(`(^|[/=])\d\d?[-_./]\d\d?[-_./](19|20)\d\d($|\D)`)

// onlyDraft fails unless the keys can take the levels in exactly one way.
func (f *fitting) onlyDraft() (draft, error) {
	if every(f.leaves, yearLast.MatchString) {
		return draft{}, errors.New("its dates end with the year, and nothing shows whether the day or the month comes first")
	}
	for _, rank := range f.readings() {
		var drafts []draft
		for _, r := range rank {
			drafts = append(drafts, f.draftsOf(r)...)
		}
		if len(drafts) > 1 {
			return draft{}, errors.New("nothing shows which level of its directories is which key")
		}
		if len(drafts) == 1 {
			return drafts[0], drafts[0].checkConstants()
		}
	}
	return draft{}, errors.New("the levels of its directories do not match the keys " + strings.Join(f.schema.Keys, ", "))
}

// column is a level that has no part of the time, with the name that each leaf has there.
type column struct {
	depth int
	// label begins all of the names, and texts are the rest of each.
	label string
	texts []string
	// slot is where it stands among the draft's.
	slot int
}

// draftsOf returns up to two drafts in which the time is read so.
func (f *fitting) draftsOf(r reading) (drafts []draft) {
	slots, columns, paths, ok := f.cut(r)
	if !ok {
		return nil
	}
	var open []int
	for key := range f.schema.Keys {
		if !slices.Contains(r.keys, key) {
			open = append(open, key)
		}
	}
	f.assign(open, columns, nil, func(taken []int) bool {
		if d, ok := f.draftOf(r, slices.Clone(slots), paths, open, collect(taken, func(i int) column { return columns[i] })); ok {
			drafts = append(drafts, d)
		}
		return len(drafts) < 2
	})
	return drafts
}

// cut divides the paths into literal text, the fields of the time, and columns, whose slots are literal until a key takes them.
// It returns the paths without the levels that are nested. ok is false if they do not divide alike.
func (f *fitting) cut(r reading) (slots []slot, columns []column, paths []string, ok bool) {
	if slices.ContainsFunc(f.times, func(spans []span) bool { return len(spans) < len(r.keys) }) {
		return nil, nil, nil, false
	}
	at := make([]int, len(f.leaves))
	// take moves on in each path, up to an offset.
	take := func(until func(n int, path string) int) []string {
		texts := make([]string, len(at))
		for n, path := range f.leaves {
			end := max(at[n], until(n, path))
			texts[n], at[n] = path[at[n]:end], end
		}
		return texts
	}
	levelEnd := func(n int, path string) int { return at[n] + strings.IndexByte(path[at[n]:]+"/", '/') }
	field, levels := 0, strings.Count(f.leaves[0], "/")+1
	for depth := 0; depth < levels && !f.restIsNested(r, field, at); depth++ {
		if depth > 0 {
			slots = append(slots, slot{literal: take(func(n int, _ string) int { return at[n] + 1 })[0]})
		}
		first := field
		for ; field < len(r.keys) && f.times[0][field].from < levelEnd(0, f.leaves[0]); field++ {
			gaps := take(func(n int, _ string) int { return f.times[n][field].from })
			if !allEqual(gaps) {
				return nil, nil, nil, false
			}
			numbers := take(func(n int, _ string) int { return f.times[n][field].to })
			key := r.keys[field]
			slots = append(slots, slot{literal: gaps[0]}, slot{key: key, field: field - slices.Index(r.keys, key), texts: numbers})
		}
		rest := take(levelEnd)
		if field == first {
			columns = append(columns, newColumn(depth, len(slots), rest))
			slots = append(slots, slot{})
		} else if !allEqual(rest) || hasDigit(rest[0]) {
			return nil, nil, nil, false
		}
		slots = append(slots, slot{literal: rest[0]})
	}
	for n, path := range f.leaves {
		paths = append(paths, path[:at[n]])
	}
	return slots, columns, paths, true
}

// restIsNested reports whether all keys have their levels, and only finer times follow.
func (f *fitting) restIsNested(r reading, field int, at []int) bool {
	if !r.mayNest || field < len(r.keys) {
		return false
	}
	for n, spans := range f.times {
		if spans[len(spans)-1].to < len(f.leaves[n]) || at[n] == len(f.leaves[n]) {
			return false
		}
	}
	// With a key left over, those levels may as well be its values.
	hasLevel := func(key int) bool {
		above := strings.Split(f.leaves[0][:f.times[0][0].from], "/")
		isNamed := func(name string) bool { return f.names(key, newColumn(-1, 0, []string{name})) }
		return slices.Contains(r.keys, key) || slices.ContainsFunc(above, isNamed)
	}
	for key := range f.schema.Keys {
		if !hasLevel(key) {
			return false
		}
	}
	return true
}

var labelSyntax = regexp.MustCompile(`^[\pL\pN_.-]+=`)

func newColumn(depth, slot int, names []string) column {
	label := labelSyntax.FindString(names[0])
	if !every(names, func(name string) bool { return strings.HasPrefix(name, label) }) {
		label = ""
	}
	return column{depth, label, collect(names, func(name string) string { return name[len(label):] }), slot}
}

// assign gives each open key a column, in every way that leaves only constants over, until found returns false.
func (f *fitting) assign(open []int, columns []column, taken []int, found func(taken []int) bool) bool {
	if len(taken) == len(open) {
		for i, c := range columns {
			if !slices.Contains(taken, i) && (!allEqual(c.texts) || f.isInTime(c)) {
				return true
			}
		}
		return found(taken)
	}
	key := open[len(taken)]
	// What is known to belong together takes nothing else.
	isNamed := slices.ContainsFunc(columns, func(c column) bool { return f.names(key, c) })
	for i, c := range columns {
		isClaimed := slices.ContainsFunc(open, func(other int) bool { return f.names(other, c) })
		mayTake := f.names(key, c) || !isNamed && !isClaimed && f.mayGuess(key, c, columns)
		if mayTake && !slices.Contains(taken, i) && f.holds(key, c) && !f.assign(open, columns, append(taken, i), found) {
			return false
		}
	}
	return true
}

// isInTime reports whether the column spells a time, or a part of the paths' own.
func (f *fitting) isInTime(c column) bool {
	isHere := func(s span) bool { return strings.Count(f.leaves[0][:s.from], "/") == c.depth }
	return slices.ContainsFunc(f.times[0], isHere) || len(timeIn(c.texts[0])) > 0 && !awsAccount.MatchString(c.texts[0])
}

var (
	awsAccount = regexp.MustCompile(`^\d{12}$`)
	// knownLevels are those of AWS's logs: what a key's name has, and what its values look like.
	knownLevels = []struct{ key, value *regexp.Regexp }{
		{regexp.MustCompile(`account`), awsAccount},
		{regexp.MustCompile(`region`), regexp.MustCompile(`^([a-z]{2}(-[a-z]+){1,2}-\d|cloudfront)$`)},
		{regexp.MustCompile(`org`), regexp.MustCompile(`^o-[a-z0-9]{10,32}$`)},
		{regexp.MustCompile(`type`), regexp.MustCompile(`^(alert|flow|tls)$`)},
	}
	// plainWords name a level that only groups files.
	plainWords = strings.Fields(`awslogs cloudtrail elasticloadbalancing vpcflowlogs waflogs network-firewall
		topics data raw logs log events incoming input output export exports landing daily hourly files parquet json csv`)
)

// names reports whether something shows that the column is the key's: its label, its values, or the key's number.
func (f *fitting) names(key int, c column) bool {
	name := f.schema.Keys[key]
	if match := crawledKey.FindStringSubmatch(name); match != nil {
		return match[1] == strconv.Itoa(c.depth)
	}
	isRegistered := func(value string) bool { return !isNumber(value) && slices.Contains(c.texts, value) }
	for _, known := range knownLevels {
		if known.key.MatchString(name) && every(c.texts, known.value.MatchString) {
			return true
		}
	}
	return labelNames(c.label, name) || slices.ContainsFunc(f.schema.column(f.registered, key), isRegistered)
}

// mayGuess reports whether the key could have a column that nothing shows to be its own.
func (f *fitting) mayGuess(key int, c column, columns []column) bool {
	if crawledKey.MatchString(f.schema.Keys[key]) {
		return false
	}
	if untimedKeyName.MatchString(f.schema.Keys[key]) && every(c.texts, func(text string) bool { return len(timeIn(text)) > 2 }) {
		return false
	}
	if !allEqual(c.texts) {
		return true
	}
	text := strings.ToLower(c.texts[0])
	for _, known := range knownLevels {
		if known.value.MatchString(text) {
			return false
		}
	}
	return !slices.Contains(plainWords, text) && len(asideWordsIn(text)) == 0
}

// holds reports whether every name in the column is a value of the key, by its type, its name and its registered values.
func (f *fitting) holds(key int, c column) bool {
	u, isUnit := f.units[key]
	return every(f.bare(key, c).texts, func(text string) bool {
		value := f.schema.unescape(text)
		switch {
		case f.schema.checkDirectoryValue(key, value) != nil:
			return false
		case f.forms[key] != nil:
			return f.forms[key].fits(f.schema.canonical(key, value))
		case isUnit:
			return new(fields).setFrom(u, value)
		}
		stated, _ := f.statedFields(key)
		isTime := len(timeIn(value)) >= max(stated, 2) || epochTime.MatchString(value)
		return isTime || !f.isTimeKey(key) || labelNames(c.label, f.schema.Keys[key])
	})
}

var wordBeforeNumber, epochTime = regexp.MustCompile(`^\pL+[-_]?`), regexp.MustCompile(`^(\d{10}|\d{13})$`)

// bare takes a word such as the h of h07 for a label too, where the key needs a number.
func (f *fitting) bare(key int, c column) column {
	word := wordBeforeNumber.FindString(c.texts[0])
	u, isUnit := f.units[key]
	isNumbered := func(text string) bool { return strings.HasPrefix(text, word) && isNumber(text[len(word):]) }
	isLabel := isUnit && namesUnit(strings.TrimRight(word, "-_"), u) || !isUnit && f.schema.types[key].kind == kindInteger
	if isLabel && every(c.texts, isNumbered) {
		c.label, c.texts = c.label+word, collect(c.texts, func(text string) string { return text[len(word):] })
	}
	return c
}

// draftOf works out each path's values, with the open keys in these columns.
func (f *fitting) draftOf(r reading, slots []slot, paths []string, open []int, columns []column) (draft, bool) {
	d := draft{schema: f.schema, ownValues: true}
	for n, path := range paths {
		values := make([]string, len(f.schema.Keys))
		for _, key := range slices.Compact(slices.Clone(r.keys)) {
			first := slices.Index(r.keys, key)
			count := len(slices.DeleteFunc(slices.Clone(r.keys), func(other int) bool { return other != key }))
			values[key] = f.valueOfTime(key, path, f.times[n][first:first+count])
		}
		for i, key := range open {
			values[key] = f.schema.unescape(f.bare(key, columns[i]).texts[n])
		}
		d.samples = append(d.samples, Sample{values, path})
	}
	d.forms = f.schema.formsOf(valuesOf(d.samples))
	for i, key := range open {
		c := f.bare(key, columns[i])
		slots[c.slot], slots[c.slot+1] = slot{literal: c.label}, slot{key: key, texts: c.texts}
	}
	d.slots = joinLiterals(slots)
	for _, key := range r.keys {
		if d.forms[key] == nil || d.forms[key].fields() < len(d.slotsOf(key)) {
			return d, false
		}
	}
	return d, true
}
