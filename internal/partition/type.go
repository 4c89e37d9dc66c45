package partition

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

type kind uint8

const (
	kindString kind = iota
	kindVarchar
	kindChar
	kindInteger
	kindFloat
	kindDecimal
	kindBoolean
	kindDate
	kindTimestamp
)

// keyType decides which values a key takes and which of them are equal.
type keyType struct {
	name string
	kind kind
	// size is a number's bits or digits, or a text's characters.
	size, scale int
}

var (
	typeSyntax   = regexp.MustCompile(`^([a-z]+) *(?:\( *(\d+) *(?:, *(\d+) *)?\))?`)
	numberSyntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
	knownTypes   = map[string]keyType{
		"varchar": {kind: kindVarchar, size: 65535}, "char": {kind: kindChar, size: 255},
		"tinyint": {kind: kindInteger, size: 8}, "smallint": {kind: kindInteger, size: 16},
		"int": {kind: kindInteger, size: 32}, "integer": {kind: kindInteger, size: 32}, "bigint": {kind: kindInteger, size: 64},
		"float": {kind: kindFloat, size: 32}, "double": {kind: kindFloat, size: 64},
		"decimal": {kind: kindDecimal, size: 10}, "numeric": {kind: kindDecimal, size: 10},
		"boolean": {kind: kindBoolean}, "date": {kind: kindDate}, "timestamp": {kind: kindTimestamp},
	}
)

// parseType reads a Hive type. One that we do not know is compared as text.
func parseType(name string) keyType {
	parts := typeSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(name)))
	if parts == nil {
		return keyType{name: name}
	}
	t := knownTypes[parts[1]]
	t.name = name
	if size, err := strconv.Atoi(parts[2]); err == nil && t.kind != kindInteger && t.kind != kindFloat {
		t.size = size
		t.scale, _ = strconv.Atoi(parts[3]) // no scale is scale 0
	}
	return t
}

// verbatim reports whether two values are equal only if they are spelt alike.
func (t keyType) verbatim() bool { return t.kind == kindString || t.kind == kindVarchar }

// canonical returns the one spelling of a value, or false if it cannot be cast.
func (t keyType) canonical(value string) (string, bool) {
	if t.kind == kindString || value == Null {
		return value, true
	}
	switch t.kind {
	case kindChar:
		value = strings.TrimRight(value, " ")
		return value, utf8.RuneCountInString(value) <= t.size
	case kindInteger:
		return canonicalInteger(value, t.size)
	case kindFloat:
		return canonicalFloat(value, t.size)
	case kindDecimal:
		return canonicalDecimal(value, t.size, t.scale)
	case kindBoolean:
		value = strings.ToLower(value)
		return value, value == "true" || value == "false"
	case kindDate:
		return canonicalTime(value, dashedDate, time.DateOnly)
	case kindTimestamp:
		return canonicalTime(value, dashedTime, "2006-01-02 15:04:05.999999999")
	default:
		return value, utf8.RuneCountInString(value) <= t.size
	}
}

// compare orders two canonical values, neither of them Null.
func (t keyType) compare(a, b string) int {
	if t.kind == kindInteger {
		x, xErr := strconv.ParseInt(a, 10, 64)
		y, yErr := strconv.ParseInt(b, 10, 64)
		if xErr == nil && yErr == nil {
			return cmp.Compare(x, y)
		}
	}
	if t.kind == kindFloat || t.kind == kindDecimal {
		x, xOK := new(big.Rat).SetString(a)
		y, yOK := new(big.Rat).SetString(b)
		if xOK && yOK {
			return x.Cmp(y)
		}
	}
	return strings.Compare(a, b)
}

func canonicalInteger(value string, bits int) (string, bool) {
	number, err := strconv.ParseInt(value, 10, bits)
	if err != nil {
		return "", false
	}
	if '1' <= value[0] && value[0] <= '9' {
		return value, true
	}
	return strconv.FormatInt(number, 10), true
}

func canonicalFloat(value string, bits int) (string, bool) {
	if value == "NaN" || value == "Infinity" || value == "-Infinity" {
		return value, true
	}
	number, err := strconv.ParseFloat(value, bits)
	if err != nil || !numberSyntax.MatchString(value) {
		return "", false
	}
	if number == 0 {
		return "0", true
	}
	return strconv.FormatFloat(number, 'g', -1, bits), true
}

func canonicalDecimal(value string, precision, scale int) (string, bool) {
	if !numberSyntax.MatchString(value) || scale > precision || precision > 38 {
		return "", false
	}
	number, ok := new(big.Rat).SetString(value)
	if !ok {
		return "", false
	}
	text := number.FloatString(scale)
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	whole, _, _ := strings.Cut(text, ".")
	return text, len(strings.TrimLeft(whole, "-0")) <= precision-scale
}

func canonicalTime(value string, format timeFormat, layout string) (string, bool) {
	fields, ok := format.read(value, true)
	if !ok {
		return "", false
	}
	return fields.start(time.UTC).Format(layout), true
}
