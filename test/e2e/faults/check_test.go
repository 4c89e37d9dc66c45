//go:build slow

package faults

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// The exit codes, and a stand-in for one.
const (
	ok, failed, partial = 0, 1, 3
	killed              = -1
)

// file tells whether a file was replaced, cut or added to. A directory has only an id.
type file struct {
	id       uint64
	size     int64
	modified time.Time
}

// state is what the servers hold, as the tests' own clients see it.
type state struct {
	files      map[string]file   // by location
	partitions map[string]string // name to location
}

func (s state) has(location string) bool {
	_, found := s.files[location]
	return found
}

// changes name partitions.
type changes struct{ added, marked, dropped []string }

func (c changes) count() int { return len(c.added) + len(c.marked) + len(c.dropped) }

func (s *scene) observe() state {
	s.t.Helper()
	now := state{map[string]file{}, map[string]string{}}
	s.listInto(now.files, s.cluster.HDFS(s.t, testcluster.Superuser), s.base)
	if !s.dropped {
		for _, p := range s.cluster.Partitions(s.t, s.table) {
			now.partitions[p.Name] = p.Location
		}
	}
	return now
}

func (s *scene) listInto(files map[string]file, client *hdfs.Client, dir string) {
	entries, err := client.ReadDir(testcluster.PathOf(dir))
	must(s.t, err)
	for _, entry := range entries {
		location, f := dir+"/"+entry.Name(), file{id: entry.Sys().(*hdfs.FileStatus).GetFileId()}
		if entry.IsDir() {
			s.listInto(files, client, location)
		} else if entry.Name() != marker {
			// A marker's time changes when its writer closes it.
			f.size, f.modified = entry.Size(), entry.ModTime()
		}
		files[location] = f
	}
}

// audit judges what has changed on the servers since it last looked, and adds that to s.changes.
func (s *scene) audit() {
	t := s.t
	t.Helper()
	before, now := s.known, s.observe()
	s.known = now
	for location, was := range before.files {
		if now.files[location] != was {
			t.Errorf("%s was lost or changed: %v became %v", location, was, now.files[location])
		}
	}
	for location := range now.files {
		dir, isMarker := strings.CutSuffix(location, "/"+marker)
		switch {
		case before.has(location), location == s.recreated:
			continue
		case !isMarker:
			t.Errorf("%s appeared", location)
			continue
		case now.partitions[partitionAt(dir)] != dir:
			t.Errorf("%s marks a directory that is not registered", location)
		case !now.has(dir + "/" + dataFile):
			t.Errorf("%s marks a directory with no data", location)
		}
		s.changes.marked = append(s.changes.marked, partitionAt(dir))
	}
	for name, location := range now.partitions {
		if before.partitions[name] == location {
			continue
		}
		if location != s.table.Location+"/"+name || !now.has(location+"/"+dataFile) {
			t.Errorf("%s was wrongly registered, at %s", name, location)
		}
		s.changes.added = append(s.changes.added, name)
	}
	for name, location := range before.partitions {
		if _, stays := now.partitions[name]; stays {
			continue
		}
		if now.has(location) {
			t.Errorf("%s was dropped, though its directory exists", name)
		}
		if i := slices.Index(s.changes.added, name); i >= 0 {
			s.changes.added = slices.Delete(s.changes.added, i, i+1) // taken back
		} else {
			s.changes.dropped = append(s.changes.dropped, name)
		}
	}
}

func partitionAt(dir string) string { return path.Base(path.Dir(dir)) + "/" + path.Base(dir) }

// outcome is what a run said, and what it and any runs beside it really did.
type outcome struct {
	reconcile.Result
	did changes
}

// check waits for the runs to end with the exit code, and holds what they say against what the servers show.
// It returns the last one's report.
func (s *scene) check(exit int, runs ...*run) (o outcome) {
	t := s.t
	t.Helper()
	var said changes
	doubts := map[string]bool{}
	for _, r := range runs {
		<-r.ended
		if got := r.cmd.ProcessState.ExitCode(); got != exit {
			t.Errorf("want exit %d, got %v", exit, r)
		}
		logged := r.logged()
		said = changes{append(said.added, logged.added...), append(said.marked, logged.marked...), append(said.dropped, logged.dropped...)}
		if r.cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled() {
			continue
		}
		o.Result = r.report(logged)
		for _, doubt := range o.InDoubt {
			doubts[doubt.Step+" "+doubt.Partition] = true
		}
	}
	s.metastore.writes.Wait()
	s.nameNode.writes.Wait()
	s.audit()
	o.did, s.changes = s.changes, changes{}
	s.compare("added", said.added, o.did.added, func(name string) bool { return exit == killed || doubts["add "+name] })
	s.compare("dropped", said.dropped, o.did.dropped, func(name string) bool { return exit == killed || doubts["drop "+name] })
	s.compare("marked", said.marked, o.did.marked, func(name string) bool { return exit == killed || doubts["mark "+name] })
	if t.Failed() {
		t.Fatalf("the runs: %v", runs)
	}
	if o.Error != "" {
		t.Logf("exit %d: %s", exit, o.Error)
	}
	return o
}

