//go:build slow

package faults

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestAKilledFixLeavesNoRowsUnregisteredAndTheNextFinishes(t *testing.T) {
	t.Parallel()
	for at, between := range map[point]string{
		request(addPartitions):  "h=08",
		reply(addPartitions):    "h=08 h=8",
		request(dropPartitions): "h=08 h=8",
		reply(dropPartitions):   "h=8",
	} {
		t.Run(at.String(), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, testcluster.Shared(t), 0)
			table := s.cluster.CreateTable(t, testcluster.Table{Type: testcluster.Managed, Keys: []string{"h int"}})
			directory := table.Location + "/h=08"
			s.cluster.WriteFile(t, directory+"/"+dataFile, []byte("1\n"), time.Now().Add(-48*time.Hour))
			s.cluster.AddPartitions(t, table, []testcluster.Partition{{Values: []string{"08"}, Location: directory, Parameters: map[string]string{"owner": "ann"}}})
			want := func(names string) {
				t.Helper()
				var got []string
				for _, p := range s.cluster.Partitions(t, table) {
					got = append(got, p.Name)
					if p.Location != directory || p.Parameters["owner"] != "ann" {
						t.Errorf("%+v has lost its location or a parameter", p)
					}
				}
				if strings.Join(got, " ") != names || !s.cluster.Exists(t, directory+"/"+dataFile) {
					t.Errorf("want %s and its file, got %s", names, got)
				}
			}

			trap := s.metastore.trap(at, 1)
			r := s.startCommand("fix", "--table", table.String())
			r.reach(trap)
			r.signal(syscall.SIGKILL)
			<-r.ended
			trap.release(reset)
			want(between)

			if result := s.cluster.Run(t, "fix", "--table", table.String()); result.Exit != 0 {
				t.Error(result)
			}
			want("h=8")
		})
	}
}

func TestAFixBesideItsUndoLeavesThePartitionItsName(t *testing.T) {
	t.Parallel()
	s := newScene(t, testcluster.Shared(t), 0)
	table := s.cluster.CreateTable(t, testcluster.Table{Type: testcluster.Managed, Keys: []string{"h int"}})
	misspelt := []testcluster.Partition{{Values: []string{"08"}, Location: table.Location + "/h=08", Parameters: map[string]string{"owner": "pay"}}}
	s.cluster.WriteFile(t, misspelt[0].Location+"/"+dataFile, []byte("1\n"), time.Now().Add(-48*time.Hour))
	s.cluster.AddPartitions(t, table, misspelt)
	report := filepath.Join(t.TempDir(), "fix.json")
	must(t, os.WriteFile(report, []byte(s.cluster.Run(t, "fix", "--table", table.String(), "--output", "json").Stdout), 0o600))
	s.cluster.AddPartitions(t, table, misspelt)

	// Each command has seen both names, and drops the one that the other keeps.
	trap := s.metastore.trap(request(dropPartitions), 1)
	fix := s.startCommand("fix", "--table", table.String())
	fix.reach(trap)
	undo := s.cluster.Run(t, "undo", report)
	trap.release(deliver)
	<-fix.ended

	left := s.cluster.Partitions(t, table)
	if len(left) != 1 || left[0].Name != "h=08" || left[0].Parameters["owner"] != "pay" || undo.Exit != 0 || !fix.cmd.ProcessState.Success() {
		t.Errorf("the table has %+v after %s and %v", left, undo, fix)
	}
}
