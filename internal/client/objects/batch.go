package objects

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	// minBatch is the fewest directories for which a page of keys beats listing each alone.
	// A page of keys is slow, and a walk that needs only names throws most of them away.
	minBatch = 3
	// minToProbeAgain is the fewest directories for which a second page is tried after the first fell inside a
	// single large directory. Among so many, the others may well be small.
	minToProbeAgain = 64
)

// directory is one that the walk has been asked for.
type directory struct {
	location, key string
	// folder and err are set once it has been listed.
	folder *folder
	err    error
}

// batch is directories of one bucket, in the order of their keys and none inside another. A batch of one is
// listed in full. A larger one gets a single page of keys, whose density decides how the rest is divided.
type batch struct {
	bucket      Bucket
	directories []directory
	// limit is the size of that page, or 0 for a full one.
	limit int
}

// split divides directories into batches of the given size, or of one where a page is not worth it.
func (b batch) split(directories []directory, size int) (batches []batch) {
	for part := range slices.Chunk(directories, max(size, 1)) {
		if len(part) >= minBatch {
			batches = append(batches, batch{b.bucket, part, b.limit})
			continue
		}
		for i := range part {
			batches = append(batches, batch{bucket: b.bucket, directories: part[i : i+1]})
		}
	}
	return batches
}

// list returns the directories that it has finished, and batches of the others.
// If deep is set, the caller wants everything below them, and otherwise only their own entries.
func (b batch) list(ctx context.Context, deep bool) (finished []directory, rest []batch) {
	first, last := b.directories[0], b.directories[len(b.directories)-1]
	if len(b.directories) == 1 {
		first.folder, first.err = listDirectory(ctx, b.bucket, first.key, !deep)
		return []directory{first}, nil
	}
	p, err := listPage(ctx, b.bucket, Query{Prefix: commonPrefix(first.key, last.key), After: first.key, Limit: b.limit})
	if errors.Is(err, reconcile.ErrUnavailable) {
		first.err = err
		return []directory{first}, nil
	}
	folders, keys, orderly := b.fill(p)
	// A policy may allow the directories and not their common prefix, and some buckets list in no order.
	if err != nil || !orderly {
		return nil, b.split(b.directories, 1)
	}
	reached := 0
	for i, d := range b.directories {
		if folders[i] == nil {
			continue
		}
		// A directory that the page skipped is missing or out of order. Only a listing of its own can tell which.
		rest = append(rest, b.split(b.directories[reached:i], 1)...)
		d.folder, reached = folders[i], i+1
		finished = append(finished, d)
	}
	ahead := b.directories[reached:]
	if p.Token == "" {
		return finished, append(rest, b.split(ahead, 1)...)
	}
	return finished, append(rest, b.divide(ahead, len(finished), keys, deep)...)
}

// divide makes batches of the directories ahead. The last page had whole complete directories, with keys keys in all.
func (b batch) divide(ahead []directory, whole, keys int, deep bool) []batch {
	half := (len(ahead) + 1) / 2
	if whole == 0 && deep && len(ahead) >= minToProbeAgain {
		b.limit = pageSize
		return append(b.split(ahead[:1], 1), b.split(ahead[1:], half)...)
	}
	// A tenth of each page is left for directories that are larger than these.
	size := pageSize * 9 / 10 * whole / max(keys, 1)
	// The page was mostly keys of other directories. Halve the batch and shrink the page, so that
	// directories that lie far apart are listed side by side, and not with a full page each.
	if 4*whole < min(size, len(ahead)) {
		size = min(size, half)
		b.limit = min(pageSize, 100+2*size*keys/whole)
	}
	return b.split(ahead, size)
}

// fill makes a folder for each directory that is complete in the page, and counts their keys.
// It relies only on a directory's keys being listed together, and reports whether they were.
func (b batch) fill(p Page) (folders []*folder, keys int, orderly bool) {
	folders = make([]*folder, len(b.directories))
	current, streak := -1, 0
	for _, o := range p.Objects {
		i := b.indexOf(o.Key)
		if i != current {
			if i >= 0 && folders[i] != nil {
				return nil, 0, false
			}
			current, streak = i, 0
		}
		if i < 0 {
			continue
		}
		if folders[i] == nil {
			folders[i] = &folder{}
		}
		folders[i].add(o.Key[len(b.directories[i].key)+1:], o.Entry)
		keys++
		streak++
	}
	if p.Token != "" && current >= 0 {
		folders[current], keys = nil, keys-streak
	}
	return folders, keys, true
}

// indexOf returns the index of the directory that a key lies in, or -1.
func (b batch) indexOf(key string) int {
	i, exact := slices.BinarySearchFunc(b.directories, key, func(d directory, key string) int { return strings.Compare(d.key+"/", key) })
	if exact {
		return i
	}
	if i > 0 && strings.HasPrefix(key, b.directories[i-1].key+"/") {
		return i - 1
	}
	return -1
}

// commonPrefix ends between characters, since a request must be UTF-8.
func commonPrefix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return a[:n]
}
