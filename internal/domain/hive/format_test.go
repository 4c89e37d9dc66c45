package hive

import "testing"

func TestOnlyWhatCutsALineMakesSerdesDiffer(t *testing.T) {
	type properties = map[string]string
	for _, c := range []struct {
		a, b  properties
		alike bool
	}{
		{nil, properties{"serialization.format": "1", "line.delim": "\n", "path": "/t"}, true},
		{nil, properties{"field.delim": "\x01"}, true},
		{properties{"field.delim": ",", "serialization.format": "1"}, properties{"serialization.format": ","}, true},
		{properties{"field.delim": "9"}, properties{"field.delim": "\t"}, true},
		{nil, properties{"field.delim": ","}, false},
		{properties{"separatorChar": ";"}, properties{"separatorChar": ","}, false},
	} {
		if got := SplitAlike(c.a, c.b); got != c.alike {
			t.Errorf("%q and %q: got %v", c.a, c.b, got)
		}
	}
}
