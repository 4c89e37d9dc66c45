package reconcile

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

const (
	// nearLocations is about how many partitions are located before an add, and dearLocations where each costs a call.
	nearLocations, dearLocations = 200, 64
	// nearest is how many neighbours are listed for a directory, and the fewest that are located.
	nearest = 3
	// namesInPicture is how many names are parsed, unless new directories lie in very many places.
	namesInPicture       = 40_000
	leastReach, maxReach = 16, 1000
)

// picture is what a table's partitions are like around its new directories. It is formed only when one could be added.
type picture struct {
	// complete says that whole is the table with no filter, and that the partitions which could own a new directory are located.
	complete bool
	whole    match
	// standIns says that nothing is registered, so that the neighbours are the new directories themselves.
	standIns bool
	// all are in the order of their values, and those of each series in the order of time.
	all      []*neighbour
	bySeries map[string][]*neighbour
	// listed has, by name, the neighbours that were listed at their locations.
	listed map[string]*directory
	schema *partition.Schema
	clock  *partition.Clock
}

// neighbour is a partition that a new directory is held against.
type neighbour struct {
	name   string
	values []string
	start  time.Time
	// directory is its own in the tree, or nil.
	directory *directory
}

// newPicture takes the partitions near the subjects, by their names alone.
func (r *rules) newPicture(whole match, subjects []*directory, known map[string]registration) *picture {
	p := &picture{
		whole: whole, standIns: whole.registered == 0, schema: r.schema, clock: r.clock,
		bySeries: map[string][]*neighbour{}, listed: map[string]*directory{},
	}
	if p.standIns {
		listed := map[string]*directory{}
		for _, d := range subjects {
			listed[d.path] = d
		}
		for _, d := range within(whole.unregistered, (*directory).identity, subjects) {
			p.add(r, registered{d.identity(), cmp.Or(listed[d.path], d)})
		}
	}
	for _, d := range within(whole.paired, (*directory).identity, subjects) {
		p.add(r, registered{d.registeredAs(), d})
	}
	for _, u := range within(whole.unpaired, func(u unpaired) string { return u.identity }, subjects) {
		for _, name := range filtered(u.names, func(name string) bool { return !known[name].gone() }) {
			p.add(r, registered{name, u.directoryOf(name)})
		}
	}
	slices.SortStableFunc(p.all, p.byValues)
	for _, series := range p.bySeries {
		slices.SortStableFunc(series, p.byTime)
	}
	return p
}

// within returns the part of a list, sorted by identity, that is within reach of the subjects.
func within[T any](sorted []T, identity func(T) string, subjects []*directory) (near []T) {
	places := mapped(subjects, func(d *directory) int {
		return sort.Search(len(sorted), func(i int) bool { return identity(sorted[i]) >= d.identity() })
	})
	places = slices.Compact(slices.Sorted(slices.Values(places)))
	taken := 0
	for _, place := range places {
		reach := min(maxReach, max(leastReach, namesInPicture/2/len(places)))
		end := min(len(sorted), place+reach)
		near, taken = append(near, sorted[max(taken, place-reach):end]...), end
	}
	return near
}

func (p *picture) add(r *rules, one registered) {
	n := &neighbour{name: one.name, values: r.valuesOf(one.name), directory: one.directory}
	p.all = append(p.all, n)
	series := p.place(n)
	p.bySeries[series] = append(p.bySeries[series], n)
}

// place dates a partition and returns its series. With no time, that is the partitions that differ only in the last key.
func (p *picture) place(n *neighbour) (series string) {
	period, timing := p.clock.Period(partition.Whole(n.values))
	if timing != partition.Timed {
		return "/" + string(p.schema.AppendIdentity(nil, n.values[:len(n.values)-1]))
	}
	n.start = period.Start
	return p.schema.Group(n.values, period)
}

func (p *picture) byValues(a, b *neighbour) int {
	return p.schema.Compare(a.values, b.values)
}

func (p *picture) byTime(a, b *neighbour) int {
	if order := a.start.Compare(b.start); order != 0 {
		return order
	}
	return p.byValues(a, b)
}

// sides are the neighbours before a directory, and those after it, in order.
type sides struct{ before, after []*neighbour }

func sidesOf(own *neighbour, sorted []*neighbour, compare func(a, b *neighbour) int) sides {
	at, itself := slices.BinarySearchFunc(sorted, own, compare)
	if itself {
		return sides{sorted[:at], sorted[at+1:]}
	}
	return sides{sorted[:at], sorted[at:]}
}

// inTable has all the neighbours of a directory.
func (p *picture) inTable(d *directory) sides {
	return sidesOf(&neighbour{values: d.values}, p.all, p.byValues)
}

// inSeries has those of its own series.
func (p *picture) inSeries(d *directory) sides {
	own := &neighbour{values: d.values}
	return sidesOf(own, p.bySeries[p.place(own)], p.byTime)
}

// nearest returns up to n, from each side in turn.
func (s sides) nearest(n int) (near []*neighbour) {
	for i := 0; len(near) < n && i < max(len(s.before), len(s.after)); i++ {
		if i < len(s.before) {
			near = append(near, s.before[len(s.before)-1-i])
		}
		if i < len(s.after) && len(near) < n {
			near = append(near, s.after[i])
		}
	}
	return near
}

// nearest returns up to n neighbours of the directory, those of its own series first.
func (p *picture) nearest(d *directory, n int) []*neighbour {
	near := p.inSeries(d).nearest(n)
	if len(near) == n {
		return near
	}
	for _, other := range p.inTable(d).nearest(n) {
		if len(near) < n && !slices.Contains(near, other) {
			near = append(near, other)
		}
	}
	return near
}

// toLocate names the partitions that could own a subject: the nearest, and each that has no directory of its own.
func (p *picture) toLocate(subjects []*directory, traits CatalogTraits) []string {
	if p.standIns {
		return nil
	}
	// Directories between the same two neighbours share them.
	places := map[[2]*neighbour]sides{}
	for _, d := range subjects {
		for _, s := range []sides{p.inSeries(d), p.inTable(d)} {
			var key [2]*neighbour
			copy(key[:], s.nearest(2))
			if known, seen := places[key]; !seen || len(s.before)+len(s.after) > len(known.before)+len(known.after) {
				places[key] = s
			}
		}
	}
	limit, names := nearLocations, p.whole.unpairedNames()
	if traits.DearLookups {
		limit = dearLocations
	}
	for _, s := range places {
		for _, n := range s.nearest(max(nearest, limit/len(places))) {
			names = append(names, n.name)
		}
	}
	for _, d := range subjects {
		for _, n := range p.nearest(d, nearest) {
			names = append(names, n.name)
		}
	}
	return names
}
