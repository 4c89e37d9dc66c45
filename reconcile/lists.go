package reconcile

import (
	"maps"
	"slices"
)

func filtered[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

func mapped[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func lastOf[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func sortedKeys[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }

// firstName picks by sort order, so that a report does not depend on the order of listings.
func firstName(current, name string) string {
	if current == "" || name < current {
		return name
	}
	return current
}