// compare demands that each change is claimed once, or is owned to be in doubt, and that no other is claimed.
func (s *scene) compare(what string, said, did []string, inDoubt func(string) bool) {
	s.t.Helper()
	claims := map[string]int{}
	for _, name := range said {
		if claims[name]++; claims[name] > 1 || !slices.Contains(did, name) {
			s.t.Errorf("%s is wrongly reported as %s (claim %d)", name, what, claims[name])
		}
	}
	for _, name := range did {
		if claims[name] == 0 && !inDoubt(name) {
			s.t.Errorf("%s was %s, and no report says so", name, what)
		}
	}
}

// logged reads the audit trail, which a killed run leaves too.
func (r *run) logged() (c changes) {
	lists := map[string]*[]string{"partition added": &c.added, "marker written": &c.marked, "partition dropped": &c.dropped}
	for line := range strings.Lines(r.stderr.String()) {
		var entry struct{ Msg, Partition string }
		if json.Unmarshal([]byte(line), &entry) == nil && lists[entry.Msg] != nil {
			*lists[entry.Msg] = append(*lists[entry.Msg], entry.Partition)
		}
		if entry.Msg == "add taken back" {
			c.added = slices.DeleteFunc(c.added, func(name string) bool { return name == entry.Partition })
		}
	}
	return c
}

// report returns the run's report, which must agree with its log and its exit code.
func (r *run) report(logged changes) reconcile.Result {
	r.t.Helper()
	var document report.Document
	if err := json.Unmarshal([]byte(r.stdout.String()), &document); err != nil || len(document.Tables) != 1 {
		r.t.Fatalf("no report on one table (%v): %v", err, r)
	}
	result := document.Tables[0].Result
	var markers []string
	for _, location := range result.Marked {
		markers = append(markers, partitionAt(path.Dir(location)))
	}
	if !slices.Equal(names(result.Added), logged.added) || !slices.Equal(markers, logged.marked) || !slices.Equal(names(result.Dropped), logged.dropped) {
		r.t.Error("the report and the log differ")
	}
	exit := r.cmd.ProcessState.ExitCode()
	if want, plain := map[int]reconcile.Status{ok: "ok", failed: "failed", partial: "partial"}[exit]; plain && result.Status != want {
		r.t.Errorf("exit %d with status %s", exit, result.Status)
	}
	if (exit == ok) != (result.Error == "") || exit == failed && logged.count() > 0 {
		r.t.Errorf("exit %d after %d changes, with error %q", exit, logged.count(), result.Error)
	}
	return result
}

func names(changes []reconcile.Change) (names []string) {
	for _, change := range changes {
		names = append(names, change.Partition)
	}
	return names
}

// outstanding returns the directories with data that are not both registered and marked.
func (s *scene) outstanding() (dirs []string) {
	for _, location := range slices.Sorted(maps.Keys(s.known.files)) {
		dir, isData := strings.CutSuffix(location, "/"+dataFile)
		if isData && strings.HasPrefix(dir, s.table.Location+"/") && (s.known.partitions[partitionAt(dir)] != dir || !s.known.has(dir+"/"+marker)) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// finishes demands that the runs rode out the fault: they did all the work, and left none for the next.
func (s *scene) finishes(runs ...*run) outcome {
	s.t.Helper()
	o := s.check(ok, runs...)
	if left := s.outstanding(); len(left) > 0 {
		s.t.Fatalf("exit 0, but these are not committed: %v\n%v", left, runs)
	}
	if next := s.check(ok, s.start()); next.did.count() > 0 {
		s.t.Fatalf("the next run still made changes: %+v", next.did)
	}
	return o
}

// converges demands that, with the fault gone, one more run does what is left.
func (s *scene) converges() outcome {
	s.t.Helper()
	return s.finishes(s.start())
}

// expect pins how much was done, and the words that tell why no more.
func (s *scene) expect(o outcome, added, marked int, words ...string) {
	s.t.Helper()
	if len(o.did.added) != added || len(o.did.marked) != marked {
		s.t.Errorf("%d added and %d marked, want %d and %d: %+v", len(o.did.added), len(o.did.marked), added, marked, o.Result)
	}
	text := o.Error
	for _, finding := range o.Findings {
		text += "\n" + string(finding.Reason) + " " + finding.Path + ": " + finding.Detail
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.t.Errorf("the report does not say %q:\n%s", word, text)
		}
	}
}
