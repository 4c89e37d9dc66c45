package flinkddl

import (
	"strings"
	"testing"
)

var hiveTypes = map[string]string{
	"INT NOT NULL":                       "int",
	"VARCHAR(2147483647)":                "string",
	"VARCHAR(20)":                        "varchar(20)",
	"CHAR(256)":                          "string",
	"VARBINARY(2147483647)":              "binary",
	"DECIMAL(10, 2)":                     "decimal(10,2)",
	"DECIMAL":                            "decimal(10,0)",
	"DOUBLE PRECISION":                   "double",
	"TIMESTAMP(3) *ROWTIME*":             "timestamp",
	"TIMESTAMP(3) WITHOUT TIME ZONE":     "timestamp",
	"MAP<STRING NOT NULL, ARRAY<FLOAT>>": "map<string,array<float>>",

	"ARRAY<ROW<`a` INT 'it''s <a>, b', `select` ROW<`c` DATE NOT NULL>>>": "array<struct<`a`:int,`select`:struct<`c`:date>>>",
}

func TestTypesThatHiveHas(t *testing.T) {
	for flinkType, want := range hiveTypes {
		if got, err := hiveType(flinkType); got != want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", flinkType, got, err, want)
		}
	}
}

func TestTypesThatHiveLacks(t *testing.T) {
	for flinkType, want := range map[string]string{
		"TIME(0)":                           "TIME has no Hive type",
		"ARRAY<MULTISET<INT>>":              "MULTISET has no Hive type",
		"TIMESTAMP(3) WITH LOCAL TIME ZONE": "time zone",
		"TIMESTAMP_LTZ(3)":                  "TIMESTAMP_LTZ has no Hive type",
		"MAP<ARRAY<INT>, INT>":              "key of a Hive map",
		"ROW<`a b` INT>":                    `named "a b"`,
		"":                                  "cannot be read",
		"INT); DROP TABLE t":                "cannot be read",
		"MAP<INT>":                          "cannot be read",
		strings.Repeat("ARRAY<", 10_000):    "cannot be read",
	} {
		if _, err := hiveType(flinkType); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", flinkType, err, want)
		}
	}
}

// A table's properties are someone else's text, and the type goes into a statement unquoted.
func FuzzHiveType(f *testing.F) {
	for flinkType := range hiveTypes {
		f.Add(flinkType)
	}
	f.Fuzz(func(t *testing.T, flinkType string) {
		got, err := hiveType(flinkType)
		if err == nil && (got == "" || strings.ContainsAny(got, ";'\"\\$ \n") || strings.Count(got, "<") != strings.Count(got, ">")) {
			t.Errorf("%q became %q", flinkType, got)
		}
	})
}
