package reconcile

import (
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/internal/domain/writers"
)

const (
	holdFile = "_NO_RECONCILE"
	// clockSkew is how far ahead of our clock a time may lie before it counts as unknown.
	clockSkew = 5 * time.Minute
)

// contents is the summary of a partition's directory and everything in it.
type contents struct {
	// gone says that the directory no longer exists, and unlisted counts its parts that are yet to be listed.
	gone     bool
	unlisted int
	// unreadable is the first path in it that could not be listed, and err the cause.
	unreadable string
	err        error

	hasEntries, held bool
	// openFilesUnknown says that the storage could not show whether a file is still being written.
	openFilesUnknown bool
	// ownMarker is the name that we would write; marker is the newest of any marker's name.
	ownMarker, hasMarker   bool
	marker, lastWrite      time.Time
	hasData, hasOwnData    bool
	oldestData, newestData time.Time
	// Each of these is the first name of its kind. A future one is dated ahead of our clock.
	unfinished, partial, uncompacted, open, future string
	// nested is the first subdirectory with data, and stranded a staging directory that has files for this one.
	nested, stranded string

	files, erasureCodedFiles int
	bytes                    int64
}

// position is where in a partition's directory a listing is.
type position struct {
	path string
	// subdirectory is the path of the one just below the partition's own, or "" at the top.
	subdirectory string
	// hidden says that readers see nothing here, and scratch names the scratch directory that it lies in.
	hidden  bool
	scratch string
	traits  StorageTraits
}

func (p position) below(name string) position {
	p.path = joinPath(p.path, name)
	if p.subdirectory == "" {
		p.subdirectory = p.path
	}
	if partition.Hidden(name) {
		p.hidden = true
		if writers.WorkOf(name) == writers.Scratch {
			p.scratch = name
		}
	}
	return p
}

// add takes one entry.
func (c *contents) add(entry Entry, at position, r *rules, now time.Time) {
	name, atTop := entry.Name, at.subdirectory == ""
	c.hasEntries = true
	c.held = c.held || atTop && name == holdFile
	c.addTime(entry, r, now)
	if entry.Open {
		c.addOpen(entry, at, now)
		if at.traits.OpenFilesLinger {
			return
		}
	}
	isData := false
	if atTop && (r.isMarker(name) || name == r.sink.Marker) {
		c.addMarker(entry, r)
	} else {
		isData = c.addWork(entry, at) != writers.Partial && entry.Size > 0
	}
	if entry.IsDir || at.hidden || partition.Hidden(name) {
		return
	}
	c.files++
	c.bytes += entry.Size
	if entry.ErasureCoded {
		c.erasureCodedFiles++
	}
	if isData {
		c.addData(entry, at)
	}
}

func (c *contents) addTime(entry Entry, r *rules, now time.Time) {
	written := entry.Modified
	if inFuture(written, now) {
		c.future = firstName(c.future, entry.Name)
	}
	if entry.DatedAtStart {
		written = written.Add(r.grace)
	}
	c.lastWrite = latest(c.lastWrite, written)
}

// addOpen takes a file whose writes move no time. Where nothing closes it, it is given up after as long as a staging name.
func (c *contents) addOpen(entry Entry, at position, now time.Time) {
	if at.traits.OpenFilesLinger && !stillStaging(entry.Modified, now) {
		c.unfinished = firstName(c.unfinished, entry.Name)
		return
	}
	c.open = firstName(c.open, entry.Name)
	c.lastWrite = latest(c.lastWrite, now)
}

func (c *contents) addMarker(entry Entry, r *rules) {
	c.ownMarker = c.ownMarker || entry.Name == r.sink.Marker
	if !entry.IsDir && r.isMarker(entry.Name) {
		c.hasMarker, c.marker = true, latest(c.marker, entry.Modified)
	}
}

func (c *contents) addWork(entry Entry, at position) writers.Work {
	kind := writers.WorkOf(entry.Name)
	switch {
	case kind != writers.None && kind != writers.Scratch:
		c.unfinished = firstName(c.unfinished, entry.Name)
	case at.scratch != "" && !entry.IsDir:
		c.unfinished = firstName(c.unfinished, at.scratch)
	}
	if kind == writers.Uncompacted {
		c.uncompacted = firstName(c.uncompacted, entry.Name)
	}
	if kind == writers.Partial && !at.hidden && !partition.Hidden(entry.Name) {
		c.partial = firstName(c.partial, entry.Name)
	}
	return kind
}

func (c *contents) addData(entry Entry, at position) {
	if !c.hasData || entry.Modified.Before(c.oldestData) {
		c.oldestData = entry.Modified
	}
	c.hasData, c.newestData = true, latest(c.newestData, entry.Modified)
	if at.subdirectory == "" {
		c.hasOwnData = true
	} else {
		c.nested = firstName(c.nested, at.subdirectory)
	}
}

// dated reports whether the time of the last write is known.
func (c *contents) dated() bool { return !c.lastWrite.IsZero() && c.future == "" }

// vacant reports whether the directory is known to have no rows, and no sign that any will come.
func (c *contents) vacant() bool {
	return c.err == nil && !c.hasData && !c.held && c.unfinished == "" && c.open == ""
}

// vouchesUntil is the time before which the directory shows a commit by its writer:
// a marker that was put on older data proves nothing about later writes.
func (c *contents) vouchesUntil() time.Time {
	if c.err != nil || !c.hasMarker || !c.hasData || !c.dated() {
		return time.Time{}
	}
	return earliest(c.marker, c.newestData)
}

func inFuture(t, now time.Time) bool { return t.After(now.Add(clockSkew)) }

// reportable is the time in UTC, or zero if JSON could not hold it.
func reportable(t time.Time) time.Time {
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return time.Time{}
	}
	return t.UTC()
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// firstName picks by sort order, so that a report does not depend on the order of listings.
func firstName(current, name string) string {
	if current == "" || name < current {
		return name
	}
	return current
}
