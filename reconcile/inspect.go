package reconcile

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
)

const concurrentStats = 8

// inspect lists the leaves and everything in them, and keeps a summary of each by its path.
func (r *run) inspect(ctx context.Context, leaves []*leaf, into map[string]*contents) error {
	type visit struct {
		summary           *contents
		path              string
		topLevel, visible bool
	}
	pending := make(map[string]visit, len(leaves))
	locations := make([]string, len(leaves))
	for i, l := range leaves {
		locations[i], into[l.path] = r.rules.location(l.path), &contents{lastWrite: l.modifiedAt()}
		pending[locations[i]] = visit{into[l.path], l.path, true, true}
	}
	return r.walk(ctx, locations, func(location string, entries []Entry, err error) (next []string) {
		v := pending[location]
		delete(pending, location)
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case missing && v.topLevel:
			v.summary.gone = true
		case missing:
			// Its removal a moment ago was a write.
			v.summary.lastWrite = latest(v.summary.lastWrite, r.now())
		case err != nil && firstName(v.summary.unreadable, v.path) == v.path:
			v.summary.unreadable, v.summary.err = v.path, err
		}
		for _, entry := range entries {
			if v.summary.add(entry, r.rules, v.topLevel, v.visible); entry.IsDir {
				next = append(next, joinPath(location, entry.Name))
				pending[next[len(next)-1]] = visit{v.summary, joinPath(v.path, entry.Name), false, v.visible && !partition.Hidden(entry.Name)}
			}
		}
		return next
	})
}

// locate asks the catalog where the partitions are.
func (r *run) locate(ctx context.Context, names []string, into map[string]place) error {
	if len(names) == 0 {
		return nil
	}
	locations, err := r.catalog.Locations(ctx, r.table, slices.Compact(slices.Sorted(slices.Values(names))))
	if err != nil {
		return err
	}
	for _, name := range names {
		location, registered := locations[name]
		at := place{unregistered: !registered, location: location}
		if location != "" {
			if at.canonical, at.err = r.storage.Canonical(location); at.err != nil {
				at.canonical = ""
			}
		}
		into[name] = at
	}
	return nil
}

// examine locates the partitions and looks whether their locations exist. If
// drops are asked for, it also reads the surroundings of those that do not.
func (r *run) examine(ctx context.Context, names []string, into map[string]place) error {
	if err := r.locate(ctx, names, into); err != nil {
		return err
	}
	var outages outages
	errs := make([]error, len(names))
	err := concurrently(ctx, len(names), concurrentStats, func(ctx context.Context, i int) error {
		if at := into[names[i]]; at.canonical != "" {
			errs[i] = outages.stat(ctx, r.storage, at.canonical)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	var missing []string
	for i, name := range names {
		if at := into[name]; errs[i] != nil {
			at.err = errs[i]
			if into[name] = at; errors.Is(at.err, fs.ErrNotExist) && r.options.DropDangling {
				missing = append(missing, at.canonical)
			}
		}
	}
	around, err := r.lookAround(ctx, missing)
	for _, name := range names {
		if at := into[name]; around[at.canonical] != nil {
			at.around = around[at.canonical]
			into[name] = at
		}
	}
	return err
}

// outages spares a file system that does not answer from a time-out for each partition.
type outages struct{ byFileSystem sync.Map }

func (o *outages) stat(ctx context.Context, storage Storage, location string) error {
	fileSystem, _ := splitLocation(location)
	if known, down := o.byFileSystem.Load(fileSystem); down {
		err, _ := known.(error)
		return err
	}
	_, err := storage.Stat(ctx, location)
	if errors.Is(err, ErrUnavailable) {
		o.byFileSystem.Store(fileSystem, err)
	}
	return err
}

// lookAround lists the ancestors of the canonical locations afresh.
func (r *run) lookAround(ctx context.Context, locations []string) (map[string]*surroundings, error) {
	own := map[string]surroundings{}
	for _, location := range locations {
		for _, ancestor := range r.rules.ancestors(location) {
			own[ancestor] = surroundings{}
		}
	}
	err := r.walk(ctx, slices.Sorted(maps.Keys(own)), func(ancestor string, entries []Entry, err error) []string {
		path, inRoot := r.rules.relative(ancestor)
		if !inRoot {
			path = ancestor
		}
		if own[ancestor] = (surroundings{}).with(path, entries, r.rules); err != nil && !errors.Is(err, fs.ErrNotExist) {
			own[ancestor] = surroundings{unreadable: path, err: err}
		}
		return nil
	})
	around := make(map[string]*surroundings, len(locations))
	for _, location := range locations {
		around[location] = &surroundings{}
		for _, ancestor := range r.rules.ancestors(location) {
			around[location].within(own[ancestor])
		}
	}
	return around, err
}

// ancestors go from the parent up to the root. A location elsewhere has as many
// as a job that wrote it would have had, and the root, whose hold covers the table.
func (r *rules) ancestors(location string) (ancestors []string) {
	_, inRoot := r.relative(location)
	for parent := parentOf(location); parent != ""; parent = parentOf(parent) {
		if inRoot && len(parent) <= len(r.canonicalRoot) || !inRoot && len(ancestors) == len(r.schema.Keys) {
			break
		}
		ancestors = append(ancestors, parent)
	}
	return append(ancestors, r.canonicalRoot)
}
