package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// observe alternates fetches with pure steps until no further fact could change the plan.
func (r *run) observe(ctx context.Context) (*plan, error) {
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	f, err := r.gather(ctx)
	if err != nil {
		return nil, err
	}
	seesLater := !r.rules.filter.ByValue() && r.rules.filter.Until.IsZero()
	for f.witnessesAtOnce = 1; ; f.witnessesAtOnce = min(2*f.witnessesAtOnce, f.match.registered+1) {
		p, want := decide(r.rules, f)
		switch {
		case len(want.contents) > 0 || len(want.locations) > 0:
			err = errors.Join(r.listFirstTime(ctx, want.contents), r.fetchLocations(ctx, want.locations, f.registrations))
		case want.laterPartitions && !seesLater:
			seesLater, err = true, r.listLater(ctx, f)
		case len(p.drops) > 0 && !f.dropsChecked:
			f.dropsChecked = true
			f.declinedDrops, err = r.declinedDrops(ctx, dropNames(p.drops))
		default:
			r.facts, r.plan = f, p
			return p, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *run) readTable(ctx context.Context) (err error) {
	r.table, err = r.catalog.Table(ctx, r.name)
	if errors.Is(err, ErrTransactional) {
		return errTransactional
	}
	if err == nil {
		r.ledger.Table, r.ledger.Location = r.table.Name, cmp.Or(r.options.Root, tableRoot(r.table))
	}
	return err
}

// open reads the table and makes the refusals that need no walk.
func (r *run) open(ctx context.Context) error {
	if err := r.readTable(ctx); err != nil {
		return err
	}
	root := r.ledger.Location
	if err := refuseKind(r.table); err != nil {
		return err
	}
	if err := refuseShape(r.table); err != nil {
		return cmp.Or(r.probeFormat(ctx, root), err)
	}
	if root == "" {
		return refusal{RefusedUnsupportedStorage, "the table has no location; give one with --root"}
	}
	canonical, err := r.storage.Canonical(root)
	if errors.Is(err, ErrUnsupportedStorage) {
		return refusal{RefusedUnsupportedStorage, err.Error()}
	} else if err != nil {
		return err
	}
	r.ledger.Location = qualified(root, canonical)
	r.rules, err = newRules(r.table, r.options, r.ledger.Location, canonical, r.now())
	return err
}

// qualified keeps the root's own spelling, unless the metastore could take it for another place.
func qualified(root, canonical string) string {
	root = strings.TrimRight(root, "/")
	fileSystem, path := location.Split(root)
	scheme := strings.TrimRight(fileSystem, "/")
	lacksHost := strings.HasSuffix(scheme, ":") && (scheme != "file:" || path == "")
	if fileSystem == "" || lacksHost || strings.Contains(path+"/", "/../") {
		return canonical
	}
	return root
}

// probeFormat looks for a table format's log without listing what may be a huge flat directory.
func (r *run) probeFormat(ctx context.Context, root string) error {
	if root == "" {
		return nil
	}
	for _, log := range formatLogs {
		_, err := r.storage.Stat(ctx, joinPath(root, log.name))
		if err == nil {
			return refuseRootEntry(r.table, log.name)
		}
		if !notFound(err) {
			break
		}
	}
	return nil
}

// gather fetches the facts that every plan needs.
func (r *run) gather(ctx context.Context) (*facts, error) {
	f := &facts{started: r.now(), traits: r.table.traits(), registrations: map[string]registration{}, elsewhere: map[string]*directory{}}
	var err error
	if f.tree, f.match, err = r.listAndMatch(ctx, r.rules.filter); err != nil {
		return nil, err
	}
	if err := cmp.Or(f.tree.scope.checkTime(), r.suggestLayout(ctx, f.tree)); err != nil {
		return nil, err
	}
	matched := r.now()
	f.droppedAt = r.options.Memory.recall(r.table, f.match, matched, r.rules.grace)
	f.candidates = r.rules.candidates(f.match, matched)
	if err := r.listCandidates(ctx, f); err != nil {
		return nil, err
	}
	f.now = r.now()
	f.listingTime = f.now.Sub(matched)
	if err := r.locateUnpaired(ctx, f); err != nil {
		return nil, err
	}
	if err := r.readRegistered(ctx, f); err != nil {
		return nil, err
	}
	r.rules.sortOldestFirst(f.candidates)
	if oldest, needed := r.rules.oldestUndecided(f.candidates); needed {
		f.timeline = r.rules.newTimeline(f.match, oldest, f.now)
	}
	return f, nil
}

// listLater replaces the timeline by one that the filters do not narrow.
func (r *run) listLater(ctx context.Context, f *facts) error {
	oldest, _ := r.rules.oldestUndecided(f.candidates)
	filter, err := partition.NewFilter(r.rules.schema, nil, "")
	if err != nil {
		return err
	}
	filter.Since = oldest
	_, m, err := r.listAndMatch(ctx, filter)
	if err != nil {
		return fmt.Errorf("look for later partitions: %w", err)
	}
	known := map[string]*details{}
	for _, d := range f.match.paired {
		if d.listed() {
			known[d.path] = d.details
		}
	}
	for _, d := range m.paired {
		d.details = known[d.path]
	}
	f.timeline = r.rules.newTimeline(m, oldest, f.now)
	return nil
}

func lastOf[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func sortedKeys[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }
