package report

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	maxNamedTables = 3
	expectUnmet    = "--expect is not met"
)

// Note is a message for stderr. Tables with the same trouble share one.
type Note struct {
	Level   slog.Level
	Tables  []string
	Message string
}

// Line is the note as a person reads it.
func (n Note) Line(style terminal.Style) string {
	subject := strings.Join(n.Tables, ", ")
	if more := len(n.Tables) - maxNamedTables; more > 1 {
		subject = fmt.Sprintf("%s and %s more", strings.Join(n.Tables[:maxNamedTables], ", "), terminal.Number(more))
	}
	colour := terminal.Yellow
	if n.Level >= slog.LevelError {
		colour = terminal.Red
	}
	if subject != "" {
		subject = " " + terminal.Safe(subject) + ":"
	}
	return style.Paint(colour, "reconcile:"+subject) + " " + terminal.Safe(n.Message)
}

// Failures are the errors that ended a table's run. The text report leaves them to stderr.
func Failures(outcomes []runner.Outcome) []Note {
	return gather(outcomes, slog.LevelError, func(o runner.Outcome) string {
		if o.Err == nil {
			return ""
		}
		return o.Error
	})
}

// Troubles are all that makes the command fail.
func Troubles(outcomes []runner.Outcome) []Note { return gather(outcomes, slog.LevelError, trouble) }

func trouble(o runner.Outcome) string {
	switch {
	case !o.Troubled():
		return ""
	case o.Status == reconcile.StatusRefused:
		return fmt.Sprintf("refused (%s): %s", o.Refused, o.Error)
	case o.Status == reconcile.StatusOK:
		return expectUnmet + ": " + whyUnmet(o)
	default:
		return o.Error
	}
}

// Noteworthy reports whether something changed or failed, which --quiet always lets through.
func Noteworthy(outcomes []runner.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o runner.Outcome) bool { return touched(o) || o.Troubled() })
}

// Problems are for an output that has no place for findings.
func Problems(outcomes []runner.Outcome) (notes []Note) {
	for _, o := range outcomes {
		problems := problemFindings(o)
		lines := describeSome(problems, maxFindings, func(p state.Problem) string {
			return fmt.Sprintf("problem (%s)%s: %s", p.Reason, where(p, visible), p.Detail)
		})
		for _, line := range lines {
			notes = append(notes, Note{Level: slog.LevelWarn, Tables: []string{o.Table}, Message: line})
		}
	}
	return notes
}

func gather(outcomes []runner.Outcome, level slog.Level, say func(runner.Outcome) string) []Note {
	var notes []Note
	positions := map[string]int{}
	for _, o := range outcomes {
		message := say(o)
		if message == "" {
			continue
		}
		at, seen := positions[message]
		if !seen {
			at, positions[message] = len(notes), len(notes)
			notes = append(notes, Note{Level: level, Message: message})
		}
		if !slices.Contains(notes[at].Tables, o.Table) {
			notes[at].Tables = append(notes[at].Tables, o.Table)
		}
	}
	return notes
}

func whyUnmet(o runner.Outcome) string {
	for _, f := range o.Findings {
		switch {
		case !f.Unmet:
		case f.Path == ".":
			return f.Detail
		default:
			return fmt.Sprintf("%s is left as %s", visible(f.Path), f.Reason)
		}
	}
	return "no partition is registered there, and none was found to add"
}

// jobName is empty for the job that is not an entry of the settings file's jobs.
func jobName(o runner.Outcome) string {
	if o.Job == settings.DefaultJob {
		return ""
	}
	return o.Job
}
