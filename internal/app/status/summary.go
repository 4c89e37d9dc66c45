package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/explain"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// namedSeries is how many series a summary names for one reason.
const namedSeries = 2

// summary is the table's one line. That of a troubled table has only its problems.
func (p *picture) summary() string {
	switch {
	case p.failed:
		return "failed"
	case p.skipped && !p.isTroubled():
		return fmt.Sprintf("skipped (%s)", p.Refused)
	case p.Status == reconcile.StatusRefused:
		return fmt.Sprintf("refused (%s)", p.Refused)
	case !p.isTroubled():
		return cmp.Or(p.inAll(), "no partitions")
	}
	problems := slices.DeleteFunc(slices.Clone(p.topics), func(t explain.Topic) bool { return t.Class != reconcile.ClassProblem })
	return cmp.Or(strings.Join(formatTopics(problems), ", "), string(p.Status))
}

// inAll counts every finding, and the partitions that queries see.
func (p *picture) inAll() string {
	parts := formatTopics(p.topics)
	if p.Counts[registered] > 0 {
		parts = append(parts, formatCount(string(reconcile.StateRegistered), p.Counts[registered]))
	}
	if p.Counts[gap] > 0 {
		parts = append(parts, terminal.Count(p.Counts[gap], p.Unit.String(), p.Unit.String()+"s")+" of gaps")
	}
	return strings.Join(parts, ", ")
}

// formatTopics counts the findings of each word, and names the series that they concern.
func formatTopics(topics []explain.Topic) (parts []string) {
	var words []string
	counts, series := map[string]int{}, map[string][]string{}
	for _, topic := range topics {
		word := topic.Word()
		if counts[word] == 0 {
			words = append(words, word)
		}
		counts[word] += len(topic.Findings)
		for _, f := range topic.Findings {
			if f.Series != "" {
				series[word] = append(series[word], f.Series)
			}
		}
	}
	for _, word := range words {
		part := formatCount(word, counts[word])
		if word == string(reconcile.ReasonStale) && counts[word] == 1 {
			part = word
		}
		if names := series[word]; len(names) > namedSeries {
			part += " (" + strings.Join(names[:namedSeries], ", ") + ", ...)"
		} else if len(names) > 0 {
			part += " (" + strings.Join(names, ", ") + ")"
		}
		parts = append(parts, part)
	}
	return parts
}

// legend has the marks that the drawing has or could soon have, best first.
func (p *picture) legend() (marks []appearance) {
	for s := registered; s < stateCount; s++ {
		if p.Counts[s] > 0 || !appearances[s].rare && (s != gap || p.Unit != calendar.None) {
			marks = append(marks, appearances[s])
		}
	}
	for _, special := range []appearance{partial, silent, otherProblem} {
		if slices.ContainsFunc(p.Cells, func(c cell) bool { return c.appearance() == special }) {
			marks = append(marks, special)
		}
	}
	return marks
}

// caveats say what the drawing leaves out, and how far the table was checked.
func (p *picture) caveats() (lines []string) {
	say := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	about := p.about
	if len(about.otherKeys) > 0 {
		say("A cell shows the worst of its partitions over every %s; --where %s=... draws one value.",
			strings.Join(about.otherKeys, " and "), about.otherKeys[0])
	} else if about.finer {
		say("A cell shows the worst of its %s's partitions, and is a gap only if it has none.", p.Unit)
	}
	if about.noGaps {
		say("Gaps are not drawn, because --where leaves out some times.")
	}
	if about.earlierDays > 0 {
		say("Not drawn: %s with data (status --days %d draws all).",
			terminal.Count(about.earlierDays, "earlier day", "earlier days"), p.request.Days+about.earlierDays)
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
		say("Not checked: %s%s, which could be empty or moved.",
			terminal.Count(p.Unlisted, "registered partition", "registered partitions"), where)
	}
	if p.Counts[registered] > 0 {
		lines = append(lines, filesUnread)
	}
	return lines
}

const filesUnread = "The files of registered partitions were not read; doctor checks them all."

// conclusion sums the table up.
func (p *picture) conclusion() string {
	switch {
	case p.State == nothing && len(p.topics) == 0:
		return "No directory and no partition is in scope: the writer has delivered nothing there."
	case p.State == registered && len(p.topics) == 0:
		return terminal.Count(p.Counts[registered], "partition is", "partitions are") + " registered, and none is missing."
	}
	return "In all: " + p.inAll() + "."
}

// found counts the problems in the words that doctor ends with.
func (p *picture) found() string {
	if !p.isTroubled() {
		return "Found no problem."
	}
	return "Found " + terminal.Count(p.problemCount(), "problem", "problems") + "."
}
