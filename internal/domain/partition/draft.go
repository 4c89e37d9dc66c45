package partition

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Sample is a partition's values, and the path of its directory below the root.
type Sample struct {
	Values []string
	Path   string
}

func valuesOf(samples []Sample) [][]string {
	return collect(samples, func(sample Sample) []string { return sample.Values })
}

// slot is a stretch of the samples' paths: literal text, or what they spell of a key.
type slot struct {
	literal string
	// field is that of the key's form. It is 0 where the slot has the whole value.
	key, field int
	// texts has the stretch of each sample. It is nil for literal text.
	texts []string
}

func (s slot) isLiteral() bool { return s.texts == nil }

// draft is a layout that was found in samples, and has yet to be written in the notation of --layout.
type draft struct {
	schema  *Schema
	samples []Sample
	forms   []*form
	slots   []slot
	// ownValues says that the values were made from the paths, so that their padding is ours to choose.
	ownValues bool
}

// layout returns nil unless the notation can say the draft, so that each sample's path gives its values.
// strict spells out every field and width, which lets fewer names fit.
func (d draft) layout(strict bool) *Layout {
	text, values := d.notation(strict)
	l, err := NewLayout(d.schema, text, values)
	if err != nil {
		return nil
	}
	l.guard = d.schema.newGuard(valuesOf(d.samples), d.forms, d.isLabelled)
	if slices.ContainsFunc(d.samples, func(sample Sample) bool { return !l.gives(sample) }) {
		return nil
	}
	l.template.TimePattern, l.template.TimeFormat = d.schema.timeOf(d.forms, d.samples[0].Values)
	return l
}

var fieldNames = [unitCount]string{"y", "m", "d", "h", "min", "s"}

func (d draft) notation(strict bool) (layout string, values []string) {
	slots, texts := slices.Clone(d.slots), make([]string, len(d.slots))
	for i, s := range slots {
		texts[i] = s.literal
	}
	taken := slices.Clone(d.schema.Keys)
	for key, name := range d.schema.Keys {
		own := d.slotsOf(key)
		first, last := own[0], own[len(own)-1]
		f := d.forms[key]
		if isPlaceholder(name) && (f == nil || !strict && d.isVerbatim(key, first, last)) {
			clear(texts[first : last+1])
			texts[first] = "{" + name + "}"
			continue
		}
		pieces := make([]string, len(own))
		for _, i := range own {
			placeholder := name
			if !isPlaceholder(name) {
				placeholder = freeName(&taken, "key")
			}
			if f != nil && f.fields() > 1 {
				placeholder = freeName(&taken, fieldNames[slots[i].field])
			}
			texts[i] = withWidth(placeholder, d.widthInPath(i, strict))
			pieces[slots[i].field] = withWidth(placeholder, 0)
			if d.widthInPath(i, strict) == 0 {
				pieces[slots[i].field] = withWidth(placeholder, d.widthInValue(i))
			}
		}
		if value := d.valueTemplate(key, pieces); value != "{"+name+"}" {
			values = append(values, name+"="+value)
		}
	}
	return strings.Join(texts, ""), values
}

func (d draft) slotsOf(key int) (own []int) {
	for i, s := range d.slots {
		if !s.isLiteral() && s.key == key {
			own = append(own, i)
		}
	}
	return own
}

// isVerbatim reports whether the key has a level to itself, in which the slots from first to last spell its whole value.
func (d draft) isVerbatim(key, first, last int) bool {
	for n, sample := range d.samples {
		text := ""
		for _, s := range d.slots[first : last+1] {
			if text += s.literal; !s.isLiteral() {
				text += s.texts[n]
			}
		}
		spelt := d.schema.canonical(key, d.schema.unescape(text))
		if strings.Contains(text, "/") || spelt != d.schema.canonical(key, sample.Values[key]) {
			return false
		}
	}
	return !d.sharesLevel(first)
}

// sharesLevel reports whether the slot's level has a part of another key.
func (d draft) sharesLevel(i int) bool {
	for _, step := range []int{-1, 1} {
		for n := i + step; 0 <= n && n < len(d.slots) && !strings.Contains(d.slots[n].literal, "/"); n += step {
			if !d.slots[n].isLiteral() && d.slots[n].key != d.slots[i].key {
				return true
			}
		}
	}
	return false
}

