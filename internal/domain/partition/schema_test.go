package partition

import (
	"slices"
	"strings"
	"testing"
)

// schemaOf takes "name" or "name type".
func schemaOf(t testing.TB, keys ...string) *Schema {
	t.Helper()
	typed := make([]struct{ Name, Type string }, len(keys))
	for i, key := range keys {
		typed[i].Name, typed[i].Type, _ = strings.Cut(key, " ")
	}
	schema, err := SchemaOf(typed)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestTypes(t *testing.T) {
	for kind, c := range map[string]struct {
		// alike are groups of spellings of one value, in ascending order.
		alike [][]string
		bad   []string
	}{
		"string":       {[][]string{{"02"}, {"2"}, {"A"}, {"a"}, {"a "}, {strings.Repeat("東", 255)}}, []string{"\xff", strings.Repeat("a", 256)}},
		"tinyint":      {[][]string{{"-128"}, {"0", "-0", "00"}, {"2", "02", "+2"}, {"127"}}, []string{"128", "1.0", "1e1", " 1", "0x1", "1_0"}},
		"INT":          {[][]string{{"9"}, {"10"}, {"2147483647"}}, []string{"2147483648", "old"}},
		"bigint":       {[][]string{{"9223372036854775807"}}, []string{"9223372036854775808"}},
		"double":       {[][]string{{"0", "-0.0"}, {"1.5", "1.50", "15e-1"}, {"10"}}, []string{"1,5", "inf", "0x1p2", "1e999"}},
		"decimal(4,1)": {[][]string{{"-1"}, {"0", "-0.00"}, {"2.5", "02.50"}, {"10"}, {"999.9"}}, []string{"1000", "999.95", "2.45", "-0.01", "1/2"}},
		"boolean":      {[][]string{{"false"}, {"true", "TRUE"}}, []string{"yes", "1"}},
		"date":         {[][]string{{"2020-08-09", "2020-8-9"}, {"2020-10-01"}, {"2024-02-29"}}, []string{"2023-02-29", "20200809", "2020-13-01"}},
		"timestamp":    {[][]string{{"2020-08-09", "2020-08-09 00:00:00.0"}, {"2020-08-09 01:00:00"}}, []string{"2020-08-09 24:00:00"}},
		"char(3)":      {[][]string{{"a", "a  "}, {"b"}}, []string{"abcd"}},
		"varchar(2)":   {[][]string{{"a"}, {"a "}, {"東京"}}, []string{"abc"}},
	} {
		t.Run(kind, func(t *testing.T) {
			schema := schemaOf(t, "k "+kind)
			groups := slices.Concat([][]string{{Null}}, c.alike)
			identity := func(value string) string { return string(schema.AppendIdentity(nil, []string{value})) }
			for i, group := range groups {
				for _, value := range group {
					if err := schema.Check(0, value); err != nil || identity(value) != identity(group[0]) {
						t.Errorf("%q is not %q: %v", value, group[0], err)
					}
					if i > 0 && (identity(value) == identity(groups[i-1][0]) || schema.Compare(groups[i-1][:1], []string{value}) >= 0) {
						t.Errorf("%q does not come after %q", value, groups[i-1][0])
					}
				}
			}
			for _, value := range append(c.bad, "") {
				if schema.Check(0, value) == nil {
					t.Errorf("%q was accepted", value)
				}
			}
		})
	}
}
