package partition

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// LeastSamples is how many partitions it takes to learn a layout.
const LeastSamples = 3

// ErrUnsettled is wrapped by those errors of Learn that further samples could end.
var ErrUnsettled = errors.New("the registered partitions do not settle it")

// Learnt is a layout that registered partitions show.
type Learnt struct {
	// Layout takes a key that has one value in all samples for that constant. open lets it have any.
	*Layout
	open *Layout
}

// Disputes reports whether a directory is a partition's, or above one, only if such a key is no constant.
// Then two templates read the tree differently, and neither may be used.
func (l *Learnt) Disputes(path string) bool {
	_, asConstant := l.follow(path)
	_, asKey := l.open.follow(path)
	return asKey && !asConstant
}

// Learn returns the one template that turns each sample's values into its path, and its path into its values.
func Learn(schema *Schema, samples []Sample) (*Learnt, error) {
	samples = schema.withoutNull(samples)
	if len(samples) < LeastSamples {
		return nil, fmt.Errorf("%w: fewer than %d lie in the table's tree", ErrUnsettled, LeastSamples)
	}
	d, err := onlyDraft(schema, samples)
	if err != nil {
		return nil, err
	}
	open := d.layout(false)
	if open == nil {
		return nil, errNoTemplate
	}
	constant := slices.Clone(open.guard)
	for key := range constant {
		if values := schema.column(valuesOf(samples), key); allEqual(values) && d.forms[key] == nil && !d.isLabelled(key) {
			constant[key] = func(value string) bool { return value == values[0] }
		}
	}
	return &Learnt{open.withGuard(constant), open}, nil
}

func (s *Schema) withoutNull(samples []Sample) []Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(sample Sample) bool {
		return slices.ContainsFunc(sample.Values, s.isNullName)
	})
}

var errNoTemplate = errors.New("no one template gives the locations of the registered partitions")

// onlyDraft fails unless the paths can be made from the values in exactly one way.
func onlyDraft(schema *Schema, samples []Sample) (draft, error) {
	s := search{draft: draft{schema: schema, samples: samples, forms: schema.formsOf(valuesOf(samples))}, steps: mostSteps}
	for key := range schema.Keys {
		s.addAtoms(key)
	}
	s.extend(make([]int, len(samples)))
	switch {
	case len(s.found) > 1 || s.steps < 0:
		return draft{}, fmt.Errorf("%w: more than one template gives their locations", ErrUnsettled)
	case len(s.found) == 0:
		return draft{}, errNoTemplate
	}
	s.slots = s.found[0]
	return s.draft, s.checkConstants()
}

// checkConstants declines a last level such as run=7, which is the same in all samples and will not stay so.
func (d draft) checkConstants() error {
	if _, last, deeper := strings.Cut(d.slots[len(d.slots)-1].literal, "/"); deeper && hasDigit(last) {
		return fmt.Errorf("the files lie in subdirectories such as %s, which only their writer can choose", last)
	}
	return nil
}

// mostSteps bounds the search where very many fields are equal.
const mostSteps = 100_000

// search matches all the paths at once, from left to right, with literal text and with each atom at most once.
type search struct {
	draft
	atoms []atom
	found [][]slot
	steps int
}

// atom is a key's value, or one field of it.
type atom struct {
	key, field int
	// spellings are the ways in which paths could write it, each with a text for every sample.
	spellings [][]string
	// optional says that it is at its start in every sample, as the seconds of an hour are, so that paths may leave it out.
	optional bool
	used     bool
}

// mostPadding is the widest that a path is taken to pad a number to.
const mostPadding = 12

