package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

const useMetastore = "go through the metastore's API (--metastore without --hiveserver or --output sql)"

func (e Edit) asDrop() drop {
	return drop{name: e.From.Partition, path: e.From.Location, at: registration{location: e.From.Location}}
}

func (w *writer) leave(e Edit, reason Reason, detail string) {
	w.ledger.note(e.asDrop().finding(reason, detail))
}

// unchanged returns the edits whose partition is still where they expect it, and what is known of all their names.
func (w *writer) unchanged(ctx context.Context, edits []Edit) (standing []Edit, now map[string]registration, err error) {
	if err := w.recheckTable(ctx); err != nil {
		return nil, nil, err
	}
	var names []string
	for _, e := range edits {
		names = append(names, e.From.Partition)
		if e.renames() {
			names = append(names, e.To.Partition)
		}
	}
	now = map[string]registration{}
	if err := w.fetchLocations(ctx, names, now); err != nil {
		return nil, nil, err
	}
	for _, e := range edits {
		switch at := now[e.From.Partition]; {
		case at.absent:
			w.leave(e, ReasonNotRegistered, "it is no longer registered")
		case at.location == "":
			w.leave(e, ReasonUnchecked, "the catalog does not tell its location; "+useMetastore)
		case !w.isAt(at, e.From.Location):
			w.leave(e, ReasonChanged, fmt.Sprintf("it was at %s and is now at %s, so someone has changed it since", e.From.Location, at.location))
		default:
			standing = append(standing, e)
		}
	}
	return standing, now, nil
}

func (w *writer) isAt(at registration, location string) bool {
	canonical, err := w.storage.Canonical(location)
	return at.location == location || err == nil && at.canonical == canonical
}

// recheckUnchanged returns the drops whose partition is still where it was, and that the catalog will take.
func (w *writer) recheckUnchanged(ctx context.Context, drops []drop) (allowed []drop, err error) {
	edits := make([]Edit, len(drops))
	for i, d := range drops {
		edits[i] = Edit{From: d.change()}
	}
	edits, _, err = w.unchanged(ctx, edits)
	if err != nil || len(edits) == 0 {
		return nil, err
	}
	if w.table.traits().DropDeletesData {
		return nil, errDropDeletesData
	}
	declined, err := w.declinedDrops(ctx, dropNames(drops))
	for _, e := range edits {
		if why := declined[e.From.Partition]; why != "" {
			w.leave(e, ReasonRejected, why)
		} else {
			allowed = append(allowed, e.asDrop())
		}
	}
	return allowed, err
}

func (w *writer) dropUnchanged(ctx context.Context, batch []drop, recheck func(context.Context, []drop) ([]drop, error), done func(drop)) error {
	if !w.options.DryRun {
		return w.drop(ctx, batch, recheck, done)
	}
	allowed, err := recheck(ctx, batch)
	for _, d := range allowed {
		done(d)
	}
	return err
}

// placeHolds returns the drops to go on with. One whose hold cannot be placed is left, since the next run would bring it back.
func (w *writer) placeHolds(ctx context.Context, edits []Edit) (drops []drop, err error) {
	for _, e := range filtered(edits, func(e Edit) bool { return !e.Hold }) {
		drops = append(drops, e.asDrop())
	}
	err = inBatches(w, filtered(edits, func(e Edit) bool { return e.Hold }), w.batchSize(), func(batch []Edit) error {
		standing, now, err := w.unchanged(ctx, batch)
		if err != nil {
			return err
		}
		if len(standing) > 0 && w.table.traits().DropDeletesData {
			return errDropDeletesData
		}
		for _, e := range standing {
			if w.hold(ctx, e) {
				drops = append(drops, e.asDrop())
			}
		}
		// One that is gone already would come back all the same. Only the table's own tree is written to on a report's word.
		for _, e := range batch {
			if now[e.From.Partition].absent && isPlainlyBelow(e.From.Location, tableRoot(w.table)) {
				w.hold(ctx, e)
			}
		}
		return ctx.Err()
	})
	return drops, err
}

// hold reports whether no run can register the directory again.
func (w *writer) hold(ctx context.Context, e Edit) bool {
	file := joinPath(e.From.Location, holdFile)
	_, err := w.storage.Stat(ctx, e.From.Location)
	switch {
	case err != nil:
	case !w.options.DryRun:
		err = w.storage.CreateEmpty(ctx, file)
	case w.exists(ctx, file):
		err = fs.ErrExist
	}
	switch {
	case err == nil:
		w.ledger.Held = append(w.ledger.Held, file)
		w.emit(Event{Kind: EventHeld, Partition: e.From.Partition, Location: file})
	case !errors.Is(err, fs.ErrExist) && !notFound(err):
		w.leave(e, ReasonRejected, fmt.Sprintf("its hold could not be placed, so it was left as it is: %v", err))
		return false
	}
	return true
}

