package settings

import (
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Shard is one of Count disjoint sets of tables. The zero value holds every table.
type Shard struct {
	Index, Count uint32
}

// Holds reports whether "db.table" belongs to the shard.
func (s Shard) Holds(table string) bool {
	if s.Count == 0 {
		return true
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(strings.ToLower(table))) // a hash never fails
	return hash.Sum32()%s.Count == s.Index
}

func parseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseUint(strings.TrimSpace(first), 10, 32)
	count, countErr := strconv.ParseUint(strings.TrimSpace(second), 10, 32)
	if indexErr != nil || countErr != nil || index >= count {
		return Shard{}, fmt.Errorf("%q is not a shard: write I/N with I from 0 to N-1, such as 0/4", text)
	}
	return Shard{Index: uint32(index), Count: uint32(count)}, nil
}

const globSigns = `*?[\`

// IsGlob reports whether a pattern can match more than one name.
func IsGlob(pattern string) bool {
	return strings.ContainsAny(pattern, globSigns)
}

// MatchesAny reports whether a name fits one of the globs. The name itself is never taken for one.
func MatchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, name) // parseTable has refused bad patterns
		return matched
	})
}

// parseTable also takes the `db`.`table` that is copied from SQL.
func parseTable(text string) (string, error) {
	pattern := strings.ToLower(strings.ReplaceAll(text, "`", ""))
	database, table, _ := strings.Cut(pattern, ".")
	if database == "" || table == "" || strings.ContainsAny(table, ". \t\r\n") || strings.ContainsAny(database, " \t\r\n") {
		return "", fmt.Errorf("%q is not a table: write db.table, or a glob such as 'db.*'", text)
	}
	for _, part := range []string{database, table} {
		if _, err := path.Match(part, ""); err != nil {
			return "", fmt.Errorf("%q is not a glob: use *, ? and [a-z], and close every bracket", text)
		}
	}
	return strings.ReplaceAll(pattern, "[!", "[^"), nil
}

// selection is a job with only the tables, exclusions and shard that the file gives a section.
func (f *file) selection(s section) Job {
	var t target
	for _, from := range []section{f.top, s} {
		for _, name := range []string{"table", "exclude", "shard"} {
			if v, found := from.keys[name].(value); found {
				p, _ := v.parse() // a value that fails has stopped the load
				p.assign(&t)
			}
		}
	}
	return t.Job
}

// mayShare reports whether a table or glob may have a table in common with the job.
func (j Job) mayShare(pattern string) bool {
	if !slices.ContainsFunc(j.Tables, func(own string) bool { return mayOverlap(own, pattern) }) {
		return false
	}
	return !newPatterns(j.Exclude).contain(pattern) && (IsGlob(pattern) || j.Shard.Holds(pattern))
}

// hasAll reports whether the job's tables include all that a table or glob matches, less those that it excludes.
func (j Job) hasAll(pattern string) bool {
	return j.mayShare(pattern) && newPatterns(j.Tables).contain(pattern)
}

// mayOverlap errs towards yes where both are globs.
func mayOverlap(a, b string) bool {
	if !IsGlob(a) || !IsGlob(b) {
		return contains(a, b) || contains(b, a)
	}
	a, b = a[:strings.IndexAny(a, globSigns)], b[:strings.IndexAny(b, globSigns)]
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// contains reports whether outer surely matches all that inner does.
func contains(outer, inner string) bool {
	if IsGlob(inner) && strings.ContainsAny(outer, `?[\`) {
		return outer == inner
	}
	matched, _ := path.Match(outer, inner) // parseTable has refused bad patterns
	return matched
}

// patterns looks plain names up, and tries only the globs one by one.
type patterns struct {
	names map[string]bool
	globs []string
}

func newPatterns(list []string) patterns {
	p := patterns{names: map[string]bool{}}
	for _, pattern := range list {
		if IsGlob(pattern) {
			p.globs = append(p.globs, pattern)
		} else {
			p.names[pattern] = true
		}
	}
	return p
}

func (p patterns) contain(pattern string) bool {
	return p.names[pattern] || slices.ContainsFunc(p.globs, func(glob string) bool { return contains(glob, pattern) })
}
