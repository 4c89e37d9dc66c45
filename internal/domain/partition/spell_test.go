package partition

import (
	"strings"
	"testing"
	"time"
)

var shanghai = time.FixedZone("", 8*3600)

// register returns the value that a directory of the only key is registered under, or what is said against it.
func register(t *testing.T, schema *Schema, layoutText, directory string) (value string, bad error) {
	t.Helper()
	layout, err := NewLayout(schema, layoutText, nil)
	if err != nil {
		t.Fatal(err)
	}
	var child Prefix
	fits, bad := layout.Enter(&child, layout.Root(), directory)
	if !fits {
		return "stray", nil
	}
	return schema.Spell(child.Values)[0], bad
}

func identityOf(schema *Schema, value string) string {
	return string(schema.AppendIdentity(nil, []string{value}))
}

func TestEachValueIsRegisteredInHivesSpelling(t *testing.T) {
	const refused = "(refused)"
	for _, c := range []struct{ kind, directory, want, literal string }{
		{"int", "04", "4", "04"},
		{"bigint", "%2B007", "7", "+007"},
		{"int", "7.0", "7", refused},
		{"int", "07.00", "7", refused},
		{"tinyint", "-3.0", "-3", refused},
		{"int", "-0.0", "0", refused},
		{"int", "1.2345678E7", "12345678", refused},
		{"bigint", "9007199254740991.0", "9007199254740991", refused},
		{"string", "7.0", "7.0", "7.0"},
		{"int", "NULL", Null, refused},
		{"date", "null", Null, refused},
		{"boolean", "__DEFAULT_PARTITION__", Null, refused},
		{"boolean", "True", "true", "True"},
		{"double", "1", "1.0", "1"},
		{"double", "-0", "0.0", "-0"},
		{"double", "0.001", "0.001", "0.001"},
		{"double", "0.0001", "1.0E-4", "0.0001"},
		{"double", "9999999", "9999999.0", "9999999"},
		{"double", "10000000", "1.0E7", "10000000"},
		{"double", "1.25e%2B100", "1.25E100", "1.25e+100"},
		{"double", "5e-324", "4.9E-324", "5e-324"},
		{"double", "1.9999999999999998E23", "2.0E23", "1.9999999999999998E23"},
		{"double", "0.10000000000000001", "0.1", "0.10000000000000001"},
		{"float", "0.10000000149011612", "0.1", "0.10000000149011612"},
		{"float", "16777216", "1.6777216E7", "16777216"},
		{"double", "inf", "Infinity", refused},
		{"float", "-Inf", "-Infinity", refused},
		{"double", "nan", "NaN", refused},
		{"decimal(5,2)", "01.50", "1.5", "01.50"},
		{"decimal(5,2)", "100.000", "100", "100.000"},
		{"decimal(20,10)", "0E-10", "0", "0E-10"},
		{"decimal(20,10)", "-1E-10", "-0.0000000001", "-1E-10"},
		{"date", "2022-6-3", "2022-06-03", "2022-6-3"},
		{"date", "2028-04-17%2000%3A00%3A00.000000", "2028-04-17", refused},
		{"date", "2028-04-17T00%3A00Z", "2028-04-17", refused},
		{"timestamp", "2028-04-17", "2028-04-17 00:00:00", "2028-04-17"},
		{"timestamp", "2028-04-17 01%3A02%3A03.450000", "2028-04-17 01:02:03.45", "2028-04-17 01:02:03.450000"},
		{"timestamp", "2028-04-17T06", "2028-04-17 06:00:00", refused},
		{"timestamp", "2028-04-17T06%3A30", "2028-04-17 06:30:00", refused},
		{"timestamp", "2028-04-17%2020%3A00%3A00.000000Z", "2028-04-18 04:00:00", refused},
		{"timestamp", "2028-04-17%2001%3A00%3A00%2B00", "2028-04-17 09:00:00", refused},
		{"timestamp", "2028-04-17%2006%3A30%3A00.000000+05%3A30", "2028-04-17 09:00:00", refused},
		{"string", "Troms%C3%B8", "Tromsø", "TromsÃ¸"},
		{"string", "%F0%9F%98%80", "😀", "ð\u009f\u0098\u0080"},
		{"string", "caf%E9", "café", "café"},
		{"string", "Z%C3%83%C2%BCrich", "ZÃ¼rich", "ZÃ\u0083Â¼rich"},
		{"string", "NULL", "NULL", "NULL"},
		{"string", "inf", "inf", "inf"},
		{"string", "__DEFAULT_PARTITION__", Null, "__DEFAULT_PARTITION__"},
		{"varchar(2)", "%E6%9D%B1%E4%BA%AC", "東京", refused},
		{"char(4)", "%C3%BC", "ü   ", "Ã¼"},
		{"char(2)", Null, Null, Null},
		{"binary", "%C3%BC", "ü", "Ã¼"},
		{"binary", "%5CxC3%5CxBC", "ü", `\xC3\xBC`},
		{"binary", "%5Cx41", `\x41`, `\x41`},
	} {
		for literal, want := range map[bool]string{false: c.want, true: c.literal} {
			schema := schemaOf(t, "k "+c.kind)
			schema.SetDialect(Dialect{Zone: shanghai, Literal: literal})
			got, bad := register(t, schema, "", "k="+c.directory)
			if bad != nil {
				got = refused
			}
			if got != want {
				t.Errorf("the %s %s (literal: %v): got %q, %v, want %q", c.kind, c.directory, literal, got, bad, want)
			}
			if asMSCK := Unescape(c.directory); identityOf(schema, asMSCK) != identityOf(schema, c.want) {
				t.Errorf("the %s %q is not taken for %q", c.kind, asMSCK, c.want)
			}
		}
	}
}

