package status

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/explain"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// section says what is wrong in one way, and what to do about it. The text and the page both draw it.
type section struct {
	mark
	Headline string
	// Entries are the first few, and More counts the others.
	Entries []entry
	More    int
	// Command is set for every problem. Unless it repairs, it only shows more.
	Advice, Command string
	repairs         bool
}

// entry is one line of a section, and has no Name if it is about the table.
// Of several in a row with the same Detail, only the last has it.
type entry struct{ Name, Aside, Detail string }

// sections are worst first.
func (p *picture) sections() (sections []section) {
	for _, topic := range p.topics {
		s := section{mark: markOfTopic(topic), Headline: topic.Headline()}
		s.setEntries(topic.Findings)
		s.Advice, s.Command = p.repair(topic)
		s.repairs = s.Command != ""
		if !s.repairs && topic.Class == reconcile.ClassProblem {
			s.Advice, s.Command = p.lookFurther(topic)
		}
		sections = append(sections, s)
	}
	if s := p.explainHoles(); len(s.Entries) > 0 {
		sections = append(sections, s)
	}
	return sections
}

func (s *section) setEntries(findings []reconcile.Finding) {
	shown := findings[:terminal.Shown(len(findings))]
	s.More = len(findings) - len(shown)
	for i, f := range shown {
		e := entry{Name: cmp.Or(f.Series, f.Partition, f.Path)}
		if e.Name == "." {
			e.Name = ""
		}
		var asides []string
		if f.Partition != "" && f.Path != "" && f.Path != "." && f.Path != f.Partition {
			asides = append(asides, "at "+f.Path)
		}
		if at := (moment{f.ReadyAt}); !at.IsZero() {
			asides = append(asides, "ready at "+at.String())
		}
		if at := (moment{f.ProblemAt}); !at.IsZero() && f.Class == reconcile.ClassWaiting {
			asides = append(asides, "becomes a problem at "+at.String())
		}
		e.Aside = strings.Join(asides, "  ")
		if i == len(shown)-1 || shown[i+1].Detail != f.Detail {
			e.Detail = f.Detail
		}
		s.Entries = append(s.Entries, e)
	}
}

func (p *picture) repair(topic explain.Topic) (advice, command string) {
	limit := p.job.Options.MaxAdd
	if topic.Due == reconcile.StateMissing && limit != nil && len(topic.Findings) > *limit {
		return "A run refuses the table under --max-add " + strconv.Itoa(*limit) + ". To register all that is ready, run:",
			p.command("", "--max-add", strconv.Itoa(len(topic.Findings)))
	}
	return topic.Repair(p.command)
}

// lookFurther gives the next step for a problem that no command repairs.
func (p *picture) lookFurther(topic explain.Topic) (advice, command string) {
	switch first := topic.Findings[0]; {
	case topic.Reason == reconcile.ReasonStale || topic.Reason == reconcile.ReasonGap:
		return "Once the writer has delivered, register its data:", p.command("")
	case first.Partition != "":
		return "To see its location and files, run:", p.command("status", "--partition", first.Partition)
	}
	return p.consultDoctor()
}

func (p *picture) consultDoctor() (advice, command string) {
	return "To check the set-up and the whole table, run:", p.command("doctor")
}

// explainHoles tells of the units with no partition that the core has no finding for, such as weekends.
func (p *picture) explainHoles() section {
	var stretches []reconcile.Finding
	units := 0
	for _, c := range slices.Backward(p.Cells) {
		if c.State == gap && c.Partitions == 0 && c.Class == reconcile.ClassNote && c.Reason != reconcile.ReasonStale {
			stretches = append(stretches, reconcile.Finding{Path: c.stretch(p.Unit)})
			units += c.units(p.Unit)
		}
	}
	name := p.Unit.String()
	s := section{mark: markOf(gap, reconcile.ClassNote)}
	s.Headline = terminal.Count(units, name+" has", name+"s have") +
		" no directory and no partition. If data was due, check the job that writes the table."
	s.setEntries(stretches)
	return s
}
