package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/stop"
)

const (
	// factLife is how old the listing behind an add may be.
	factLife = 2 * time.Second
	// smallestBatch is listed in one round of calls, so a smaller batch would have no younger facts.
	smallestBatch = 8
	// arrivalWait is the head start of a writer that renames a directory into place and then registers it.
	arrivalWait = 5 * time.Second
)

// commitAll registers oldest first and marks after each batch, so that no marker precedes its partition.
// A batch is only as large as can be listed within factLife.
func (w *writer) commitAll(ctx context.Context, commits []*commit) error {
	if err := w.awaitWriter(ctx, toAdd(commits)); err != nil {
		return err
	}
	size := w.fitting(len(w.facts.candidates), w.facts.listingTime)
	for len(commits) > 0 {
		if stop.Asked(w.options.Stop) {
			return errStopped
		}
		batch := commits[:min(size, len(commits))]
		adds := toAdd(batch)
		listedAt, err := w.recheckAdds(ctx, adds)
		if err != nil {
			return err
		}
		size = w.fitting(len(adds), w.now().Sub(listedAt))
		if w.stale(listedAt) && size < len(adds) {
			continue
		}
		if err := w.register(ctx, toAdd(batch), listedAt); err != nil {
			return err
		}
		if err := w.markAll(ctx, toMark(batch)); err != nil {
			return err
		}
		commits = commits[len(batch):]
	}
	return nil
}

// fitting is how many directories can be listed in half of factLife, if n took so long.
func (w *writer) fitting(n int, took time.Duration) int {
	if took <= 0 || n == 0 {
		return w.batchSize()
	}
	return min(w.batchSize(), max(smallestBatch, int(int64(n)*int64(factLife/2)/int64(took))))
}

func toAdd(commits []*commit) []*commit {
	return filtered(commits, func(c *commit) bool { return c.add })
}

// awaitWriter lets the writer of a directory that has only just arrived register it first. Trino fails an insert whose partition we added.
func (w *writer) awaitWriter(ctx context.Context, adds []*commit) error {
	if len(adds) == 0 || w.options.Force {
		return nil
	}
	// A rename moves only the time of the parent.
	arrived := w.directoryTime(ctx, w.rules.root)
	for _, c := range adds {
		arrived = latest(arrived, latest(c.parent.changed, c.inside.lastWrite))
	}
	rest := min(arrived.Add(arrivalWait).Sub(w.now()), arrivalWait)
	if rest <= 0 {
		return nil
	}
	if err := w.pause(ctx, rest); err != nil {
		return err
	}
	return w.rereadNames(ctx, adds)
}

// register adds the partitions. A commit keeps its add if that did not come about.
func (w *writer) register(ctx context.Context, adds []*commit, listedAt time.Time) error {
	byName := map[string]*commit{}
	for _, c := range adds {
		byName[c.name] = c
	}
	before := len(w.ledger.Added)
	err := w.submit(ctx, commitNames(adds), write{
		send: func(names []string) ([]string, error) {
			partitions := make([]NewPartition, len(names))
			for i, c := range inOrder(byName, names) {
				partitions[i] = NewPartition{Name: c.name, Values: c.values, Location: c.location,
					Files: c.inside.files, ErasureCodedFiles: c.inside.erasureCodedFiles, Bytes: c.inside.bytes}
			}
			return w.catalog.Add(ctx, w.table, partitions)
		},
		recheck: func(names []string) ([]string, error) {
			if !w.stale(listedAt) {
				return names, w.recheckTable(ctx)
			}
			commits := inOrder(byName, names)
			_, err := w.recheckAdds(ctx, commits)
			return commitNames(toAdd(commits)), err
		},
		shows:      func(_ string, at registration) bool { return !at.absent },
		record:     func(name string, o outcome) { w.recordAdd(byName[name], o) },
		sideBySide: !w.table.traits().OneWriteAtATime,
	})
	ours := filtered(adds, func(c *commit) bool { return c.ours })
	if err == nil {
		err = w.takeBackVanished(ctx, ours)
	}
	// Calls may end in any order, and the report is oldest first.
	w.ledger.Added = w.ledger.Added[:before]
	for _, c := range ours {
		if c.ours {
			w.ledger.Added = append(w.ledger.Added, c.change())
		}
	}
	return err
}

func commitNames(commits []*commit) []string {
	names := make([]string, len(commits))
	for i, c := range commits {
		names[i] = c.name
	}
	return names
}

func (w *writer) recordAdd(c *commit, o outcome) {
	if o.rejection != nil {
		w.ledger.note(Finding{Reason: ReasonRejected, Path: c.path, Partition: c.name, Detail: o.rejection.Error()})
		return
	}
	c.add, w.registered[c.identity()] = false, true
	switch {
	case o.seen != nil && o.seen.canonical != w.rules.canonical(c.path):
		c.mark = false
		w.ledger.byOthers++
		w.ledger.note(conflictFinding(c.path, c.name, registeredElsewhere(o.seen.location)))
		return
	case o.ours:
		c.ours = true
		w.ledger.Added = append(w.ledger.Added, c.change())
		w.emit(Event{Kind: EventAdded, Partition: c.name, Location: c.location})
	default:
		w.ledger.byOthers++
		w.facts.addedByOthers = append(w.facts.addedByOthers, c.change())
	}
	w.ledger.note(c.notes...)
}

// takeBackVanished drops each add whose directory went just before it: the metastore has then made an empty one.
func (w *writer) takeBackVanished(ctx context.Context, added []*commit) error {
	byLocation, byName := map[string]*commit{}, map[string]*commit{}
	locations := make([]string, len(added))
	for i, c := range added {
		locations[i], byLocation[c.location], byName[c.name] = c.location, c, c
	}
	var drops []drop
	err := w.walk(ctx, w.storage.Walk, locations, func(location string, entries []Entry, err error) []string {
		c := byLocation[location]
		if notFound(err) || err == nil && len(entries) == 0 && c.inside.hasEntries {
			c.mark = false
			drops = append(drops, drop{name: c.name, path: c.path, at: registration{location: location}})
		}
		return nil
	})
	if err != nil || len(drops) == 0 {
		return err
	}
	const vanished = "its directory was removed as it was being registered, "
	if w.table.traits().DropDeletesData {
		for _, d := range drops {
			w.ledger.note(d.finding(ReasonEmpty, vanished+"and by SQL the add cannot be taken back safely; drop the partition by hand"))
		}
		return nil
	}
	slices.SortFunc(drops, byDropName)
	return w.drop(ctx, drops, w.recheckUnchanged, func(d drop) {
		c := byName[d.name]
		c.ours, w.registered[c.identity()] = false, false
		w.ledger.note(d.finding(ReasonTakenBack, vanished+"so the add was taken back; the metastore may have left an empty directory"))
		w.emit(Event{Kind: EventTakenBack, Partition: d.name, Location: c.location})
	})
}
