package fileformat

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/datafile"
)

// The verdicts that tests expect, as describe words them.
const sound, cutOff, damaged = "sound", "corrupt: is cut off", "corrupt: has a damaged footer"

func describe(fault *Fault) string {
	switch {
	case fault == nil:
		return sound
	case fault.Corrupt:
		return "corrupt: " + fault.Why
	}
	return fault.Why
}

// meteredFile counts its reads, and returns io.EOF with the last byte, as a ReaderAt may.
type meteredFile struct {
	data         []byte
	reads, bytes int
	failAt       int // the read that fails, from 1
}

var errNoDataNode = errors.New("no DataNode answers")

func (f *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	f.reads++
	f.bytes += len(p)
	end := int(offset) + len(p)
	switch {
	case f.reads == f.failAt:
		return 0, errNoDataNode
	case offset < 0 || len(p) == 0 || end > len(f.data):
		return 0, errors.New("the range is empty or outside the file")
	case end == len(f.data):
		return copy(p, f.data[offset:]), io.EOF
	}
	return copy(p, f.data[offset:]), nil
}

// check returns the verdict on data, and holds every call to the bounds on reading.
func check(t *testing.T, data []byte, format Format, columns ...Column) string {
	t.Helper()
	file := &meteredFile{data: data}
	fault, err := Check(file, int64(len(data)), format, columns)
	if err != nil {
		t.Fatal(err)
	}
	if file.reads > 3 || file.bytes > MaxBytes {
		t.Fatalf("%d reads took %d bytes", file.reads, file.bytes)
	}
	return describe(fault)
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// manyIDs are enough for a file that is larger than any one read.
func manyIDs() []int32 {
	ids := make([]int32, 40_000)
	for i := range ids {
		ids[i] = int32(i)
	}
	return ids
}

type sample struct {
	format Format
	data   []byte
}

func soundFiles(t testing.TB) map[string]sample {
	return map[string]sample{
		"Parquet":               {Parquet, datafile.Parquet(1, 2, 3)},
		"Parquet with no rows":  {Parquet, datafile.Parquet()},
		"Parquet of pyarrow":    {Parquet, fixture(t, "kinds.parquet")},
		"encrypted Parquet":     {Parquet, withFooter(encryptedParquetMagic, []byte("\x1c\x00\x00\x00\x07\x1e\x10\xff"))},
		"ORC":                   {ORC, datafile.ORC(1, 2, 3)},
		"ORC with no rows":      {ORC, datafile.ORC()},
		"ORC of pyarrow":        {ORC, fixture(t, "uncompressed.orc")},
		"compressed ORC":        {ORC, fixture(t, "zlib.orc")},
		"oldest ORC":            {ORC, withPostscript(orcMagic, "\x08\x20\x10\x00")},
		"oldest compressed ORC": {ORC, withPostscript(orcMagic, "\x08\x20\x10\x01\x18\x80\x80\x10")},
	}
}

func TestAWholeFilePassesOnlyInATableOfItsFormat(t *testing.T) {
	for name, file := range soundFiles(t) {
		for _, table := range []Format{Parquet, ORC, Text} {
			want := "is " + string(file.format)
			if table == file.format {
				want = sound
			}
			if got := check(t, file.data, table); got != want {
				t.Errorf("%s in a %s table: got %q, want %q", name, table, got, want)
			}
		}
	}
}

func TestAFileIsCorruptWhereverItIsCut(t *testing.T) {
	for name, file := range soundFiles(t) {
		for length := 1; length < len(file.data); length++ {
			if got := check(t, file.data[:length], file.format); got != cutOff {
				t.Errorf("the first %d bytes of %s: got %q", length, name, got)
			}
		}
	}
}

func TestAnEmptyFileIsSoundAndUnread(t *testing.T) {
	for _, format := range []Format{Parquet, ORC, Text} {
		if fault, err := Check(&meteredFile{failAt: 1}, 0, format, nil); fault != nil || err != nil {
			t.Errorf("%s: got %v, %v", format, fault, err)
		}
	}
}

const avro = "Obj\x01\x04\x14avro.codec\x08null\x16avro.schema\x0a\"int\"\x00"

func TestOtherFilesInAParquetOrORCTable(t *testing.T) {
	for _, format := range []Format{Parquet, ORC} {
		isNot := "is not " + string(format)
		for data, want := range map[string]string{
			"\n":                            isNot,
			"id,name\n1,a\n2,b\n":           isNot,
			`{"entries": [{"url": "a"}]}`:   isNot,
			strings.Repeat("\x00", 100_000): isNot,
			avro:                            "is Avro",
		} {
			if got := check(t, []byte(data), format); got != want {
				t.Errorf("%.20q in a %s table: got %q, want %q", data, format, got, want)
			}
		}
	}
}

func TestFilesInATextTable(t *testing.T) {
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	if _, err := zip.Write([]byte("1,a\n")); err != nil || zip.Close() != nil {
		t.Fatal("cannot compress")
	}
	words := strings.Repeat("word", 1000)
	for name, c := range map[string]struct{ data, want string }{
		"CSV":                    {"1,a\n", sound},
		"a word like ORC":        {"ORCHID,1\nROSE,2\n", sound},
		"ORC alone":              {"ORC", sound},
		"ORC at both ends":       {"ORC," + words + ",ORC\n", sound},
		"PAR1 at both ends":      {"PAR1,1\n2,PAR1", sound},
		"a header like PARE":     {"PARENT,CHILD\r\n", sound},
		"Hive's delimiters":      {"ORC\x01a\x02b\x03c\x04d\x05e\x06f\x07g\n", sound},
		"NUL as the delimiter":   {"ORC\x00\x00a\x02b\x03c\tD\r\n", sound},
		"Latin-1":                {"ORCHID\xc9E\x01\xe9t\xe9\n", sound},
		"a field like Avro":      {"Obj\x01avro\n", sound},
		"a field like SEQ":       {"SEQ\x01org.apache.hadoop.io.Text\n", sound},
		"a field like RCFile":    {"RCF\x011\n", sound},
		"a BOM":                  {"\xef\xbb\xbfORC,1\n", sound},
		"UTF-16":                 {"\xff\xfeO\x00R\x00C\x00\n\x00", sound},
		"UTF-16 with no BOM":     {"O\x00R\x00C\x00\n\x00", sound},
		"gzip":                   {zipped.String(), sound},
		"Parquet, cut off":       {string(datafile.Cut(datafile.Parquet(manyIDs()...))), "is Parquet"},
		"short Parquet, cut off": {string(datafile.Cut(datafile.Parquet(1))), "is Parquet"},
		"ORC, cut off":           {string(datafile.Cut(fixture(t, "zlib.orc"))), "is ORC"},
		"ORC that starts plain":  {string(withPostscript(orcMagic+words, "\x08\x20"+magicField)), "is ORC"},
		"Avro":                   {avro, "is Avro"},
		"SequenceFile":           {"SEQ\x06\x19org.apache.hadoop.io.Text", "is a SequenceFile"},
		"RCFile":                 {"RCF\x01\x00\x00\x00\x00\x01\x1chive.io.rcfile.column.number", "is an RCFile"},
	} {
		if got := check(t, []byte(c.data), Text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASoundFileCostsOneSmallRead(t *testing.T) {
	for format, data := range map[Format][]byte{
		Parquet: datafile.Parquet(manyIDs()...),
		ORC:     datafile.ORC(manyIDs()...),
		Text:    bytes.Repeat([]byte("1,a\n"), 40_000),
	} {
		file := &meteredFile{data: data}
		fault, err := Check(file, int64(len(data)), format, []Column{{"id", "int"}})
		if fault != nil || err != nil || file.reads != 1 || file.bytes > 16<<10 {
			t.Errorf("%s: got %v, %v after %d reads of %d bytes", format, fault, err, file.reads, file.bytes)
		}
	}
}

func TestAFailedReadIsAnErrorAndNoFault(t *testing.T) {
	for name, c := range map[string]struct {
		sample
		reads int
	}{
		"cut Parquet":    {sample{Parquet, datafile.Cut(datafile.Parquet(manyIDs()...))}, 2},
		"a large footer": {sample{Parquet, withFooter(parquetMagic, make([]byte, 30<<10))}, 2},
		"cut ORC":        {sample{ORC, datafile.Cut(datafile.ORC(manyIDs()...))}, 2},
		"text":           {sample{Text, bytes.Repeat([]byte("ORCHID\n"), 1000)}, 2},
	} {
		for failAt := 1; failAt <= c.reads; failAt++ {
			file := &meteredFile{data: c.data, failAt: failAt}
			fault, err := Check(file, int64(len(c.data)), c.format, nil)
			if fault != nil || !errors.Is(err, errNoDataNode) || file.reads != failAt {
				t.Errorf("%s, read %d: got %v, %v after %d reads", name, failAt, fault, err, file.reads)
			}
		}
	}
}

func TestAFileThatIsShorterThanListedIsAnError(t *testing.T) {
	data := datafile.Parquet(1)
	if fault, err := Check(bytes.NewReader(data), int64(len(data))+1, Parquet, nil); fault != nil || err == nil {
		t.Errorf("got %v, %v", fault, err)
	}
}

func FuzzCheck(f *testing.F) {
	for _, file := range soundFiles(f) {
		f.Add(file.data, uint16(0))
		f.Add(file.data, uint16(20_000))
	}
	f.Fuzz(func(t *testing.T, data []byte, padding uint16) {
		// The padding parts the two ends, so that they take separate reads.
		half := len(data) / 2
		data = slices.Concat(data[:half], make([]byte, padding), data[half:])
		for _, format := range []Format{Parquet, ORC} {
			got := check(t, data, format, Column{"id", "int"})
			if got == sound && 0 < len(data) && len(data) < MinSize {
				t.Errorf("%d bytes pass for %s", len(data), format)
			}
		}
		if got := check(t, data, Text); strings.HasPrefix(got, "corrupt") {
			t.Errorf("text is %s", got)
		}
	})
}
