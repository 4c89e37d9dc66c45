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

	removedDuringRun = "the directory was removed during the run"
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

func (a *applier) commit(ctx context.Context, batch []step, asOf time.Time) (err error) {
	if slices.ContainsFunc(batch, func(s step) bool { return s.add }) {
		if batch, asOf, err = a.freshen(ctx, batch, asOf); err != nil {
			return err
		}
	}
	if batch, err = a.register(ctx, batch, asOf); err != nil {
		return err
	}
	batch = slices.DeleteFunc(batch, func(s step) bool { return !s.mark })
	for chunk := range slices.Chunk(batch, markBatchSize) {
		if chunk, err = a.confirmMarks(ctx, chunk, asOf); err != nil {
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
func (a *applier) register(ctx context.Context, batch []step, asOf time.Time) ([]step, error) {
	adds := map[string]*step{}
	var names []string
	for i := range batch {
		if s := &batch[i]; s.add {
			names, adds[s.name] = append(names, s.name), s
		}
	}
	outcomes, err := a.submit(ctx, names, change{
		send: func(names []string) ([]string, error) {
			sent := make([]NewPartition, len(names))
			for i, name := range names {
				s := adds[name]
				sent[i] = NewPartition{Name: name, Values: s.values, Location: a.rules.location(s.leaf.path),
					Files: s.inside.files, ErasureCodedFiles: s.inside.erasureCodedFiles, Bytes: s.inside.bytes}
			}
			return a.catalog.Add(ctx, a.table, sent)
		},
		stillWanted: func(names []string) ([]string, error) { return a.confirmAdds(ctx, names, adds, asOf) },
		holds:       func(at place) bool { return !at.unregistered },
		sideBySide:  !a.table.ChangesBySQL,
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
	err, tried := a.markerOutage, false
	if err == nil {
		err, tried = a.storage.CreateEmpty(ctx, location), true
	}
	switch {
	case err == nil:
		a.ledger.Marked = append(a.ledger.Marked, location)
		a.emit(Event{Kind: EventMarked, Partition: s.name, Location: location})
	case errors.Is(err, fs.ErrExist):
	case errors.Is(err, fs.ErrNotExist):
		a.ledger.note(a.rules.unmarkedFinding(s, removedDuringRun))
	case ctx.Err() != nil:
		return fmt.Errorf("write %s: %w", location, ctx.Err())
	case tried && errors.Is(err, ErrUnavailable):
		// It may be only the reply that was lost.
		a.markerOutage = err
		a.ledger.failedMarkers++
		a.ledger.note(s.finding(ReasonUnmarked, fmt.Sprintf("%s may not have been written: %v", a.rules.commit.Marker, err)))
	default:
		a.ledger.failedMarkers++
		a.ledger.note(a.rules.unmarkedFinding(s, err.Error()))
	}
	return nil
}

func (a *applier) drop(ctx context.Context, batch []drop) error {
	batch, err := a.confirmDrops(ctx, batch)
	if err != nil {
		return err
	}
	outcomes, err := a.submit(ctx, dropNames(batch), change{
		send: func(names []string) ([]string, error) {
			if err := a.catalog.Drop(ctx, a.table, names); err != nil {
				return nil, err
			}
			return names, nil
		},
		stillWanted: func(names []string) ([]string, error) {
			rest := slices.DeleteFunc(slices.Clone(batch), func(d drop) bool { return !slices.Contains(names, d.name) })
			rest, err := a.confirmDrops(ctx, rest)
			return dropNames(rest), err
		},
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

func dropNames(drops []drop) []string {
	names := make([]string, len(drops))
	for i, d := range drops {
		names[i] = d.name
	}
	return names
}
