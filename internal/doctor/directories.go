package doctor

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// directory is a partition's own directory, registered or not.
type directory struct {
	// path is below the root.
	path   string
	values []string
}

// contents is what readers see in a directory. A time is zero if there is no such file.
type contents struct {
	hasData            bool
	oldestData, marker time.Time
}

func (p *patient) location(path string) string {
	return strings.TrimSuffix(p.Location, "/") + "/" + path
}

// listDirectories passes over what it cannot read or make sense of, which the dry run has reported.
func (p *patient) listDirectories(ctx context.Context) error {
	type branch struct {
		path   string
		prefix partition.Prefix
	}
	pending := map[string]branch{p.Location: {prefix: p.Layout.Root()}}
	err := p.storage.Walk(ctx, []string{p.Location}, func(location string, entries []reconcile.Entry, _ error) (next []string) {
		parent := pending[location]
		delete(pending, location)
		for _, entry := range entries {
			child := branch{path: path.Join(parent.path, entry.Name)}
			switch fits, bad := p.Layout.Enter(&child.prefix, parent.prefix, entry.Name); {
			case !entry.IsDir || !fits || bad != nil:
			case p.Layout.IsLeaf(child.prefix):
				p.directories = append(p.directories, directory{child.path, child.prefix.Values})
			default:
				next = append(next, p.location(child.path))
				pending[p.location(child.path)] = child
			}
		}
		return next
	})
	slices.SortFunc(p.directories, func(a, b directory) int { return strings.Compare(a.path, b.path) })
	return err
}

// lookInto sums up each directory by its path, but for the subdirectories that skip picks.
func (p *patient) lookInto(ctx context.Context, paths []string, skip func(location string) bool) (map[string]*contents, error) {
	inside, pending := map[string]*contents{}, map[string]*contents{}
	var locations []string
	for _, path := range paths {
		inside[path] = &contents{}
		pending[p.location(path)], locations = inside[path], append(locations, p.location(path))
	}
	return inside, p.storage.Walk(ctx, locations, func(location string, entries []reconcile.Entry, err error) (next []string) {
		c := pending[location]
		c.hasData = c.hasData || err != nil && !errors.Is(err, fs.ErrNotExist) // what cannot be read is not empty
		for _, entry := range entries {
			switch child := location + "/" + entry.Name; {
			case entry.Name == p.Commit.Marker:
				c.marker = entry.Modified
			case partition.Hidden(entry.Name):
			case entry.IsDir && !skip(child):
				next, pending[child] = append(next, child), c
			case !entry.IsDir && entry.Size > 0:
				if c.hasData = true; c.oldestData.IsZero() || entry.Modified.Before(c.oldestData) {
					c.oldestData = entry.Modified
				}
			}
		}
		return next
	})
}
