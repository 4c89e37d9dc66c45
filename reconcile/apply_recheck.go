package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// rereadShare bounds the part of a long run that goes to reading the names again.
const rereadShare = 10

// recheckTable stops a run whose table is no longer the one that it planned for.
func (w *writer) recheckTable(ctx context.Context) error {
	table, err := w.catalog.Table(ctx, w.table.Name)
	if err != nil {
		return fmt.Errorf("read the table again before writing: %w", err)
	}
	switch refused := w.refuse(table); {
	case table.Created != w.table.Created:
		return errors.New("the table was dropped and created again during the run; run again")
	case tableRoot(table) != tableRoot(w.table):
		return fmt.Errorf("the table was moved to %s during the run; run again", tableRoot(table))
	case refused != nil:
		// Not wrapped: a refusal promises that nothing was written.
		return errors.New("the table changed during the run: " + refused.Error())
	}
	w.table = table
	return nil
}

func (w *writer) stale(readAt time.Time) bool { return w.now().Sub(readAt) > factLife }

// recheckAdds is the second look before an add. The directories come last, and it returns when their listing began.
func (w *writer) recheckAdds(ctx context.Context, adds []*commit) (time.Time, error) {
	if len(adds) == 0 {
		return w.now(), nil
	}
	if err := w.recheckTable(ctx); err != nil {
		return time.Time{}, err
	}
	if err := w.recheckSpellings(ctx, adds); err != nil {
		return time.Time{}, err
	}
	return w.recheckDirectories(ctx, toAdd(adds))
}

// recheckSpellings finds the partitions that someone has registered under another name, which an add would not notice.
func (w *writer) recheckSpellings(ctx context.Context, adds []*commit) error {
	if w.table.traits().BlindToSpelling {
		return nil // its adds go by value, and so do notice
	}
	elapsed := w.now().Sub(w.facts.started)
	hasSpellings := func(c *commit) bool { return slices.Contains(w.rules.pinned(c), "") }
	if elapsed > factLife && w.rereadTime <= elapsed/rereadShare && slices.ContainsFunc(adds, hasSpellings) {
		return w.rereadNames(ctx, adds)
	}
	likely := map[string]*commit{}
	for _, c := range adds {
		for _, name := range []string{c.identity(), c.path} {
			if name != c.name && w.rules.identityOf(name) == c.identity() {
				likely[name] = c
			}
		}
	}
	return w.yieldTo(ctx, likely)
}

// rereadNames fetches the names that the adds could have, in any spelling.
func (w *writer) rereadNames(ctx context.Context, adds []*commit) error {
	started, byIdentity := w.now(), map[string]*commit{}
	common := w.rules.pinned(adds[0])
	for _, c := range adds {
		byIdentity[c.identity()] = c
		for i, value := range w.rules.pinned(c) {
			if value != common[i] {
				common[i] = ""
			}
		}
	}
	index, err := w.fetchNames(ctx, [][]string{common})
	w.rereadTime += w.now().Sub(started)
	if err != nil {
		return err
	}
	taken := map[string]*commit{}
	for _, indexed := range index {
		identity, name := splitIndexed(indexed)
		if c := byIdentity[identity]; c != nil {
			taken[name] = c
		}
	}
	return w.yieldTo(ctx, taken)
}

// pinned returns the commit's values that have one spelling, and "" for the others.
func (r *rules) pinned(c *commit) []string {
	filter, err := partition.NewFilter(r.schema, nil, c.name)
	if err != nil {
		return make([]string, len(c.values))
	}
	return filter.Pinned()
}

// yieldTo gives up the add of each commit that is registered under the name that leads to it.
func (w *writer) yieldTo(ctx context.Context, byName map[string]*commit) error {
	names := sortedKeys(byName)
	now := map[string]registration{}
	if err := w.fetchLocations(ctx, names, now); err != nil {
		return err
	}
	for _, name := range names {
		if c, at := byName[name], now[name]; c.add && !at.absent {
			c.name = name
			w.recordAdd(c, outcome{seen: &at})
		}
	}
	return nil
}

// recheckMarks looks again however young the facts are: a marker starts other people's jobs.
func (w *writer) recheckMarks(ctx context.Context, commits []*commit) error {
	if w.markerOutage != nil {
		return nil
	}
	if err := w.recheckTable(ctx); err != nil {
		return err
	}
	if w.stale(w.facts.started) {
		now := map[string]registration{}
		if err := w.fetchLocations(ctx, commitNames(commits), now); err != nil {
			return err
		}
		for _, c := range commits {
			c.mark = now[c.name].canonical == w.rules.canonical(c.path)
		}
	}
	_, err := w.recheckDirectories(ctx, toMark(commits))
	return err
}

// recheckDirectories lists the ancestors and then the directories, and takes from each commit what is no longer allowed.
func (w *writer) recheckDirectories(ctx context.Context, commits []*commit) (listedAt time.Time, err error) {
	directories, locations := make([]*directory, len(commits)), make([]string, len(commits))
	for i, c := range commits {
		directories[i], locations[i] = c.directory, w.rules.canonical(c.path)
	}
	around, err := w.listAncestors(ctx, locations)
	if err != nil {
		return listedAt, err
	}
	for i, c := range commits {
		c.around = around[locations[i]]
	}
	listedAt = w.now()
	if err := w.readContents(ctx, directories, nil); err != nil {
		return listedAt, err
	}
	for _, c := range commits {
		w.ledger.note(w.rules.reconsider(c, w.now())...)
	}
	return listedAt, nil
}

// recheckDrops returns the drops that a second look, however soon, still allows.
func (w *writer) recheckDrops(ctx context.Context, drops []drop) ([]drop, error) {
	if err := w.recheckTable(ctx); err != nil {
		return nil, err
	}
	now := map[string]registration{}
	if err := w.fetchLocations(ctx, dropNames(drops), now); err != nil {
		return nil, err
	}
	if err := w.checkLocations(ctx, dropNames(drops), now); err != nil {
		return nil, err
	}
	// Without its root all of a table looks dangling, which is why a run that starts then is refused.
	if _, err := w.storage.Stat(ctx, w.rules.root); notFound(err) {
		return nil, fmt.Errorf("the table's root %s was removed during the run, so nothing more is dropped; restore it", w.rules.root)
	} else if err != nil {
		return nil, fmt.Errorf("look at the table's root before dropping: %w", err)
	}
	var allowed []drop
	for _, d := range drops {
		if now[d.name].absent {
			w.ledger.byOthers--
		}
		if now[d.name].location != d.at.location {
			continue
		}
		d.at = now[d.name]
		findings, droppable := w.rules.judgeDrop(d, w.table.traits(), w.now())
		w.ledger.note(findings...)
		if droppable && !w.movedMeanwhile(ctx, d) {
			allowed = append(allowed, d)
		}
	}
	return allowed, nil
}

// movedMeanwhile reports whether a partition that was elsewhere has a directory in the tree by now, as when a table is in mid-move.
func (w *writer) movedMeanwhile(ctx context.Context, d drop) bool {
	if _, inRoot := w.rules.relative(d.at.canonical); inRoot || d.twice {
		return false
	}
	moved := w.exists(ctx, w.rules.location(d.name))
	if moved {
		w.ledger.note(movedFinding(d.name, d.name, d.at))
	}
	return moved
}
