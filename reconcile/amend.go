package reconcile

import (
	"context"

	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
)

// Edit changes a partition, if it is still registered where From says.
type Edit struct {
	From Change `json:"from"`
	// A zero To unregisters the partition. With the same name, it points the partition at To.Location.
	// With another, that name is registered with all that From has, and only then is From unregistered.
	To Change `json:"to,omitzero"`
	// Keep leaves From registered beside another name.
	Keep bool `json:"keep,omitempty"`
	// Merged says, in a Result, that the other name was registered already.
	Merged bool `json:"merged,omitempty"`
	// Hold places a hold in the directory of a partition that is unregistered, so that no run brings it back.
	Hold bool `json:"hold,omitempty"`
}

// Inverse is the Edit that takes back one of Result.Edited.
func (e Edit) Inverse() Edit { return Edit{From: e.To, To: e.From, Keep: e.Merged} }

func (e Edit) unregisters() bool { return e.To.Partition == "" }

func (e Edit) relocates() bool { return e.To.Partition == e.From.Partition }

func (e Edit) renames() bool { return !e.unregisters() && !e.relocates() }

// Amend makes the edits as Run makes its changes: in batches, each after a second look, and each with its Event.
// It makes no file but holds, and those first. Of the options it heeds DryRun, BatchSize, Stop and OnEvent.
// An edit that it leaves has a Finding.
func Amend(ctx context.Context, catalog Catalog, storage Storage, table string, edits []Edit, options Options) (Result, error) {
	w := &writer{run: newRun(catalog, storage, table, options), refuse: refuseTransactional}
	return w.ledger.close(w.amend(ctx, edits), Options{})
}

func refuseTransactional(table Table) error {
	if hive.Transactional(table.Properties) {
		return errTransactional
	}
	return nil
}

func (w *writer) amend(ctx context.Context, edits []Edit) error {
	if err := w.readTable(ctx); err != nil {
		return err
	}
	if err := w.refuse(w.table); err != nil {
		return err
	}
	for _, edit := range filtered(edits, Edit.relocates) {
		if err := refuseDiscovery(w.table, edit.To.Location); err != nil {
			return err
		}
	}
	drops, err := w.placeHolds(ctx, filtered(edits, Edit.unregisters))
	if err != nil {
		return err
	}
	err = inBatches(w, drops, w.batchSize(), func(batch []drop) error { return w.dropUnchanged(ctx, batch, w.recheckUnchanged, w.recordDrop) })
	if err != nil {
		return err
	}
	size := min(w.batchSize(), dropBatchSize)
	err = inBatches(w, filtered(edits, Edit.renames), size, func(batch []Edit) error { return w.rename(ctx, batch) })
	if err != nil {
		return err
	}
	return inBatches(w, filtered(edits, Edit.relocates), size, func(batch []Edit) error { return w.relocate(ctx, batch) })
}
