package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
)

// place is what is known of a registered partition's location.
type place struct {
	// unregistered says that the partition was dropped since the names were fetched.
	unregistered bool
	// location is "" if the catalog cannot tell it, and canonical if we cannot resolve it.
	location, canonical string
	// err is why the location could not be resolved or was not found.
	err error
	// around is read only for a partition that may be dropped.
	around *surroundings
}

// drop unregisters a partition whose location does not exist.
type drop struct {
	name, path string
	place      place
	// twice says that its identity is registered under another spelling too.
	twice bool
}

// judgeDoubtful handles the identities that do not have one name and one directory.
func (p *planner) judgeDoubtful() {
	unknown := 0
	for _, doubtful := range p.match.doubtful {
		p.judgeTwins(doubtful)
		for _, name := range doubtful.names {
			at, known := p.places[name]
			if !known {
				unknown++
				continue
			}
			p.judgeLocation(drop{name: name, place: at, twice: len(doubtful.names) > 1})
		}
	}
	if unknown > 0 {
		p.note(Finding{Reason: ReasonUnchecked, Path: rootPath, Detail: fmt.Sprintf(
			"%s with no directory here went unchecked, since by SQL each location costs a statement; narrow the run with --where, or read through --metastore",
			count(unknown, "more registered partition"))})
	}
}

func (p *planner) judgeLocation(d drop) {
	path, inRoot := p.rules.relative(d.place.canonical)
	if d.path = path; !inRoot {
		d.path = cmp.Or(d.place.location, d.name)
	}
	// The hold or the unreadable directory has its own finding, which stands for all below it.
	if inRoot && (anyContains(p.tree.held, path) || anyContains(p.tree.unreadable, path)) {
		return
	}
	if values := p.rules.valuesOf(d.name); p.tree.covering(p.tree.held, values) != "" || p.tree.covering(p.tree.unreadable, values) != "" {
		return
	}
	findings, droppable := p.rules.judgeDrop(d, p.table, p.now)
	if p.note(findings...); droppable {
		p.plan.drops = append(p.plan.drops, d)
	}
}

// judgeDrop reports whether the partition is to be dropped, and otherwise what there is to say of it.
func (r *rules) judgeDrop(d drop, table Table, now time.Time) (findings []Finding, droppable bool) {
	at := d.place
	report := func(reason Reason, detail string) ([]Finding, bool) {
		return []Finding{{Reason: reason, Path: d.path, Partition: d.name, Detail: detail}}, false
	}
	if at.unregistered || at.location != "" && at.err == nil {
		return nil, false
	}
	if why := r.uncheckable(d, table); why != "" {
		return report(ReasonUnchecked, why+", so it is never dropped")
	}
	const missing = "it is registered, but its location does not exist; "
	switch {
	case !errors.Is(at.err, fs.ErrNotExist):
		return []Finding{unreadableFinding(d.path, d.name, at.err)}, false
	case !r.options.DropDangling || at.around == nil:
		return report(ReasonDangling, missing+"restore the data, or unregister it with --drop-dangling")
	case at.around.hold != "":
		return []Finding{heldFinding(at.around.hold, "")}, false
	case at.around.err != nil:
		return []Finding{unreadableFinding(at.around.unreadable, "", at.around.err)}, false
	case at.around.staged(now):
		return report(ReasonDangling, fmt.Sprintf("%s%s shows that an overwrite may be under way, so it stays until that is gone or a day old",
			missing, at.around.staging))
	}
	return nil, true
}

// uncheckable says why a "not found" could not be believed, or returns "".
func (r *rules) uncheckable(d drop, table Table) string {
	at := d.place
	fileSystem, _ := splitLocation(at.canonical)
	rootFileSystem, _ := splitLocation(r.canonicalRoot)
	switch {
	case at.location == "":
		return "the catalog does not tell its location"
	case d.twice && (table.ReadsBySQL || table.ChangesBySQL):
		return "it is registered in two spellings, which SQL cannot tell apart"
	case at.canonical == "" || fileSystem != rootFileSystem && !errors.Is(at.err, fs.ErrNotExist):
		return fmt.Sprintf("its file system cannot be read from here (%v)", at.err)
	case fileSystem != rootFileSystem && strings.HasPrefix(fileSystem, "file:"):
		return "its location is a local path, which may exist on another machine"
	case strings.Contains(at.location, "?"):
		return "its location holds a ?, which a latin1 database may have put in place of another character"
	}
	return ""
}
