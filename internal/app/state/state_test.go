package state

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const root = "hdfs://ns/t"

var (
	table = reconcile.Table{Name: "db.t", Created: "1"}
	noon  = time.Date(2030, 3, 2, 12, 0, 0, 0, time.UTC)
)

// process is one user of a state directory.
type process struct {
	*Dir
	said *strings.Builder
}

func start(path string) process {
	said := &strings.Builder{}
	log := slog.New(slog.NewTextHandler(said, nil))
	return process{Open(path, func() *slog.Logger { return log }), said}
}

func servers(hosts ...string) (addresses []string) {
	for _, host := range hosts {
		addresses = append(addresses, "thrift://"+host+":9083")
	}
	return addresses
}

func (p process) table() *Table { return p.Table(servers("a"), table.Name, false) }

func (p process) warnings() int { return strings.Count(p.said.String(), "\n") }

func keyOf(n int) seen.Key { return seen.KeyOf(fmt.Sprint("n=", n)) }

func (p process) see(from, until int, at time.Time) {
	p.table().Update(table, root, func(record *seen.Record) {
		record.See(seen.Look{Started: at, Ended: at, Sights: func(yield func(seen.Sight) bool) {
			for n := from; n < until && yield(seen.Sight{Key: keyOf(n), ID: 7, Registered: true, HasDirectory: true}); n++ {
			}
		}})
	})
}

func knows(record *seen.Record, n int) bool {
	if record == nil {
		return false
	}
	_, known := record.Get(keyOf(n))
	return known
}

func files(t *testing.T, path string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(file)
		all[file] = string(content)
		return err
	}))
	return all
}

