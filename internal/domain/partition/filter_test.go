package partition

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

func TestConditions(t *testing.T) {
	for _, c := range []struct{ kind, where, in, out string }{
		{"string", "k>=10", "10 2 9", "09 1"},
		{"int", "k>=10", "10 011", "2 9 " + Null},
		{"int", "K = 02", "2 02", "20"},
		{"int", "k<>2", "3 " + Null, "02"},
		{"int", "k=1*", "1 010", "2"},
		{"string", "k='a'", "a", "'a' A"},
		{"string", "k=2020-0[1-3]-??", "2020-02-01", "2020-04-01 2020-02-1"},
		{"string", "k!=a*", "b", "a a/b"},
		{"string", "k=a.b", "a.b", "axb"},
		{"string", "k=" + Null, Null, "a"},
		{"date", "k<2020-10-01", "2020-9-30", "2020-10-1"},
		{"string", "k=Tromsø", "Tromsø TromsÃ¸", "Tromso"},
		{"string", "k=*ø", "Tromsø TromsÃ¸", "Tromso"},
		{"int", "k=NULL", "null __DEFAULT_PARTITION__ " + Null, "0"},
		{"double", "k>-5", "inf nan 1e7", "-inf -6 NULL"},
		{"decimal(4,1)", "k<3.125", "3.1", "3.2"},
		{"timestamp", "k>=2020-08-29T06:00Z", "2020-08-29T08:00+02", "2020-08-29T07:00+02"},
		{"decimal(4,1)", "k<=9.5", "9.50 -10", "10"},
	} {
		filter, err := NewFilter(schemaOf(t, "k "+c.kind), []string{c.where}, "")
		if err != nil {
			t.Fatal(err)
		}
		for want, values := range map[bool]string{true: c.in, false: c.out} {
			for value := range strings.FieldsSeq(values) {
				if filter.AdmitsValues(Whole([]string{value})) != want {
					t.Errorf("%s on the %s %s is not %v", c.where, c.kind, value, want)
				}
			}
		}
	}
}

func TestBadFiltersNameTheFault(t *testing.T) {
	for _, c := range []struct{ where, expect, says string }{
		{"n", "", "write a key"},
		{"n=>1", "", "write a key"},
		{"n>1 and n<5", "", "repeat --where"},
		{"n=[9-0]", "", "malformed"},
		{"n>old", "", "whose type is int"},
		{"m=1", "", "the table has n"},
		{"n=1", "1", "write key=value"},
		{"n=1", "n=", "no value"},
	} {
		if _, err := NewFilter(schemaOf(t, "n int"), []string{c.where}, c.expect); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q %q: got %v, want %q", c.where, c.expect, err, c.says)
		}
	}
}

func TestOnlyTextIsPinnedForTheServer(t *testing.T) {
	filter, err := NewFilter(schemaOf(t, "a", "b int", "c", "d"), []string{"b=1", "c=x*", "d>1"}, "a=%2A")
	if got := filter.Pinned(); err != nil || !slices.Equal(got, []string{"*", "", "", ""}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTextWithOtherSpellingsIsNotPinned(t *testing.T) {
	filter, err := NewFilter(schemaOf(t, "a", "b", "c char(3)"), []string{"a=Tromsø", "b=__DEFAULT_PARTITION__", "c=x"}, "")
	if got := filter.Pinned(); err != nil || !slices.Equal(got, []string{"", "", ""}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAWindowIsAskedForInTheDirectoriesSpelling(t *testing.T) {
	now := time.Date(2020, 9, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ keys, paths, want, wide string }{
		{"dt,hour", "dt=2020-08-31/hour=01", "2020-08-31/ 2020-09-01/ 2020-09-02/", "2020-08-3./ 2020-09-0./"},
		{"region,dt", "region=eu/dt=20200101", "/20200831 /20200901 /20200902", "/2020083. /2020090."},
		{"dt", "dt=2020-08-31 dt=20200901", "", ""},
		{"dt int", "dt=20200831", "", ""},
		{"month", "month=2020-08", "2020-08 2020-09", ""},
		{"dt", "dt=2019-12-25", "2020-08-31 2020-09-01 2020-09-02 2020-8-31 2020-9-1 2020-9-2", "2020-08-3. 2020-09-0. 2020-8-3. 2020-9-."},
	} {
		schema := schemaOf(t, strings.Split(c.keys, ",")...)
		layout, _ := NewLayout(schema, "", nil)
		clock, _ := NewClock(schema, "", "", time.UTC)
		window := NewWindow(clock, &Filter{schema: schema, Since: now.Add(-duration.Day)})
		for path := range strings.FieldsSeq(c.paths) {
			prefixes, _ := descend(layout, path)
			for _, prefix := range prefixes {
				if period, timing := clock.Period(prefix); timing == Timed {
					window.Observe(prefix, period, layout.IsLeaf(prefix))
				}
			}
		}
		spell := func(specs [][]string) string {
			var texts []string
			for _, spec := range specs {
				texts = append(texts, strings.Join(spec, "/"))
			}
			return strings.Join(texts, " ")
		}
		got, wide := spell(window.Specs(now)), spell(window.WideSpecs(now))
		if got != c.want || wide != c.wide {
			t.Errorf("%s: got %q and %q, want %q and %q", c.paths, got, wide, c.want, c.wide)
		}
	}
}

// Pruning by the start of a value must never lose a partition that the condition admits.
func FuzzFilter(f *testing.F) {
	f.Add("s>=2020-08-29", "2020-09-01", 5)
	f.Add("s=a[!b]*", "ac/d", 1)
	f.Add("d<2020-10-01", "2020-9-30", 7)
	f.Add("n!=2", "02", 1)
	f.Fuzz(func(t *testing.T, where, value string, cut int) {
		filter, err := NewFilter(schemaOf(t, "s", "d date", "n int"), []string{where}, "")
		if err != nil || cut < 0 || cut > len(value) || !filter.AdmitsValues(Whole([]string{value, value, value})) {
			return
		}
		if start := value[:cut]; !filter.AdmitsValues(Prefix{Values: []string{start, start, start}}) {
			t.Fatalf("%s admits %q but not its start %q", where, value, start)
		}
	})
}
