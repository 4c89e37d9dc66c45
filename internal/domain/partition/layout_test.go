package partition

import (
	"slices"
	"strings"
	"testing"
)

// descend returns the prefix of each level of the path, or what stopped it.
func descend(layout *Layout, path string) (prefixes []Prefix, stop string) {
	prefix := layout.Root()
	for name := range strings.SplitSeq(path, "/") {
		if layout.IsLeaf(prefix) {
			break
		}
		var child Prefix
		if fits, bad := layout.Enter(&child, prefix, name); !fits {
			return prefixes, "stray"
		} else if bad != nil {
			return prefixes, "bad"
		}
		prefix, prefixes = child, append(prefixes, child)
	}
	if !layout.IsLeaf(prefix) {
		return prefixes, "short"
	}
	return prefixes, ""
}

func TestLayouts(t *testing.T) {
	schema := schemaOf(t, "dt", "hour int")
	for _, c := range []struct{ layout, value, path, want string }{
		{"", "", "DT=a%3Ab/hour=07", "a:b 07"},
		{"", "", "hour=07/dt=1", "stray"},
		{"", "", "dt=1/hour=x", "bad"},
		{"{dt}/{hour}", "", "a%2Fb/" + Null, "a/b " + Null},
		{"{dt}/{hour}", "", "_tmp/1", "stray"},
		{"_{DT}/{hour}/", "", "_x/1", "x 1"},
		{"{hour}/logs.{dt}", "", "1/logs.a", "a 1"},
		{"{hour}/logs.{dt}", "", "1/logs-a", "stray"},
		{"{dt}{hour:2}", "", "2024030907", "20240309 07"},
		{"{y}/{m}/{d}/{hour}", "dt={y}-{m}-{d}", "2024/03/09/07", "2024-03-09 07"},
		{"{y}/{m}/{d}/{hour}", "dt={y}-{m}-{d}", "backup/03/09/07", "stray"},
		{"{dt}", "hour=0", "a", "a 0"},
		{"{dt}", "hour=all", "a", "bad"},
	} {
		layout, err := NewLayout(schema, c.layout, strings.Fields(c.value))
		if err != nil {
			t.Fatal(err)
		}
		prefixes, got := descend(layout, c.path)
		if got == "" {
			got = strings.Join(prefixes[len(prefixes)-1].Values, " ")
		}
		if got != c.want {
			t.Errorf("%s by %q: got %q, want %q", c.path, c.layout, got, c.want)
		}
	}
}

func TestBadLayoutsNameTheFault(t *testing.T) {
	for _, c := range []struct{ layout, value, says string }{
		{"{dt", "", "brace"},
		{"/{dt}", "", "below the root"},
		{"../{dt}", "", "below the root"},
		{"{dt}/{dt}", "", "twice"},
		{"{y}{m}", "dt={y}", "give a width"},
		{"{day}", "", "no value for the key dt"},
		{"{y}", "dt={m}", "has no {m}"},
		{"{y}", "day={y}", "not a partition key"},
		{"{y}", "dt={y} dt={y}", "already"},
		{"", "dt=1", "needs a --layout"},
	} {
		if _, err := NewLayout(schemaOf(t, "dt"), c.layout, strings.Fields(c.value)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q %q: got %v, want %q", c.layout, c.value, err, c.says)
		}
	}
}

func FuzzLayout(f *testing.F) {
	f.Add("{y}/{m}/{d}/{hour}", "dt={y}-{m}-{d}", "2024/03/09/07")
	f.Add("a.{dt:2}{hour}", "", "a.xy1")
	f.Add("{hour}/{y}/{m}/{d}", "dt=20{y}-{m}-{d}", "7.0/"+Null)
	f.Add("{dt}/{a}/{b}/{c}", "hour={a}.{b}{c}", "x/7/0/0")
	f.Add("", "", "dt=%41/hour=1")
	f.Fuzz(func(t *testing.T, text, value, path string) {
		schema := schemaOf(t, "dt", "hour int")
		_ = suggested(schema, []string{path}, nil)
		_, _ = Learn(schema, slices.Repeat([]Sample{{[]string{value, "7"}, path}}, LeastSamples))
		_ = Projected(schema, map[string]string{"projection.dt.type": "date", "projection.dt.format": value}, text)
		layout, err := NewLayout(schema, text, strings.Fields(value))
		if err != nil {
			return
		}
		prefixes, stop := descend(layout, path)
		if stop != "" {
			return
		}
		values := prefixes[len(prefixes)-1].Values
		for key, value := range schema.Spell(values) {
			if err := schema.Check(key, value); err != nil {
				t.Fatalf("a leaf has a bad value: %v", err)
			}
		}
		for _, prefix := range prefixes {
			if !schema.Covers(prefix, values) {
				t.Fatalf("%+v does not cover its own leaf %q", prefix, values)
			}
		}
	})
}
