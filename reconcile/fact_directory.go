package reconcile

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

// directory is a partition's directory. A table may have millions, so it keeps little until it is listed.
type directory struct {
	// parent is nil for a registered location that the walk did not reach.
	parent *branch
	// path is below the root, or else a full location.
	path string
	// naming is nil if the path is its identity and it is not registered.
	naming *naming
	// timeAndID has its time in milliseconds, 0 if that is unknown, above its seen.ShortID.
	timeAndID uint64
	*details
}

// naming keeps the names of a directory that differ from its path.
type naming struct{ identity, registeredAs string }

// registeredByPath is shared by most directories: their path is both identity and registered name.
var registeredByPath = new(naming)

func (d *directory) identity() string {
	if d.naming == nil || d.naming == registeredByPath {
		return d.path
	}
	return d.naming.identity
}

// registeredAs is the name that is registered for it, if there is just one.
func (d *directory) registeredAs() string {
	switch d.naming {
	case nil:
		return ""
	case registeredByPath:
		return d.path
	}
	return d.naming.registeredAs
}

func (d *directory) setRegisteredAs(name string) {
	switch {
	case d.naming != nil && d.naming != registeredByPath:
		d.naming.registeredAs = name
	case name == d.path:
		d.naming = registeredByPath
	default:
		d.naming = &naming{d.path, name}
	}
}

// details are everything that decides whether a directory is registered and marked.
type details struct {
	// name is the one that it is registered as, or would be.
	name     string
	values   []string
	location string
	// period is zero for a partition with no time. Those of one series differ only in time.
	period partition.Period
	series string

	inside contents
	around surroundings
	// comparison is set for a copy. keepsInventory is set for it and for its source.
	comparison     *comparison
	keepsInventory bool
}

func (d *directory) registered() bool { return d.registeredAs() != "" }

func (d *directory) listed() bool { return d.details != nil }

func (d *directory) vacant() bool { return d.listed() && d.inside.vacant() }

func (d *directory) underHold() bool { return d.parent.around.hold != "" }

func (d *directory) shortID() uint32 { return uint32(d.timeAndID & (1<<seen.IDBits - 1)) }

func (d *directory) modifiedAt() time.Time {
	if milliseconds := d.timeAndID >> seen.IDBits; milliseconds > 0 {
		return time.UnixMilli(int64(milliseconds))
	}
	return time.Time{}
}

// setModified takes a time before 1970 for that year, and one after 2527 for that.
func (d *directory) setModified(t time.Time) {
	d.timeAndID = uint64(d.shortID())
	if !t.IsZero() {
		d.timeAndID |= uint64(min(max(t.UnixMilli(), 1), 1<<(64-seen.IDBits)-1)) << seen.IDBits
	}
}

func (d *details) timed() bool { return !d.period.End.IsZero() }

// prefix reads the directory's values again, into the given memory.
func (d *directory) prefix(layout *partition.Layout, into *partition.Prefix) partition.Prefix {
	_, _ = layout.Enter(into, d.parent.prefix, path.Base(d.path)) // it fitted during the walk
	return *into
}

// copy is the directory without what a listing has found, for another listing to fill.
func (d *directory) copy() *directory {
	again, details := *d, *d.details
	details.inside, details.around = contents{}, surroundings{}
	details.comparison, details.keepsInventory = nil, false
	again.details = &details
	return &again
}

// lastChange also counts the directory's arrival, which moves only its parent's time.
func (d *directory) lastChange() time.Time {
	if d.parent == nil {
		return d.inside.lastWrite
	}
	return latest(d.parent.changed, d.inside.lastWrite)
}

// directoryAt stands for a partition's location, wherever that is. It has yet to be listed.
func (r *rules) directoryAt(p place) *directory {
	return &directory{
		path: cmp.Or(r.pathOf(p.canonical), p.location), naming: &naming{r.identityOf(p.name), p.name},
		details: &details{name: p.name, values: r.valuesOf(p.name), location: cmp.Or(p.canonical, p.location)},
	}
}

// describe gives the directories all details but their contents.
func (r *rules) describe(directories []*directory) {
	for _, d := range directories {
		prefix := d.prefix(r.layout, &partition.Prefix{})
		d.details = &details{
			name: r.nameOf(d, prefix), values: r.schema.Spell(prefix.Values), location: r.location(d.path), around: *d.parent.around,
		}
		if period, timing := r.clock.Period(prefix); timing == partition.Timed {
			d.period, d.series = period, r.schema.Group(d.values, period)
		}
	}
}

func (r *rules) nameOf(d *directory, prefix partition.Prefix) string {
	switch {
	case d.registered():
		return d.registeredAs()
	case d.listed():
		return d.name
	}
	return partition.Name(r.schema.Keys, r.keepPadding(r.schema.Spell(prefix.Values), d.path))
}

func (r *rules) sortOldestFirst(directories []*directory) {
	slices.SortFunc(directories, func(a, b *directory) int {
		if order := a.period.Start.Compare(b.period.Start); order != 0 {
			return order
		}
		return cmp.Or(r.schema.Compare(a.values, b.values), strings.Compare(a.path, b.path))
	})
}

func (d *directory) finding(reason Reason, detail string) Finding {
	return Finding{Reason: reason, Path: d.path, Partition: d.name, Detail: detail, LastWrite: reportable(d.inside.lastWrite)}
}

// obstacle is the hold, or the unreadable directory, that keeps every rule from touching this one; or nil.
func (d *directory) obstacle() *Finding {
	switch above := d.around.obstacle(); {
	case above != nil:
		return above
	case d.inside.held:
		return new(heldFinding(d.path, d.name))
	case d.inside.err != nil:
		return new(unreadableFinding(d.inside.unreadable, d.name, d.inside.err))
	}
	return nil
}
