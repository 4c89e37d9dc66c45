package reconcile

import (
	"context"
	"path"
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