func (s *search) addAtoms(key int) {
	values, f := s.schema.column(valuesOf(s.samples), key), s.forms[key]
	add := func(a atom, texts []string, spellers ...func(string) string) {
		for _, spell := range spellers {
			spelt := collect(texts, spell)
			if !slices.ContainsFunc(a.spellings, func(known []string) bool { return slices.Equal(known, spelt) }) {
				a.spellings = append(a.spellings, spelt)
			}
		}
		s.atoms = append(s.atoms, a)
	}
	if f == nil {
		hiveEscape := func(value string) string { return string(appendEscaped(nil, value)) }
		spellers := []func(string) string{strings.Clone, url.PathEscape, hiveEscape}
		for width := 2; width <= mostPadding && s.schema.types[key].kind == kindInteger; width++ {
			spellers = append(spellers, func(number string) string { return pad(number, width) })
		}
		add(atom{key: key}, values, spellers...)
		return
	}
	for field := range f.fields() {
		numbers := collect(values, func(value string) string { all, _ := splitTime(value, f.first); return all[field] })
		optional := field > 0 && allEqual(numbers) && numbers[0] == f.floor(field)
		add(atom{key: key, field: field, optional: optional}, numbers, unpad, func(number string) string { return pad(number, 2) })
	}
}

// extend goes on from an offset in each path.
func (s *search) extend(at []int) {
	if s.steps--; s.steps < 0 || len(s.found) > 1 {
		return
	}
	if s.atEnd(at) {
		s.keepIfComplete()
		return
	}
	for i := range s.atoms {
		if a := &s.atoms[i]; !a.used && !s.interrupts(a.key) {
			a.used = true
			for _, texts := range a.spellings {
				s.try(at, slot{key: a.key, field: a.field, texts: texts})
			}
			a.used = false
		}
	}
	// A word or a number is literal as a whole or not at all.
	if rest := s.samples[0].Path[at[0]:]; rest != "" {
		_, length := utf8.DecodeRuneInString(rest)
		for length < len(rest) && continues(rest, length) {
			length++
		}
		s.try(at, slot{literal: rest[:length]})
	}
}

// continues reports whether an offset lies inside a word or a number.
func continues(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	both := func(is func(rune) bool) bool { return is(before) && is(after) }
	return !utf8.RuneStart(text[at]) || both(unicode.IsLetter) || both(unicode.IsDigit)
}

func (s *search) try(at []int, next slot) {
	after := make([]int, len(at))
	for n, sample := range s.samples {
		text := next.literal
		if !next.isLiteral() {
			text = next.texts[n]
		}
		after[n] = at[n] + len(text)
		if text == "" || !strings.HasPrefix(sample.Path[at[n]:], text) {
			return
		}
		// Only a value, or a field of full width, can be told from the digits or letters that it touches.
		touches := continues(sample.Path, at[n]) || after[n] < len(sample.Path) && continues(sample.Path, after[n])
		if touches && (next.isLiteral() || s.forms[next.key] != nil && len(text) < 2) {
			return
		}
	}
	s.slots = append(s.slots, next)
	s.extend(after)
	s.slots = s.slots[:len(s.slots)-1]
}

// interrupts reports whether a field of the key would come among those of another time, as in 203003/20300302.
func (s *search) interrupts(key int) bool {
	isTime := func(key int) bool { return s.forms[key] != nil && s.forms[key].fields() > 1 }
	return isTime(key) && slices.ContainsFunc(s.atoms, func(a atom) bool {
		return a.key != key && isTime(a.key) && !a.used && !a.optional && len(s.slotsOf(a.key)) > 0
	})
}

func (s *search) atEnd(at []int) bool {
	for n, sample := range s.samples {
		if at[n] < len(sample.Path) {
			return false
		}
	}
	return true
}

// keepIfComplete lets paths leave out only the last fields of a time.
func (s *search) keepIfComplete() {
	for i, a := range s.atoms {
		if !a.used && !a.optional || a.used && a.field > 0 && !s.atoms[i-1].used {
			return
		}
	}
	s.found = append(s.found, joinLiterals(s.slots))
}

func joinLiterals(slots []slot) (joined []slot) {
	for _, s := range slots {
		switch last := len(joined) - 1; {
		case s.isLiteral() && s.literal == "":
		case s.isLiteral() && last >= 0 && joined[last].isLiteral():
			joined[last].literal += s.literal
		default:
			joined = append(joined, s)
		}
	}
	return joined
}
