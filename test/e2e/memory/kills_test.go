package memory_test

import (
	"bufio"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
)

const smallBatch = 2

// kills each start a run and kill it. nth is 1 or 2, and there are at least two small batches to add.
var kills = []struct {
	at   string
	kill func(s *recorded, nth int)
}{
	{"a request", func(s *recorded, nth int) { s.killAt(request, nth, smallBatch) }},
	{"a reply", func(s *recorded, nth int) { s.killAt(reply, nth, smallBatch) }},
	{"an add's audit line", func(s *recorded, nth int) { s.killAtLine("partition added", nth*smallBatch) }},
	{"a marker's audit line", func(s *recorded, nth int) { s.killAtLine("marker written", nth) }},
	{"the journal", func(s *recorded, _ int) { s.killAtJournal() }},
	{"the hook", func(s *recorded, _ int) { s.killAtHook() }},
}

// killAtLine reads the log as it comes, since polling would let the run get far ahead.
func (s *recorded) killAtLine(text string, nth int) {
	s.hook.stalls.Store(true)
	defer s.hook.stalls.Store(false)
	reader, writer, err := os.Pipe()
	must(s.t, err)
	defer reader.Close()
	run := watch.StartInto(s.t, nil, writer, s.Env(), s.flags(smallBatch)...)
	must(s.t, writer.Close())
	for lines := bufio.NewScanner(reader); nth > 0; {
		if !lines.Scan() {
			s.t.Fatalf("the run ended %d lines of %q short", nth, text)
		}
		if strings.Contains(lines.Text(), text) {
			nth--
		}
	}
	kill(run)
}

// killAtJournal kills on seeing a report's file, under its temporary name or its final one.
func (s *recorded) killAtJournal() {
	s.hook.stalls.Store(true)
	defer s.hook.stalls.Store(false)
	reports := func() int {
		entries, err := os.ReadDir(s.journal)
		must(s.t, err)
		return len(slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.Contains(e.Name(), ".json") }))
	}
	before := reports()
	run := s.start(smallBatch)
	for reports() <= before {
		if run.Ended() {
			s.t.Fatalf("the run kept no report: %s", run.Wait())
		}
		time.Sleep(200 * time.Microsecond)
	}
	kill(run)
}

func (s *recorded) killAtHook() {
	s.hook.stalls.Store(true)
	defer s.hook.stalls.Store(false)
	before := s.hook.stalled.Load()
	run := s.start(smallBatch)
	run.Until("the hook", func() bool { return s.hook.stalled.Load() > before })
	kill(run)
}

func TestTheNextRunSettlesAKilledOne(t *testing.T) {
	for _, k := range kills {
		t.Run(k.at, func(t *testing.T) {
			s := newRecorded(t, "partition-time")
			s.lose(3 * smallBatch)
			k.kill(s, 2)
			s.converges()
			if !slices.ContainsFunc(s.hook.heard(t), func(r tableReport) bool { return r.Recovered }) {
				t.Error("no report is marked as recovered")
			}
		})
	}
}

// No run ends before the last, so most are also killed with another's work to settle.
func TestKilledAtRandomPoints(t *testing.T) {
	for seed, trigger := range []string{"partition-time", "process-time"} {
		t.Run(trigger, func(t *testing.T) {
			s := newRecorded(t, trigger)
			random := rand.New(rand.NewPCG(2020, uint64(seed)))
			for _, i := range random.Perm(2 * len(kills)) {
				k, nth := kills[i%len(kills)], 1+random.IntN(2)
				t.Logf("killing at %s (%d)", k.at, nth)
				s.lose(2 * smallBatch)
				k.kill(s, nth)
			}
			s.converges()
		})
	}
}

func TestProcessesAtOnce(t *testing.T) {
	t.Parallel()
	t.Run("all have planned the same adds", func(t *testing.T) {
		s := newRecorded(t, "partition-time")
		s.lose(12)
		first, firstHeld := s.startUntil(request, 1, 3)
		second, secondHeld := s.startUntil(request, 1, 5)
		// Both note adds that they never make: one is killed before it sends, and one a batch later.
		s.killAt(request, 1, 8)
		s.killAt(reply, 2, smallBatch)
		firstHeld.passes <- true
		secondHeld.passes <- true
		s.succeeds(first)
		s.succeeds(second)
		s.converges()
	})
	t.Run("one is killed after another made its adds", func(t *testing.T) {
		s := newRecorded(t, "partition-time")
		s.lose(6)
		late, held := s.startUntil(request, 1, 4)
		s.succeeds(s.start(smallBatch))
		kill(late)
		held.passes <- false
		s.converges()
	})
	t.Run("a slow one is not taken for dead", func(t *testing.T) {
		s := newRecorded(t, "partition-time")
		s.lose(6)
		slow, held := s.startUntil(reply, 2, smallBatch)
		s.succeeds(s.start(smallBatch))
		held.passes <- true
		s.succeeds(slow)
		s.converges()
	})
	t.Run("several find what one left", func(t *testing.T) {
		s := newRecorded(t, "partition-time")
		for range 3 {
			s.lose(8)
			s.killAt(reply, 2, smallBatch)
			for _, run := range []*watch.Process{s.start(1), s.start(2), s.start(3), s.start(4)} {
				s.succeeds(run)
			}
		}
		s.converges()
	})
}

func TestProcessesAtOnceForgetNoPartition(t *testing.T) {
	s := newScene(t, nil)
	s.write(longAgo, week...)
	metastore := newRelay(t, s.MetastoreAddr).addr
	var runs []*watch.Process
	for _, day := range week {
		runs = append(runs, watch.Start(t, s.Env(), "--table", s.table.String(), "--metastore", metastore, "--where", day))
	}
	for _, run := range runs {
		if result := run.Wait(); result.Exit != 0 || result.Stderr != "" {
			t.Fatal(result)
		}
	}
	for _, day := range week {
		s.drop(day)
	}
	same(t, "drops", s.repair("--metastore", metastore).found("dropped"), week)
	s.wantRegistered("in the end")
}

func TestAReportThatMetAnUnwritableJournalIsWrittenLater(t *testing.T) {
	s := newRecorded(t, "partition-time")
	s.lose(4)
	run, held := s.startUntil(reply, 1, smallBatch)
	// A file in the directory's place stops root too.
	must(t, os.Remove(s.journal))
	must(t, os.WriteFile(s.journal, nil, 0o600))
	held.passes <- true
	if result := run.Wait(); result.Exit != 3 || !strings.Contains(result.Stderr, s.journal) {
		t.Errorf("a run that could keep no report: %s", result)
	}
	must(t, os.Remove(s.journal))
	s.converges()
	same(t, "adds that the hook heard of", added(s.hook.heard(t)...), s.lost)
}