func TestBadValuesNameTheCauseAndTheFix(t *testing.T) {
	const lost = "part of it would be lost; rename"
	for _, c := range []struct{ kind, directory, says string }{
		{"decimal(5,2)", "3.125", lost},
		{"decimal(5,2)", "1e-999", lost},
		{"decimal(5,2)", "1000", "whose type is decimal(5,2); rename"},
		{"float", "16777217", lost},
		{"float", "0.123456789", lost},
		{"double", "9007199254740993", lost},
		{"double", "1e-400", lost},
		{"int", "2.5", "whose type is int; rename"},
		{"int", "1.25E1", "whose type is int; rename"},
		{"tinyint", "128.0", "whose type is tinyint; rename"},
		{"bigint", "9007199254740992.0", lost},
		{"bigint", "-1.0E17", lost},
		{"int", "inf", "whose type is int"},
		{"date", "2028-04-17%2009%3A00%3A00", lost},
		{"date", "2028-04-17T00%3A00%3A00.001", lost},
		{"timestamp", "2028-04-17 01%3A02%3A03.0123456789", "does not fit"},
		{"timestamp", "9999-12-31T23%3A00-05", "does not fit"},
		{"timestamp", "2028-04-17T06%3A30+99", "does not fit"},
		{"varchar(1)", "%C3%83%C2%BC", "does not fit"},
		{"char(2)", "", "is empty"},
		{"binary", "%FF", "not UTF-8"},
		{"binary", "%5CxFF", lost},
		{"string", "7_INTERMEDIATE_ORIGINAL", "Hive keeps"},
		{"string", "a" + Null, "Hive keeps"},
		{"string", "b*", "rename it to k=b%2A"},
		{"string", "[c]", "rename it to k=%5Bc%5D"},
		{"string", `{a}\?`, "rename it to k=%7Ba}%5C%3F"},
		{"date", "20261210", "--layout 'k={y:4}{m:2}{d:2}' --value 'k={y}-{m}-{d}'"},
	} {
		if _, bad := register(t, schemaOf(t, "k "+c.kind), "", "k="+c.directory); bad == nil || !strings.Contains(bad.Error(), c.says) {
			t.Errorf("the %s %s: got %v, want %q", c.kind, c.directory, bad, c.says)
		}
	}
}

