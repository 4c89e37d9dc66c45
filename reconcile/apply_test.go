package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

type addHook = func([]reconcile.NewPartition, func() ([]string, error)) ([]string, error)

// fourLost has four directories that are each to be registered and marked.
func fourLost(t *testing.T, add addHook) *world {
	w := newWorld(t, []string{"d int"}, byProcessTime).write("d=10/f", "d=2/f", "d=1/f", "d=3/f")
	w.catalog = watchedCatalog{Catalog: w.tables, add: add}
	return w
}

func TestOldestFirstAndMarkersAfterEachBatch(t *testing.T) {
	var order []string
	fourLost(t, nil).run(reconcile.Options{BatchSize: 2, OnEvent: func(e reconcile.Event) {
		if e.Partition != "" {
			order = append(order, string(e.Kind)+" "+e.Partition)
		}
	}})
	same(t, "events", order, []string{"added d=1", "added d=2", "marked d=1", "marked d=2", "added d=3", "added d=10", "marked d=3", "marked d=10"})
}

func TestARejectedPartitionStandsAlone(t *testing.T) {
	w := fourLost(t, func(batch []reconcile.NewPartition, send func() ([]string, error)) ([]string, error) {
		if slices.ContainsFunc(batch, func(p reconcile.NewPartition) bool { return p.Name == "d=3" }) {
			return nil, fmt.Errorf("%w: no threes", reconcile.ErrRejected)
		}
		return send()
	})
	result := w.run(reconcile.Options{})
	same(t, "status", result.Status, reconcile.StatusPartial)
	same(t, "added", names(result.Added), []string{"d=1", "d=2", "d=10"})
	same(t, "findings", findings(result), []string{"rejected d=3"})
	same(t, "marked", result.Marked, []string{root + "/d=1/_SUCCESS", root + "/d=2/_SUCCESS", root + "/d=10/_SUCCESS"})
}

// By SQL a batch is several statements, and those before a failure stand.
func TestWhatWentInBeforeAFailureIsReported(t *testing.T) {
	for failure, want := range map[error][]string{reconcile.ErrRejected: {"d=1", "d=2", "d=3", "d=10"}, fs.ErrPermission: {"d=1", "d=2"}} {
		var w *world
		w = fourLost(t, func(batch []reconcile.NewPartition, send func() ([]string, error)) ([]string, error) {
			if len(batch) < 4 {
				return send()
			}
			w.register("d=1", "d=2")
			return []string{"d=1", "d=2"}, failure
		})
		result, _ := w.try(t.Context(), reconcile.Options{})
		same(t, fmt.Sprint("added after ", failure), names(result.Added), want)
	}
}

func TestAnAddWithNoReply(t *testing.T) {
	for name, arrives := range map[string]bool{"that arrived": true, "that was lost": false} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			w := fourLost(t, func(_ []reconcile.NewPartition, send func() ([]string, error)) ([]string, error) {
				if calls++; calls > 1 {
					return send()
				}
				if arrives {
					_, _ = send()
				}
				return nil, errors.New("connection reset")
			})
			result := w.run(reconcile.Options{})
			same(t, "added", names(result.Added), []string{"d=1", "d=2", "d=3", "d=10"})
			same(t, "markers", len(result.Marked), 4)
			same(t, "sent again", calls > 1, !arrives)
		})
	}
}

func TestAMissingPermissionFailsAtOnce(t *testing.T) {
	calls := 0
	w := fourLost(t, func([]reconcile.NewPartition, func() ([]string, error)) ([]string, error) {
		calls++
		return nil, fs.ErrPermission
	})
	result, err := w.try(t.Context(), reconcile.Options{})
	if !errors.Is(err, fs.ErrPermission) || result.Status != reconcile.StatusFailed || calls != 1 || len(result.Marked) > 0 {
		t.Errorf("after %d calls: %+v, %v", calls, result, err)
	}
}

func TestALostRaceIsNotOurAdd(t *testing.T) {
	w := fourLost(t, nil)
	result := w.run(reconcile.Options{OnEvent: oncePlanned(func() {
		w.register("d=1")
		w.tables.Register(tableName, "d=2", root+"/../other")
	})})
	same(t, "added", names(result.Added), []string{"d=3", "d=10"})
	same(t, "marked", result.Marked, []string{root + "/d=1/_SUCCESS", root + "/d=3/_SUCCESS", root + "/d=10/_SUCCESS"})
	same(t, "findings", findings(result), []string{"conflict d=2"})
}

func TestStopFinishesTheBatchInFlight(t *testing.T) {
	stop := make(chan struct{})
	w := fourLost(t, func(_ []reconcile.NewPartition, send func() ([]string, error)) ([]string, error) {
		close(stop)
		return send()
	})
	result, err := w.try(t.Context(), reconcile.Options{BatchSize: 2, Stop: stop})
	if !errors.Is(err, context.Canceled) || result.Status != reconcile.StatusPartial || len(result.Marked) != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
	same(t, "partitions", w.partitions(), []string{"d=1", "d=2"})
}