func (w *writer) exists(ctx context.Context, location string) bool {
	_, err := w.storage.Stat(ctx, location)
	return err == nil
}

// edit sees edits through, which are keyed by the name that shows their change.
func (w *writer) edit(ctx context.Context, batch []Edit, send func(Editor, []Edit) error) error {
	byName := map[string]Edit{}
	for _, e := range batch {
		byName[e.To.Partition] = e
	}
	editor, able := w.catalog.(Editor)
	record := func(name string, o outcome) {
		switch e := byName[name]; {
		case o.rejection != nil:
			w.leave(e, ReasonRejected, o.rejection.Error())
		case o.ours:
			// Another name leaves the first registered, until rename has dropped that.
			e.Keep = e.renames()
			w.ledger.Edited = append(w.ledger.Edited, e)
			w.emit(Event{Kind: EventEdited, Partition: name, Location: e.To.Location})
		}
	}
	if !able || w.options.DryRun {
		o := outcome{ours: true}
		if !able {
			o.rejection = errors.New("this catalog cannot change a registered partition")
		}
		for _, name := range sortedKeys(byName) {
			record(name, o)
		}
		return nil
	}
	return w.submit(ctx, sortedKeys(byName), write{
		send: allOrNothing(func(names []string) error { return send(editor, inOrder(byName, names)) }),
		recheck: func(names []string) (allowed []string, err error) {
			standing, _, err := w.unchanged(ctx, inOrder(byName, names))
			for _, e := range standing {
				allowed = append(allowed, e.To.Partition)
			}
			return allowed, err
		},
		shows:     func(name string, at registration) bool { return !at.absent && w.isAt(at, byName[name].To.Location) },
		record:    record,
		piecemeal: true,
	})
}

func (w *writer) relocate(ctx context.Context, batch []Edit) error {
	batch, _, err := w.unchanged(ctx, batch)
	if err != nil {
		return err
	}
	return w.edit(ctx, batch, func(editor Editor, edits []Edit) error {
		moves := make([]Change, len(edits))
		for i, e := range edits {
			moves[i] = e.To
		}
		return editor.Relocate(ctx, w.table, moves)
	})
}

// rename registers the new name before it drops the old one, so that the rows are never without a partition.
func (w *writer) rename(ctx context.Context, batch []Edit) error {
	batch, now, err := w.unchanged(ctx, batch)
	if err != nil {
		return err
	}
	var copies []Edit
	renames := map[string]Edit{}
	for _, e := range batch {
		e.To.Location = e.From.Location
		target, traits := now[e.To.Partition], w.table.traits()
		switch {
		case traits.BlindToSpelling || traits.DropDeletesData:
			w.leave(e, ReasonRejected, "SQL cannot tell two spellings of a partition apart; "+useMetastore)
			continue
		case !target.absent && !w.isAt(target, e.From.Location):
			w.leave(e, ReasonChanged, fmt.Sprintf("%s is registered at %s, so the two cannot become one", e.To.Partition, target.location))
			continue
		case target.absent && !w.exists(ctx, e.From.Location):
			w.leave(e, ReasonDangling, "its location cannot be found, and the metastore would create it for a new name")
			continue
		case target.absent:
			copies = append(copies, e)
		}
		if !e.Keep {
			renames[e.From.Partition] = e
		}
	}
	err = w.edit(ctx, copies, func(editor Editor, edits []Edit) error {
		for _, e := range edits {
			if err := editor.Copy(ctx, w.table, e.From.Partition, e.To.Partition); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || len(renames) == 0 {
		return err
	}
	return w.dropOldNames(ctx, renames)
}

// dropOldNames drops each name whose new one is seen to stand at the same location.
func (w *writer) dropOldNames(ctx context.Context, renames map[string]Edit) error {
	var drops []drop
	for _, name := range sortedKeys(renames) {
		drops = append(drops, renames[name].asDrop())
	}
	recheck := func(ctx context.Context, drops []drop) (allowed []drop, err error) {
		standing, now, err := w.unchanged(ctx, inOrder(renames, dropNames(drops)))
		for _, e := range standing {
			if w.options.DryRun || w.isAt(now[e.To.Partition], e.From.Location) {
				allowed = append(allowed, e.asDrop())
			}
		}
		return allowed, err
	}
	return w.dropUnchanged(ctx, drops, recheck, func(d drop) {
		e := renames[d.name]
		if i := slices.IndexFunc(w.ledger.Edited, func(made Edit) bool { return made.From == e.From }); i >= 0 {
			w.ledger.Edited[i].Keep = false
		} else {
			e.Merged = true
			w.ledger.Edited = append(w.ledger.Edited, e)
		}
		w.emit(Event{Kind: EventEdited, Partition: d.name})
	})
}