func TestNullIsRegisteredUnderTheCatalogsName(t *testing.T) {
	schema := schemaOf(t, "k int")
	schema.SetDialect(Dialect{NullName: "_none_", OtherNullNames: []string{"", "unknown"}})
	for _, directory := range []string{"_none_", "unknown", Null, "__DEFAULT_PARTITION__", "NULL"} {
		if got, bad := register(t, schema, "{k}", directory); got != "_none_" || bad != nil {
			t.Errorf("%s: got %q, %v", directory, got, bad)
		}
		if identityOf(schema, directory) != "k="+Null {
			t.Errorf("%s is not NULL", directory)
		}
	}
}

func TestKeysAreDecoded(t *testing.T) {
	schema := schemaOf(t, "año int")
	if got, bad := register(t, schema, "", "A%C3%B1o=1"); got != "1" || bad != nil {
		t.Errorf("got %q, %v", got, bad)
	}
	if _, err := NewFilter(schema, nil, "a%C3%B1o=1"); err != nil {
		t.Error(err)
	}
}

func TestOnlyWhatQueriesMissIsRespelt(t *testing.T) {
	for _, c := range []struct{ kind, registered, directory, want string }{
		{"int", "08", "", "k=8"},
		{"int", "8", "08", ""},
		{"int", "NULL", "", "k=" + Null},
		{"int", "old", "", ""},
		{"date", "2020-1-5", "", "k=2020-01-05"},
		{"timestamp", "2020-01-05T01:00", "", "k=2020-01-05 01%3A00%3A00"},
		{"double", "inf", "", "k=Infinity"},
		{"double", "1", "", ""},
		{"decimal(5,2)", "1.50", "", ""},
		{"decimal(5,2)", "3.125", "", ""},
		{"char(2)", "a", "", "k=a "},
		{"string", "TromsÃ¸", "Tromsø", "k=Tromsø"},
		{"string", "TromsÃ¸", "TromsÃ¸", ""},
		{"string", "TromsÃ¸", "", ""},
		{"string", "Bergen", "Tromsø", ""},
	} {
		schema := schemaOf(t, "k "+c.kind)
		name := Name(schema.Keys, []string{c.registered})
		if got := schema.Respell(name, strings.Fields(c.directory)); got != c.want {
			t.Errorf("the %s %s: got %q, want %q", c.kind, name, got, c.want)
		}
		schema.SetDialect(Dialect{Literal: true})
		if got := schema.Respell(name, strings.Fields(c.directory)); got != "" {
			t.Errorf("the literal name %s became %s", name, got)
		}
	}
}

func TestAPrefixCoversEverySpelling(t *testing.T) {
	for _, c := range []struct{ kind, start, in, out string }{
		{"date", "2020-8-", "2020-08-09", "2020-09-09"},
		{"int", "08", "815", "915"},
		{"string", "aü-", "aÃ¼-1", "b"},
	} {
		schema, prefix := schemaOf(t, "k "+c.kind), Prefix{Values: []string{c.start}}
		if !schema.Covers(prefix, []string{c.in}) || schema.Covers(prefix, []string{c.out}) {
			t.Errorf("the %s %s must cover %s and not %s", c.kind, c.start, c.in, c.out)
		}
	}
}

// commonPath does what a run does for each directory of an ordinary table.
func commonPath(t testing.TB) func() {
	schema := schemaOf(t, "region", "dt date", "hour int")
	layout, _ := NewLayout(schema, "", nil)
	levels, identity := [4]Prefix{layout.Root()}, []byte(nil)
	return func() {
		for i, name := range [...]string{"region=eu_west", "dt=2020-08-29", "hour=07"} {
			_, _ = layout.Enter(&levels[i+1], levels[i], name)
		}
		identity = schema.AppendIdentity(identity[:0], levels[3].Values)
	}
}

func TestTheCommonPathAllocatesNothing(t *testing.T) {
	if count := testing.AllocsPerRun(10, commonPath(t)); count > 0 {
		t.Errorf("%v allocations", count)
	}
}

func BenchmarkCommonPath(b *testing.B) {
	for run := commonPath(b); b.Loop(); {
		run()
	}
}
