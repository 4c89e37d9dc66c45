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

var mendedByFix = []reconcile.Reason{reconcile.ReasonMoved, reconcile.ReasonTwin, reconcile.ReasonSharedLocation, reconcile.ReasonMisspelt}

// survey is what the rows say beyond the findings.
type survey struct {
	// hasDirectory says that some directory fits the layout.
	hasDirectory bool
	// These are items, and all of them are of registered partitions.
	elsewhere, empty, incomplete []string
	// told are the findings that those items stand for, and fixable the reasons of which `fix` mends some.
	told    map[reconcile.Finding]bool
	fixable map[reconcile.Reason]bool
}

func (p *patient) survey() survey {
	s := survey{told: map[reconcile.Finding]bool{}, fixable: map[reconcile.Reason]bool{}}
	for row := range p.Rows {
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
			s.fixable[f.Reason] = s.fixable[f.Reason] || row.Fix != nil && slices.Contains(mendedByFix, f.Reason)
			if f.Reason == reconcile.ReasonConflict && row.Location != "" && row.Location != p.Location+"/"+f.Path {
				s.elsewhere, s.told[f] = append(s.elsewhere, f.Path+" is registered at "+row.Location), true
			}
		}
	}
	return s
}

// checkPartitions tells what a run would add, and what no later run will clear by itself.
func (p *patient) checkPartitions() {
	s := p.survey()
	var missing []string
	for _, added := range p.Added {
		missing = append(missing, added.Partition)
	}
	p.list(s.elsewhere,
		"directory holds data, but its partition points elsewhere, so a query for the partition misses those rows.",
		"directories hold data, but their partitions point elsewhere, so a query for one of them misses those rows.",
		Diagnosis{Check: "registered_elsewhere", Problem: true,
			Fix: "Move the files to the registered location, or point the partition here with ALTER TABLE ... PARTITION (...) SET LOCATION."})
	p.list(missing,
		"partition is written and ready, but not registered, so no query sees it.",
		"partitions are written and ready, but not registered, so no query sees them.",
		Diagnosis{Check: "missing", Problem: true, Fix: "To register what is ready, run:", Command: p.job.Command("", p.Table)})
	p.list(s.empty,
		"partition is registered but holds no data, so queries find no rows there.",
		"partitions are registered but hold no data, so queries find no rows there.",
		Diagnosis{Check: "empty", Problem: true,
			Fix: "If rows are due, have the writer write them again. If none are, give --allow-empty, or set the table property reconcile.allow-empty."})
	p.list(s.incomplete,
		"partition is registered but not complete, so queries may see only some of its rows.",
		"partitions are registered but not complete, so queries may see only some of their rows.",
		Diagnosis{Check: "waiting"})
	for _, meaning := range reconcile.Meanings() {
		findings := slices.DeleteFunc(slices.Clone(p.Findings), func(f reconcile.Finding) bool {
			return f.Reason != meaning.Reason || s.told[f] || !p.isWorthRelaying(f)
		})
		if len(findings) > 0 {
			p.add(p.relay(meaning, findings, s))
		}
	}
}

// list adds a diagnosis if there are any items. One and many follow their count.
func (p *patient) list(items []string, one, many string, d Diagnosis) {
	if len(items) > 0 {
		slices.Sort(items)
		d.Items, d.Detail = items, terminal.Count(len(items), one, many)
		p.add(d)
	}
}

// isWorthRelaying leaves out what is a run's own business, and what checkCommit has told.
func (p *patient) isWorthRelaying(f reconcile.Finding) bool {
	for _, problem := range p.Commit.Problems {
		if f.Reason == reconcile.ReasonBadProperty && strings.Contains(f.Detail, problem.Property) {
			return false
		}
	}
	return !f.Reason.Waits() && f.Reason != reconcile.ReasonPolicyNotRun && f.Reason != reconcile.ReasonUnmarked
}

func (p *patient) relay(meaning reconcile.Meaning, findings []reconcile.Finding, s survey) Diagnosis {
	d := Diagnosis{Check: string(meaning.Reason), Problem: meaning.Severity >= reconcile.SeverityProblem,
		Detail: fmt.Sprintf(meaning.Sentence[min(len(findings), 2)-1], terminal.Number(len(findings))) + "."}
	// A path says little of the table as a whole, or of two partitions.
	byDetail := meaning.State == "" && findings[0].Path == "." || meaning.Reason == reconcile.ReasonTwin || meaning.Reason == reconcile.ReasonSharedLocation
	for _, f := range findings {
		if byDetail {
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
		d.Fix, d.Command = d.Fix+" To see what can be mended without touching a file, run:", p.job.Command("fix", p.Table, "--dry-run")
	}
	return d
}
