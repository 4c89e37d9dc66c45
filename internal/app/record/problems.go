package record

import (
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Run is a run of a job, or a part of one, as its listeners are to hear of it.
type Run struct {
	Job      settings.Job
	Told     state.Told
	Outcomes []runner.Outcome
	// Selection is nil if the run cannot tell which tables the job no longer has.
	Selection *runner.Selection
}

// ForOutput claims the problems that --quiet is to print.
// A terminal, and a run with other hooks, are not the cron job whose mail is owed.
func (r Run) ForOutput(isTerminal bool) *state.Claim {
	name := []string{"output"}
	if isTerminal {
		name = []string{"terminal"}
	}
	for _, target := range r.Job.OnFailure {
		name = append(name, string(target))
	}
	// The report has no findings of a run that an error ended.
	r.Outcomes = slices.DeleteFunc(slices.Clone(r.Outcomes), func(o runner.Outcome) bool { return o.Err != nil })
	claim, _ := r.take(r.Told.Listener(state.DailyTogether, name...), false)
	return claim
}

// ForLog claims the problems that the daemon is to log.
func (r Run) ForLog() *state.Claim {
	claim, _ := r.take(r.Told.Listener(state.Daily, "log"), false)
	return claim
}

// take also returns the latest outcome of each table. The output and the log have every failure anyway.
func (r Run) take(listener state.Listener, withFailures bool) (*state.Claim, map[string]runner.Outcome) {
	var sightings []state.Sighting
	latest := map[string]runner.Outcome{}
	outcomes := slices.Concat(r.Outcomes, r.removed(listener))
	for _, o := range outcomes {
		if o.Interrupted() {
			continue
		}
		problems := report.ProblemsOf(o)
		if withFailures && o.Troubled() {
			problems = append(problems, report.FailureOf(o))
		}
		sightings = append(sightings, state.Sighting{Table: o.Table, At: o.Ended, Problems: problems, Ending: endingBy(o)})
		latest[o.Table] = o
	}
	if len(sightings) == 0 {
		return nil, nil
	}
	began, _ := report.Span(outcomes)
	return listener.Take(sightings, began), latest
}

// removed gives an outcome for each troubled table that the job no longer has.
// A glob whose listing works again is one of those.
func (r Run) removed(listener state.Listener) (outcomes []runner.Outcome) {
	if r.Selection == nil || r.Selection.Incomplete {
		return nil
	}
	var tables []string
	for _, target := range r.Selection.Targets {
		tables = append(tables, target.Name)
	}
	for _, table := range listener.Missing(tables) {
		o := runner.NewOutcome(r.Job, runner.Target{Name: table})
		o.Status, o.Removed, o.Started, o.Ended = reconcile.StatusOK, true, time.Now(), time.Now()
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// endingBy says what has become of a problem that the outcome does not have.
func endingBy(o runner.Outcome) func(state.Problem) state.Ending {
	var index *findingIndex
	return func(p state.Problem) state.Ending {
		if index == nil {
			index = indexFindings(o.Findings)
		}
		switch {
		case o.Removed && !settings.IsGlob(o.Table) || o.Skipped() && o.Verdict() != reconcile.ClassProblem:
			return state.Removed
		case p.Reason == report.ReasonFailed:
			return state.Ending(reconcile.ClassOK)
		case !sawTable(o, index):
			return ""
		default:
			return index.endingOf(p)
		}
	}
}

// sawTable counts a run that is partial only for the directories that it names.
func sawTable(o runner.Outcome, findings *findingIndex) bool {
	return o.Err == nil && (o.Status == reconcile.StatusOK || o.Status == reconcile.StatusPartial && findings.namesFailure)
}

// findingIndex finds what stands where a problem stood.
type findingIndex struct {
	classes map[state.Identity]reconcile.Class
	// unseen and held are by path.
	unseen, held map[string]bool
	namesFailure bool
}

func indexFindings(findings []reconcile.Finding) *findingIndex {
	x := &findingIndex{classes: map[state.Identity]reconcile.Class{}, unseen: map[string]bool{}, held: map[string]bool{}}
	for _, f := range findings {
		p := state.ProblemOf(f)
		x.classes[p.Identity()] = f.Class
		x.unseen[p.Path] = x.unseen[p.Path] || f.Reason == reconcile.ReasonUnreadable || f.Reason == reconcile.ReasonUnchecked
		x.held[p.Path] = x.held[p.Path] || f.Reason == reconcile.ReasonHeld
		x.namesFailure = x.namesFailure || f.Reason == reconcile.ReasonUnreadable || f.Reason == reconcile.ReasonRejected
	}
	return x
}

func (x *findingIndex) endingOf(p state.Problem) state.Ending {
	switch class := x.classes[p.Identity()]; {
	case class != "":
		return state.Ending(class)
	case atOrAbove(x.held, p.Path):
		return state.Ending(reconcile.ClassNote)
	case atOrAbove(x.unseen, p.Path):
		return ""
	default:
		return state.Ending(reconcile.ClassOK)
	}
}

func atOrAbove(paths map[string]bool, path string) bool {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if paths[path[:end]] {
			return true
		}
	}
	return paths["."]
}
