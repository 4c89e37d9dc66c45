package daemon_test

import (
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/daemon"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// eager is due far more often than a user's schedule can be.
type eager struct{}

func (eager) Next(now time.Time) time.Time { return now.Add(5 * time.Millisecond) }

type usage struct{ goroutines, descriptors, heapKiB int }

func measure(t *testing.T) usage {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	return usage{runtime.NumGoroutine(), len(descriptors), int(memory.HeapAlloc >> 10)}
}

// writeLongAgo spares a run its wait for the writer of a directory that has only just arrived.
func (s *scene) writeLongAgo(table testcluster.Table, partition string) {
	s.write(table, partition)
	directory := table.Location + "/" + partition
	for _, location := range []string{directory + "/_SUCCESS", directory, table.Location} {
		s.c.SetModTime(s.t, location, time.Now().Add(-time.Hour))
	}
}

// The daemon runs in this process, where its heap can be measured, and so the test is not parallel.
func TestGoroutinesSocketsAndHeapStayFlat(t *testing.T) {
	const warmUp, runs, runsForEachWrite = 25, 500, 25
	s := newScene(t, testcluster.Shared(t))
	table := s.table("t")
	s.c.Chmod(t, s.table("locked").Location, 0)

	// Each turn waits for a permit before it connects, and tells when it has closed.
	permits, closed := make(chan struct{}), make(chan struct{}, 1)
	var shared connect.Shared
	defer shared.Close()
	open := func(c settings.Connection) (connect.Servers, error) {
		_, permitted := <-permits
		servers, err := shared.Open(c)
		if closeServers := servers.Close; permitted {
			servers.Close = func() error {
				defer func() { closed <- struct{}{} }()
				return closeServers()
			}
		}
		return servers, err
	}
	config := &settings.Config{Jobs: []settings.Job{{
		Name: "j", Tables: []string{s.db + ".*"}, Schedule: eager{}, Concurrency: 2, TableTimeout: time.Hour,
		Connection: settings.Connection{ConfDirs: []string{s.c.ConfDir()}, User: testcluster.User},
	}}}
	stop, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- daemon.Run(t.Context(), config, daemon.Options{
			Connect: open, Stop: stop, NewLog: func(settings.Process) *slog.Logger { return slog.New(slog.DiscardHandler) },
		})
	}()
	defer func() {
		close(stop)
		close(permits)
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}()

	var before usage
	for i := range warmUp + runs {
		if i == warmUp {
			before = measure(t)
		}
		if i%runsForEachWrite == 0 {
			s.writeLongAgo(table, fmt.Sprint("dt=", i))
		}
		permits <- struct{}{}
		select {
		case <-closed:
		case <-time.After(5 * time.Minute):
			t.Fatalf("run %d never closed its connections", i)
		}
	}
	// The slack is far below one goroutine, socket or KiB for each run.
	after := measure(t)
	for deadline := time.Now().Add(time.Minute); after.goroutines > before.goroutines+5 || after.descriptors > before.descriptors+2 ||
		after.heapKiB > before.heapKiB+256; after = measure(t) {
		if time.Now().After(deadline) {
			t.Fatalf("over %d runs, %+v grew to %+v", runs, before, after)
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Logf("over %d runs, %+v became %+v", runs, before, after)
	if got, want := len(s.c.PartitionNames(t, table)), (warmUp+runs)/runsForEachWrite; got != want {
		t.Errorf("the runs added %d partitions, want %d", got, want)
	}
}
