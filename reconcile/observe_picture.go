package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// formPicture reads the whole table, whatever the filters, since a partition outside them may own a directory inside.
func (r *reader) formPicture(ctx context.Context, f *facts) error {
	whole, subjects := f.match, filtered(f.candidates, isNew)
	if r.rules.filter.ByValue() || r.rules.filter.ByTime() {
		unfiltered, err := partition.NewFilter(r.rules.schema, nil, "")
		if err != nil {
			return err
		}
		if _, whole, err = r.listAndMatch(ctx, unfiltered); err != nil {
			return fmt.Errorf("compare the whole table before adding: %w", err)
		}
		if err := r.listRestOfQueries(ctx, subjects, whole); err != nil {
			return err
		}
	}
	r.rules.spell(subjects, whole)
	if f.checksRegistered && len(f.audited) > 0 {
		// Its neighbours can show that the table's files are readable.
		subjects = append(subjects, r.rules.directoryAt(place{name: f.audited[0].name}))
	}
	f.picture = r.rules.newPicture(whole, subjects, f.registrations)
	return r.fetchLocations(ctx, f.unlocated(f.picture.toLocate(subjects, f.traits)), f.registrations)
}

// listRestOfQueries looks outside the filters for further files of the Trino queries that wrote the directories.
func (r *reader) listRestOfQueries(ctx context.Context, directories []*directory, whole match) error {
	if !slices.ContainsFunc(directories, func(d *directory) bool { return !d.inside.queryUntil.IsZero() }) {
		return nil
	}
	r.rules.describe(whole.unregistered)
	err := r.listContents(ctx, whole.unregistered, nil)
	r.dateQueries(slices.Concat(whole.unregistered, directories))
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
