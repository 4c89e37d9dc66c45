// Package fix_test runs `fix`, and takes it back, on real metastores and by SQL.
package fix_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

var kinds = []string{testcluster.External, testcluster.Managed}

// scene is a table with one of each fault. Places are written relative to its location, and old is where it used to be.
type scene struct {
	*testcluster.Cluster
	t     *testing.T
	table testcluster.Table
	old   string
	files map[string]testcluster.File
}

// broken and mended map each name to its place and the parameter that tells which registration it came from.
var (
	broken = map[string]string{
		"h=1": "h=1 a", "h=2": "old/h=2 b", "h=3": "old/h=3 c", // in order, and moved
		"h=4": "h=4 d", "h=04": "h=4 e", // twins that share a location
		"h=05": "h=05 f",                  // misspelled, on Hive 4
		"h=6":  "h=6 g", "h=06": "h=06 h", // twins with data of their own
		"h=7": "old/h=7 i", // gone for good
	}
	mended = map[string]string{
		"h=1": "h=1 a", "h=2": "h=2 b", "h=3": "h=3 c", "h=4": "h=4 d", "h=5": "h=05 f",
		"h=6": "h=6 g", "h=06": "h=06 h", "h=7": "old/h=7 i",
	}
)

func newScene(t *testing.T, c *testcluster.Cluster, kind string) *scene {
	s := &scene{Cluster: c, t: t, old: c.TempDir(t) + "/old"}
	s.table = c.CreateTable(t, testcluster.Table{Type: kind, Keys: []string{"h int"}})
	if made := c.GetTable(t, s.table).TableType; made != kind {
		t.Fatalf("the server made a table of type %s", made)
	}
	// h=9 is for a run to add, and not for fix.
	for _, directory := range []string{"h=1", "h=2", "h=3", "h=4", "h=05", "h=6", "h=06", "h=9"} {
		c.WriteFile(t, s.table.Location+"/"+directory+"/part-0", []byte("1\n"), time.Now().Add(-48*time.Hour))
	}
	for name, text := range broken {
		place, origin, _ := strings.Cut(text, " ")
		location := s.table.Location + "/" + place
		if rest, isOld := strings.CutPrefix(place, "old"); isOld {
			location = s.old + rest
		}
		c.AddPartitions(t, s.table, []testcluster.Partition{{Values: []string{name[2:]}, Location: location, Parameters: map[string]string{"origin": origin}}})
	}
	c.Remove(t, s.old)
	s.files = c.Snapshot(t, s.table.Location)
	s.want(broken)
	return s
}

func (s *scene) run(exit int, args ...string) testcluster.Result {
	s.t.Helper()
	result := s.Run(s.t, args...)
	if result.Exit != exit {
		s.t.Errorf("reconcile %q: want exit %d, got %s", args, exit, result)
	}
	return result
}

func (s *scene) fix(exit int, args ...string) testcluster.Result {
	s.t.Helper()
	return s.run(exit, append([]string{"fix", "--table", s.table.String()}, args...)...)
}

