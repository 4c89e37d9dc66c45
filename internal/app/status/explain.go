package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// section says what is wrong in one way, and what to do about it. The text and the page both draw it.
type section struct {
	appearance appearance
	Headline   string
	// Entries are the first few, and More counts the others.
	Entries         []entry
	More            int
	Advice, Command string
}

// entry is one line of a section. Of several in a row with the same Detail, only the last has it.
type entry struct{ Name, Aside, Detail string }

// sections are worst first.
func (p *picture) sections() []section {
	var sections []section
	for _, of := range worstFirst() {
		if of == gap && p.Counts[gap] > 0 {
			sections = append(sections, p.explainGaps())
		}
		var plain, begun []problem
		for _, problem := range p.Problems {
			if _, differs := ifRegistered[of]; problem.State == of && differs && problem.Registered {
				begun = append(begun, problem)
			} else if problem.State == of {
				plain = append(plain, problem)
			}
		}
		if len(begun) > 0 {
			sections = append(sections, p.explain(ifRegistered[of], begun))
		}
		if len(plain) > 0 {
			sections = append(sections, p.explain(appearances[of], plain))
		}
	}
	return append(sections, p.explainFindings()...)
}

func (p *picture) explain(l appearance, problems []problem) section {
	s := section{appearance: l, Headline: terminal.Count(len(problems), l.one, l.many) + "."}
	s.setEntries(problems)
	s.Advice, s.Command = p.advise(problems)
	return s
}

func (s *section) setEntries(problems []problem) {
	shown := problems[:terminal.Shown(len(problems))]
	s.More = len(problems) - len(shown)
	for i, p := range shown {
		e := entry{Name: cmp.Or(p.Partition, p.Path)}
		if e.Name == "." {
			e.Name = "the table"
		}
		if p.Partition != "" && p.Path != "" && p.Path != p.Partition {
			e.Aside = "at " + p.Path
		}
		if !p.ReadyAt.IsZero() {
			e.Aside = strings.TrimSpace(e.Aside + "  ready at " + p.ReadyAt.String())
		}
		if p.Reason != "" && (i == len(shown)-1 || shown[i+1].Detail != p.Detail) {
			e.Detail = p.Detail
		}
		s.Entries = append(s.Entries, e)
	}
}

// advise gives the command that repairs some of the problems, which are all in one state.
func (p *picture) advise(problems []problem) (advice, command string) {
	if slices.ContainsFunc(problems, func(p problem) bool { return p.Fixable }) {
		return "To see what can be mended without touching a file, run:", p.job.Command("fix", p.Table, "--dry-run")
	}
	// A problem with no reason is one that a run would repair.
	if !slices.ContainsFunc(problems, func(p problem) bool { return p.Reason == "" }) {
		return "", ""
	}
	limit := p.job.Options.MaxAdd
	switch {
	case limit != nil && p.Counts[missing] > *limit:
		return fmt.Sprintf("A run refuses the table under --max-add %d. To register all that is ready, run:", *limit),
			p.job.Command("", p.Table, "--max-add", strconv.Itoa(p.Counts[missing]))
	case problems[0].State == unmarked:
		advice = "To write the markers that are due, run:"
	case problems[0].State == dangling:
		advice = "To unregister what has no directory, run:"
	default:
		advice = "To register what is ready, run:"
	}
	return advice, p.job.Command("", p.Table)
}

func (p *picture) explainGaps() section {
	name := p.Unit.String()
	s := section{appearance: appearances[gap], Headline: terminal.Count(p.Counts[gap], name+" has", name+"s have") +
		" no directory and no partition: the writer never delivered. No run can mend that, so look at the job that writes the table."}
	var stretches []problem
	for _, c := range slices.Backward(p.Cells) {
		if c.State == gap {
			stretches = append(stretches, problem{Path: c.stretch(p.Unit)})
		}
	}
	s.setEntries(stretches)
	return s
}

// explainFindings gives a section to each reason that decides no partition's state.
func (p *picture) explainFindings() (sections []section) {
	for _, meaning := range reconcile.Meanings() {
		fixable := p.hasFix && meaning.Reason == reconcile.ReasonMisspelt
		var problems []problem
		for _, f := range p.Findings {
			if f.Reason == meaning.Reason {
				problems = append(problems, problem{Path: f.Path, Reason: f.Reason, Detail: f.Detail, Fixable: fixable})
			}
		}
		if len(problems) == 0 {
			continue
		}
		s := section{appearance: note, Headline: fmt.Sprintf(meaning.Sentence[min(len(problems), 2)-1], terminal.Number(len(problems))) + "."}
		if meaning.Class == reconcile.ClassProblem || p.nothingFits() {
			s.appearance = otherProblem
		}
		s.setEntries(problems)
		s.Advice, s.Command = p.advise(problems)
		sections = append(sections, s)
	}
	return sections
}

// legend has the states that the drawing has or could soon have, best first.
func (p *picture) legend() (states []state) {
	for s := registered; s < stateCount; s++ {
		if p.Counts[s] > 0 || !appearances[s].rare && (s != gap || p.Unit != calendar.None) {
			states = append(states, s)
		}
	}
	return states
}

// caveats say what the drawing leaves out, and which directories were not listed.
func (p *picture) caveats() (lines []string) {
	say := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	about := p.about
	if len(about.otherKeys) > 0 {
		say("A cell shows the worst of its partitions over every %s, and is a gap only if it has none; --where %s=... draws one value.",
			strings.Join(about.otherKeys, " and "), about.otherKeys[0])
	} else if about.finer {
		say("A cell shows the worst of its %s's partitions, and is a gap only if it has none.", p.Unit)
	}
	if about.noGaps {
		say("Gaps are not drawn, because --where leaves out some times.")
	}
	if about.earlierDays > 0 {
		say("Not drawn: %s with data (--days %d draws all).", terminal.Count(about.earlierDays, "earlier day", "earlier days"), p.request.Days+about.earlierDays)
	}
	if about.untimed > 0 {
		say("Not drawn: %s whose values spell no time, or one that is days ahead.", terminal.Count(about.untimed, "partition", "partitions"))
	}
	if p.Unlisted > 0 {
		where := ""
		if p.Unit != calendar.None && about.drawnUnlisted == 0 {
			where = " outside the drawing"
		} else if about.drawnUnlisted == p.Unlisted {
			where = " in the drawing"
		} else if p.Unit != calendar.None {
			where = fmt.Sprintf(" (%s in the drawing)", terminal.Number(about.drawnUnlisted))
		}
		say("Not looked into: %s%s, which could be empty or moved; doctor checks them all.",
			terminal.Count(p.Unlisted, "registered partition", "registered partitions"), where)
	}
	return lines
}

// conclusion sums the table up.
func (p *picture) conclusion() []string {
	var lines []string
	switch {
	case p.nothingFits():
		lines = append(lines, "No directory fits the table's layout, so queries see none of what is there.")
	case p.State == nothing:
		lines = append(lines, "No directory and no partition is in scope: the writer has delivered nothing there.")
	case p.State == registered:
		lines = append(lines, terminal.Count(p.Counts[registered], "partition is", "partitions are")+" registered, and none is missing.")
	default:
		lines = append(lines, "In all: "+formatCounts(p.Counts)+".")
	}
	if p.about.silence > 0 {
		lines = append(lines, fmt.Sprintf("The latest %s is %s, which ended %s ago. If later data is due, the writer has not delivered it.",
			p.Unit, p.Unit.Format(p.about.latest), duration.Words(p.about.silence)))
	}
	return lines
}
