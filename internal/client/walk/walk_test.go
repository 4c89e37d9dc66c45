package walk

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

type listFunc func(ctx context.Context, location string, into []reconcile.Entry) ([]reconcile.Entry, error)

// each walks in batches of one directory.
func each(ctx context.Context, list listFunc, workers int, directories []string, visit reconcile.Visitor) error {
	return Batches(ctx, func(ctx context.Context, batch []Listing) {
		only := &batch[0]
		only.Entries, only.Err = list(ctx, only.Directory, only.Entries)
		only.Done = true
	}, workers, 1, directories, visit)
}

// listTree lists a tree in which every directory down to the third level has three more.
func listTree(_ context.Context, location string, into []reconcile.Entry) ([]reconcile.Entry, error) {
	if strings.Count(location, "/") < 3 {
		for _, name := range []string{"a", "b", "c"} {
			into = append(into, reconcile.Entry{Name: location + "/" + name, IsDir: true})
		}
	}
	return into, nil
}

func descend(_ string, entries []reconcile.Entry, _ error) (next []string) {
	for _, entry := range entries {
		next = append(next, entry.Name)
	}
	return next
}

func TestWalkVisitsEachDirectoryOnceWithAllWorkersBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 4
		var busy atomic.Int32
		var reached [workers + 2]atomic.Bool
		slow := func(ctx context.Context, location string, into []reconcile.Entry) ([]reconcile.Entry, error) {
			reached[min(busy.Add(1), workers+1)].Store(true)
			defer busy.Add(-1)
			time.Sleep(time.Second)
			return listTree(ctx, location, into)
		}
		visits := map[string]int{}
		err := each(t.Context(), slow, workers, []string{"x", "y"}, func(directory string, entries []reconcile.Entry, err error) []string {
			visits[directory]++
			for _, entry := range entries {
				if !strings.HasPrefix(entry.Name, directory+"/") {
					t.Errorf("%s came with the entry %s", directory, entry.Name)
				}
			}
			return descend(directory, entries, err)
		})
		if want := 2 * (1 + 3 + 9 + 27); err != nil || len(visits) != want {
			t.Errorf("visited %d directories, %v; want %d", len(visits), err, want)
		}
		for directory, count := range visits {
			if count != 1 {
				t.Errorf("%s was visited %d times", directory, count)
			}
		}
		if !reached[workers].Load() || reached[workers+1].Load() {
			t.Errorf("the most listings at once was not %d", workers)
		}
	})
}

func failAt(directory string, err error) listFunc {
	return func(ctx context.Context, location string, into []reconcile.Entry) ([]reconcile.Entry, error) {
		into, _ = listTree(ctx, location, into)
		if location == directory {
			return into, err
		}
		return into, nil
	}
}

func TestWalkGoesOnPastADirectoryThatFailsHalfway(t *testing.T) {
	var visited, failed int
	err := each(t.Context(), failAt("x/b", fs.ErrPermission), 2, []string{"x"}, func(directory string, entries []reconcile.Entry, err error) []string {
		if visited++; errors.Is(err, fs.ErrPermission) && directory == "x/b" && len(entries) == 0 {
			failed++
		}
		return descend(directory, entries, err)
	})
	if err != nil || failed != 1 || visited != 40-12 {
		t.Errorf("got %v after %d visits and %d failures with no entries", err, visited, failed)
	}
}

func TestWalkEndsWhenTheFileSystemIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // It fails if a worker is left behind.
		err := each(t.Context(), failAt("x/b", &fs.PathError{Op: "list", Path: "x/b", Err: reconcile.ErrUnavailable}), 2, []string{"x"}, descend)
		if !errors.Is(err, reconcile.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWalkEndsWithItsContextThoughAListingIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		release := make(chan struct{})
		defer close(release)
		stuck := func(context.Context, string, []reconcile.Entry) ([]reconcile.Entry, error) {
			<-release
			return nil, nil
		}
		err := each(ctx, stuck, 2, []string{"x", "y", "z"}, func(directory string, _ []reconcile.Entry, _ error) []string {
			t.Errorf("%s was visited", directory)
			return nil
		})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWorkersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause, _ := recover().(string); !strings.HasPrefix(cause, "broken") {
			t.Errorf("recovered %q", cause)
		}
	}()
	_ = each(t.Context(), func(context.Context, string, []reconcile.Entry) ([]reconcile.Entry, error) { panic("broken") }, 2, []string{"x"}, descend)
}

func TestDirectoriesThatABatchLeavesAreAskedForAgain(t *testing.T) {
	firstTwo := func(ctx context.Context, batch []Listing) {
		if len(batch) > 5 {
			t.Errorf("a batch has %d directories", len(batch))
		}
		for i := range batch {
			l := &batch[i]
			l.Entries, l.Err = listTree(ctx, l.Directory, l.Entries)
			l.Done = i < 2
		}
	}
	visits, entries := 0, 0
	err := Batches(t.Context(), firstTwo, 2, 5, []string{"x"}, func(directory string, found []reconcile.Entry, err error) []string {
		visits, entries = visits+1, entries+len(found)
		return descend(directory, found, err)
	})
	if err != nil || visits != 40 || entries != 39 {
		t.Errorf("got %v after %d visits with %d entries", err, visits, entries)
	}
}
