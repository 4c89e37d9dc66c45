// Package undo takes back the adds and fixes of saved reports. It deletes no file.
package undo

import (
	"context"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Undo is the runner's Work for one of the History's tables.
func (h *History) Undo(ctx context.Context, servers connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
	result := reconcile.Result{Table: table, Status: reconcile.StatusOK, Dropped: []reconcile.Change{}}
	naming, placing := h.tables[table].edits()
	if err := h.prepareDrops(ctx, servers.Catalog, table, placing); err != nil {
		return result, err
	}
	for _, edits := range [][]reconcile.Edit{naming, placing} {
		if len(edits) == 0 {
			continue
		}
		part, err := reconcile.Amend(ctx, servers.Catalog, servers.Storage, table, edits, options)
		part.Edited, part.Findings = append(result.Edited, part.Edited...), append(result.Findings, part.Findings...)
		result = part
		// A name that did not come back may depend on one that would go next.
		if err != nil || result.Status != reconcile.StatusOK {
			return result, err
		}
	}
	if n := len(findings(result, reconcile.ReasonUnchecked)); n > 0 {
		result.Status, result.Error = reconcile.StatusPartial, terminal.Count(n, "partition", "partitions")+" could not be unregistered"
	}
	return result, nil
}

// prepareDrops gives the edits that unregister their hold, and the catalog's name.
func (h *History) prepareDrops(ctx context.Context, catalog reconcile.Catalog, table string, edits []reconcile.Edit) error {
	unregisters := func(edit reconcile.Edit) bool { return edit.To.Partition == "" }
	if !slices.ContainsFunc(edits, unregisters) {
		return nil
	}
	spelling, err := storedSpelling(ctx, catalog, table)
	if err != nil {
		return err
	}
	for i, edit := range edits {
		if !unregisters(edit) {
			continue
		}
		edits[i].Hold = h.Hold
		stored := spelling(edit.From.Partition)
		if _, listed := h.tables[table].back[stored]; stored != "" && !listed {
			edits[i].From.Partition = stored
		}
	}
	return nil
}

// storedSpelling gives the catalog's names: a report says h=08, where a run by SQL has registered h=8.
func storedSpelling(ctx context.Context, catalog reconcile.Catalog, name string) (func(string) string, error) {
	table, err := catalog.Table(ctx, name)
	typed := func(key reconcile.Key) bool { return !strings.EqualFold(key.Type, "string") }
	if err != nil || !slices.ContainsFunc(table.Keys, typed) {
		return func(name string) string { return name }, err
	}
	names, err := catalog.PartitionNames(ctx, table, nil)
	if err != nil {
		return nil, err
	}
	registered, err := hiveql.NewRegistry(table.Keys, names)
	return registered.Spelling, err
}

func findings(result reconcile.Result, reason reconcile.Reason) []reconcile.Finding {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f reconcile.Finding) bool { return f.Reason != reason })
}
