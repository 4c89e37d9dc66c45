package settings

import (
	"fmt"
	"path/filepath"
	"slices"
)

// Identity is the same for all runs that would find the same problems on a table: those of one job of one file,
// with the same flags and variables for what is read and how it is judged. It outlasts an edit of the file.
func (j Job) Identity() []string {
	file, _ := j.given("config")
	if file.Value != "" {
		file.Value, _ = filepath.Abs(file.Value) // it has been read, so there is a working directory
	}
	return append([]string{file.Value, j.Name}, j.overrides(func(d Definition) bool {
		judges := slices.Contains([]Group{Filters, Layout, Readiness}, d.Group) && d.Name != "force"
		return judges || d.Name == "expect" || d.Name == "complete"
	})...)
}

// Selector is the same for those of a job's runs that choose their tables in the same way.
func (j Job) Selector() []string {
	return append(j.overrides(func(d Definition) bool { return d.Name == "table" || d.Name == "exclude" }), fmt.Sprint(j.Shard))
}

// overrides gives the matching settings that came from a flag or a variable.
func (j Job) overrides(match func(Definition) bool) (pairs []string) {
	for _, g := range j.Given {
		if d, _ := Lookup(g.Name); g.level > fromFile && match(d) {
			pairs = append(pairs, g.Name+"="+g.Value)
		}
	}
	return pairs
}
