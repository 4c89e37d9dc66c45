// Package fix mends the registrations that a run may not change. It touches no file.
package fix

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Fixer says which of the rules' fixes to make.
type Fixer struct {
	// Max refuses a table that needs more.
	Max int
	// Scripted plans for someone who will run the statements.
	Scripted bool
	// Only, if set, picks among them.
	Only func(reconcile.Edit) bool
}

// Work is the runner's. The findings of its result are what is left for a person.
func (f Fixer) Work(ctx context.Context, servers connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
	var catalog reconcile.Catalog = servers.Catalog
	if f.Scripted {
		catalog = hiveql.Scripted(catalog)
	}
	seen, err := reconcile.Inspect(ctx, catalog, servers.Storage, table, options, reconcile.Depth{Locations: true})
	result := seen.Result
	result.Added, result.Marked, result.Dropped = []reconcile.Change{}, []string{}, []reconcile.Change{}
	result.Findings = forAPerson(result.Findings)
	if err != nil || result.Status == reconcile.StatusRefused {
		return result, err
	}

	edits, declined, err := f.choose(seen)
	if err != nil {
		return result, err
	}
	if len(edits) > f.Max {
		result.Status, result.Refused = reconcile.StatusRefused, reconcile.RefusedTooManyFixes
		result.Error = fmt.Sprintf("%s to fix, and --max-fix is %d; if the table should be where it is, review them with --dry-run --max-fix %d",
			terminal.Count(len(edits), "partition is", "partitions are"), f.Max, len(edits))
		return result, nil
	}
	if len(edits) > 0 {
		var amended reconcile.Result
		amended, err = reconcile.Amend(ctx, servers.Catalog, servers.Storage, table, edits, options)
		result.Edited, declined = amended.Edited, append(declined, amended.Findings...)
		if amended.Status != reconcile.StatusOK {
			result.Status, result.Refused, result.Error = amended.Status, amended.Refused, amended.Error
		}
	}
	result.Findings = append(unmended(result.Findings, result.Edited), declined...)
	if result.Status == reconcile.StatusOK && slices.ContainsFunc(declined, isRejection) {
		result.Status, result.Error = reconcile.StatusPartial, "SQL cannot make every fix: use --metastore, without --hiveserver or --output sql"
	}
	return result, err
}

// choose parts the fixes to make from those that the way to the catalog does not allow.
func (f Fixer) choose(seen reconcile.Inspection) (edits []reconcile.Edit, declined []reconcile.Finding, err error) {
	var names []string
	for row := range seen.Rows {
		if row.Registered && seen.Definition.ChangesBySQL {
			names = append(names, row.Partition)
		}
		if seen.Definition.ChangesBySQL && row.Registered && row.Location == "" && slices.ContainsFunc(row.Findings, isSpelling) {
			declined = append(declined, reconcile.Finding{Reason: reconcile.ReasonRejected, Partition: row.Partition,
				Detail: "SQL cannot tell it from its other spelling, not even to read its location"})
		}
		if row.Fix != nil && (f.Only == nil || f.Only(*row.Fix)) {
			edits = append(edits, *row.Fix)
		}
	}
	if !seen.Definition.ChangesBySQL {
		return edits, nil, nil
	}
	registered, err := hiveql.NewRegistry(seen.Definition.Keys, names)
	if err != nil {
		return nil, nil, err
	}
	var possible []reconcile.Edit
	for _, edit := range edits {
		if why := beyondSQL(edit, registered); why != "" {
			declined = append(declined, reconcile.Finding{Reason: reconcile.ReasonRejected, Partition: edit.From.Partition, Detail: why})
		} else {
			possible = append(possible, edit)
		}
	}
	return possible, declined, nil
}

func beyondSQL(edit reconcile.Edit, registered *hiveql.Registry) string {
	if isMove(edit) {
		return registered.Unnameable(edit.From.Partition)
	}
	return "SQL cannot tell it from " + edit.To.Partition + ", and a DROP PARTITION could take both"
}

func isMove(edit reconcile.Edit) bool { return edit.From.Partition == edit.To.Partition }

func isSpelling(f reconcile.Finding) bool {
	return f.Reason == reconcile.ReasonTwin || f.Reason == reconcile.ReasonMisspelt
}

func isRejection(f reconcile.Finding) bool { return f.Reason == reconcile.ReasonRejected }

// forAPerson leaves out what a run sees to, unless that is what keeps a moved partition from being fixed.
func forAPerson(findings []reconcile.Finding) []reconcile.Finding {
	waits := map[string]string{}
	for _, f := range findings {
		if f.Reason.Waits() || f.Reason == reconcile.ReasonHeld {
			waits[f.Path] = f.Detail
		}
	}
	kept := []reconcile.Finding{}
	for _, f := range findings {
		if why := waitAbove(waits, f.Path); f.Reason == reconcile.ReasonMoved && why != "" {
			f.Detail = "its location is gone, but its directory is not ready to take its place: " + why
		}
		if f.Reason.Meaning().Severity >= reconcile.SeverityProblem || f.Reason == reconcile.ReasonUnchecked {
			kept = append(kept, f)
		}
	}
	return kept
}

func waitAbove(waits map[string]string, directory string) string {
	for waits[directory] == "" && directory != path.Dir(directory) {
		directory = path.Dir(directory)
	}
	return waits[directory]
}

// unmended takes out the findings that the edits have put right. A move leaves a wrong spelling to the next fix.
func unmended(findings []reconcile.Finding, edits []reconcile.Edit) []reconcile.Finding {
	moved, renamed := map[string]bool{}, map[string]bool{}
	for _, edit := range edits {
		if isMove(edit) {
			moved[edit.From.Partition] = true
		} else if !edit.Keep {
			renamed[edit.From.Partition], renamed[edit.To.Partition] = true, true
		}
	}
	return slices.DeleteFunc(findings, func(f reconcile.Finding) bool {
		return renamed[f.Partition] || moved[f.Partition] && f.Reason != reconcile.ReasonMisspelt
	})
}
