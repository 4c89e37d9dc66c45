package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Undo takes its steps from saved reports, and reverses them. It deletes no file.
type Undo struct {
	dryRun, hold bool
	// globs narrow the tables.
	globs   []string
	reports int
	// dryAdds and dryFixes count what dry runs would have done.
	dryAdds, dryFixes int
	tables            []*changedTable
}

// changedTable is one table of one catalog, with the job that changed it last.
type changedTable struct {
	name string
	job  settings.Job
	// root is the one that its run walked.
	root string
	*history
}

// NewUndo takes the reports by their time, if all have one, and else as given.
func NewUndo(reports []saved.Report, config *settings.Config, globs []string) (*Undo, error) {
	if err := saved.NeedRun(reports); err != nil {
		return nil, err
	}
	reports = slices.DeleteFunc(slices.Clone(reports), func(r saved.Report) bool { return r.ByUndo })
	u := &Undo{dryRun: config.DryRun(), hold: config.Hold, globs: globs, reports: saved.Count(reports)}
	reports = slices.DeleteFunc(reports, func(r saved.Report) bool { return len(r.Tables) == 0 })
	if !slices.ContainsFunc(reports, func(r saved.Report) bool { return r.Started.IsZero() }) {
		slices.SortStableFunc(reports, func(a, b saved.Report) int { return a.Started.Compare(b.Started) })
	}
	tables := map[[2]string]*changedTable{}
	for _, r := range reports {
		for _, table := range r.Tables {
			switch {
			case !matches(globs, table.Table):
			case table.DryRun:
				u.dryAdds, u.dryFixes = u.dryAdds+len(table.Added), u.dryFixes+len(table.Edited)
			default:
				job := config.JobFor(table.Job)
				key := [2]string{catalogOf(job), table.Table}
				if tables[key] == nil {
					tables[key] = &changedTable{name: table.Table, history: newHistory()}
				}
				tables[key].job, tables[key].root = job, table.Location
				tables[key].take(table.Result)
			}
		}
	}
	u.tables = slices.SortedFunc(maps.Values(tables), func(a, b *changedTable) int {
		return cmp.Or(strings.Compare(a.job.Name, b.job.Name), strings.Compare(a.name, b.name))
	})
	return u, nil
}

// catalogOf is equal for the jobs that reach one catalog, whose changes to a table therefore add up.
func catalogOf(job settings.Job) string {
	c := job.Connection
	return fmt.Sprint(c.Metastores, string(c.HiveServer), c.Glue, c.GlueCatalogID, c.ConfDirs)
}

// matches takes no globs for every table.
func matches(globs []string, table string) bool {
	return len(globs) == 0 || settings.MatchesAny(globs, table)
}

// Run implements Command.
func (u *Undo) Run(ctx context.Context, r runner.Runner) []runner.Outcome {
	r.Undoes = true
	var tasks []task
	for _, t := range u.tables {
		job := t.job
		job.TableTimeout = 0 // undo has no such flag, so the default must not cut it short
		tasks = append(tasks, task{job, t.name, t.undo(u.hold)})
	}
	return runTasks(ctx, r, tasks)
}

func (t *changedTable) undo(hold bool) work {
	return func(ctx context.Context, servers connect.Servers, options reconcile.Options) (reconcile.Result, error) {
		edits := t.edits()
		if root, err := servers.Storage.Canonical(t.root); err == nil && t.root != "" && options.Memory != nil {
			options.Memory = memoryAt{options.Memory, root}
		}
		if err := t.prepareDrops(ctx, servers.Catalog, edits, hold); err != nil {
			return runner.NewResult(t.name), err
		}
		return reconcile.Amend(ctx, servers.Catalog, servers.Storage, t.name, edits, options)
	}
}

// memoryAt is the memory of the root that a report names, which may not be the table's own.
type memoryAt struct {
	reconcile.Memory
	root string
}

func (m memoryAt) Update(table reconcile.Table, _ string, change func(*seen.Record)) {
	m.Memory.Update(table, m.root, change)
}

// prepareDrops gives the edits that unregister their hold, and the catalog's spelling.
func (t *changedTable) prepareDrops(ctx context.Context, catalog reconcile.Catalog, edits []reconcile.Edit, hold bool) error {
	unregisters := func(edit reconcile.Edit) bool { return edit.To.Partition == "" }
	if !slices.ContainsFunc(edits, unregisters) {
		return nil
	}
	spelling, err := storedSpelling(ctx, catalog, t.name)
	if err != nil {
		return err
	}
	for i, edit := range edits {
		if !unregisters(edit) {
			continue
		}
		edits[i].Hold = hold
		stored := spelling(edit.From.Partition)
		if _, listed := t.back[stored]; stored != "" && !listed {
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

// markersLeft are those that the reports wrote on the table of an outcome.
func (u *Undo) markersLeft(o runner.Outcome) []string {
	i, found := slices.BinarySearchFunc(u.tables, o, func(t *changedTable, o runner.Outcome) int {
		return cmp.Or(strings.Compare(t.job.Name, o.Job), strings.Compare(t.name, o.Table))
	})
	if !found {
		return []string{}
	}
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(u.tables[i].markers)))...)
}
