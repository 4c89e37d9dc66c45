package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"
)

const (
	// Markers and drops go in small batches, so that their facts stay fresh to the last.
	markBatchSize = 100
	dropBatchSize = 25
)

// applier carries out one plan.
type applier struct {
	*run
	// markerOutage is why no further marker is tried.
	markerOutage error
}

// apply registers oldest first and marks after each batch, so that no marker precedes its partition.
func (r *run) apply(ctx context.Context, p *plan) error {
	a := &applier{run: r}
	for batch := range slices.Chunk(p.steps, r.rules.batchSize) {
		if r.stopped() {
			return errStopped
		}
		if err := a.commit(ctx, batch, p.asOf); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(p.drops, min(r.rules.batchSize, dropBatchSize)) {
		if r.stopped() {
			return errStopped
		}
		if err := a.drop(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) commit(ctx context.Context, batch []step, asOf time.Time) error {
	batch, asOf, err := a.freshen(ctx, batch, asOf)
	if err != nil {
		return err
	}
	if batch, err = a.register(ctx, batch); err != nil {
		return err
	}
	batch = slices.DeleteFunc(batch, func(s step) bool { return !s.mark })
	for chunk := range slices.Chunk(batch, markBatchSize) {
		if chunk, _, err = a.freshen(ctx, chunk, asOf); err != nil {
			return err
		}
		for i := range chunk {
			if err := a.mark(ctx, &chunk[i].subject); err != nil {
				return err
			}
		}
	}
	return nil
}

// register adds the batch's new partitions, and returns the steps whose partition now stands at its directory.
func (a *applier) register(ctx context.Context, batch []step) ([]step, error) {
	partitions := map[string]NewPartition{}
	var names []string
	for i := range batch {
		if s := &batch[i]; s.add {
			names = append(names, s.name)
			partitions[s.name] = NewPartition{Name: s.name, Values: s.values, Location: a.rules.location(s.leaf.path),
				Files: s.inside.files, ErasureCodedFiles: s.inside.erasureCodedFiles, Bytes: s.inside.bytes}
		}
	}
	outcomes, err := a.submit(ctx, names, change{
		send: func(names []string) ([]string, error) {
			sent := make([]NewPartition, len(names))
			for i, name := range names {
				sent[i] = partitions[name]
			}
			return a.catalog.Add(ctx, a.table, sent)
		},
		holds: func(at place) bool { return !at.unregistered },
	})
	standing := batch[:0]
	for _, s := range batch {
		if !s.add || a.recordAdd(&s, outcomes[s.name]) {
			a.ledger.note(s.notes...)
			s.add, s.notes = false, nil
			standing = append(standing, s)
		}
	}
	return standing, err
}

// recordAdd reports whether the step's partition stands at its directory.
func (a *applier) recordAdd(s *step, o outcome) bool {
	switch {
	case o.rejection != nil:
		a.ledger.note(Finding{Reason: ReasonRejected, Path: s.leaf.path, Partition: s.name, Detail: o.rejection.Error()})
		return false
	case o.seen != nil && o.seen.canonical != a.rules.canonical(s.leaf.path):
		a.ledger.byOthers++
		a.ledger.note(conflictFinding(s.leaf.path, s.name, registeredElsewhere(o.seen.location)))
		return false
	case o.ours:
		added := Change{s.name, a.rules.location(s.leaf.path)}
		a.ledger.Added = append(a.ledger.Added, added)
		a.emit(Event{Kind: EventAdded, Partition: added.Partition, Location: added.Location})
	case o.seen != nil:
		a.ledger.byOthers++
	}
	return o.ours || o.seen != nil
}

func (a *applier) mark(ctx context.Context, s *subject) error {
	location := a.rules.markerLocation(s)
	err := a.markerOutage
	if err == nil {
		err = a.storage.CreateEmpty(ctx, location)
	}
	switch {
	case err == nil:
		a.ledger.Marked = append(a.ledger.Marked, location)
		a.emit(Event{Kind: EventMarked, Partition: s.name, Location: location})
	case errors.Is(err, fs.ErrExist):
	case errors.Is(err, fs.ErrNotExist):
		a.ledger.note(a.rules.unmarkedFinding(s, "the directory was removed during the run"))
	case ctx.Err() != nil:
		return fmt.Errorf("write %s: %w", location, ctx.Err())
	default:
		a.ledger.failedMarkers++
		a.ledger.note(a.rules.unmarkedFinding(s, err.Error()))
		if errors.Is(err, ErrUnavailable) {
			a.markerOutage = err
		}
	}
	return nil
}

func (a *applier) drop(ctx context.Context, batch []drop) error {
	batch, err := a.confirmDrops(ctx, batch)
	if err != nil {
		return err
	}
	names := make([]string, len(batch))
	for i, d := range batch {
		names[i] = d.name
	}
	outcomes, err := a.submit(ctx, names, change{
		send:      func(names []string) ([]string, error) { return names, a.catalog.Drop(ctx, a.table, names) },
		holds:     func(at place) bool { return at.unregistered },
		piecemeal: true,
	})
	for _, d := range batch {
		if o := outcomes[d.name]; o.rejection != nil {
			a.ledger.note(Finding{Reason: ReasonRejected, Path: d.path, Partition: d.name, Detail: o.rejection.Error()})
		} else if o.ours {
			a.ledger.Dropped = append(a.ledger.Dropped, Change{d.name, d.place.location})
			a.emit(Event{Kind: EventDropped, Partition: d.name, Location: d.place.location})
		}
	}
	return err
}
