package reconcile

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
)

const (
	// largeDirectory is the size from which a listing takes several calls.
	largeDirectory = 1000
	// listingSkew allows for a file system whose clock is behind ours.
	listingSkew = time.Minute
)

// largeListing spares a large ancestor from being listed again while its time shows that no entry has come or gone.
type largeListing struct {
	gives    surroundings
	listedAt time.Time
	// modified is its time as read before the listing, if it was.
	modified time.Time
}

func (l largeListing) isCurrent(modified time.Time) bool {
	return !modified.IsZero() && (modified.Equal(l.modified) || modified.Before(l.listedAt.Add(-listingSkew)))
}

// directoryTime is zero where it is unknown.
func (r *reader) directoryTime(ctx context.Context, location string) time.Time {
	if storageTraits(r.storage, location).NoDirectoryTimes {
		return time.Time{}
	}
	entry, _ := r.storage.Stat(ctx, location) // whatever is wrong will show in a listing
	return entry.Modified
}

// listAncestors reads the surroundings of each canonical location afresh, and its own time if its parent had to be listed.
func (r *reader) listAncestors(ctx context.Context, locations []string) (map[string]surroundings, map[string]time.Time, error) {
	times, children := map[string]time.Time{}, map[string]map[string]string{}
	for _, child := range locations {
		parent := location.Parent(child)
		if children[parent] == nil {
			children[parent] = map[string]string{}
		}
		children[parent][path.Base(child)] = child
	}
	own, toList := map[string]surroundings{}, map[string]largeListing{}
	for _, location := range locations {
		for _, ancestor := range r.rules.ancestors(location) {
			toList[ancestor] = largeListing{listedAt: r.now()}
		}
	}
	for ancestor := range toList {
		known, large := r.largeListings[ancestor]
		if !large {
			continue
		}
		modified := r.directoryTime(ctx, ancestor)
		toList[ancestor] = largeListing{listedAt: r.now(), modified: modified}
		if known.isCurrent(modified) {
			own[ancestor] = known.gives
			delete(toList, ancestor)
		}
	}
	err := r.walk(ctx, r.storage.Walk, sortedKeys(toList), func(ancestor string, entries []Entry, err error) []string {
		listing, path := toList[ancestor], r.rules.pathOf(ancestor)
		listing.gives = r.rules.surroundingsIn(path, ancestor, entries)
		if err != nil && !notFound(err) {
			listing.gives = surroundings{unreadable: path, err: err}
		}
		own[ancestor] = listing.gives
		for _, entry := range entries {
			if child, wanted := children[ancestor][entry.Name]; wanted {
				times[child] = entry.Modified
			}
		}
		if len(entries) > largeDirectory {
			r.largeListings[ancestor] = listing
		}
		return nil
	})
	around := make(map[string]surroundings, len(locations))
	for _, location := range locations {
		for _, ancestor := range r.rules.ancestors(location) {
			around[location] = around[location].within(own[ancestor])
		}
	}
	return around, times, err
}

// readStaging adds to each directory's contents the work that is staged for it elsewhere.
func (r *reader) readStaging(ctx context.Context, directories []*directory) error {
	wanted := map[*staging]bool{}
	for _, d := range directories {
		var lastWrite time.Time
		// What a job left behind matters only to a directory that may now be registered or marked.
		if quiet, _ := d.quietFor(r.rules.grace, r.now()); quiet && (!d.registered() || r.rules.wantsMarker(d)) {
			lastWrite = d.inside.lastWrite
		}
		d.around.want(d.path, lastWrite, wanted)
	}
	err := r.listStaging(ctx, wanted)
	for _, d := range directories {
		d.takeInSurroundings()
		d.inside.openFilesUnknown = r.openFilesUnknown != nil
	}
	return err
}

func (s *surroundings) want(path string, lastWrite time.Time, wanted map[*staging]bool) {
	if copied := s.copyOf(path); copied != nil {
		wanted[copied] = true
	}
	for _, candidate := range s.stagings {
		if candidate.worthListing(lastWrite) {
			wanted[candidate] = true
		}
	}
}

// listStaging reads all that is in the staging directories. One that has a time of its own is read once a run.
func (r *reader) listStaging(ctx context.Context, wanted map[*staging]bool) error {
	type listing struct {
		files *stagedFiles
		path  string
	}
	pending := map[string]listing{}
	for s := range wanted {
		if known := r.stagings[s.path]; known != nil && !s.modified.IsZero() && s.modified.Equal(known.modified) {
			s.inside = known.inside
			continue
		}
		if pending[s.location].files == nil {
			pending[s.location] = listing{&stagedFiles{directories: map[string]bool{}}, rootPath}
		}
		s.inside, r.stagings[s.path] = pending[s.location].files, s
	}
	return r.walk(ctx, contentsWalk(r.storage), sortedKeys(pending), func(location string, entries []Entry, err error) (next []string) {
		l := pending[location]
		l.files.filled = l.files.filled || len(entries) > 0 || err != nil && !notFound(err)
		for _, entry := range entries {
			l.files.lastWrite = latest(l.files.lastWrite, entry.Modified)
			if entry.IsDir {
				child := joinPath(location, entry.Name)
				next, pending[child] = append(next, child), listing{l.files, joinPath(l.path, entry.Name)}
				continue
			}
			for tail, more := l.path, true; more; _, tail, more = strings.Cut(tail, "/") {
				l.files.directories[tail] = true
			}
		}
		return next
	})
}