func fileWith(t *testing.T, path, suffix string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(path, "tables", "*", "*"+suffix))
	if len(found) != 1 {
		t.Fatalf("the files that end in %s are %q", suffix, found)
	}
	return found[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhereTheDirectoryIs(t *testing.T) {
	for _, c := range []struct{ given, systemd, xdg, want string }{
		{"/given", "/a", "/xdg", "/given"},
		{"", "/a:/b", "/xdg", "/a"},
		{"", "", "/xdg", "/xdg/reconcile"},
		{"", "", "relative", "/home/u/.local/state/reconcile"},
	} {
		t.Setenv("HOME", "/home/u")
		t.Setenv("STATE_DIRECTORY", c.systemd)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		if got := start(c.given).Path(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestMemoryIsKeptByCatalogTableCreationAndRoot(t *testing.T) {
	p := start(t.TempDir())
	p.see(0, 1, noon)
	again := table
	again.Created = "2"
	for name, c := range map[string]struct {
		record *seen.Record
		want   bool
	}{
		"the same":         {start(p.Path()).Table(servers("a"), "DB.T", true).Recall(table, root), true},
		"another catalog":  {p.Table(servers("b"), "db.t", true).Recall(table, root), false},
		"another table":    {p.Table(servers("a"), "db.u", true).Recall(table, root), false},
		"another creation": {p.table().Recall(again, root), false},
		"another root":     {p.table().Recall(table, root+"2"), false},
	} {
		if knows(c.record, 0) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestMemoryOutlastsTheReplacementOfEachServer(t *testing.T) {
	path := t.TempDir()
	start(path).see(0, 1, noon)
	recalls := func(dryRun bool, hosts ...string) bool {
		return knows(start(path).Table(servers(hosts...), table.Name, dryRun).Recall(table, root), 0)
	}
	if !recalls(true, "new", "a") || recalls(true, "new") {
		t.Error("a dry run must find the catalog by any server, and record none")
	}
	for _, hosts := range [][]string{{"b", "a"}, {"c", "b"}, {"c"}, {"a"}} {
		if !recalls(false, hosts...) {
			t.Errorf("it is lost at %q", hosts)
		}
	}
	if recalls(false, "x", "y") {
		t.Error("a catalog with none of these servers has it")
	}
}

func TestAnAddressIsKeptWhileItIsUsed(t *testing.T) {
	path := t.TempDir()
	start(path).Table(servers("a", "b", "c"), table.Name, false).Update(table, root, func(*seen.Record) {})
	for file := range files(t, path) {
		must(t, os.Chtimes(file, time.Time{}, time.Now().Add(-2*seen.MaxAge)))
	}
	start(path).Table(servers("b"), table.Name, false).Update(table, root, func(*seen.Record) {})
	left := slices.Collect(maps.Values(files(t, filepath.Join(path, "catalogs"))))
	if name := start(path).catalogAt(servers("b")).name; len(left) != 1 || name != servers("a")[0] {
		t.Errorf("b leads to %s, and %q are left", name, left)
	}
}

func TestAPartitionTakesSixteenBytesAndAnIdleRunWritesLittle(t *testing.T) {
	const size = 50_000
	p := start(t.TempDir())
	p.see(0, size/2, noon)
	p.see(0, size, noon)
	before := files(t, p.Path())
	p.see(0, size, noon.Add(time.Minute))
	total, written := 0, 0
	for name, content := range files(t, p.Path()) {
		if total += len(content); content != before[name] {
			written += len(content)
		}
	}
	if total > 16*size+200 || written == 0 || written > 200 {
		t.Errorf("%d bytes in all, of which %d were written", total, written)
	}
}

func TestProcessesAtOnceLoseNothing(t *testing.T) {
	const processes, rounds, each = 4, 5, 100
	path := t.TempDir()
	var all sync.WaitGroup
	for i := range processes {
		all.Go(func() {
			p := start(path)
			for round := range rounds {
				from := (i*rounds + round) * each
				if p.see(from, from+each, noon); !knows(p.table().Recall(table, root), from) {
					t.Errorf("%d is not known: %s", from, p.said)
				}
			}
		})
	}
	all.Wait()
	record := start(path).table().Recall(table, root)
	for n := range processes * rounds * each {
		if !knows(record, n) {
			t.Fatalf("%d is lost", n)
		}
	}
}

func TestADamagedFileIsToldOnceAndSetAside(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"small":    func(path string) error { return os.Truncate(fileWith(t, path, smallSuffix), 0) },
		"large":    func(path string) error { return os.Truncate(fileWith(t, path, largeSuffix), 500) },
		"no large": func(path string) error { return os.Remove(fileWith(t, path, largeSuffix)) },
	} {
		path := t.TempDir()
		start(path).see(0, 1000, noon)
		must(t, damage(path))
		p := start(path)
		record := p.table().Recall(table, root)
		p.see(5, 6, noon)
		next := start(path)
		if record != nil || p.warnings() != 1 || !knows(next.table().Recall(table, root), 5) || next.warnings() != 0 {
			t.Errorf("%s: got %v, and then\n%s%s", name, record, p.said, next.said)
		}
		fileWith(t, path, damagedSuffix)
	}
}

func TestAFileOfALaterReleaseIsLeftAsItIs(t *testing.T) {
	path := t.TempDir()
	start(path).see(0, 1, noon)
	must(t, os.WriteFile(fileWith(t, path, smallSuffix), []byte("{\"version\":2,\"met\":[]}\nanything"), 0o600))
	before, p := files(t, path), start(path)
	record := p.table().Recall(table, root)
	p.see(0, 2, noon)
	if record != nil || p.warnings() != 1 || !strings.Contains(p.said.String(), "later release") || !maps.Equal(before, files(t, path)) {
		t.Errorf("got %v, and %s", record, p.said)
	}
}

func TestWithNoDirectoryAProcessStillRemembers(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	p := start(filepath.Join(file, "state"))
	p.see(0, 1, noon)
	record := p.table().Recall(table, root)
	if !knows(record, 0) || !record.Met || p.warnings() != 1 || p.Check() == nil || p.table().Begin(Run{Recipients: both}) != nil {
		t.Errorf("got %v, and %s", record, p.said)
	}
	if record := p.Table(servers("a"), table.Name, true).Recall(table, root); record != nil {
		t.Errorf("a dry run got %v", record)
	}
}

func TestOnlyOurOldFilesArePruned(t *testing.T) {
	path := t.TempDir()
	start(path).see(0, 1000, noon)
	gone := start(path).Table(servers("a"), "db.gone", false)
	gone.Update(table, root, func(*seen.Record) {})
	notOurs := filepath.Join(filepath.Dir(fileWith(t, path, largeSuffix)), "notes.txt")
	must(t, os.WriteFile(notOurs, nil, 0o600))
	for file := range files(t, path) {
		must(t, os.Chtimes(file, time.Time{}, time.Now().Add(-seen.MaxAge-time.Hour)))
	}
	start(path).see(0, 1000, noon.Add(time.Hour))
	_, goneErr := os.Stat(gone.path)
	if _, err := os.Stat(notOurs); err != nil || !os.IsNotExist(goneErr) || !knows(start(path).table().Recall(table, root), 999) {
		t.Errorf("left: %q", slices.Collect(maps.Keys(files(t, path))))
	}
}

var both = map[Recipient]string{Journal: "j", Hooks: "h"}

func add(name string, made bool) reconcile.Intent {
	intent, edit := reconcile.Intent{Step: "add", Partition: name}, &reconcile.Edit{To: reconcile.Change{Partition: name}}
	if made {
		intent.Made = edit
	} else {
		intent.InDoubt = edit
	}
	return intent
}

func (p process) send(intents ...reconcile.Intent) *Log {
	l := p.table().Begin(Run{Recipients: both})
	for _, intent := range intents {
		l.Note(intent)
	}
	l.Sync()
	return l
}

// kill does to a Log what the end of its process would.
func kill(l *Log) { _ = l.lock.Unlock() }

// settle delivers what is owed, in a catalog that has those partitions.
func (p process) settle(recipients map[Recipient]string, registered ...string) (delivered []string) {
	confirm := func(doubts []reconcile.Intent) (made []reconcile.Intent, err error) {
		for _, doubt := range doubts {
			if slices.Contains(registered, doubt.Partition) {
				made = append(made, add(doubt.Partition, true))
			}
		}
		return made, nil
	}
	for _, earlier := range p.table().Settle(recipients, confirm) {
		for _, change := range earlier.Changes {
			delivered = append(delivered, string(earlier.To)+" "+change.Partition)
		}
		earlier.Receipt.Close(true)
	}
	return delivered
}

func want(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestAKilledRunsChangesReachEachOfItsRecipientsOnce(t *testing.T) {
	p := start(t.TempDir())
	l := p.send(add("a", true), add("b", false), add("c", false))
	want(t, "while it lives", p.settle(both, "b"))
	kill(l)
	must(t, appendLines(l.path, []byte(`{"intent":{"step":"ad`), false))
	want(t, "to another journal", p.settle(map[Recipient]string{Journal: "other"}, "b"))
	want(t, "to its journal", p.settle(map[Recipient]string{Journal: "j"}), "journal a", "journal b")
	want(t, "once the server has finished", p.settle(both, "c"), "journal c", "hooks a", "hooks b", "hooks c")
	want(t, "again", p.settle(both, "a", "b", "c"))
	want(t, "files", p.table().logs(""))
}

func TestADoubtThatNeverCameTrueIsGivenUp(t *testing.T) {
	p := start(t.TempDir())
	l := p.send(add("a", false))
	l.add(line{SentAt: time.Now().Add(-time.Hour)})
	l.flush()
	kill(l)
	down := func([]reconcile.Intent) ([]reconcile.Intent, error) { return nil, errors.New("no answer") }
	p.table().Settle(both, down)
	want(t, "with no answer", p.table().logs(""), l.path)
	want(t, "with one", p.settle(both))
	want(t, "files", p.table().logs(""))
}

func TestAKillBesideTheJournalsWriteMakesNoSecondReport(t *testing.T) {
	for written, owed := range map[bool][]string{true: nil, false: {"journal a"}} {
		p, report := start(t.TempDir()), filepath.Join(t.TempDir(), "report.json")
		l := p.send(add("a", true))
		receipt, _ := l.Receipt(Journal)
		if receipt.Writing(report); written {
			must(t, os.WriteFile(report, nil, 0o600))
		}
		kill(l)
		want(t, fmt.Sprint("written: ", written), p.settle(map[Recipient]string{Journal: "j"}), owed...)
	}
}

func TestTwoRunsThatSentOneAddReportItOnce(t *testing.T) {
	journal := map[Recipient]string{Journal: "j"}
	p := start(t.TempDir())
	kill(p.send(add("a", false)))
	kill(p.send(add("a", false)))
	want(t, "both killed", p.settle(both, "a"), "journal a", "hooks a")

	slow, quick := p.send(), p.send(add("b", false), add("c", false))
	kill(p.send(add("b", false)))
	want(t, "one still at work", p.settle(journal, "b"))
	quick.Note(add("b", true))
	quick.Note(add("c", true))
	for to := range both {
		receipt, _ := quick.Receipt(to)
		receipt.Close(true)
	}
	quick.Close()
	slow.Note(add("c", false))
	slow.Sync()
	kill(slow)
	want(t, "one has reported them", p.settle(both, "b", "c"))
	want(t, "files", p.table().logs(""))
}

func TestARunWaitsOnceForALockThatIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t.TempDir())
		p.see(0, 1, noon)
		one, began := p.table(), time.Now()
		held := newLock(filepath.Join(one.path, lockName))
		must(t, held.Lock())
		defer func() { must(t, held.Unlock()) }()
		for range 3 {
			one.Update(table, root, func(*seen.Record) {})
		}
		if waited := time.Since(began); waited > 2*lockPatience || p.warnings() != 1 || !strings.Contains(p.said.String(), "holds its lock") {
			t.Errorf("after %v: %s", waited, p.said)
		}
	})
}
