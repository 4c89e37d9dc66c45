package fileformat

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/datafile"
)

func withFooter(magic string, footer []byte) []byte {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))
	return slices.Concat([]byte(magic), footer, length, []byte(magic))
}

func footerOf(file []byte) []byte {
	end := len(file) - 8
	return file[end-int(binary.LittleEndian.Uint32(file[end:])) : end]
}

// The starts of some schema elements, in Thrift's compact protocol: the type and the repetition.
const optionalBytes, optionalInt32, repeatedInt32 = "\x15\x0c\x25\x02", "\x15\x02\x25\x02", "\x15\x02\x25\x04"

// leaf returns a schema element. Its annotation is in the old form, ConvertedType.
func leaf(start, name string, converted ...byte) string {
	e := start + "\x18" + string(rune(len(name))) + name
	for _, number := range converted {
		e += "\x25" + string(rune(2*number))
	}
	return e + "\x00"
}

// flatFile returns a file of one row with these columns.
func flatFile(leaves ...string) []byte {
	footer := binary.AppendUvarint([]byte("\x15\x02\x19\xfc"), uint64(len(leaves)+1))
	footer = binary.AppendVarint(append(footer, "\x48\x04root\x15"...), int64(len(leaves)))
	return withFooter(parquetMagic, append(footer, "\x00"+strings.Join(leaves, "")+"\x16\x02\x19\x0c\x00"...))
}

func TestWhichColumnsFitWhichTypes(t *testing.T) {
	const (
		whole    = " int32 int64 uint64"
		decimal  = " decimal9 decimal18 decimal38"
		floating = " float double"
		time     = " date timestamp"
		group    = " struct list map"
		always   = " null twice absent fixed"
		all      = whole + decimal + floating + time + group + always + " boolean string binary"
	)
	for _, c := range []struct{ types, fit string }{
		{"tinyint smallint int BIGINT", whole + decimal + time},
		{"float double", whole + decimal + floating + time},
		{"decimal decimal(10,2)", whole + decimal + floating + time + " binary"},
		{"date timestamp", whole + decimal + time + " binary"},
		{"boolean", "boolean"},
		{"string varchar(9) char(2) binary", whole + decimal + floating + time + " boolean string binary"},
		{"array<int> map<string,int> struct<a:decimal(9,2)>", group},
		{"uniontype<int,string> void", all},
	} {
		for _, name := range []string{"kinds.parquet", "kinds-legacy.parquet"} {
			file := fixture(t, name)
			for _, hiveType := range strings.Fields(c.types) {
				for _, column := range strings.Fields(all) {
					fits := slices.Contains(strings.Fields(c.fit+always), column)
					if got := check(t, file, Parquet, Column{column, hiveType}); (got == sound) != fits {
						t.Errorf("%s: %s as %s: got %q", name, column, hiveType, got)
					}
				}
			}
		}
	}
}

func TestColumns(t *testing.T) {
	kinds, id := fixture(t, "kinds.parquet"), []Column{{"id", "bigint"}}
	const textInID = "has text in the bigint column id"
	oldText := leaf(optionalBytes, "id", convertedUTF8)
	filler := func(count int) (leaves []string) {
		for i := range count {
			leaves = append(leaves, leaf(optionalInt32, fmt.Sprintf("column_%05d", i)))
		}
		return leaves
	}
	longFooter := slices.Concat(footerOf(datafile.ParquetText("a")), make([]byte, 1<<20))
	for name, c := range map[string]struct {
		file    []byte
		columns []Column
		want    string
	}{
		"text":                  {datafile.ParquetText("a"), id, textInID},
		"a narrower number":     {datafile.Parquet(1), id, sound},
		"no rows":               {datafile.ParquetText(), id, sound},
		"other columns":         {kinds, id, sound},
		"a field of a struct":   {kinds, []Column{{"inner", "int"}}, sound},
		"an added column":       {datafile.ParquetText("a"), []Column{{"new", "int"}, id[0]}, textInID},
		"another letter case":   {kinds, []Column{{"mixedCASE", "int"}}, "has text in the int column mixedCASE"},
		"an old annotation":     {flatFile(oldText), id, textInID},
		"a decimal in bytes":    {flatFile(leaf(optionalBytes, "id", convertedDecimal)), id, sound},
		"the oldest list":       {flatFile(leaf(repeatedInt32, "id")), []Column{{"id", "array<int>"}}, sound},
		"a wide schema":         {flatFile(append(filler(2000), oldText)...), id, textInID},
		"a schema past bounds":  {flatFile(append(filler(9000), oldText)...), id, sound},
		"a footer past bounds":  {withFooter(parquetMagic, longFooter), id, textInID},
		"a long type's message": {kinds, []Column{{"date", "array<int>"}}, "has dates in the array column date"},
	} {
		if got := check(t, c.file, Parquet, c.columns...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

var damagedFooters = map[string]string{
	"zeros":              strings.Repeat("\x00", 100),
	"text":               "id,name\n1,a\n",
	"no schema":          "\x15\x02\x26\x02\x00",
	"an empty schema":    "\x15\x02\x19\x0c\x16\x02\x00",
	"a huge schema":      "\x29\xfc\xff\xff\xff\x1f" + strings.Repeat("\x00", 60_000),
	"a huge name":        "\x29\x1c\x48\xff\xff\xff\x1f",
	"a huge list":        "\x19\xf1\xff\xff\xff\x1f",
	"a huge map":         "\x1b\xff\xff\xff\x1f\x00",
	"negative children":  "\x29\x1c\x48\x01a\x15\x03\x00\x16\x02\x00",
	"endless nesting":    strings.Repeat("\x1c", 60_000),
	"an endless integer": "\x15" + strings.Repeat("\xff", 60_000),
}

func TestADamagedFooterIsCorrupt(t *testing.T) {
	for name, footer := range damagedFooters {
		if got := check(t, withFooter(parquetMagic, []byte(footer)), Parquet); got != damaged {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFooterMustLieInsideTheFile(t *testing.T) {
	for _, magic := range []string{parquetMagic, encryptedParquetMagic} {
		for _, length := range []string{"\x00\x00\x00\x00", "\x05\x00\x00\x00", "\xff\xff\xff\xff"} {
			if got := check(t, []byte(magic+"four"+length+magic), Parquet); got != cutOff {
				t.Errorf("%s, length %q: got %q", magic, length, got)
			}
		}
	}
}

func FuzzFooter(f *testing.F) {
	f.Add(footerOf(datafile.ParquetText("a")))
	f.Add(footerOf(fixture(f, "kinds.parquet")))
	for _, footer := range damagedFooters {
		f.Add([]byte(footer[:min(len(footer), 200)]))
	}
	f.Fuzz(func(t *testing.T, footer []byte) {
		file := withFooter(parquetMagic, footer)
		whole := check(t, file, Parquet)
		got := check(t, file, Parquet, Column{"id", "int"}, Column{"struct", "string"})
		if whole != sound && got != whole || whole == sound && strings.HasPrefix(got, "corrupt") {
			t.Errorf("got %q with columns, and %q without", got, whole)
		}
	})
}
