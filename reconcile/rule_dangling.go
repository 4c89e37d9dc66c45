package reconcile

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// registration is what is known of a registered partition's location.
type registration struct {
	// absent says that the name is not registered.
	absent bool
	// location is "" if the catalog cannot tell it, and canonical if we cannot resolve it.
	location, canonical string
	// err is why the location could not be resolved or was not found.
	err error
	// checked says that the location was looked at, which gives its time and traits.
	checked  bool
	modified time.Time
	traits   StorageTraits
	// around is read only for a partition that may be dropped.
	around *surroundings
}

func (at registration) gone() bool { return notFound(at.err) }

// comparable falls back on the text for a file system that we cannot read.
func (at registration) comparable() string {
	return cmp.Or(at.canonical, strings.TrimRight(at.location, "/"))
}

// drop unregisters a partition whose location does not exist.
type drop struct {
	name, path string
	at         registration
	// twice says that its identity is registered under another spelling too.
	twice bool
}

func (d drop) change() Change { return Change{Partition: d.name, Location: d.at.location} }

func (d drop) finding(reason Reason, detail string) Finding {
	return Finding{Reason: reason, Path: d.path, Partition: d.name, Detail: detail}
}

func byDropName(a, b drop) int { return strings.Compare(a.name, b.name) }

func dropNames(drops []drop) []string {
	names := make([]string, len(drops))
	for i, d := range drops {
		names[i] = d.name
	}
	return names
}

// judgeUnpaired handles the partitions that do not have one name and one directory.
func (p *planner) judgeUnpaired() {
	unknown := 0
	for _, unpaired := range p.match.unpaired {
		if p.judgeMovedTwins(unpaired) {
			continue
		}
		p.judgeTwins(unpaired)
		for _, name := range unpaired.names {
			if at, known := p.registrations[name]; known {
				p.judgeLocation(drop{name, p.rules.pathOfPartition(name, at), at, len(unpaired.names) > 1})
			} else {
				unknown++
			}
		}
	}
	if unknown > 0 {
		p.note(uncheckedFinding(unknown, "more registered partition"))
	}
}

func uncheckedFinding(n int, noun string) Finding {
	return Finding{Reason: ReasonUnchecked, Path: rootPath, Detail: count(n, noun) +
		" went unchecked, since by SQL each location costs a statement; narrow the run with --where, or read through --metastore"}
}

func (p *planner) judgeLocation(d drop) {
	// The hold or the unreadable directory has its own finding, which stands for all below it.
	path, inRoot := p.rules.relative(d.at.canonical)
	if inRoot && (p.tree.held.contain(path) || p.tree.unreadable.contain(path)) {
		return
	}
	values := p.rules.valuesOf(d.name)
	if p.tree.held.over(values, p.rules.schema) != "" || p.tree.unreadable.over(values, p.rules.schema) != "" {
		return
	}
	findings, droppable := p.rules.judgeDrop(d, p.traits, p.now)
	p.note(findings...)
	if why, declined := p.declinedDrops[d.name]; declined {
		p.noteOn(d.name, ReasonUnchecked, why)
	} else if droppable {
		p.plan.drops = append(p.plan.drops, d)
	}
}

// judgeDrop reports whether the partition is to be dropped, and otherwise what there is to say of it.
func (r *rules) judgeDrop(d drop, traits CatalogTraits, now time.Time) (findings []Finding, droppable bool) {
	at := d.at
	report := func(reason Reason, detail string) ([]Finding, bool) {
		return []Finding{d.finding(reason, detail)}, false
	}
	if at.absent || at.location != "" && at.err == nil {
		return nil, false
	}
	if why := r.uncheckable(d, traits); why != "" {
		return report(ReasonUnchecked, why+", so it is never dropped")
	}
	switch {
	case !at.gone():
		return []Finding{unreadableFinding(d.path, d.name, at.err)}, false
	case at.around == nil:
		return report(ReasonDangling, danglingDetail+"restore the data, or unregister it with --drop-dangling")
	case at.around.hold != "":
		return []Finding{heldFinding(at.around.hold, "")}, false
	case at.around.err != nil:
		return []Finding{unreadableFinding(at.around.unreadable, "", at.around.err)}, false
	}
	if why := r.withheldDrop(d, now); why != "" {
		return report(ReasonDangling, danglingDetail+why)
	}
	return nil, true
}

const danglingDetail = "its location does not exist, so its rows are missing and Trino fails any query that reads it; "

// withheldDrop says why a partition whose location is gone stays all the same, or returns "".
func (r *rules) withheldDrop(d drop, now time.Time) string {
	around, age := d.at.around, r.options.DropOlderThan
	period, timing := r.clock.Period(partition.Whole(r.valuesOf(d.name)))
	switch {
	case around.copy != nil:
		return around.copy.path + " may hold its files, so it stays until that is put back or removed"
	case around.staged(now) && around.newest.time().IsZero():
		return around.newest.path + " shows that an overwrite may be under way, and has no time, so it stays until that is gone"
	case around.staged(now):
		return around.newest.path + " shows that an overwrite may be under way, so it stays until that is gone or a day old"
	case age > 0 && timing != partition.Timed:
		return "it has no partition time, so --drop-older-than leaves it"
	case age > 0 && now.Sub(period.End) < age:
		return "it is not older than --drop-older-than " + duration.Format(age) + ", so restore the data"
	case len(r.badProperties) > 0:
		return "it stays while a table property cannot be used"
	case r.reviewed != nil && !r.reviewed.drops[d.change()]:
		return "its drop is not in the plan"
	}
	return ""
}

// uncheckable says why a "not found" could not be believed, or returns "".
func (r *rules) uncheckable(d drop, traits CatalogTraits) string {
	at := d.at
	fileSystem, rootFileSystem := location.FileSystem(at.canonical), location.FileSystem(r.canonicalRoot)
	switch {
	case at.location == "":
		return "the catalog does not tell its location"
	case d.twice && traits.BlindToSpelling:
		return "it is registered in two spellings, which SQL cannot tell apart"
	case at.traits.NoEmptyDirectories && !at.gone():
		return fmt.Sprintf("only an empty listing would show that it is gone, and there was none (%v)", at.err)
	case at.canonical == "" || fileSystem != rootFileSystem && !at.gone():
		return fmt.Sprintf("its file system cannot be read from here (%v)", at.err)
	case fileSystem != rootFileSystem && strings.HasPrefix(fileSystem, "file:"):
		return "its location is a local path, which may exist on another machine"
	case strings.Contains(at.location, "?"):
		return "its location holds a ?, which a latin1 database may have put in place of another character"
	}
	return ""
}
