package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/internal/domain/writers"
)

// Stray directories are listed so many at a time, up to a limit, and followed so deep.
const straysAtOnce, mostStrays, strayDepth = 4, 64, 8

// stray is an entry that fits no level of the layout, or whose value does not fit its key.
type stray struct {
	path string
	Entry
	badValue bool
	// inExpect says that it lies inside the prefix of Options.Expect.
	inExpect bool
}

// strayContents is what lies on the newest path through a stray directory.
type strayContents struct {
	held, hasData bool
	newestData    time.Time
	// isWhole says that nothing lies off that path.
	isWhole bool
}

// readStrays lists the stray directories, newest first, until some show that nothing has been written lately.
func (r *reader) readStrays(ctx context.Context, f *facts) error {
	f.strays = map[string]*strayContents{}
	if !r.checksSlice() {
		return nil
	}
	directories := filtered(f.tree.strays, func(s stray) bool { return s.IsDir })
	slices.SortFunc(directories, func(a, b stray) int {
		return cmp.Or(b.promise()-a.promise(), b.Modified.Compare(a.Modified), strings.Compare(b.path, a.path))
	})
	for batch := range slices.Chunk(directories[:min(len(directories), mostStrays)], straysAtOnce) {
		if err := r.followStrays(ctx, batch, f.strays); err != nil {
			return err
		}
		if !slices.ContainsFunc(batch, func(s stray) bool {
			return s.promise() > 1 || f.strays[s.path].held || isRecent(f.strays[s.path].newestData, f.now)
		}) {
			break
		}
	}
	return nil
}

// promise is higher for a directory that is likelier to hide a problem.
func (s stray) promise() int {
	switch {
	case s.badValue || s.inExpect:
		return 2
	case strings.ContainsAny(s.Name, "=0123456789"):
		return 1
	}
	return 0
}

// followStrays goes down from each directory into its newest subdirectory.
// Under a name that is nothing like a partition's, such as checkpoint, only a file that is named like data counts.
func (r *reader) followStrays(ctx context.Context, strays []stray, into map[string]*strayContents) error {
	type trail struct {
		*strayContents
		depth         int
		likePartition bool
	}
	pending := map[string]trail{}
	for _, s := range strays {
		into[s.path] = &strayContents{isWhole: true}
		pending[r.rules.location(s.path)] = trail{into[s.path], 0, s.promise() > 0}
	}
	return r.walk(ctx, r.storage.Walk, sortedKeys(pending), func(location string, entries []Entry, err error) []string {
		t := pending[location]
		var below []Entry
		for _, entry := range entries {
			switch {
			case entry.Name == holdFile:
				t.held = true
			case partition.Hidden(entry.Name):
			case entry.IsDir:
				below = append(below, entry)
			case isData(entry) && (t.likePartition || writers.IsNamedLikeData(entry.Name)):
				t.hasData, t.newestData = true, latest(t.newestData, entry.Modified)
			}
		}
		t.isWhole = t.isWhole && err == nil && len(below) <= 1 && t.depth < strayDepth
		if len(below) == 0 || t.held || t.depth == strayDepth {
			return nil
		}
		next := slices.MaxFunc(below, func(a, b Entry) int { return cmp.Or(a.Modified.Compare(b.Modified), strings.Compare(a.Name, b.Name)) })
		pending[joinPath(location, next.Name)] = trail{t.strayContents, t.depth + 1, t.likePartition || strings.Contains(next.Name, "=")}
		return []string{joinPath(location, next.Name)}
	})
}

func isData(file Entry) bool { return file.Size > 0 && writers.WorkOf(file.Name) == writers.None }
