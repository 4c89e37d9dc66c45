package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/writers"
)

// listFirstTime describes directories of the tree for the first time, with their contents.
func (r *reader) listFirstTime(ctx context.Context, directories []*directory) error {
	r.rules.describe(directories)
	return r.readContents(ctx, directories, nil)
}

// listCandidates leaves two thirds of a run's time for the changes, so that a table too large for one run still gets further.
func (r *reader) listCandidates(ctx context.Context, f *facts) error {
	r.rules.describe(f.candidates)
	r.rules.sortOldestFirst(f.candidates)
	deadline, limited := ctx.Deadline()
	if !limited || r.options.DryRun || r.goal != repairing {
		return r.readContents(ctx, f.candidates, nil)
	}
	share, cancel := context.WithTimeout(ctx, time.Until(deadline)/3)
	defer cancel()
	newFirst := slices.Concat(filtered(f.candidates, isNew), filtered(f.candidates, (*directory).registered))
	err := r.listContents(share, newFirst, nil)
	if err != nil && share.Err() != nil && ctx.Err() == nil {
		if !slices.ContainsFunc(f.candidates, func(d *directory) bool { return d.inside.unlisted == 0 }) {
			return r.readContents(ctx, f.candidates, nil)
		}
		f.postpone(func(d *directory) bool { return d.inside.unlisted > 0 })
		err = nil
	}
	if err != nil {
		return err
	}
	return r.readStaging(ctx, f.candidates)
}

// queryQuiet is how long all the files of a Trino query must be quiet. It fails, and removes them, if we register one first.
const queryQuiet = 10 * time.Minute

// dateQueries tells each directory how long the queries that wrote it may still be at work, by all that has been listed.
func (r *reader) dateQueries(directories []*directory) {
	for _, d := range directories {
		for job, written := range d.inside.jobs {
			if job.Writer == writers.Trino {
				r.queryWrites[job] = latest(r.queryWrites[job], written)
			}
		}
	}
	for _, d := range directories {
		for job := range d.inside.jobs {
			if started := job.Started(); !started.IsZero() && stillStaging(started, r.now()) {
				until := earliest(r.queryWrites[job].Add(queryQuiet), started.Add(stagingLife))
				d.inside.queryUntil = latest(d.inside.queryUntil, until)
			}
		}
	}
}

func isNew(d *directory) bool { return !d.registered() }

func (r *reader) readContents(ctx context.Context, directories []*directory, skip map[string]bool) error {
	if err := r.listContents(ctx, directories, skip); err != nil {
		return err
	}
	return r.readStaging(ctx, directories)
}

// listContents lists the directories and everything in them, but for the canonical locations to skip, and sums each up.
func (r *reader) listContents(ctx context.Context, directories []*directory, skip map[string]bool) error {
	// Partitions may share a location or lie in each other, so one listing can serve several summaries.
	pending := make(map[string][]part, len(directories))
	var next []string
	want := func(location string, s part) {
		if len(pending[location]) == 0 {
			next = append(next, location)
		}
		pending[location] = append(pending[location], s)
		s.summary.unlisted++
	}
	limits := r.sampleLimits(directories)
	for i, d := range directories {
		d.inside = contents{lastWrite: d.modifiedAt(), sample: fileSample{top: d.path, limit: limits[i]}}
		if d.keepsInventory {
			d.inside.inventory = inventory{}
		}
		if inFuture(d.modifiedAt(), r.now()) {
			d.inside.future = "the directory"
		}
		want(d.location, part{&d.inside, position{path: d.path, traits: storageTraits(r.storage, d.location)}})
	}
	return r.walk(ctx, contentsWalk(r.storage), next, func(location string, entries []Entry, err error) []string {
		parts := pending[location]
		delete(pending, location)
		next = nil
		for _, s := range parts {
			s.take(entries, err, r.rules, r.now())
			for _, entry := range entries {
				if entry.IsDir && !skip[r.rules.canonical(joinPath(s.path, entry.Name))] {
					want(joinPath(location, entry.Name), part{s.summary, s.summary.below(s.position, entry.Name)})
				}
			}
		}
		return next
	})
}

// part is a listing that a summary is waiting for.
type part struct {
	summary *contents
	position
}

func (s part) take(entries []Entry, err error, r *rules, now time.Time) {
	c := s.summary
	c.unlisted--
	switch missing := notFound(err); {
	case missing && s.subdirectory == "":
		c.gone = true
	case missing:
		// Its removal a moment ago was a write.
		c.lastWrite = latest(c.lastWrite, now)
	case err != nil && firstName(c.unreadable, s.path) == s.path:
		c.unreadable, c.err = s.path, err
	}
	c.addListing(entries, s.position, r, now)
}
