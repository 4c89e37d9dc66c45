// Package typo finds the names that a misspelt one may have meant.
package typo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxSuggestions = 3

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Distance counts the edits between two names, ignoring case and separators.
func Distance(a, b string) int {
	return levenshtein.ComputeDistance(fold(a), fold(b))
}

func fold(name string) string {
	return separators.Replace(strings.ToLower(name))
}

// Near returns the few candidates that are closest to name, if any is close.
func Near(name string, candidates []string) []string {
	folded := fold(name)
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		distance := Distance(name, candidate)
		isPart := len(folded) >= 4 && strings.Contains(fold(candidate), folded)
		if isPart || distance <= max(min(2, len(folded)/2), len(folded)/4) {
			distances[candidate] = distance
			near = append(near, candidate)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	near = slices.DeleteFunc(slices.Clone(near), func(candidate string) bool { return distances[candidate] > distances[near[0]] })
	return near[:min(len(near), maxSuggestions)]
}

// Hint turns names into "; did you mean a or b?", and no names into "".
func Hint(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names, " or ") + "?"
}
