// Package memory_test checks on the real cluster that drops outlast runs, and that records outlast kills.
package memory_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// longAgo is beyond every default window and wait.
var longAgo = time.Date(2020, 8, 29, 2, 0, 0, 0, time.UTC)

// scene is one table with the key dt. Its runs share the test's state directory.
type scene struct {
	*testcluster.Cluster
	t     *testing.T
	table testcluster.Table
}

func newScene(t *testing.T, properties map[string]string) scene {
	t.Parallel()
	c := testcluster.Shared(t)
	return scene{c, t, c.CreateTable(t, testcluster.Table{Keys: []string{"dt string"}, Properties: properties})}
}

// days names so many partitions in order, from a day of 2020 on.
func days(first, count int) (names []string) {
	for i := range count {
		names = append(names, time.Date(2020, 1, first+i, 0, 0, 0, 0, time.UTC).Format("dt="+time.DateOnly))
	}
	return names
}

func (s scene) dir(partition string) string { return s.table.Location + "/" + partition }

// write gives each directory a data file. With the zero time, both are as new as they are.
func (s scene) write(at time.Time, partitions ...string) {
	for _, partition := range partitions {
		s.WriteFile(s.t, s.dir(partition)+"/part-0", []byte("1\n"), at)
		if !at.IsZero() {
			s.SetModTime(s.t, s.dir(partition), at)
		}
	}
	// A run waits some seconds for the writer of a root that has just changed.
	s.SetModTime(s.t, s.table.Location, longAgo)
}

func (s scene) register(partitions ...string) {
	var batch []testcluster.Partition
	for _, partition := range partitions {
		batch = append(batch, testcluster.Partition{Values: []string{strings.TrimPrefix(partition, "dt=")}})
	}
	s.AddPartitions(s.t, s.table, batch)
}

func (s scene) drop(partition string) {
	s.DropPartition(s.t, s.table, strings.TrimPrefix(partition, "dt="))
}

func (s scene) wantRegistered(when string, want ...string) {
	s.t.Helper()
	same(s.t, "partitions "+when, s.PartitionNames(s.t, s.table), want)
}

// run runs a command that must succeed on the table.
func (s scene) run(args ...string) testcluster.Result {
	s.t.Helper()
	result := s.Run(s.t, append(args, "--table", s.table.String())...)
	if result.Exit != 0 {
		s.t.Fatalf("reconcile %q: %s", args, result)
	}
	return result
}

// repair is run for the table's part of the report.
func (s scene) repair(args ...string) tableReport {
	s.t.Helper()
	return decode(s.t, s.run(append(args, "--output", "json")...).Stdout).Tables[0]
}

func (s scene) file(text string) string {
	path := filepath.Join(s.t.TempDir(), "file")
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

type report struct{ Tables []tableReport }

type tableReport struct {
	Added     []struct{ Partition string }
	Marked    []string
	Findings  []finding
	Recovered bool
}

type finding struct {
	Reason, Partition, Detail string
	Class                     string
}

func decode(t *testing.T, text string) (r report) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &r); err != nil || len(r.Tables) == 0 {
		t.Fatalf("this is no report (%v): %s", err, text)
	}
	return r
}

func added(tables ...tableReport) (partitions []string) {
	for _, table := range tables {
		for _, change := range table.Added {
			partitions = append(partitions, change.Partition)
		}
	}
	return partitions
}

// found names the partitions that have a finding of this reason.
func (r tableReport) found(reason string) (partitions []string) {
	for _, f := range r.Findings {
		if f.Reason == reason {
			partitions = append(partitions, f.Partition)
		}
	}
	return partitions
}

func (r tableReport) theDrop(t *testing.T) finding {
	t.Helper()
	if len(r.found("dropped")) != 1 {
		t.Fatalf("want one finding of a drop, got %+v", r.Findings)
	}
	return r.Findings[slices.IndexFunc(r.Findings, func(f finding) bool { return f.Reason == "dropped" })]
}

// same compares lists in any order, and counts repeats.
func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
