package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/stop"
)

// Holding is what Hold found and did. Held lists the holds that it placed.
type Holding struct {
	Result
	// Holds are all that were asked for and stand, whoever placed them. In a dry run they would stand.
	Holds []string
	// StillRegistered are the partitions under those holds that queries go on reading.
	StillRegistered []string
	// LaterUncovered says that no one directory has the whole prefix, so a later one with its values has no hold.
	LaterUncovered bool
	// Within is the path of the partition's directory that the hold lies below, and so does not cover; or "".
	Within string
}

// Hold places a hold for a partition or a prefix in any spelling, or in a directory by its path below the root.
// It makes no directory. The error is as Run's.
func Hold(ctx context.Context, catalog Catalog, storage Storage, table, target string, options Options) (Holding, error) {
	r := newReader(request{
		catalog: catalog, storage: storage, clock: systemClock, table: table, options: options, source: source{goal: amending},
	})
	site, err := r.findHoldSite(ctx, target)
	if err != nil {
		failed := report{name: strings.ToLower(table), goal: amending, options: options, table: r.table, root: r.root, plan: &plan{}}
		result, err := failed.result(err)
		return Holding{Result: result}, err
	}
	edits := mapped(site.paths, func(path string) Edit {
		return Edit{From: Change{Partition: site.name, Location: r.rules.location(path)}, Keep: true, Hold: true}
	})
	h := Holding{StillRegistered: site.registered, LaterUncovered: site.scattered, Within: site.within}
	h.Result, err = Amend(ctx, catalog, storage, table, edits, options)
	h.Registered = len(site.registered)
	if err != nil {
		h.Holds = h.Held
		return h, err
	}
	err = h.confirm(ctx, r, edits)
	return h, err
}

// findHoldSite gives up at once on Stop, since nothing has been written yet.
func (r *reader) findHoldSite(ctx context.Context, target string) (site holdSite, err error) {
	if err := r.options.Validate(); err != nil {
		return site, err
	}
	ctx, cancel := stop.Context(ctx, r.options.Stop)
	defer cancel()
	if err := r.open(ctx); err != nil {
		return site, err
	}
	// A table may be disabled just so that its holds can be placed in peace.
	enabled := r.table
	enabled.Properties = maps.Clone(enabled.Properties)
	maps.DeleteFunc(enabled.Properties, func(name, _ string) bool {
		return strings.EqualFold(strings.TrimSpace(name), enabledProperty)
	})
	if err := cmp.Or(refuseKind(enabled, r.options), refuseShape(enabled)); err != nil {
		return site, err
	}
	if _, err := r.storage.Canonical(r.root); errors.Is(err, ErrUnsupportedStorage) {
		return site, refusal{RefusedUnsupportedStorage, err.Error()}
	}
	if err := r.adoptProjection(ctx); err != nil {
		return site, err
	}
	return r.resolveHold(ctx, target)
}

// confirm looks for each hold that this call did not place, and fails the call unless all stand.
func (h *Holding) confirm(ctx context.Context, r *reader, edits []Edit) error {
	files := mapped(edits, func(e Edit) string { return joinPath(e.From.Location, holdFile) })
	found := map[string]error{}
	for _, file := range h.Held {
		found[file] = nil
	}
	others := filtered(files, func(file string) bool { _, placed := found[file]; return !placed })
	err := r.find(ctx, others, found)
	h.Holds = filtered(files, func(file string) bool { return found[file] == nil })
	if i := slices.IndexFunc(files, func(file string) bool { return found[file] != nil }); i >= 0 && err == nil {
		err = fmt.Errorf("%s of %d could not be placed: %s", count(len(files)-len(h.Holds), "hold"), len(files), h.whyNot(edits[i]))
	}
	h.Status, h.Error, h.Findings = StatusOK, "", []Finding{}
	if err != nil {
		h.Status, h.Error = StatusFailed, location.HidePasswords(err.Error())
		if len(h.Held) > 0 && !r.options.DryRun {
			h.Status = StatusPartial
		}
	}
	return err
}

// whyNot words the cause that kept a hold from being placed.
func (h *Holding) whyNot(e Edit) string {
	if len(h.Findings) == 0 {
		return e.From.Location + " was removed meanwhile"
	}
	return h.Findings[0].Detail
}
