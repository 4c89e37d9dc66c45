package status

import (
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// picture is one table's part of the report.
type picture struct {
	Table string `json:"table"`
	// Job is set for an entry of the settings file's jobs.
	Job      string            `json:"job,omitempty"`
	Owner    string            `json:"owner,omitempty"`
	Location string            `json:"location"`
	Status   reconcile.Status  `json:"status"`
	Refused  reconcile.Refusal `json:"refused"`
	Error    string            `json:"error"`
	// State is the worst that Counts has.
	State state `json:"state"`
	// Counts are of the problems and registered partitions in scope, and of the gaps that are drawn.
	Counts map[state]int `json:"counts"`
	// Unlisted counts the registered partitions whose directories were not listed.
	Unlisted int `json:"not_looked_into,omitempty"`
	// Latest is when the latest registered partition ends.
	Latest moment `json:"latest_partition,omitzero"`
	// Unit is the length of a cell, or None where the partitions are shown in groups.
	Unit  calendar.Unit `json:"unit"`
	Cells []cell        `json:"cells"`
	// Problems are sorted worst first, and then newest first.
	Problems []problem `json:"problems"`
	// Findings are those of the run that gave no problem.
	Findings []reconcile.Finding `json:"findings"`
	// Partitions are those of Request.Partition.
	Partitions []portrait `json:"partitions,omitzero"`
	// Repairs are newest first.
	Repairs []repair `json:"repairs,omitempty"`

	request         Request
	job             settings.Job
	skipped, failed bool
	// filtered says that filters other than Request.Partition may hide something.
	filtered bool
	// hasFix says that `fix` would change some partition.
	hasFix bool
	groups []group
	// ungrouped counts the partitions of the groups that are left out.
	ungrouped int
	about     caveats
}

// moment is a time that is left out of JSON if its year has no four-digit form.
type moment struct{ time.Time }

func (m moment) IsZero() bool { return m.Time.IsZero() || m.Year() < 0 || m.Year() > 9999 }

func draw(table reconcile.Inspection, request Request) *picture {
	p := &picture{request: request, Counts: map[state]int{}, Cells: []cell{}, Problems: []problem{}, Findings: []reconcile.Finding{}}
	for _, s := range worstFirst() {
		p.Counts[s] = 0
	}
	p.Owner, p.Latest = table.Definition.Owner, moment{table.LatestPartition}
	schema, err := partition.SchemaOf(table.Definition.Keys)
	if err != nil || table.Rows == nil {
		return p
	}
	line := newTimeline(p, table)
	var troubled []reconcile.Row
	for row := range partitions(table) {
		p.tally(row)
		line.take(row)
		if row.State != reconcile.StateRegistered {
			troubled = append(troubled, row)
		}
	}
	p.collectProblems(troubled, table.Findings, schema)
	p.Unit = line.unit()
	if p.Unit == calendar.None {
		p.about = caveats{}
		p.groupByFirstKey(table, schema)
	} else {
		line.layOut(schema.Keys)
	}
	if request.Partition != "" {
		p.Partitions = portray(table)
	}
	for s, count := range p.Counts {
		if count > 0 {
			p.State = max(p.State, s)
		}
	}
	return p
}

// conclude adds the job, and how the table's run ended.
func (p *picture) conclude(job settings.Job, outcome runner.Outcome) {
	p.Table, p.Location, p.job = outcome.Table, outcome.Location, job
	p.Status, p.Refused, p.Error = outcome.Status, outcome.Refused, outcome.Error
	p.skipped, p.failed = outcome.Skipped(), outcome.Err != nil
	p.filtered = len(job.Options.Where) > 0 || job.Options.Since != "" || job.Options.Until != ""
	if job.Name != settings.DefaultJob {
		p.Job = job.Name
	}
}

// label tells apart the pictures of a table that two jobs have.
func (p *picture) label() string {
	if p.Job == "" {
		return p.Table
	}
	return p.Table + " (" + p.Job + ")"
}

func (p *picture) isStale() bool {
	return slices.ContainsFunc(p.Findings, func(f reconcile.Finding) bool { return f.Reason == reconcile.ReasonStale })
}

// nothingFits reports a tree that has entries, none of which is a partition's directory.
func (p *picture) nothingFits() bool {
	return p.State == nothing && slices.ContainsFunc(p.Findings, func(f reconcile.Finding) bool {
		return f.Reason == reconcile.ReasonStray || f.Reason == reconcile.ReasonBadValue
	})
}

// hasOtherProblem reports what needs a person, though no partition's state shows it.
func (p *picture) hasOtherProblem() bool {
	return p.isStale() || p.nothingFits() ||
		slices.ContainsFunc(p.Findings, func(f reconcile.Finding) bool { return f.Class == reconcile.ClassProblem })
}

// isOnlyFilling reports a live table whose one flaw is that its latest cell is still being written.
func (p *picture) isOnlyFilling() bool {
	first := slices.IndexFunc(p.Cells, func(c cell) bool { return c.State != registered && c.State != dropped })
	return p.State == waiting && len(p.Problems) == p.Counts[waiting]+p.Counts[dropped] && first >= 0 && first == len(p.Cells)-1 &&
		p.Cells[first].Partitions >= p.Counts[waiting] && p.about.silence == 0
}

// rank is higher for a worse table. One that failed or was refused is worst, and one that a glob skipped is best.
func (p *picture) rank() int {
	switch {
	case p.skipped:
		return -1
	case p.failed:
		return int(stateCount) + 1
	case p.Status == reconcile.StatusRefused:
		return int(stateCount)
	case p.hasOtherProblem():
		return int(max(p.State, gap))
	case p.isOnlyFilling(), p.State == dropped:
		return int(registered)
	}
	return int(p.State)
}

func (p *picture) needsAttention() bool { return p.rank() > int(registered) }

// appearance is how the table as a whole is shown.
func (p *picture) appearance() appearance {
	switch {
	case p.skipped:
		return appearances[nothing]
	case p.failed || p.Status == reconcile.StatusRefused:
		return appearances[unreadable]
	case p.hasOtherProblem() && p.State < gap:
		return otherProblem
	}
	return appearances[p.State]
}
