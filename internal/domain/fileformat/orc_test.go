package fileformat

import (
	"slices"
	"testing"
)

const magicField = "\x82\xf4\x03\x03ORC"

// withPostscript returns a file with 32 bytes between its start and its postscript.
func withPostscript(start, script string) []byte {
	body := slices.Repeat([]byte{0, 4, 5, 6, 7, 8, 14, 15}, 4)
	return slices.Concat([]byte(start), body, []byte(script), []byte{byte(len(script))})
}

func TestPostscripts(t *testing.T) {
	const largest = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	for name, c := range map[string]struct{ start, script, want string }{
		"footer and metadata fill the file": {"ORC", "\x08\x10\x28\x10" + magicField, sound},
		"fields of a later version":         {"ORC", "\x08\x10\x10\x09\x7a\x01x" + magicField + "\x70\x01", sound},
		"no magic, with a version":          {"ORC", "\x08\x10\x10\x00\x22\x02\x00\x0b", sound},
		"a footer longer than the file":     {"ORC", "\x08\x21" + magicField, cutOff},
		"metadata longer than the file":     {"ORC", "\x08\x10\x28\x11" + magicField, cutOff},
		"lengths whose sum overflows":       {"ORC", "\x08\x10\x28" + largest + magicField, cutOff},
		"no footer":                         {"ORC", magicField, cutOff},
		"another magic":                     {"ORC", "\x08\x10\x82\xf4\x03\x03ORK", cutOff},
		"no magic at either end":            {"abc", "\x08\x10\x10\x00", "is not ORC"},
		"a column's encoding":               {"ORC", "\x08\x03\x10\x00", cutOff},
		"a part of a stripe's footer":       {"ORC", "\x12\x02\x08\x02\x08\x10\x10\x00", cutOff},
		"a stream's description":            {"ORC", "\x08\x01\x10\x04\x18\x09", cutOff},
	} {
		if got := check(t, withPostscript(c.start, c.script), ORC); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzPostscript(f *testing.F) {
	f.Add("\x08\x10\x10\x01\x18\x80\x80\x10\x22\x02\x00\x0c\x28\x10" + magicField)
	f.Add("\x08\x10\x10\x00")
	f.Fuzz(func(t *testing.T, script string) {
		if got := check(t, withPostscript(orcMagic, script), ORC); got != sound && got != cutOff {
			t.Errorf("a file that starts as ORC %s", got)
		}
	})
}
