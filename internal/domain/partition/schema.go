package partition

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"
)

const maxKeys = 64

// Schema is a table's partition keys.
type Schema struct {
	// Keys are in lower case and in order.
	Keys  []string
	types []keyType

	// These come from the Dialect.
	nullName  string
	nullNames []string
	zone      *time.Location
	literal   bool
}

// SchemaOf takes a table's keys, whose type this package cannot import.
func SchemaOf[Key ~struct{ Name, Type string }](keys []Key) (*Schema, error) {
	if len(keys) > maxKeys {
		return nil, fmt.Errorf("the table has %d partition keys, and at most %d are supported", len(keys), maxKeys)
	}
	schema := &Schema{}
	schema.SetDialect(Dialect{})
	for _, key := range keys {
		plain := struct{ Name, Type string }(key)
		schema.Keys = append(schema.Keys, strings.ToLower(plain.Name))
		schema.types = append(schema.types, parseType(plain.Type))
	}
	return schema, nil
}

func (s *Schema) index(key string) (int, error) {
	i := slices.Index(s.Keys, strings.ToLower(repairMisread(key)))
	if i < 0 {
		return 0, fmt.Errorf("%q is not a partition key: the table has %s", key, strings.Join(s.Keys, ", "))
	}
	return i, nil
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
		if a[i] == b[i] {
			continue
		}
		x, y := s.canonical(i, a[i]), s.canonical(i, b[i])
		switch {
		case x == y:
			continue
		case x == Null:
			return -1
		case y == Null:
			return 1
		}
		if order := t.compare(x, y); order != 0 {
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
		if !prefix.whole.has(i) && !strings.HasPrefix(s.canonical(i, values[i]), s.canonicalStart(i, text)) {
			return false
		}
	}
	return true
}

// keySet is a set of keys, by position.
type keySet uint64

func (k keySet) has(key int) bool { return k&(1<<key) != 0 }

// Prefix is what a directory's path says of the partitions in or below it.
type Prefix struct {
	// Values has, for each key, its value or as much of its start as is known.
	Values []string
	whole  keySet
	depth  int
	// captures are the values of a layout's placeholders so far.
	captures []string
}

// Whole is the Prefix of a partition whose values are all known.
func Whole(values []string) Prefix { return Prefix{Values: values, whole: ^keySet(0)} }

func (p Prefix) value(key int) (text string, whole bool) { return p.Values[key], p.whole.has(key) }

// Known is how many of the leading values are whole.
func (p Prefix) Known() int { return min(bits.TrailingZeros64(^uint64(p.whole)), len(p.Values)) }

// Clone returns a copy that shares no memory.
func (p Prefix) Clone() Prefix {
	p.Values, p.captures = slices.Clone(p.Values), slices.Clone(p.captures)
	return p
}
