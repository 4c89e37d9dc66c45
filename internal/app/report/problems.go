package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// These are the reasons of the problems that are no finding.
const (
	// ReasonFailed is a run that alone would exit 1, 3, 5 or 6.
	ReasonFailed reconcile.Reason = "failed"
	reasonDryRun reconcile.Reason = "dry_run"
)

// The events of --on-failure.
const (
	EventFailure     = "failure"
	EventImprovement = "improvement"
	EventRecovery    = "recovery"
)

const maxChatProblems = 3

// ProblemsOf gives what makes an outcome's verdict a problem, but for its failure.
func ProblemsOf(o runner.Outcome) []state.Problem {
	problems := problemFindings(o)
	if o.DryRun && o.Changes() > 0 {
		var planned changeCounts
		planned.add(o.Result)
		detail := "a run without --dry-run would " + planned.words(false)
		problems = append(problems, state.Problem{Reason: reasonDryRun, Path: ".", Detail: detail})
	}
	return problems
}

func problemFindings(o runner.Outcome) (problems []state.Problem) {
	for _, f := range o.Findings {
		if f.Class == reconcile.ClassProblem {
			problems = append(problems, state.ProblemOf(f))
		}
	}
	return problems
}

// FailureOf is the one problem that stands for whatever makes a table's run fail.
func FailureOf(o runner.Outcome) state.Problem {
	return state.Problem{Reason: ReasonFailed, Path: ".", Detail: trouble(o)}
}

// Alert is one message for --on-failure, about tables of one job.
type Alert struct {
	Event    string
	News     []state.News
	outcomes []runner.Outcome
}

// Alerts puts each table's news under its event. outcomes are by table.
func Alerts(news []state.News, outcomes map[string]runner.Outcome) []Alert {
	alerts := []Alert{{Event: EventFailure}, {Event: EventImprovement}, {Event: EventRecovery}}
	failure, improvement, recovery := &alerts[0], &alerts[1], &alerts[2]
	for _, n := range news {
		switch o := outcomes[n.Table]; {
		case len(n.Started) > 0:
			failure.Add(o, n)
		case n.Left > 0:
			improvement.Add(o, n)
		default:
			recovery.Add(o, n)
		}
	}
	return slices.DeleteFunc(alerts, func(a Alert) bool { return len(a.News) == 0 })
}

// Add takes in one table.
func (a *Alert) Add(o runner.Outcome, news state.News) {
	a.outcomes, a.News = append(a.outcomes, o), append(a.News, news)
}

// Document is the report of its tables, with the problems that started and ended.
func (a Alert) Document() Document {
	document := NewDocument(a.outcomes, false)
	for i, news := range a.News {
		document.Tables[i].ProblemsStarted = append([]state.Problem{}, news.Started...)
		document.Tables[i].ProblemsEnded = append([]state.Problem{}, news.Ended...)
	}
	return document
}

// Summary tells a chat.
func (a Alert) Summary() string {
	title := a.headline() + " " + terminal.Count(len(a.News), "table", "tables") + inJob(a.outcomes[0].Job)
	return chatList(title, a.Document().Tables, func(table Table) string {
		lines := describeSome(table.ProblemsStarted, maxChatProblems, describeStart)
		describe := func(p state.Problem) string { return describeEnd(p, table) }
		lines = append(lines, describeSome(table.ProblemsEnded, maxChatProblems, describe)...)
		if len(lines) == 1 {
			return Code(table.Table) + ": " + lines[0]
		}
		return Code(table.Table) + ":\n    " + strings.Join(lines, "\n    ")
	})
}

func (a Alert) headline() string {
	isFinding := func(p state.Problem) bool { return p.Reason != ReasonFailed }
	ofFindings := slices.ContainsFunc(a.News, func(n state.News) bool {
		return slices.ContainsFunc(n.Started, isFinding) || slices.ContainsFunc(n.Ended, isFinding)
	})
	switch {
	case a.Event == EventImprovement:
		return "reconcile finds fewer problems, but still some, in"
	case a.Event == EventFailure && ofFindings:
		return "reconcile finds new problems in"
	case a.Event == EventFailure:
		return "reconcile fails on"
	case ofFindings:
		return "reconcile has no more problems to report in"
	default:
		return "reconcile no longer fails on"
	}
}

func describeStart(p state.Problem) string {
	if p.Reason == ReasonFailed {
		return Code(p.Detail)
	}
	return Code(string(p.Reason)) + where(p, Code) + ": " + code(p.Detail, maxChatDetail)
}

// describeEnd never says "repaired", since a run knows only that it does not find the problem.
func describeEnd(p state.Problem, table Table) string {
	what := Code(string(p.Reason)) + where(p, Code)
	if p.Reason == ReasonFailed {
		what = "the failure"
	}
	_, hasWindow := table.Settings["since"]
	switch {
	case p.Now == state.Removed:
		return what + " no longer counts, since the job no longer has the table or skips it"
	case p.Now == state.Ending(reconcile.ClassNote):
		return what + " is still there, but is now only a note" + whyMilder(p, table)
	case p.Now == state.Ending(reconcile.ClassWaiting):
		return what + " is waiting again"
	case p.Reason == ReasonFailed:
		return "its run succeeds again"
	case hasWindow && p.Path != ".":
		return what + " is no longer found within the job's " + Code("since")
	default:
		return what + " is no longer found"
	}
}

func whyMilder(p state.Problem, table Table) string {
	for _, f := range table.Findings {
		if state.ProblemOf(f).Identity() == p.Identity() {
			return ": " + Code(f.Detail)
		}
	}
	return ", since it is on hold"
}

// where is empty for a problem of the whole table.
func where(p state.Problem, quote func(string) string) string {
	switch {
	case p.Series != "":
		return " in " + quote(p.Series)
	case p.Path == "." || p.Path == "" && p.Partition == "":
		return ""
	default:
		return " at " + quote(cmp.Or(p.Path, p.Partition))
	}
}

func describeSome(problems []state.Problem, limit int, describe func(state.Problem) string) (lines []string) {
	for _, p := range problems[:min(len(problems), limit)] {
		lines = append(lines, describe(p))
	}
	if more := len(problems) - limit; more > 0 {
		lines = append(lines, "and "+terminal.Number(more)+" more")
	}
	return lines
}
