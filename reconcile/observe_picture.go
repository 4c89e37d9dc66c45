package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// mostQueryListings bounds the registered partitions in which further files of a query are looked for.
const mostQueryListings = 500

// formPicture goes by the partitions in scope while those are enough to hold a directory back, which costs no call.
// For an add it reads the whole table, since a partition outside the filters may own a directory inside.
func (r *reader) formPicture(ctx context.Context, f *facts, forAdd bool) error {
	whole, fresh := f.match, filtered(f.candidates, isNew)
	narrowed := r.rules.isNarrowed()
	if forAdd = forAdd || narrowed && f.match.registered <= nearest; narrowed && forAdd {
		unfiltered, err := partition.NewFilter(r.rules.schema, nil, "")
		if err != nil {
			return err
		}
		if _, whole, err = r.listAndMatch(ctx, unfiltered); err != nil {
			return fmt.Errorf("compare the whole table before adding: %w", err)
		}
	}
	before := f.picture
	f.picture = r.rules.newPicture(whole, slices.Concat(fresh, r.suspectRegistered(f)), f.registrations)
	if before != nil {
		f.picture.listed = before.listed
	}
	if f.picture.complete = forAdd; !forAdd {
		return nil
	}
	r.rules.spell(fresh, whole)
	if err := r.listRestOfQueries(ctx, fresh, f.picture); err != nil || len(fresh) == 0 {
		return err
	}
	return r.fetchLocations(ctx, f.unlocated(f.picture.toLocate(fresh, f.traits)), f.registrations)
}

// suspectRegistered returns the registered partitions that are to be held against their neighbours too.
func (r *reader) suspectRegistered(f *facts) (suspects []*directory) {
	for _, d := range f.listedRegistered(r.rules) {
		if check := f.checked[d]; d.inside.isOdd() || check != nil && len(check.bad) > 0 {
			suspects = append(suspects, d)
		}
	}
	return suspects
}

// listRestOfQueries looks in other directories for further files of the Trino queries that wrote these.
func (r *reader) listRestOfQueries(ctx context.Context, directories []*directory, p *picture) error {
	directories = filtered(directories, func(d *directory) bool { return !d.inside.queryUntil.IsZero() })
	if len(directories) == 0 {
		return nil
	}
	others := filtered(p.whole.unregistered, func(d *directory) bool { return !d.listed() })
	written := filtered(p.whole.paired, func(d *directory) bool {
		return !d.modifiedAt().IsZero() && stillStaging(d.modifiedAt(), r.now())
	})
	// Where directories have no time, the nearest are the likeliest.
	for _, n := range p.nearest(directories[0], nearLocations) {
		if n.directory != nil && n.directory.modifiedAt().IsZero() {
			written = append(written, n.directory)
		}
	}
	copies := mapped(slices.Concat(others, lastOf(written, mostQueryListings)), func(d *directory) *directory {
		return r.rules.directoryAt(place{d.identity(), r.rules.location(d.path), r.rules.canonical(d.path)})
	})
	err := r.listContents(ctx, copies, nil)
	r.dateQueries(slices.Concat(copies, directories))
	return err
}

// listNeighbours lists registered partitions where they really are.
func (r *reader) listNeighbours(ctx context.Context, names []string, f *facts) error {
	var directories []*directory
	for _, name := range names {
		if f.picture.listed[name] == nil {
			f.picture.listed[name] = r.rules.directoryAt(f.registrations[name].place(name))
			directories = append(directories, f.picture.listed[name])
		}
	}
	_ = r.listContents(ctx, directories, nil) // one on a file system that is down shows nothing
	for _, d := range directories {
		// A few files show whether the table's can be read.
		d.inside.sample.files = lastOf(d.inside.sample.files, 2)
	}
	return ctx.Err()
}
