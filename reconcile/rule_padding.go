package reconcile

import (
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// namesForPadding is how many of the last names show how a table spells its numbers.
const namesForPadding = 2000

// keepPadding gives each whole number the zeros that a key=value path has in front of it, where the catalog allows.
// Spark's MSCK and Trino's sync compare names as text, and would add hour=02 beside hour=2.
func (r *rules) keepPadding(values []string, path string) []string {
	if r.table.Traits.PlainNumbers || !strings.Contains(path, "=0") {
		return values
	}
	values = slices.Clone(values)
	for level := range strings.SplitSeq(path, "/") {
		name, value, _ := strings.Cut(level, "=")
		key := slices.Index(r.schema.Keys, strings.ToLower(name))
		if key >= 0 && r.schema.IsPadded(key, value) && strings.TrimLeft(value, "0") == strings.TrimLeft(values[key], "0") {
			values[key] = value
		}
	}
	return values
}

// spell takes the padding out of the new directories' names, if the table's own names have none.
func (r *rules) spell(directories []*directory, whole match) {
	if !r.isRespelt(whole, mapped(directories, func(d *directory) string { return d.name })) {
		return
	}
	for _, d := range directories {
		d.name = partition.Name(r.schema.Keys, d.values)
	}
}

// isRespelt reports whether most of the names that could be padded as the examples are, or as their directories are, are not.
func (r *rules) isRespelt(m match, examples []string) bool {
	widths := make([]int, len(r.schema.Keys))
	for _, name := range examples {
		for key, value := range r.valuesOf(name) {
			if r.schema.IsPadded(key, value) {
				widths[key] = max(widths[key], len(value))
			}
		}
	}
	if slices.Max(widths) == 0 {
		return false
	}
	lead := 0
	vote := func(name, path string) {
		values := r.valuesOf(name)
		padded, plain := false, !slices.Equal(r.keepPadding(values, path), values)
		for key, value := range values {
			padded = padded || r.schema.IsPadded(key, value)
			plain = plain || len(value) < widths[key]
		}
		if padded {
			lead--
		} else if plain {
			lead++
		}
	}
	for _, d := range lastOf(m.paired, namesForPadding) {
		vote(d.registeredAs(), d.path)
	}
	for _, name := range lastOf(m.unpairedNames(), namesForPadding) {
		vote(name, "")
	}
	return lead > 0
}
