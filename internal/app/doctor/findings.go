package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const dropSafely = "Point each partition that is to go at an empty directory (ALTER TABLE ... PARTITION (...) SET LOCATION) before you drop it, " +
	"because DROP PARTITION deletes the location of a managed or purging table."

var repairedByFix = []reconcile.Reason{reconcile.ReasonMoved, reconcile.ReasonTwin, reconcile.ReasonSharedLocation, reconcile.ReasonMisspelt}

// survey is what the rows say beyond the findings.
type survey struct {
	// hasDirectory says that some directory fits the layout.
	hasDirectory bool
	// These are the Items of three diagnoses about registered partitions.
	elsewhere, empty, incomplete []string
	// covered has the findings that those items already report.
	// fixable has the reasons for which `fix` would repair some partition.
	covered map[reconcile.Finding]bool
	fixable map[reconcile.Reason]bool
}

func (e *examination) survey() survey {
	s := survey{covered: map[reconcile.Finding]bool{}, fixable: map[reconcile.Reason]bool{}}
	for row := range e.Rows {
		s.hasDirectory = s.hasDirectory || row.Path != ""
		if !row.Registered {
			continue
		}
		switch row.State {
		case reconcile.StateEmpty:
			s.empty = append(s.empty, row.Partition)
		case reconcile.StateWaiting:
			s.incomplete = append(s.incomplete, row.Partition+": "+row.Detail)
		}
		for _, f := range row.Findings {
			s.fixable[f.Reason] = s.fixable[f.Reason] || row.Fix != nil && slices.Contains(repairedByFix, f.Reason)
			if f.Reason == reconcile.ReasonConflict && row.Location != "" && row.Location != e.Location+"/"+f.Path {
				s.elsewhere, s.covered[f] = append(s.elsewhere, f.Path+" is registered at "+row.Location), true
			}
		}
	}
	return s
}

// checkPartitions tells what a run would add, and what no later run will clear by itself.
func (e *examination) checkPartitions() {
	s := e.survey()
	var missing []string
	for _, added := range e.Added {
		missing = append(missing, added.Partition)
	}
	e.addItems(s.elsewhere,
		"directory holds data, but its partition points elsewhere, so a query for the partition misses those rows.",
		"directories hold data, but their partitions point elsewhere, so a query for one of them misses those rows.",
		Diagnosis{Check: "registered_elsewhere", Problem: true,
			Fix: "Move the files to the registered location, or point the partition here with ALTER TABLE ... PARTITION (...) SET LOCATION."})
	e.addItems(missing,
		"partition is written and ready, but not registered, so no query sees it.",
		"partitions are written and ready, but not registered, so no query sees them.",
		Diagnosis{Check: "missing", Problem: true, Fix: "To register what is ready, run:", Command: e.job.Command("", e.Table)})
	e.addItems(s.empty,
		"partition is registered but holds no data, so queries find no rows there.",
		"partitions are registered but hold no data, so queries find no rows there.",
		Diagnosis{Check: "empty", Problem: true,
			Fix: "If rows are due, have the writer write them again. If none are, give --allow-empty, or set the table property reconcile.allow-empty."})
	e.addItems(s.incomplete,
		"partition is registered but not complete, so queries may see only some of its rows.",
		"partitions are registered but not complete, so queries may see only some of their rows.",
		Diagnosis{Check: "waiting"})
	for _, meaning := range reconcile.Meanings() {
		findings := slices.DeleteFunc(slices.Clone(e.Findings), func(f reconcile.Finding) bool {
			return f.Reason != meaning.Reason || s.covered[f] || !e.isWorthRelaying(f)
		})
		if len(findings) > 0 {
			e.add(e.relay(meaning, findings, s))
		}
	}
}

// addItems adds a diagnosis if there are any items. One and many follow their count.
func (e *examination) addItems(items []string, one, many string, d Diagnosis) {
	if len(items) > 0 {
		slices.Sort(items)
		d.Items, d.Detail = items, terminal.Count(len(items), one, many)
		e.add(d)
	}
}

// isWorthRelaying leaves out waits, findings about a run's own commits, and what checkCommit has reported.
func (e *examination) isWorthRelaying(f reconcile.Finding) bool {
	for _, problem := range e.Commit.Problems {
		if f.Reason == reconcile.ReasonBadProperty && strings.Contains(f.Detail, problem.Property) {
			return false
		}
	}
	return !f.Reason.Waits() && f.Reason != reconcile.ReasonPolicyNotRun && f.Reason != reconcile.ReasonUnmarked
}

func (e *examination) relay(meaning reconcile.Meaning, findings []reconcile.Finding, s survey) Diagnosis {
	d := Diagnosis{Check: string(meaning.Reason),
		Detail: fmt.Sprintf(meaning.Sentence[min(len(findings), 2)-1], terminal.Number(len(findings))) + "."}
	// A finding about the whole table, or about two partitions, is shown by its detail: its path says little.
	byDetail := meaning.State == "" && findings[0].Path == "." || meaning.Reason == reconcile.ReasonTwin || meaning.Reason == reconcile.ReasonSharedLocation
	for _, f := range findings {
		d.Problem = d.Problem || f.Class == reconcile.ClassProblem
		if meaning.State == reconcile.StateUnsound {
			d.Items = append(d.Items, f.Path+": "+f.Detail) // it names the files
		} else if byDetail {
			d.Items = append(d.Items, f.Detail)
		} else {
			d.Items, d.Fix = append(d.Items, f.Path), findings[0].Path+": "+findings[0].Detail+"."
		}
	}
	switch meaning.Reason {
	case reconcile.ReasonTwin:
		d.Check, d.Fix = "twins", "Gather the files in one directory, and keep the one partition that points there. "+dropSafely
	case reconcile.ReasonSharedLocation:
		d.Fix = "Give each partition a directory of its own, or keep only one. " + dropSafely
	case reconcile.ReasonDangling:
		d.Detail += " Hive finds no rows there, and Trino fails every query that touches one."
	case reconcile.ReasonStray:
		if !s.hasDirectory {
			d.Problem = true
			d.Detail += " Nothing else in the table's directory does, so no run will register anything."
		}
	}
	if s.fixable[meaning.Reason] {
		d.Fix, d.Command = d.Fix+" To see what can be mended without touching a file, run:", e.job.Command("fix", e.Table, "--dry-run")
	}
	return d
}