// widthInPath is 0 unless the slot is a field of one width, and something calls for that to be said.
func (d draft) widthInPath(i int, strict bool) int {
	s := d.slots[i]
	touches := i > 0 && !d.slots[i-1].isLiteral() || i+1 < len(d.slots) && !d.slots[i+1].isLiteral()
	isShort := func(text string) bool { return len(text) < 2 }
	if d.forms[s.key] == nil || slices.ContainsFunc(s.texts, isShort) || !strict && !touches && !d.sharesLevel(i) {
		return 0
	}
	return len(s.texts[0])
}

// widthInValue is 2 for a field that the values pad and the paths may not.
func (d draft) widthInValue(i int) int {
	s := d.slots[i]
	f := d.forms[s.key]
	if f == nil || !f.padded || f.first+unit(s.field) == year {
		return 0
	}
	var texts []string
	for _, other := range d.slotsOf(s.key) {
		texts = append(texts, d.slots[other].texts...)
	}
	mayBeShort := d.ownValues && f.fields() > 1 && !slices.ContainsFunc(texts, hasLeadingZero)
	if mayBeShort || slices.ContainsFunc(texts, func(text string) bool { return len(text) < 2 }) {
		return 2
	}
	return 0
}

// valueTemplate takes the placeholders of the key's leading fields.
func (d draft) valueTemplate(key int, pieces []string) string {
	f := d.forms[key]
	if f == nil {
		return pieces[0]
	}
	return f.join(pieces)
}

// isLabelled reports whether the paths say the key's name before its value, as aws-region= does for region.
func (d draft) isLabelled(key int) bool {
	first := d.slotsOf(key)[0]
	return first > 0 && labelNames(d.slots[first-1].literal, d.schema.Keys[key])
}

var notAlphanumeric = regexp.MustCompile(`[^\pL\pN]+`)

// wordsOf splits a name at its punctuation, in lower case.
func wordsOf(name string) []string {
	return strings.Fields(notAlphanumeric.ReplaceAllString(strings.ToLower(name), " "))
}

// labelNames reports whether a text ends with the key's name and a sign, within one level.
func labelNames(text, key string) bool {
	label, name := wordsOf(text[strings.LastIndexByte(text, '/')+1:]), wordsOf(key)
	return len(name) > 0 && len(label) >= len(name) && slices.Equal(label[len(label)-len(name):], name)
}

func isPlaceholder(name string) bool {
	return placeholderSyntax.FindString("{"+name+"}") == "{"+name+"}"
}

func withWidth(placeholder string, width int) string {
	if width == 0 {
		return "{" + placeholder + "}"
	}
	return fmt.Sprintf("{%s:%d}", placeholder, width)
}

func freeName(taken *[]string, wanted string) string {
	name := wanted
	for n := 2; slices.Contains(*taken, name); n++ {
		name = fmt.Sprint(wanted, n)
	}
	*taken = append(*taken, name)
	return name
}

// timeOf returns the pattern and format of the finest time that the forms spell, or "" if that is inferred anyway.
func (s *Schema) timeOf(forms []*form, sample []string) (pattern, format string) {
	var finest unit
	for key, f := range forms {
		if f == nil || f.first != year {
			continue
		}
		keys, formats, next := []string{"$" + s.Keys[key]}, []string{f.javaFormat()}, unit(f.fields())
		for other, g := range forms {
			if g != nil && g.first == next {
				keys, formats, next = append(keys, "$"+s.Keys[other]), append(formats, g.javaFormat()), next+1
			}
		}
		if next > max(finest, day) || next == day && finest == 0 {
			pattern, format, finest = strings.Join(keys, " "), strings.Join(formats, " "), next
		}
	}
	spelt, timed := s.periodOf(pattern, format, sample)
	if inferred, known := s.periodOf("", "", sample); !timed || known && inferred.Length() <= spelt.Length() {
		return "", ""
	}
	return pattern, format
}

func (s *Schema) periodOf(pattern, format string, values []string) (Period, bool) {
	clock, err := NewClock(s, pattern, format, time.UTC)
	if err != nil {
		return Period{}, false
	}
	clock.AnySpelling = true
	period, timing := clock.Period(Whole(values))
	return period, timing == Timed
}

func collect[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

func allEqual(texts []string) bool {
	return every(texts, func(text string) bool { return text == texts[0] })
}
