package status

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/explain"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// problem is a partition that is not simply registered, or a directory that hides some.
type problem struct {
	grade
	Partition  string           `json:"partition"`
	Path       string           `json:"path"`
	Reason     reconcile.Reason `json:"reason,omitempty"`
	Detail     string           `json:"detail"`
	ReadyAt    moment           `json:"ready_at,omitzero"`
	Registered bool             `json:"registered,omitempty"`
	// Fixable says that `fix` would repair it.
	Fixable bool `json:"fixable,omitempty"`
}

func problemOf(row reconcile.Row) problem {
	p := problem{grade: gradeOf(row), Partition: row.Partition, Path: row.Path, Reason: row.Reason, Detail: row.Detail}
	p.Registered, p.Fixable = row.Registered, explain.Fixable(row, row.Reason)
	if row.State == reconcile.StateRegistered && len(row.Findings) > 0 {
		p.Reason, p.Detail = row.Findings[0].Reason, row.Findings[0].Detail
	}
	i := slices.IndexFunc(row.Findings, func(f reconcile.Finding) bool { return f.Reason == row.Reason })
	if i >= 0 {
		p.Path, p.ReadyAt = row.Findings[i].Path, moment{row.Findings[i].ReadyAt}
	}
	return p
}

// isUnlisted reports a registered partition that was not both located and listed, so that it could be empty or moved.
func isUnlisted(row reconcile.Row) bool {
	return row.State == reconcile.StateRegistered && (row.Contents == nil || row.Location == "")
}

// partitions yields the worst row of each partition, and then the directories above that hide some.
func partitions(rows iter.Seq[reconcile.Row]) iter.Seq[reconcile.Row] {
	return func(yield func(reconcile.Row) bool) {
		var worst reconcile.Row
		for row := range rows {
			same := row.Partition != "" && row.Identity == worst.Identity
			if !same && worst.State != "" && !yield(worst) {
				return
			}
			if !same || gradeOf(row).compare(gradeOf(worst)) > 0 {
				worst = row
			}
		}
		if worst.State != "" {
			yield(worst)
		}
	}
}

// tally counts a partition, or a directory above some.
func (p *picture) tally(row reconcile.Row) {
	p.Counts[stateOf(row.State)]++
	if isUnlisted(row) {
		p.Unlisted++
	}
}

// collectProblems fills in the problems, and the findings that no problem covers.
func (p *picture) collectProblems(troubled []reconcile.Row, findings []reconcile.Finding, schema *partition.Schema) {
	slices.SortFunc(troubled, func(a, b reconcile.Row) int {
		return cmp.Or(gradeOf(b).compare(gradeOf(a)), newestFirst(a, b, schema))
	})
	told := map[reconcile.Finding]bool{}
	for _, row := range troubled {
		for _, f := range row.Findings {
			told[f] = f.Reason == row.Reason || f.State() == row.State
		}
		p.Problems = append(p.Problems, problemOf(row))
	}
	p.Findings = slices.DeleteFunc(append(p.Findings, findings...), func(f reconcile.Finding) bool { return told[f] })
}

func newestFirst(a, b reconcile.Row, schema *partition.Schema) int {
	order := cmp.Or(b.Start.Compare(a.Start), len(a.Values)-len(b.Values))
	if order != 0 || a.Values == nil {
		return cmp.Or(order, strings.Compare(b.Path, a.Path))
	}
	return schema.Compare(b.Values, a.Values)
}
