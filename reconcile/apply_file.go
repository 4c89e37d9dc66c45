package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

const (
	// markBatch is small, so that the facts of markers stay fresh to the last.
	markBatch = 100
	// revivingBatch is for markers that would bring back a directory that has just been removed.
	revivingBatch = 10
)

// markAll takes a second look however young the facts are: a marker starts other people's jobs.
func (a *applier) markAll(ctx context.Context, marks []*step) (err error) {
	size := markBatch
	if storageTraits(a.storage, a.rules.root).NoEmptyDirectories {
		size = revivingBatch
	}
	for batch := range slices.Chunk(a.ready(marks), size) {
		if a.storageOutage == nil {
			batch, err = a.secondLook(ctx, batch)
		}
		if err != nil {
			return err
		}
		if err := a.createFiles(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// createFiles writes markers or holds.
func (a *applier) createFiles(ctx context.Context, steps []*step) error {
	for _, s := range steps {
		if ctx.Err() == nil {
			a.createFile(ctx, s)
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("write %s: %w", s.file, err)
		}
	}
	return nil
}

func (a *applier) createFile(ctx context.Context, s *step) {
	if a.storageOutage != nil {
		a.settle(s, a.rules.fileFailed(s, "was not written", a.storageOutage))
		return
	}
	a.ledger.update(s, func(o *outcome) { o.inDoubt = a.edit(s) })
	a.ledger.sync()
	err := a.storage.CreateEmpty(ctx, s.file)
	switch {
	case err == nil:
		a.settle(s, verdict{fate: done})
	case errors.Is(err, fs.ErrExist):
		a.settle(s, fileExists(s))
	case notFound(err):
		a.settle(s, a.rules.directoryGone(s))
	case errors.Is(err, fs.ErrPermission), a.isAbsent(ctx, s.file, err):
		a.settle(s, a.rules.fileFailed(s, "was not written", err))
	default:
		// It may be only the reply that was lost, so the step stays in doubt.
		a.ledger.update(s, func(o *outcome) { o.verdict = a.rules.fileFailed(s, "may not have been written", err) })
	}
	if errors.Is(err, ErrUnavailable) {
		a.storageOutage = err
	}
}

// isAbsent reports whether the storage has answered a call to create a file, as when a quota is full, and has no such file.
func (a *applier) isAbsent(ctx context.Context, file string, failure error) bool {
	if ctx.Err() != nil || errors.Is(failure, ErrUnavailable) {
		return false
	}
	_, err := a.storage.Stat(ctx, file)
	return notFound(err)
}
