package partition

import (
	"slices"
	"strings"
)

// mostCompared bounds the names among which samples are chosen.
const mostCompared = 20_000

// PickSamples chooses up to count registered names to learn from: first those that tell most templates apart,
// and then others from the whole range. The names are in order.
func (s *Schema) PickSamples(names []string, count int) (picked []string) {
	names = Spread(names, mostCompared)
	seen := map[trait]bool{}
	var first, values []string
	for _, name := range slices.Backward(names) {
		values, _ = s.AppendValues(values[:0], name)
		if first == nil {
			first = slices.Clone(values)
		}
		known := len(seen)
		addTraits(seen, values, first)
		if len(seen) > known && len(picked) < count*2/3 {
			picked = append(picked, name)
		}
	}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(picked, name) })
	return append(picked, Spread(others, count-len(picked))...)
}

// trait is one thing that a partition's values show, and whether they do.
type trait struct {
	kind  string
	a, b  int
	holds bool
}

// addTraits notes which keys differ from the first name's, which numbers are short, and which are equal.
func addTraits(seen map[trait]bool, values, first []string) {
	var numbers []string
	for key, value := range values {
		seen[trait{"differs", key, 0, value != first[key]}] = true
		seen[trait{"has digits", key, 0, hasDigit(value)}] = true
		if fields, _ := splitTime(value, year); fields != nil {
			numbers = append(numbers, collect(fields, unpad)...)
		} else if isNumber(value) {
			numbers = append(numbers, unpad(value))
		}
	}
	for a, number := range numbers {
		seen[trait{"short", a, 0, len(number) < 2}] = true
		for b := range a {
			seen[trait{"equal", a, b, number == numbers[b]}] = true
		}
	}
}

// Spread returns up to count items at even steps, with the first and the last among them.
func Spread[T any](list []T, count int) []T {
	if len(list) <= count {
		return list
	}
	picked := make([]T, count)
	for i := range picked {
		picked[i] = list[i*(len(list)-1)/max(1, count-1)]
	}
	return picked
}

// PickDirectories chooses up to count paths to list: one of each shape, and then others from the whole range.
func PickDirectories(paths []string, count int) []string {
	var firsts, others []string
	seen := map[string]bool{}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		shape := strings.Map(func(r rune) rune {
			if strings.ContainsRune(digits, r) {
				return '0'
			}
			return r
		}, path)
		if seen[shape] {
			others = append(others, path)
		} else {
			firsts, seen[shape] = append(firsts, path), true
		}
	}
	firsts = Spread(firsts, max(count/2, count-len(others)))
	return append(firsts, Spread(others, count-len(firsts))...)
}
