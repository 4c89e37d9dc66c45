package report

import (
	"fmt"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	maxChatTables     = 10
	maxChatPartitions = 3
	maxChatColumns    = 300
	// A detail ends with what to do, which can be two long commands.
	maxChatDetail = 800
)

// chatEscaper keeps Slack from reading <!channel> or a link, and a name from closing its code span.
var chatEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// Code puts text in a chat message so that it can mention nobody and format nothing.
func Code(text string) string { return code(text, maxChatColumns) }

func code(text string, columns int) string {
	return "`" + chatEscaper.Replace(terminal.Truncate(terminal.Safe(text), columns)) + "`"
}

// Changed reports whether a table was changed.
func (d Document) Changed() bool { return !d.DryRun && d.counts() != changeCounts{} }

func (d Document) counts() (counts changeCounts) {
	for _, table := range d.Tables {
		if !table.DryRun {
			counts.add(table.Result)
		}
	}
	return counts
}

// Summary tells a chat what was changed.
func (d Document) Summary() string {
	title := "reconcile " + d.counts().words(true)
	if len(d.Tables) > 0 {
		title += inJob(d.Tables[0].Job)
	}
	return chatList(title, d.Tables, func(table Table) string {
		var parts []string
		if len(table.Added) > 0 {
			parts = append(parts, "added "+somePartitions(table.Added))
		}
		if len(table.Dropped) > 0 {
			parts = append(parts, "dropped "+somePartitions(table.Dropped))
		}
		others := changeCounts{marked: len(table.Marked), fixed: len(table.Edited), held: len(table.Held)}
		if others != (changeCounts{}) {
			parts = append(parts, others.words(true))
		}
		return Code(table.Table) + ": " + strings.Join(parts, "; ")
	})
}

func inJob(job string) string {
	if job == "" || job == settings.DefaultJob {
		return ""
	}
	return " (job " + Code(job) + ")"
}

func chatList[T any](title string, items []T, line func(T) string) string {
	lines := []string{title}
	for _, item := range items[:min(len(items), maxChatTables)] {
		lines = append(lines, "• "+line(item))
	}
	if more := len(items) - maxChatTables; more > 0 {
		lines = append(lines, "• and "+terminal.Count(more, "more table", "more tables"))
	}
	return strings.Join(lines, "\n")
}

func somePartitions(changes []reconcile.Change) string {
	var names []string
	for _, change := range changes[:min(len(changes), maxChatPartitions)] {
		names = append(names, Code(change.Partition))
	}
	if more := len(changes) - len(names); more > 0 {
		return fmt.Sprintf("%s and %s more", strings.Join(names, ", "), terminal.Number(more))
	}
	return strings.Join(names, ", ")
}
