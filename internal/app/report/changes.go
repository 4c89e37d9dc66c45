package report

import (
	"io"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Account is Text for fix, apply and undo: the same tables, in a frame of the command's own.
type Account struct {
	Style terminal.Style
	// Undoes says that adds bring dropped partitions back, and that drops and moves take back adds and fixes.
	Undoes bool
	// Remarks, if set, adds lines to each table, and Closing adds the last ones.
	Remarks func(*terminal.Page, runner.Outcome)
	Closing func(*terminal.Page)
}

// Write leaves out the tables that failed before they sent a change.
func (a Account) Write(out io.Writer, outcomes []runner.Outcome) error {
	p := &page{Page: terminal.Page{Style: a.Style}, undoes: a.Undoes}
	for _, o := range outcomes {
		if o.Err != nil && !touched(o) {
			continue
		}
		p.table(o)
		if a.Remarks != nil {
			a.Remarks(&p.Page, o)
		}
		p.Break()
	}
	a.Closing(&p.Page)
	p.noteCut()
	return p.Print(out)
}

// touched reports whether the table was changed, or may have been.
func touched(o runner.Outcome) bool { return o.Changes() > 0 || len(o.InDoubt) > 0 }

// heading words a list of changes: its verb as done and as planned, and its noun for one and for more.
type heading struct{ did, would, one, many string }

var (
	addedHeading        = heading{"Added", "Would add", "partition", "partitions"}
	restoredHeading     = heading{"Restored", "Would restore", "dropped partition", "dropped partitions"}
	markedHeading       = heading{"Wrote", "Would write", "marker", "markers"}
	heldHeading         = heading{"Placed", "Would place", "hold", "holds"}
	droppedHeading      = heading{"Dropped", "Would drop", "partition with no directory", "partitions with no directory"}
	unregisteredHeading = heading{"Unregistered", "Would unregister", "partition", "partitions"}
	movedHeading        = heading{"Pointed", "Would point", "moved partition at its directory", "moved partitions at their directories"}
	movedBackHeading    = heading{"Pointed", "Would point", "partition back", "partitions back"}
	mergedHeading       = heading{"Removed", "Would remove", "second name", "second names"}
	copiedHeading       = heading{"Registered", "Would register", "second name", "second names"}
	respelledHeading    = heading{"Respelled", "Would respell", "name", "names"}
)

func (p *page) changes(o runner.Outcome) {
	added, dropped := addedHeading, droppedHeading
	if p.undoes {
		added, dropped = restoredHeading, unregisteredHeading
	}
	partition := func(c reconcile.Change) string {
		if c.Location == "" || relative(o.Location, c.Location) == c.Partition {
			return p.name(c.Partition)
		}
		return p.name(c.Partition) + p.aside("at "+visible(c.Location))
	}
	file := func(location string) string { return p.name(relative(o.Location, location)) }
	writeList(p, o, heldHeading, terminal.Green, o.Held, file)
	writeList(p, o, added, terminal.Green, o.Added, partition)
	writeList(p, o, markedHeading, terminal.Green, o.Marked, file)
	writeList(p, o, dropped, terminal.Magenta, o.Dropped, partition)
	p.edits(o)
	if n := len(o.InDoubt); n > 0 {
		p.Text(2, terminal.Red, "In doubt: "+o.Doubts())
		p.list(n, func(i int) string { return p.name(o.InDoubt[i].Partition) + p.aside(o.InDoubt[i].Step) })
	}
}

func (p *page) edits(o runner.Outcome) {
	byHeading := map[heading][]string{}
	for _, e := range o.Edited {
		h, name, rest := respelledHeading, e.From.Partition, "as "+e.To.Partition
		switch {
		case e.From.Partition == e.To.Partition && p.undoes:
			h, rest = movedBackHeading, "at "+visible(e.To.Location)
		case e.From.Partition == e.To.Partition:
			h, rest = movedHeading, "from "+visible(e.From.Location)
		case e.Merged:
			h, rest = mergedHeading, "which stays registered as "+e.To.Partition
		case e.Keep:
			h, name, rest = copiedHeading, e.To.Partition, "beside "+e.From.Partition
		}
		byHeading[h] = append(byHeading[h], p.name(name)+p.aside(rest))
	}
	for _, h := range []heading{movedHeading, movedBackHeading, mergedHeading, respelledHeading, copiedHeading} {
		writeList(p, o, h, terminal.Green, byHeading[h], func(line string) string { return line })
	}
}

func (p *page) aside(text string) string { return p.Paint(terminal.Dim, "  "+text) }

// writeList writes nothing for no items. line returns text that has been through Paint.
func writeList[T any](p *page, o runner.Outcome, h heading, colour terminal.Colour, items []T, line func(T) string) {
	if len(items) == 0 {
		return
	}
	verb := h.did
	if o.DryRun {
		verb = h.would
	}
	p.Text(2, colour, verb+" "+terminal.Count(len(items), h.one, h.many))
	p.list(len(items), func(i int) string { return line(items[i]) })
}
