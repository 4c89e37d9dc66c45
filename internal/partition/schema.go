package partition

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxKeys        = 64
	maxValueLength = 255
)

// Schema is a table's partition keys.
type Schema struct {
	// Keys are in lower case and in order.
	Keys  []string
	types []keyType
}

// NewSchema pairs key names with their Hive types.
func NewSchema(names, types []string) (*Schema, error) {
	if len(names) > maxKeys {
		return nil, fmt.Errorf("the table has %d partition keys, and at most %d are supported", len(names), maxKeys)
	}
	schema := &Schema{}
	for i, name := range names {
		schema.Keys = append(schema.Keys, strings.ToLower(name))
		schema.types = append(schema.types, parseType(types[i]))
	}
	return schema, nil
}

// SchemaOf is NewSchema for a table's keys, whose type this package cannot import.
func SchemaOf[Key ~struct{ Name, Type string }](keys []Key) (*Schema, error) {
	names, types := make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		plain := struct{ Name, Type string }(key)
		names[i], types[i] = plain.Name, plain.Type
	}
	return NewSchema(names, types)
}

func (s *Schema) index(key string) (int, error) {
	i := slices.Index(s.Keys, strings.ToLower(key))
	if i < 0 {
		return 0, fmt.Errorf("%q is not a partition key: the table has %s", key, strings.Join(s.Keys, ", "))
	}
	return i, nil
}

// Check says why a value cannot be registered for the key.
func (s *Schema) Check(key int, value string) error {
	switch {
	case value == "":
		return fmt.Errorf("the value of %s is empty", s.Keys[key])
	case !utf8.ValidString(value):
		return fmt.Errorf("the value of %s is not UTF-8", s.Keys[key])
	case len(value) > maxValueLength && utf8.RuneCountInString(value) > maxValueLength:
		return fmt.Errorf("the value of %s is longer than %d characters", s.Keys[key], maxValueLength)
	}
	if _, ok := s.types[key].canonical(value); !ok {
		return fmt.Errorf("%q does not fit %s, whose type is %s", value, s.Keys[key], s.types[key].name)
	}
	return nil
}

// canonical leaves a value that cannot be cast as it is: the metastore checks no types.
func (s *Schema) canonical(key int, value string) string {
	if text, ok := s.types[key].canonical(value); ok {
		return text
	}
	return value
}

// AppendIdentity appends to an empty buffer the text that is equal for all
// spellings of one partition: its name with each value in canonical form.
func (s *Schema) AppendIdentity(buffer []byte, values []string) []byte {
	for i, value := range values {
		buffer = appendLevel(buffer, s.Keys[i], s.canonical(i, value))
	}
	return buffer
}

// AppendValues appends the unescaped values of a registered name.
func (s *Schema) AppendValues(values []string, name string) ([]string, error) {
	rest := name
	for i := range s.Keys {
		level, after, more := strings.Cut(rest, "/")
		_, value, ok := strings.Cut(level, "=")
		if !ok || more != (i < len(s.Keys)-1) {
			return nil, fmt.Errorf("the registered partition %q does not have the table's keys (%s)", name, strings.Join(s.Keys, ", "))
		}
		values, rest = append(values, Unescape(value)), after
	}
	return values, nil
}

// Group is equal for the partitions that differ only in the keys of their time.
func (s *Schema) Group(values []string, period Period) string {
	var group []byte
	for i, value := range values {
		if !period.used.has(i) {
			group = appendLevel(group, s.Keys[i], s.canonical(i, value))
		}
	}
	return string(group)
}

// Compare orders two partitions by their typed values, with NULL first.
func (s *Schema) Compare(a, b []string) int {
	for i, t := range s.types {
		switch {
		case a[i] == b[i]:
			continue
		case a[i] == Null:
			return -1
		case b[i] == Null:
			return 1
		}
		if order := t.compare(s.canonical(i, a[i]), s.canonical(i, b[i])); order != 0 {
			return order
		}
	}
	return 0
}

// Covers reports whether the partition could lie at or below the prefix.
func (s *Schema) Covers(prefix Prefix, values []string) bool {
	for i, text := range prefix.Values {
		if prefix.whole.has(i) && s.canonical(i, text) != s.canonical(i, values[i]) {
			return false
		}
		if !prefix.whole.has(i) && !strings.HasPrefix(values[i], text) {
			return false
		}
	}
	return true
}

// keySet holds keys by their position.
type keySet uint64

func (k keySet) has(key int) bool { return k&(1<<key) != 0 }

// Prefix is what a directory's path says of the partitions in or below it.
type Prefix struct {
	// Values holds, for each key, its value or as much of its start as is known.
	Values []string
	whole  keySet
	depth  int
	// captures are the values of a layout's placeholders so far.
	captures []string
}

// Whole is the Prefix of a partition whose values are all known.
func Whole(values []string) Prefix { return Prefix{Values: values, whole: ^keySet(0)} }

// Clone returns a copy that shares no memory.
func (p Prefix) Clone() Prefix {
	p.Values, p.captures = slices.Clone(p.Values), slices.Clone(p.captures)
	return p
}
