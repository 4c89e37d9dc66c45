package apply

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// The reasons for leaving a change where the rules find nothing to say.
const (
	reasonDone       reconcile.Reason = "already_done"
	reasonGone       reconcile.Reason = "gone"
	reasonNotAllowed reconcile.Reason = "not_allowed"
)

func changeKey(c reconcile.Change) string { return c.Partition + "\x00" + c.Location }

func editKey(e reconcile.Edit) string { return changeKey(e.From) + "\x00" + changeKey(e.To) }

func itself(text string) string { return text }

func set[T any](items []T, key func(T) string) map[string]bool {
	keys := make(map[string]bool, len(items))
	for _, item := range items {
		keys[key(item)] = true
	}
	return keys
}

func without[T any](planned, made []T, key func(T) string) (rest []T) {
	done := set(made, key)
	for _, item := range planned {
		if !done[key(item)] {
			rest = append(rest, item)
		}
	}
	return rest
}

// explain gives a finding for each planned change that was not made. It asks no server about a location of the plan's.
func (s step) explain(ctx context.Context, servers connect.Servers, made reconcile.Result) ([]reconcile.Finding, error) {
	adds, drops := without(s.planned.Added, made.Added, changeKey), without(s.planned.Dropped, made.Dropped, changeKey)
	markers, edits := without(s.planned.Marked, made.Marked, itself), without(s.planned.Edited, made.Edited, editKey)
	findings := slices.DeleteFunc(slices.Clone(made.Findings), func(f reconcile.Finding) bool { return f.Reason != reconcile.ReasonUnreadable })
	if len(adds)+len(drops)+len(markers)+len(edits) == 0 {
		return findings, nil
	}
	now, err := s.look(ctx, servers, made)
	if err != nil {
		return findings, fmt.Errorf("find out why some of the plan was left: %w", err)
	}
	leftAt := map[string]bool{}
	for _, add := range adds {
		leftAt[add.Location] = true
		findings = append(findings, now.whyNotAdded(add))
	}
	for _, marker := range markers {
		if !leftAt[parent(marker)] {
			findings = append(findings, now.whyNotMarked(marker))
		}
	}
	for _, drop := range drops {
		findings = append(findings, now.whyNotDropped(drop))
	}
	for _, edit := range edits {
		findings = append(findings, now.whyNotEdited(edit))
	}
	return findings, nil
}

// table is how a table stands after the plan.
type table struct {
	root, plannedRoot string
	filtered          bool
	byName, byPlace   map[string]reconcile.Row
	// met holds the findings of the run itself, by partition. Only those tell what the writer met.
	met map[string]reconcile.Finding
}

func (s step) look(ctx context.Context, servers connect.Servers, made reconcile.Result) (*table, error) {
	options := s.options
	options.MaxAdd, options.DropDangling, options.OnEvent = nil, false, nil
	seen, err := reconcile.Inspect(ctx, servers.Catalog, servers.Storage, made.Table, options, reconcile.Depth{Locations: len(s.planned.Edited) > 0})
	if err != nil {
		return nil, err
	}
	t := &table{
		root: made.Location, plannedRoot: s.planned.Location,
		filtered: len(options.Where) > 0 || options.Since+options.Until+options.Expect != "",
		byName:   map[string]reconcile.Row{}, byPlace: map[string]reconcile.Row{}, met: map[string]reconcile.Finding{},
	}
	for _, f := range made.Findings {
		if f.Reason != reconcile.ReasonNotAdded && t.met[f.Partition].Reason != reconcile.ReasonRejected {
			t.met[f.Partition] = f
		}
	}
	if seen.Rows == nil {
		return t, nil
	}
	for row := range seen.Rows {
		if !t.byName[row.Partition].Registered {
			t.byName[row.Partition] = row
		}
		if row.Path != "" {
			t.byPlace[strings.TrimSuffix(t.root+"/"+row.Path, "/.")] = row
		}
	}
	return t, nil
}

