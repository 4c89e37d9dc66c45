// Package sitefiles finds Hadoop's and Hive's site files and reads them as Hadoop does.
package sitefiles

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

const (
	// maxSubstitutions is far above Hadoop's 20, because Hadoop checks only the values that it uses and Load checks all.
	maxSubstitutions = 500
	maxValueBytes    = 1 << 20
	// maxCopiedBytes bounds the work of all substitutions together.
	maxCopiedBytes = 64 << 20
)

// Site holds the properties of all site files.
type Site struct {
	values map[string]string
	// source has the file of each value.
	source  map[string]string
	files   []string
	skipped []Ignored
}

// Files lists the files that were read, included ones too, in order.
func (s *Site) Files() []string {
	return slices.Clone(s.files)
}

// Get returns the first of the keys' values that is not empty, expanded and trimmed.
func (s *Site) Get(keys ...string) string {
	for _, key := range keys {
		value, _, _ := s.expand(s.values[key]) // Load has refused the values that fail.
		value = strings.TrimSpace(value)
		if value != "" {
			return value
		}
	}
	return ""
}

// Bool reports whether Get gives "true", in any letter case.
func (s *Site) Bool(keys ...string) bool {
	return strings.EqualFold(s.Get(keys...), "true")
}

// List splits Get's value at commas, and drops blanks.
func (s *Site) List(keys ...string) []string {
	var items []string
	for item := range strings.SplitSeq(s.Get(keys...), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// WithPrefix returns the properties whose keys start with prefix, by the rest of the key.
func (s *Site) WithPrefix(prefix string) map[string]string {
	found := map[string]string{}
	for key := range s.values {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			found[rest] = s.Get(key)
		}
	}
	return found
}

// expand replaces ${name}, innermost first. Like Hadoop it stops at the first
// name that has no value, and at a value that mentions itself.
// It also counts the bytes that it copied.
func (s *Site) expand(value string) (expanded string, copied int, err error) {
	for range maxSubstitutions + 1 {
		start, end, found := findVariable(value)
		if !found {
			return value, copied, nil
		}
		replacement, known := s.variable(value[start+2 : end-1])
		if !known || strings.Contains(replacement, value[start:end]) {
			return value, copied, nil
		}
		value = value[:start] + replacement + value[end:]
		copied += len(value)
		if len(value) > maxValueBytes {
			break
		}
	}
	return "", copied, fmt.Errorf("its ${...} references form a cycle, need more than %d substitutions or grow past %d MiB", maxSubstitutions, maxValueBytes>>20)
}

// findVariable returns the bounds of the first ${name} whose name holds no '$' or space.
func findVariable(value string) (start, end int, found bool) {
	for offset := 0; ; offset = start + 2 {
		i := strings.Index(value[offset:], "${")
		if i < 0 {
			return 0, 0, false
		}
		start = offset + i
		if n := strings.IndexAny(value[start+2:], "}$ "); n > 0 && value[start+2+n] == '}' {
			return start, start + n + 3, true
		}
	}
}

func (s *Site) variable(name string) (string, bool) {
	if reference, ok := strings.CutPrefix(name, "env."); ok {
		return environment(reference)
	}
	if value, ok := s.values[name]; ok {
		return value, true
	}
	return javaProperty(name)
}

// environment resolves NAME, NAME-default (if unset) and NAME:-default (if unset or empty).
func environment(reference string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(reference, "-")
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	value, set := os.LookupEnv(name)
	if hasFallback && (!set || emptyIsUnset && value == "") {
		return fallback, true
	}
	return value, set
}

// javaProperty stands in for the JVM's properties that site files often use.
func javaProperty(name string) (string, bool) {
	switch name {
	case "user.name":
		return os.LookupEnv("USER")
	case "user.home":
		return os.LookupEnv("HOME")
	}
	return "", false
}