func TestStaleFactsAreReadAgain(t *testing.T) {
	w := fourLost(t, nil)
	result := w.run(reconcile.Options{OnEvent: oncePlanned(func() {
		w.now = w.now.Add(11 * time.Second)
		w.files.Remove(root + "/d=1")
		w.write("d=2/g._COPYING_ @0s", "d=3/_NO_RECONCILE")
	})})
	same(t, "partitions", w.partitions(), []string{"d=10"})
	same(t, "findings", findings(result), []string{"writing d=2", "held d=3"})
}

func TestATableThatChangesStopsTheRun(t *testing.T) {
	for says, change := range map[string]func(*world){
		"moved":         func(w *world) { w.tables.Alter(tableName, func(t *reconcile.Table) { t.Location += "2" }) },
		"no such table": func(w *world) { w.tables.Delete(tableName) },
		"created again": func(w *world) {
			table, _ := w.tables.Table(t.Context(), tableName)
			w.tables.Create(table)
		},
		"reconcile.enabled": func(w *world) {
			w.tables.Alter(tableName, func(t *reconcile.Table) { t.Properties = map[string]string{"reconcile.enabled": "false"} })
		},
	} {
		w := fourLost(t, nil)
		result, err := w.try(t.Context(), reconcile.Options{OnEvent: oncePlanned(func() {
			w.now = w.now.Add(11 * time.Second)
			change(w)
		})})
		if err == nil || !strings.Contains(result.Error, says) || result.Status != reconcile.StatusFailed {
			t.Errorf("%s: got %+v", says, result)
		}
	}
}

func TestEveryDropGetsASecondLook(t *testing.T) {
	w := newWorld(t, []string{"a string", "b string"}, nil).register("a=1/b=1", "a=2/b=1", "a=3/b=1", "a=4/b=1", "a=5/b=1", "a=6/b=1")
	result := w.run(reconcile.Options{DropDangling: true, OnEvent: oncePlanned(func() {
		w.write("a=1/b=1/f", "a=2/_NO_RECONCILE", "a=3/_temporary/ @0s")
		w.files.Lock(root + "/a=4")
		w.tables.Register(tableName, "a=5/b=1", root+"/../moved")
	})})
	same(t, "dropped", names(result.Dropped), []string{"a=6/b=1"})
	same(t, "partitions left", len(w.partitions()), 5)
}

type readOnlyStorage struct {
	reconcile.Storage
	tries *int
}

func (s readOnlyStorage) CreateEmpty(context.Context, string) error {
	*s.tries++
	return fmt.Errorf("safe mode: %w", reconcile.ErrUnavailable)
}

func TestMarkersThatFailAreFinishedByTheNextRun(t *testing.T) {
	w, tries := fourLost(t, nil), 0
	w.storage = readOnlyStorage{w.files, &tries}
	result := w.run(reconcile.Options{})
	if result.Status != reconcile.StatusPartial || len(result.Added) != 4 || len(result.Findings) != 4 || tries != 1 {
		t.Errorf("after %d tries: %+v", tries, result)
	}
	w.storage = w.files
	same(t, "markers of the next run", len(w.run(reconcile.Options{}).Marked), 4)
}

func TestAPanicReachesTheCaller(t *testing.T) {
	w := fourLost(t, nil)
	w.catalog = watchedCatalog{Catalog: w.tables, names: func([]string) { panic("boom") }}
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "boom") || !strings.Contains(cause, "PartitionNames") {
			t.Errorf("recovered %q, without the cause or its stack", cause)
		}
	}()
	w.run(reconcile.Options{})
}

func TestTheHalvesOfALargeBatchFareOnTheirOwn(t *testing.T) {
	const size = 500
	var files []string
	for i := range size {
		files = append(files, fmt.Sprintf("d=%d/f", i))
	}
	type fate func(send func() ([]string, error)) ([]string, error)
	fates := map[string]fate{
		"added":    func(send func() ([]string, error)) ([]string, error) { return send() },
		"rejected": func(func() ([]string, error)) ([]string, error) { return nil, reconcile.ErrRejected },
		"lost":     func(func() ([]string, error)) ([]string, error) { return nil, io.EOF },
		"unanswered": func(send func() ([]string, error)) ([]string, error) {
			_, _ = send()
			return nil, io.EOF
		},
		"denied": func(func() ([]string, error)) ([]string, error) { return nil, fs.ErrPermission },
	}
	for older := range fates {
		for newer := range fates {
			t.Run(older+" and "+newer, func(t *testing.T) {
				t.Parallel()
				var calls atomic.Int32
				var both sync.WaitGroup
				both.Add(2)
				w := newWorld(t, []string{"d int"}, nil).write(files...)
				w.catalog = watchedCatalog{Catalog: w.tables, add: func(batch []reconcile.NewPartition, send func() ([]string, error)) ([]string, error) {
					if calls.Add(1) > 2 {
						return send()
					}
					both.Done()
					if both.Wait(); batch[0].Name == "d=0" {
						return fates[older](send)
					}
					return fates[newer](send)
				}}
				result, err := w.try(t.Context(), reconcile.Options{})
				same(t, "reported", slices.Sorted(slices.Values(names(result.Added))), w.partitions())
				same(t, "it failed", err != nil, len(result.Added) < size)
				if err != nil && older != "denied" && newer != "denied" {
					t.Error(err)
				}
			})
		}
	}
}
