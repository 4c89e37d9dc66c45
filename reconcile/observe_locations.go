package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
)

const (
	concurrentStats = 8
	locationsAtOnce = 3000
)

// fetchLocations asks the catalog where the partitions are.
func (r *run) fetchLocations(ctx context.Context, names []string, into map[string]registration) error {
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(names))), locationsAtOnce) {
		locations, err := r.catalog.Locations(ctx, r.table, batch)
		if err != nil {
			return err
		}
		for _, name := range batch {
			location, registered := locations[name]
			at := registration{absent: !registered, location: location}
			if location != "" {
				at.canonical, at.err = r.storage.Canonical(location)
			}
			if at.err != nil {
				at.canonical = ""
			}
			into[name] = at
		}
	}
	return nil
}

// checkLocations looks whether the partitions' locations exist. If drops are asked for, it also reads the surroundings of those that do not.
func (r *run) checkLocations(ctx context.Context, names []string, into map[string]registration) error {
	if err := r.statLocations(ctx, names, into); err != nil || !r.options.DropDangling {
		return err
	}
	names = filtered(names, func(name string) bool { return into[name].gone() })
	missing := make([]string, len(names))
	for i, name := range names {
		missing[i] = into[name].canonical
	}
	around, err := r.listAncestors(ctx, missing)
	if err != nil {
		return err
	}
	undated := map[*staging]bool{}
	for canonical, s := range around {
		s.want(r.rules.pathOf(canonical), time.Time{}, undated)
	}
	err = r.listStaging(ctx, undated)
	for _, name := range names {
		at := into[name]
		s := around[at.canonical]
		s.focus(r.rules.pathOf(at.canonical))
		at.around = &s
		into[name] = at
	}
	return err
}

// statLocations looks at each location that has not been looked at yet.
func (r *run) statLocations(ctx context.Context, names []string, into map[string]registration) error {
	var outages outages
	checked := inOrder(into, names)
	err := concurrently(ctx, len(names), concurrentStats, func(ctx context.Context, i int) error {
		if at := &checked[i]; at.canonical != "" && !at.checked {
			at.checked, at.traits = true, r.storageTraits(at.canonical)
			at.modified, at.err = outages.stat(ctx, r.storage, at.canonical)
		}
		return ctx.Err()
	})
	for i, name := range names {
		into[name] = checked[i]
	}
	return err
}

// outages spares a file system that does not answer from a time-out for each partition.
type outages struct{ byFileSystem sync.Map }

func (o *outages) stat(ctx context.Context, storage Storage, canonical string) (time.Time, error) {
	fileSystem := location.FileSystem(canonical)
	if known, down := o.byFileSystem.Load(fileSystem); down {
		err, _ := known.(error)
		return time.Time{}, err
	}
	entry, err := storage.Stat(ctx, canonical)
	if errors.Is(err, ErrUnavailable) {
		o.byFileSystem.Store(fileSystem, err)
	}
	return entry.Modified, err
}
