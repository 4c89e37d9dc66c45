package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/stop"
)

const (
	// Markers and drops go in small batches, so that their facts stay fresh to the last.
	markBatchSize = 100
	dropBatchSize = 25
	// revivingBatchSize is for markers that would bring back a directory that has just been removed.
	revivingBatchSize = 10

	removedDuringRun = "the directory was removed during the run"
)

// writer makes every change, whoever asks for it.
type writer struct {
	*run
	// refuse says why the table, read again, may no longer be changed.
	refuse func(Table) error
	// registered says, by identity, what became of the partitions that were dealt with.
	registered map[string]bool
	// rereadTime is what reading the names again has cost so far.
	rereadTime time.Duration
	// markerOutage is why no further marker is tried.
	markerOutage error
}

func (r *run) apply(ctx context.Context, p *plan) error {
	w := &writer{run: r, refuse: r.rules.refuseChanged, registered: map[string]bool{}}
	defer func() { w.options.Memory.learn(w.table, w.registered, w.now()) }()
	if err := w.commitAll(ctx, p.commits); err != nil {
		return err
	}
	return w.dropDangling(ctx, p.drops)
}

func (w *writer) batchSize() int {
	size := cmp.Or(w.options.BatchSize, defaultBatchSize)
	return min(size, cmp.Or(w.table.Traits.LargestBatch, size))
}

// inBatches heeds Stop between two batches, and never inside one.
func inBatches[T any](w *writer, items []T, size int, do func([]T) error) error {
	for batch := range slices.Chunk(items, size) {
		if stop.Asked(w.options.Stop) {
			return errStopped
		}
		if err := do(batch); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) pause(ctx context.Context, length time.Duration) error {
	select {
	case <-w.after(length):
		return nil
	case <-w.options.Stop:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

func inOrder[T any](byName map[string]T, names []string) []T {
	picked := make([]T, len(names))
	for i, name := range names {
		picked[i] = byName[name]
	}
	return picked
}

// toMark picks the commits whose partition stands at its directory and lacks only the marker.
func toMark(commits []*commit) []*commit {
	return filtered(commits, func(c *commit) bool { return c.mark && !c.add })
}

func (w *writer) markAll(ctx context.Context, commits []*commit) error {
	size := markBatchSize
	if w.storageTraits(w.rules.root).NoEmptyDirectories {
		size = revivingBatchSize
	}
	for batch := range slices.Chunk(commits, size) {
		if err := w.recheckMarks(ctx, batch); err != nil {
			return err
		}
		for _, c := range toMark(batch) {
			if err := w.mark(ctx, c.directory); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) mark(ctx context.Context, d *directory) error {
	location := w.rules.markerLocation(d)
	err, tried := w.markerOutage, w.markerOutage == nil
	if tried {
		err = w.storage.CreateEmpty(ctx, location)
	}
	switch {
	case err == nil:
		w.ledger.Marked = append(w.ledger.Marked, location)
		w.emit(Event{Kind: EventMarked, Partition: d.name, Location: location})
	case errors.Is(err, fs.ErrExist):
	case notFound(err):
		w.ledger.note(w.rules.unmarkedFinding(d, removedDuringRun))
	case ctx.Err() != nil:
		return fmt.Errorf("write %s: %w", location, ctx.Err())
	case tried && errors.Is(err, ErrUnavailable):
		// It may be only the reply that was lost.
		w.markerOutage = err
		w.ledger.failedMarkers++
		w.ledger.note(d.finding(ReasonUnmarked, fmt.Sprintf("%s may not have been written: %v", w.rules.sink.Marker, err)))
	default:
		w.ledger.failedMarkers++
		w.ledger.note(w.rules.unmarkedFinding(d, err.Error()))
	}
	return nil
}

func (w *writer) dropDangling(ctx context.Context, drops []drop) error {
	// Where a directory goes with its last file, one in mid-overwrite looks gone for a moment.
	if slices.ContainsFunc(drops, func(d drop) bool { return d.at.traits.NoEmptyDirectories }) {
		if err := w.pause(ctx, arrivalWait); err != nil {
			return err
		}
	}
	return inBatches(w, drops, min(w.batchSize(), dropBatchSize), func(batch []drop) error {
		return w.drop(ctx, batch, w.recheckDrops, func(d drop) {
			w.registered[w.rules.identityOf(d.name)] = false
			w.recordDrop(d)
		})
	})
}

// drop unregisters the partitions that recheck allows, and asks it again before each resend.
func (w *writer) drop(ctx context.Context, batch []drop, recheck func(context.Context, []drop) ([]drop, error), done func(drop)) error {
	byName := map[string]drop{}
	for _, d := range batch {
		byName[d.name] = d
	}
	recheckNames := func(names []string) ([]string, error) {
		allowed, err := recheck(ctx, inOrder(byName, names))
		return dropNames(allowed), err
	}
	names, err := recheckNames(dropNames(batch))
	if err != nil {
		return err
	}
	return w.submit(ctx, names, write{
		send:    allOrNothing(func(names []string) error { return w.catalog.Drop(ctx, w.table, names) }),
		recheck: recheckNames,
		shows:   func(_ string, at registration) bool { return at.absent },
		record: func(name string, o outcome) {
			if o.rejection != nil {
				w.ledger.note(byName[name].finding(ReasonRejected, o.rejection.Error()))
			} else if o.ours {
				done(byName[name])
			}
		},
		piecemeal: true,
	})
}

// allOrNothing suits a call that does not say which of its changes it made before it failed.
func allOrNothing(call func(names []string) error) func([]string) ([]string, error) {
	return func(names []string) ([]string, error) {
		if err := call(names); err != nil {
			return nil, err
		}
		return names, nil
	}
}

func (w *writer) recordDrop(d drop) {
	w.ledger.Dropped = append(w.ledger.Dropped, d.change())
	w.emit(Event{Kind: EventDropped, Partition: d.name, Location: d.at.location})
}
