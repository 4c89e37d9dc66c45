package partition

import (
	"strings"
	"testing"
	"time"
)

func layoutFor(t *testing.T, keys, text, values string) *Layout {
	t.Helper()
	layout, err := NewLayout(schemaOf(t, strings.Split(keys, ",")...), text, strings.Fields(values))
	if err != nil {
		t.Fatal(err)
	}
	return layout
}

// leafOf writes ~ for Hive's name for NULL, in the path and in the values.
func leafOf(layout *Layout, path string) string {
	prefixes, stop := descend(layout, strings.ReplaceAll(path, "~", Null))
	if stop != "" {
		return stop
	}
	if len(prefixes) != strings.Count(path, "/")+1 {
		return "a leaf above"
	}
	return strings.ReplaceAll(strings.Join(layout.schema.Spell(prefixes[len(prefixes)-1].Values), " "), Null, "~")
}

func TestNullStandsForTheLevelsOfOneKey(t *testing.T) {
	const date = "dt={y}-{m}-{d}"
	for _, c := range []struct{ keys, layout, values, path, want string }{
		{"dt", "{y}/{m}/{d}", date, "~", "~"},
		{"dt", "{y}/{m}/{d}", date, "__DEFAULT_PARTITION__", "~"},
		{"dt date", "{y}/{m}/{d}", date, "NULL", "~"},
		{"dt", "{y}/{m}/{d}", date, "NULL", "stray"},
		{"dt", "{y}/{m}/{d}", date, "2030/~", "stray"},
		{"dt", "{y}/{m}/{d}", date, "2030/03/~", "stray"},
		{"r,dt,h int", "{r}/{y}/{m}/{d}/{h}", date, "eu/~/07", "eu ~ 7"},
		{"r,dt,h int", "{r}/{y}/{m}/{d}/{h}", date, "~/~/~", "~ ~ ~"},
		{"r,dt,h int", "{r}/{y}/{m}/{d}/{h}", date, "eu/~", "short"},
		{"dt,v", "{y}/{m}/{d}/{a}/{b}", date + " v={a}.{b}", "~/1/2", "~ 1.2"},
		{"dt,v", "{y}/{m}/{d}/{a}/{b}", date + " v={a}.{b}", "2030/03/01/~", "2030-03-01 ~"},
		{"month,dt", "{y}/{m}/{d}", date + " month={y}-{m}", "~", "~ ~"},
		{"dt date", "dt={y:4}{m:2}{d:2}", date, "dt=~", "~"},
		{"dt", "dt={y}/{m}/{d}", date, "dt=~", "~"},
		{"dt", "year={y}/month={m}/day={d}", date, "~", "~"},
		{"dt", "year={y}/month={m}/day={d}", date, "year=~/month=~/day=~", "~"},
		{"dt", "year={y}/month={m}/day={d}", date, "year=~/month=03/day=01", "stray"},
		{"dt,r", "{y}/{r}/{m}/{d}", date, "~/eu/~", "~ eu"},
		{"h int", "{h:2}", "", "~", "~"},
		{"dt,h int", "{y}/{m}/{d}_{h}", date, "~", "stray"},
		{"dt", "dt={dt}", "", "~", "stray"},
	} {
		if got := leafOf(layoutFor(t, c.keys, c.layout, c.values), c.path); got != c.want {
			t.Errorf("%s by %q for %s: got %q, want %q", c.path, c.layout, c.keys, got, c.want)
		}
	}
}

func TestFiltersSeeANullDirectory(t *testing.T) {
	layout := layoutFor(t, "r,dt,hour int", "{r}/{y}/{m}/{d}/{hour}", "dt=20{y}-{m}-{d}")
	for _, c := range []struct {
		where      string
		null, date bool
	}{
		{"dt=" + Null, true, false}, {"dt!=" + Null, false, true}, {"dt>=2030-03-01", false, true},
		{"dt=2030-*", false, true}, {"hour=7", true, true}, {"hour=8", false, false},
	} {
		filter, err := NewFilter(layout.schema, []string{c.where}, "")
		if err != nil {
			t.Fatal(err)
		}
		for path, want := range map[string]bool{"eu/" + Null + "/7.0": c.null, "eu/30/03/01/07": c.date} {
			prefixes, stop := descend(layout, path)
			admitted := stop == ""
			for _, prefix := range prefixes {
				admitted = admitted && filter.AdmitsValues(prefix)
			}
			if admitted != want {
				t.Errorf("%s admits %s: %v", c.where, path, admitted)
			}
		}
	}
}

func TestANullDirectoryHasNoTime(t *testing.T) {
	layout := layoutFor(t, "dt,hour int", "{y}/{m}/{d}/{hour}", "dt={y}-{m}-{d}")
	for _, pattern := range []string{"", "$dt $hour:00:00"} {
		clock, err := NewClock(layout.schema, pattern, "", time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		prefixes, _ := descend(layout, Null+"/07")
		if _, timing := clock.Period(prefixes[1]); timing != Timeless {
			t.Errorf("by %q its timing is %v", pattern, timing)
		}
	}
}

func TestTheNullDirectoryHindersNoSuggestion(t *testing.T) {
	got := suggested(schemaOf(t, "dt date"), []string{"NULL", "2030/03/01"}, nil)
	if got != "--layout '{y}/{m}/{d}' --value 'dt={y}-{m}-{d}'" {
		t.Errorf("got %s", got)
	}
}