func (s *scene) save(result testcluster.Result) string {
	path := filepath.Join(s.t.TempDir(), "report.json")
	if err := os.WriteFile(path, []byte(result.Stdout), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// want checks the registrations, and that no file or directory came or went.
func (s *scene) want(registered map[string]string) {
	s.t.Helper()
	got := map[string]string{}
	for _, p := range s.Partitions(s.t, s.table) {
		got[p.Name] = strings.NewReplacer(s.table.Location+"/", "", s.old, "old").Replace(p.Location) + " " + p.Parameters["origin"]
	}
	if diff := cmp.Diff(registered, got) + cmp.Diff(s.files, s.Snapshot(s.t, s.table.Location)); diff != "" {
		s.t.Errorf("-want +got:\n%s", diff)
	}
	if s.Exists(s.t, s.old) {
		s.t.Error("the old location was created again")
	}
}

func with(base map[string]string, changed map[string]string) map[string]string {
	all := maps.Clone(base)
	maps.Copy(all, changed)
	return all
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// fixAndUndo expects h=05 to be respelt only on a metastore whose filters miss it.
func fixAndUndo(t *testing.T, c *testcluster.Cluster, respells bool) {
	mended, fixes := maps.Clone(mended), 4
	if !respells {
		mended["h=05"], fixes = mended["h=5"], 3
		delete(mended, "h=5")
	}
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			s := newScene(t, c, kind)
			text := s.fix(0, "--dry-run").Stdout
			t.Log(text)
			says(t, text, "Would point 2 moved partitions", "Would remove 1 second name", "(dangling)", "h=06")
			says(t, text, fmt.Sprintf("Would fix %d partitions", fixes))
			if respells {
				says(t, text, "Would respell 1 name")
			}
			says(t, s.fix(5, "--max-fix", fmt.Sprint(fixes-1)).Stdout, "too_many_fixes", fmt.Sprint("--max-fix ", fixes))
			s.want(broken)

			report := s.save(s.fix(0, "--output", "json"))
			s.want(mended)
			says(t, s.fix(0).Stdout, "Fixed nothing")

			says(t, s.run(0, "undo", "--dry-run", report).Stdout, fmt.Sprintf("Would take back %d fixes", fixes))
			s.want(mended)
			t.Log(s.run(0, "undo", report).Stdout)
			// The second name comes back as a copy of the first.
			undone := with(broken, map[string]string{"h=04": "h=4 d"})
			s.want(undone)
			s.run(0, "undo", report)
			s.want(undone)
		})
	}
}

func TestFixAndItsUndo(t *testing.T) {
	t.Parallel()
	fixAndUndo(t, testcluster.Shared(t), true)
}

func TestAReviewedFixIsAppliedWhereItStillHolds(t *testing.T) {
	t.Parallel()
	s := newScene(t, testcluster.Shared(t), testcluster.External)
	plan := s.save(s.fix(0, "--dry-run", "--output", "json"))
	says(t, s.run(0, "undo", plan).Stdout, "A dry run fixed nothing")

	// Since the review, h=3 has lost its directory and h=7 has got one.
	s.Remove(t, s.table.Location+"/h=3")
	s.WriteFile(t, s.table.Location+"/h=7/part-0", []byte("1\n"), time.Now().Add(-48*time.Hour))
	s.files = s.Snapshot(t, s.table.Location)
	says(t, s.run(0, "apply", plan).Stdout, "fix would not make this change today", "Made 3 of the plan's 4 changes")
	s.want(with(mended, map[string]string{"h=3": "old/h=3 c"}))
	says(t, s.run(0, "apply", plan).Stdout, "Left 3 changes (already_done)", "Made 0 of")
}

func TestAScriptHoldsOnlyWhatSQLCanDoSafely(t *testing.T) {
	t.Parallel()
	s := newScene(t, testcluster.Shared(t), testcluster.Managed)
	result := s.fix(3, "--output", "sql")
	if strings.Count(result.Stdout, "SET LOCATION") != 2 || strings.Count(result.Stdout, "\n") != 2 {
		t.Errorf("want the two moves alone: %s", result)
	}
	says(t, result.Stderr, "h=04", "--metastore")
	s.want(broken)
}

func TestFixAndUndoKeepTheJournalAndCallTheHook(t *testing.T) {
	t.Parallel()
	s := newScene(t, testcluster.Shared(t), testcluster.External)
	journal, hook := t.TempDir(), filepath.Join(t.TempDir(), "hook")
	if err := os.WriteFile(hook, []byte("#!/bin/sh\n/bin/cat >> \"$0.log\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	records := []string{"--report-dir", journal, "--on-change", hook}
	s.fix(0, append(records, "--dry-run")...)
	s.fix(0, records...)
	entries, _ := filepath.Glob(journal + "/*.json")
	if len(entries) != 1 {
		t.Fatalf("the journal has %q, want one report", entries)
	}
	s.run(0, append([]string{"undo", entries[0]}, records...)...)
	s.want(with(broken, map[string]string{"h=04": "h=4 d"}))

	entries, _ = filepath.Glob(journal + "/*.json")
	told, _ := os.ReadFile(hook + ".log")
	if len(entries) != 2 || strings.Count(string(told), "\n") != 2 {
		t.Errorf("want two reports in each of the journal %q and the hook's log:\n%s", entries, told)
	}
	says(t, string(told), "fixed 4 partitions", "Took back 4 fixes")
}
