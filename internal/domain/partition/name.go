// Package partition knows how Hive names partitions, and how directories,
// filters and times map to them. Nothing in it does I/O or reads the clock.
package partition

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Null is the value that stands for NULL in a key of any type.
const Null = "__HIVE_DEFAULT_PARTITION__"

const upperHex = "0123456789ABCDEF"

var escaped = func() [256]bool {
	set := byteSet("\x7f\"#%'*/:=?\\{[]^")
	for c := range 0x20 {
		set[c] = true
	}
	return set
}()

// appendEscaped spells a key or value as Hive does in a partition's name.
func appendEscaped(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; escaped[c] {
			out = append(out, '%', upperHex[c>>4], upperHex[c&0xF])
		} else {
			out = append(out, c)
		}
	}
	return out
}

// Unescape reads a key or value as Hive does: in one pass, each valid %XX becomes one
// character (not one byte of UTF-8), and a bad sequence stays.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return unescapeWith(text, utf8.AppendRune)
}

func unescapeWith(text string, appendCode func(out []byte, code rune) []byte) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				out = appendCode(out, rune(code))
				i += 2
				continue
			}
		}
		out = append(out, text[i])
	}
	return string(out)
}

// Name joins keys and their unescaped values into a partition's name. Fewer
// values than keys give a prefix.
func Name(keys, values []string) string {
	var name []byte
	for i, value := range values {
		name = appendLevel(name, strings.ToLower(keys[i]), value)
	}
	return string(name)
}

func appendLevel(name []byte, key, value string) []byte {
	if len(name) > 0 {
		name = append(name, '/')
	}
	name = append(appendEscaped(name, key), '=')
	return appendEscaped(name, value)
}

// ParseName splits a partition's name into its keys and unescaped values.
func ParseName(name string) (keys, values []string, err error) {
	for level := range strings.SplitSeq(name, "/") {
		key, value, ok := strings.Cut(level, "=")
		if !ok || key == "" {
			return nil, nil, fmt.Errorf("%q is not a partition name: write key=value, with / between the levels", name)
		}
		keys, values = append(keys, Unescape(key)), append(values, Unescape(value))
	}
	return keys, values, nil
}
