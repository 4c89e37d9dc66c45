package partition

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxValueLength = 255

// read is keyType.read for a table's key, which knows the names for NULL.
func (s *Schema) read(key int, value string) (string, fit) {
	if value != Null && s.isNullName(value) {
		return Null, foreign
	}
	return s.types[key].read(value, s.zone)
}

// readCanonical returns the text that is equal for all spellings of a value.
// What is not readable stays as it is: the metastore checks no types.
func (s *Schema) readCanonical(key int, value string) (string, fit) {
	text, how := s.read(key, value)
	if !s.types[key].isText() {
		return text, how
	}
	if repaired := repairMisread(text); repaired != text {
		return s.read(key, repaired)
	}
	return text, how
}

func (s *Schema) canonical(key int, value string) string {
	text, _ := s.readCanonical(key, value)
	return text
}

// canonicalStart returns the text that a canonical value starts with, given how one of its spellings starts.
func (s *Schema) canonicalStart(key int, start string) string {
	mayBeNull := slices.ContainsFunc(s.nullNames, func(name string) bool { return strings.HasPrefix(name, start) })
	switch t := s.types[key]; {
	case mayBeNull:
		return ""
	case t.verbatim():
		return asciiStart(start)
	case t.kind == kindChar:
		return strings.TrimRight(asciiStart(start), " ")
	case t.kind == kindInteger && startsWithDigit(start):
		digits, _, _ := strings.Cut(start, ".")
		return strings.TrimLeft(digits, "0")
	case t.kind == kindDate:
		return canonicalDateStart(start)
	default:
		return ""
	}
}

// Spell returns the values to register for a directory that Layout.Enter accepted.
func (s *Schema) Spell(values []string) []string {
	spelt := make([]string, len(values))
	for key, value := range values {
		spelt[key] = s.spell(key, value)
		if spelt[key] == Null && !s.literal {
			spelt[key] = s.nullName
		}
	}
	return spelt
}

// spell is Spell for one value, except that NULL is always Null and never the table's own name for it.
func (s *Schema) spell(key int, value string) string {
	if s.literal {
		return value
	}
	text, how := s.read(key, value)
	if t := s.types[key]; t.kind == kindChar && how.readable() && text != Null && value != "" {
		return text + strings.Repeat(" ", min(t.size, maxValueLength+1)-min(utf8.RuneCountInString(text), maxValueLength+1))
	}
	return text
}

// Respell takes a registered name that filters cannot find, or that engines read
// as another value, and returns the name that it should have. For any other it
// returns "". Only the values of the partition's directory, which may be nil,
// can tell that text was misread.
func (s *Schema) Respell(name string, directory []string) string {
	values, err := s.AppendValues(nil, name)
	if err != nil || s.literal {
		return ""
	}
	meant := values
	if len(directory) == len(values) && s.Compare(directory, values) == 0 {
		meant = directory
	}
	right, lost := s.Spell(meant), false
	for key, value := range values {
		if s.checkDirectoryValue(key, meant[key]) != nil {
			return ""
		}
		lost = lost || value != right[key] && !s.foundByCast(key, value)
	}
	if !lost {
		return ""
	}
	return Name(s.Keys, right)
}

// foundByCast reports whether engines find the value in this spelling too. No metastore
// filters on these types, and Spark itself registers a decimal as 1.50.
func (s *Schema) foundByCast(key int, value string) bool {
	_, how := s.read(key, value)
	kind := s.types[key].kind
	return how == castable && value != Null && (kind == kindFloat || kind == kindDecimal || kind == kindBoolean)
}

// Check says why engines cannot read a value that is registered in this very spelling.
func (s *Schema) Check(key int, value string) error {
	_, how := s.types[key].read(value, s.zone)
	return s.explain(key, value, how)
}

func (s *Schema) explain(key int, value string, how fit) error {
	switch {
	case value == "":
		return fmt.Errorf("the value of %s is empty", s.Keys[key])
	case !utf8.ValidString(value):
		return fmt.Errorf("the value of %s is not UTF-8", s.Keys[key])
	case len(value) > maxValueLength && utf8.RuneCountInString(value) > maxValueLength:
		return fmt.Errorf("the value of %s is longer than %d characters", s.Keys[key], maxValueLength)
	case how == lossy:
		return fmt.Errorf("%q does not fit %s, whose type is %s: part of it would be lost", value, s.Keys[key], s.types[key].name)
	case how != castable:
		return fmt.Errorf("%q does not fit %s, whose type is %s", value, s.Keys[key], s.types[key].name)
	default:
		return nil
	}
}

// checkDirectoryValue says why a value, as a directory spells it, cannot be registered.
func (s *Schema) checkDirectoryValue(key int, value string) error {
	value = s.spell(key, value)
	if part := reservedPart(value); part != "" {
		return fmt.Errorf("the value of %s holds %s, which Hive keeps for its own use", s.Keys[key], part)
	}
	if s.literal && s.types[key].kind == kindBinary {
		return s.explain(key, value, castable) // a literal name takes any bytes for text
	}
	return s.Check(key, value)
}