func (t *table) whyNotAdded(add reconcile.Change) reconcile.Finding {
	row, known := t.byName[add.Partition]
	above := t.stoppedAbove(add.Location)
	switch met := t.met[add.Partition]; {
	case met.Reason != "":
		return met
	case row.Registered:
		return left(add.Partition, reasonDone, "it is registered already")
	case above.Reason != "":
		return left(add.Partition, above.Reason, above.Detail)
	case row.Reason != "":
		return left(add.Partition, row.Reason, row.Detail)
	case t.plannedRoot != t.root:
		return left(add.Partition, reasonNotAllowed,
			fmt.Sprintf("the plan is for %s, and the table is at %s; if it was made with --root, give apply the same", t.plannedRoot, t.root))
	case known || t.byPlace[add.Location].Path != "" || !strings.HasPrefix(add.Location, t.root+"/"):
		return left(add.Partition, reasonNotAllowed, "a run would not register it at "+add.Location)
	default:
		return left(add.Partition, reasonGone, "its directory is gone"+t.orFiltered())
	}
}

// stoppedAbove returns the held or unreadable directory that a location is in, or no row.
func (t *table) stoppedAbove(location string) reconcile.Row {
	for ; location != ""; location = parent(location) {
		if row := t.byPlace[location]; row.State == reconcile.StateHeld || row.State == reconcile.StateUnreadable {
			return row
		}
	}
	return reconcile.Row{}
}

func (t *table) whyNotMarked(marker string) reconcile.Finding {
	row, known := t.byPlace[parent(marker)]
	f := left(row.Partition, reasonNotAllowed, "it is there already, or a run would not write it")
	switch met := t.met[row.Partition]; {
	case !known:
		f.Reason, f.Detail = reasonGone, "the table has no such directory"+t.orFiltered()
	case met.Reason != "":
		f.Reason, f.Detail = met.Reason, met.Detail
	case row.Reason != "":
		f.Reason, f.Detail = row.Reason, row.Detail
	}
	f.Path = strings.TrimPrefix(marker, t.root+"/")
	f.Detail = "the marker " + path.Base(marker) + " was not written: " + f.Detail
	return f
}

func (t *table) whyNotDropped(drop reconcile.Change) reconcile.Finding {
	row := t.byName[drop.Partition]
	switch met := t.met[drop.Partition]; {
	case !row.Registered:
		return left(drop.Partition, reasonDone, "it is no longer registered"+t.orFiltered())
	case met.Reason != "":
		return met
	case row.State == reconcile.StateDangling:
		return left(drop.Partition, reconcile.ReasonChanged, "it is now registered at "+row.Location)
	default:
		return left(drop.Partition, reasonNotAllowed, "it has a directory, so a run would not drop it")
	}
}

func (t *table) whyNotEdited(edit reconcile.Edit) reconcile.Finding {
	name := edit.From.Partition
	from, to := t.byName[name], t.byName[edit.To.Partition]
	switch met := t.met[name]; {
	case met.Reason == reconcile.ReasonRejected:
		return met
	case to.Registered && to.Location == edit.To.Location && (name == to.Partition || !from.Registered):
		return left(name, reasonDone, "it is fixed already")
	case !from.Registered:
		return left(name, reconcile.ReasonNotRegistered, "it is no longer registered")
	case from.Location != edit.From.Location:
		return left(name, reconcile.ReasonChanged, "it is now registered at "+from.Location)
	default:
		return left(name, reasonNotAllowed, "fix would not make this change today")
	}
}

func (t *table) orFiltered() string {
	if t.filtered {
		return ", or the plan's filters no longer take it"
	}
	return ""
}

func left(partition string, reason reconcile.Reason, detail string) reconcile.Finding {
	return reconcile.Finding{Reason: reason, Path: partition, Partition: partition, Detail: detail}
}

func parent(location string) string { return location[:max(0, strings.LastIndexByte(location, '/'))] }
