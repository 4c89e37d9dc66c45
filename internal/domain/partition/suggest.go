package partition

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Survey is what a bounded walk saw of a tree, as paths below the root.
type Survey struct {
	// Seen are all the directories whose names were seen, and Leaves those of them with files and no subdirectory.
	Seen, Leaves []string
}

// Suggestion is a layout for a person to review. It is sound as a given layout, with no guard.
type Suggestion struct {
	Template
	// Examples are the first and the last partition that it gives, of those surveyed.
	Examples []Sample
	// Nested says that the files lie in subdirectories of the partitions, for finer times than the keys have.
	Nested bool
}

// Suggest fits a layout to the directories that have files. It takes the values of some registered
// partitions, and the samples among them. The error says why nothing fits.
func Suggest(schema *Schema, survey Survey, registered [][]string, samples []Sample) (*Suggestion, error) {
	leaves := mainLeaves(survey.Leaves)
	if len(leaves) == 0 {
		return nil, errors.New("its files lie in directories of no one shape")
	}
	if len(leaves) == 1 && len(samples) == 0 && !strings.ContainsAny(leaves[0], "="+digits) {
		return nil, fmt.Errorf("nothing shows that %s is a partition", leaves[0])
	}
	samples = schema.withoutNull(samples)
	d, err := draftFromSamples(schema, leaves, samples)
	if err != nil {
		d, err = newFitting(schema, leaves, registered).onlyDraft()
	}
	if err != nil {
		return nil, err
	}
	for _, strict := range []bool{false, true} {
		l := d.layout(strict)
		if err = l.check(survey, samples); err == nil {
			return l.Suggest(survey)
		}
	}
	return nil, err
}

// Suggest is for a layout that is known to be the table's.
func (l *Layout) Suggest(survey Survey) (*Suggestion, error) {
	if err := l.check(survey, nil); err != nil {
		return nil, err
	}
	suggestion := &Suggestion{Template: l.template, Nested: true}
	var partitions []Sample
	for _, path := range survey.Leaves {
		if prefix, ok := l.follow(path); ok && l.IsLeaf(prefix) && !isNullPath(path) {
			names := strings.Split(path, "/")
			partitions = append(partitions, Sample{prefix.Values, strings.Join(names[:len(l.levels)], "/")})
			suggestion.Nested = suggestion.Nested && len(names) > len(l.levels)
		}
	}
	if len(partitions) == 0 {
		return nil, errUnfit
	}
	slices.SortFunc(partitions, func(a, b Sample) int {
		return cmp.Or(l.schema.Compare(a.Values, b.Values), strings.Compare(a.Path, b.Path))
	})
	suggestion.Examples = slices.CompactFunc(Spread(partitions, 2), func(a, b Sample) bool { return a.Path == b.Path })
	return suggestion, nil
}

var errUnfit = errors.New("its directories' names do not fit the keys")

// mainLeaves returns those of the one depth that most have, without those that are set aside.
func mainLeaves(all []string) []string {
	asides := func(path string) []string {
		unlabelled := slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return strings.Contains(name, "=") })
		return slices.Compact(slices.Sorted(slices.Values(asideWordsIn(strings.Join(unlabelled, "/")))))
	}
	having := map[string]int{}
	for _, word := range slices.Concat(collect(all, asides)...) {
		having[word]++
	}
	leaves := slices.DeleteFunc(slices.Sorted(slices.Values(all)), func(path string) bool {
		// A word that every path has is the table's own.
		return isNullPath(path) || !every(asides(path), func(word string) bool { return having[word] == len(all) })
	})
	return withUsualDates(majority(leaves, func(path string) int { return strings.Count(path, "/") }))
}

func isNullPath(path string) bool {
	hasName := slices.ContainsFunc(nullNames, func(name string) bool { return strings.Contains(path, name) })
	return hasName || slices.Contains(wordsOf(path), "null")
}

// withUsualDates leaves out a few paths that spell no date, or spell it in another way than most.
func withUsualDates(leaves []string) []string {
	spelling := func(path string) string {
		spans := timeIn(path)
		if len(spans) < 2 {
			return ""
		}
		end := spans[min(len(spans), 3)-1].to
		return digitRuns.ReplaceAllString(path[spans[0].from:end+strings.IndexByte(path[end:]+"/", '/')], "0")
	}
	usual := majority(leaves, spelling)
	if len(usual) == 0 || spelling(usual[0]) == "" {
		return leaves
	}
	// One that differs only in its numbers stays, since 2030/13/03 shows that the others are no dates either.
	shapes := collect(usual, func(path string) string { return digitRuns.ReplaceAllString(path, "0") })
	return slices.DeleteFunc(leaves, func(path string) bool {
		return spelling(path) != spelling(usual[0]) && !slices.Contains(shapes, digitRuns.ReplaceAllString(path, "0"))
	})
}

// majority returns the paths of the kind that more than half are of, or nil.
func majority[Kind comparable](paths []string, kindOf func(string) Kind) []string {
	byKind := map[Kind][]string{}
	for _, path := range paths {
		byKind[kindOf(path)] = append(byKind[kindOf(path)], path)
	}
	for _, alike := range byKind {
		if 2*len(alike) > len(paths) {
			return alike
		}
	}
	return nil
}

// draftFromSamples takes the template of however few registered partitions, if all the leaves fit it too.
func draftFromSamples(schema *Schema, leaves []string, samples []Sample) (draft, error) {
	if len(samples) == 0 {
		return draft{}, errNoTemplate
	}
	d, err := onlyDraft(schema, samples)
	if err != nil {
		return d, err
	}
	l := d.layout(false)
	if l == nil {
		return d, errNoTemplate
	}
	surveyed := make([]Sample, len(leaves))
	for i, path := range leaves {
		prefix, ok := l.follow(path)
		if !ok || !l.IsLeaf(prefix) {
			return d, errNoTemplate
		}
		surveyed[i] = Sample{prefix.Values, path}
	}
	return onlyDraft(schema, slices.Concat(samples, surveyed))
}

// check says why the layout, once it is given and has no guard, would be wrong for the tree or the registered partitions.
func (l *Layout) check(survey Survey, samples []Sample) error {
	if l == nil {
		return errUnfit
	}
	given := l.withGuard(nil)
	for _, path := range slices.Sorted(slices.Values(survey.Seen)) {
		_, taken := given.follow(path)
		if _, sound := l.follow(path); taken && !sound {
			return fmt.Errorf("the one that comes closest would take %s for a partition too; if it is none, move it away", path)
		}
	}
	for _, sample := range samples {
		if !given.gives(sample) {
			return fmt.Errorf("the one that comes closest does not give %s for %s, where that is registered",
				Name(l.schema.Keys, sample.Values), sample.Path)
		}
	}
	return nil
}
