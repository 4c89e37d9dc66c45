package saved

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	tables = `"tables":[{"table":"db.t","added":[{"partition":"v=é","location":"hdfs://ns/t/v=é"}],"marked":[],"dropped":[]}]`
	line   = `{"version":1,"dry_run":false,` + tables + "}\n"
	fixed  = `{"version":1,"dry_run":true,"tables":[{"table":"db.t","added":[],"settings":{"layout":{"values":["{h}"],"from":"flag"}},` +
		`"edited":[{"from":{"partition":"h=08","location":"/t/08"},"to":{"partition":"h=8","location":"/t/08"}}]}]}`
)

func utf16(order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(line)
	return encoded
}

func spoilt(old, new string) string { return strings.Replace(line, old, new, 1) }

func TestReportsAreReadHoweverTheyWereSaved(t *testing.T) {
	want := []Report{{Tables: []report.Table{{Result: reconcile.Result{
		Table: "db.t", Added: []reconcile.Change{{Partition: "v=é", Location: "hdfs://ns/t/v=é"}},
	}}}}}
	for name, text := range map[string]string{
		"as printed":             line,
		"with a BOM and CRLF":    "\ufeff" + spoilt("\n", "\r\n"),
		"by PowerShell":          utf16(unicode.LittleEndian),
		"as big-endian UTF-16":   utf16(unicode.BigEndian),
		"spread over lines":      strings.NewReplacer("{", "{\n  ", ",", ",\n  ").Replace(line),
		"in a log":               `{"level":"INFO","msg":"a {\"b","tables":["db.t"]}` + "\ncaf\xe9\nAug 29 cron[7]: " + line + "done {\"\n",
		"after a line cut short": `{"level":"INFO","msg":` + line,
		"beside another version": `{"version":"3.4","started":5}` + line,
		"in capitals":            spoilt("db.t", "DB.T"),
		"with its keys turned":   "{" + tables + `,"dry_run":false,"version":1}`,
		"with a note":            spoilt("{", `{"reviewed by":"ann",`),
		"as a hook got it":       spoilt("{", `{"event":"change","text":"added {x}",`),
	} {
		got, err := Read(strings.NewReader(text), "f")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestEveryReportOfALogIsFound(t *testing.T) {
	const byUndo = `{"version":1,"dry_run":false,"tables":[{"table":"db.t","dropped":[],"skipped":[],"markers_left":[]}]}`
	reports, err := Read(strings.NewReader(strings.Repeat(line+byUndo+fixed, 1000)), "f")
	if err != nil || Count(reports) != 3000 {
		t.Fatalf("%d reports: %v", Count(reports), err)
	}
	if fix := reports[2].Tables[0]; !fix.DryRun || fix.Edited[0].To.Partition != "h=8" || fix.Settings["layout"].Values[0] != "{h}" {
		t.Errorf("the fix was read as %+v", fix)
	}
	if NeedRun(reports) != nil || NeedRun(reports[1:2]) == nil {
		t.Error("an undo's record counts only beside others")
	}
}

func readTable(t *testing.T, text string) report.Table {
	t.Helper()
	reports, err := Read(strings.NewReader(text), "f")
	if err != nil || len(reports) != 1 || len(reports[0].Tables) != 1 {
		t.Fatalf("got %+v, %v", reports, err)
	}
	return reports[0].Tables[0]
}

func TestATableKeepsItsJob(t *testing.T) {
	if got := readTable(t, spoilt(`"added"`, `"job":"second","added"`)).Job; got != "second" {
		t.Errorf("the job is %q", got)
	}
}

func TestATableMayHaveAnyNameThatACatalogHas(t *testing.T) {
	for _, name := range []string{"db.events.v2", "db.page views", "my db.t", "db.*", "db.t[1]?"} {
		if got := readTable(t, spoilt("db.t", name)).Table; got != name {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestChangesInDoubtAreSkippedHoweverMany(t *testing.T) {
	doubts := strings.Repeat(`{"partition":"v=1","location":"/t/v=1"},`, maxValueBytes/20)
	if table := readTable(t, spoilt(`"added"`, `"in_doubt":[`+doubts+`{}],"added"`)); table.Changes() != 1 {
		t.Errorf("got %+v", table)
	}
}

const (
	idleTable = `{"table":"db.idle","location":"hdfs://ns/idle","added":[],"marked":[],"dropped":[]}`
	idleRun   = `{"version":1,"dry_run":false,"tables":[` + idleTable + "]}\n"
)

func TestATableWithNoChangeIsNotKept(t *testing.T) {
	if got := readTable(t, spoilt(`"tables":[`, `"tables":[`+idleTable+",")).Table; got != "db.t" {
		t.Errorf("kept %q", got)
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestIdleRunsAreCountedAndNotKept(t *testing.T) {
	const runs = 20_000
	log := io.LimitReader(&endless{text: idleRun}, int64(runs*len(idleRun)))
	before := liveBytes()
	reports, err := Read(io.MultiReader(log, strings.NewReader(line)), "f")
	if kept := liveBytes() - before; kept > 256<<10 {
		t.Errorf("%d bytes are kept", kept)
	}
	if err != nil || Count(reports) != runs+1 || len(reports) != 2 || len(reports[1].Tables) != 1 {
		t.Fatalf("%d reports stand for %d: %v", len(reports), Count(reports), err)
	}
	if err := NeedRun(reports[:1]); err != nil {
		t.Errorf("an idle run is a run: %v", err)
	}
}

func TestOnlyChangesCountTowardsTheLimit(t *testing.T) {
	for text, wantRefusal := range map[string]bool{idleRun + idleRun: false, line: true} {
		full := &file{text: bufio.NewReader(strings.NewReader(text)), entries: maxEntries}
		if _, err := full.reports(); (err != nil) != wantRefusal {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestWhatIsNoWholeReportIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                  "holds no JSON report",
		"Added 2 partitions.\n":                "holds no JSON report",
		"\x1f\x8b\x08":                         "not compressed",
		line + line[:60]:                       "f:2: this report is cut short",
		line[:60] + "\n" + line:                "f:1: this report is cut short",
		spoilt("é", "\xe9"):                    "not UTF-8",
		spoilt(":1", ":2"):                     `"version":1`,
		spoilt(`"version":1,`, ""):             `"version":1`,
		spoilt(`"dry_run":false,`, ""):         `"dry_run" true or false`,
		spoilt("false", `"true"`):              `"dry_run" true or false`,
		spoilt(`"added"`, `"skipped"`):         "not the report of a run",
		spoilt(`"marked"`, `"added"`):          `"added" twice`,
		spoilt(`"location"`, `"partition"`):    `"partition" twice`,
		spoilt(`"location"`, `"Location"`):     "has no location",
		spoilt(`"marked":[]`, `"marked":""`):   "should be",
		spoilt(`"marked":[]`, `"marked":[""]`): "marker has no location",
		spoilt("db.t", "t"):                    "db.table",
		spoilt("db.t", "db."):                  "db.table",
		spoilt("db.t", ".t"):                   "db.table",
		spoilt("hdfs://ns/t/v=é", ""):          "has no location",
		spoilt(`"v=é"`, `"v"`):                 "db.t: ",
		strings.Replace(fixed, `"added":[]`, `"added":[],"marked":["/t/_SUCCESS"]`, 1): "both the edits",
	} {
		if _, err := Read(strings.NewReader(text), "f"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// endless repeats its text, and counts what is taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.taken%len(e.text):])
	e.taken += n
	return n, nil
}

func TestAValueWithoutEndIsRefusedEarly(t *testing.T) {
	for _, c := range []struct{ start, repeated, want string }{
		{`{"version":`, `{"a":`, "max depth"},
		{`{"version":1,"tables":[{"findings":[`, `[`, "max depth"},
		{`{"version":1,"tables":[{"table":"`, `a`, "more than 1 MiB"},
		{`{"version":1,"tables":[`, ` `, "more than 1 MiB"},
		{`{"version":1,"tables":[{"added":[`, `{},`, "partition"},
	} {
		rest := &endless{text: strings.Repeat(c.repeated, 1000)}
		_, err := Read(io.MultiReader(strings.NewReader(c.start), rest), "f")
		if err == nil || !strings.Contains(err.Error(), c.want) || rest.taken > 2<<20 {
			t.Errorf("%s%s...: %v, after %d bytes", c.start, c.repeated, err, rest.taken)
		}
	}
}

func TestOpenObjectsAreLookedAtOnce(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(strings.NewReader(strings.Repeat(`{"a":`, 40_000)), "f")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 4<<20 {
		t.Errorf("%v, with %d bytes allocated", err, allocated)
	}
}

func TestAFileThatIsTooLargeIsNotRead(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "f"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(maxFileBytes + 1); err != nil {
		t.Fatal(err)
	}
	_, err = Read(file, "f")
	at, _ := file.Seek(0, io.SeekCurrent)
	if err == nil || !strings.Contains(err.Error(), "larger than 1 GiB") || at != 0 {
		t.Errorf("%v, after %d bytes", err, at)
	}
}

// manyAdds is the report of a run that added and marked n partitions.
func manyAdds(n int) io.Reader {
	const root = "hdfs://nameservice1/warehouse/tablespace/external/hive/logs.db/events/"
	var text bytes.Buffer
	text.WriteString(`{"version":1,"dry_run":false,"tables":[{"table":"db.t","added":[`)
	for i := range n {
		fmt.Fprintf(&text, `{"partition":"id=%d","location":"%sid=%d","files":3,"bytes":1234567,"last_write":"2020-08-29T04:05:00Z"},`, i, root, i)
	}
	text.Truncate(text.Len() - 1)
	text.WriteString(`],"marked":[`)
	for i := range n {
		fmt.Fprintf(&text, `"%sid=%d/_SUCCESS",`, root, i)
	}
	text.Truncate(text.Len() - 1)
	text.WriteString("]}]}")
	return &text
}

func readAdds(t *testing.T, source io.Reader, n int) {
	t.Helper()
	reports, err := Read(source, "f")
	if err != nil {
		t.Fatal(err)
	}
	if table := reports[0].Tables[0]; len(table.Added) != n || len(table.Marked) != n || table.Added[n-1].Partition != fmt.Sprint("id=", n-1) {
		t.Errorf("read %d adds and %d markers of %d", len(table.Added), len(table.Marked), n)
	}
}

func TestAListMayBeLongerThanAValue(t *testing.T) { readAdds(t, manyAdds(20_000), 20_000) }

func FuzzRead(f *testing.F) {
	for _, seed := range []string{line, fixed, utf16(unicode.LittleEndian), "x {\"a\": " + line + line} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		reports, err := Read(bytes.NewReader(text), "f")
		if err != nil {
			return
		}
		// Whatever is taken reads the same once it has been written as we write it.
		for _, r := range reports {
			var written bytes.Buffer
			if err := terminal.PrintJSON(&written, report.Document{Version: report.Version, Tables: r.Tables}); err != nil {
				t.Fatal(err)
			}
			again, err := Read(&written, "again")
			if err != nil || len(again) != 1 || len(again[0].Tables) != len(r.Tables) {
				t.Fatalf("%+v became %+v: %v", r, again, err)
			}
			for i, table := range r.Tables {
				if other := again[0].Tables[i]; other.Table != table.Table || other.DryRun != table.DryRun || other.Changes() != table.Changes() {
					t.Errorf("%+v became %+v", table, other)
				}
			}
		}
	})
}
