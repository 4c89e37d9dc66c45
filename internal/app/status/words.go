package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
)

func (m moment) String() string {
	if m.Time.IsZero() {
		return ""
	}
	return m.UTC().Format("2006-01-02 15:04:05 MST")
}

// stretch names the units of a cell, the last one included.
func (c cell) stretch(unit calendar.Unit) string {
	first, last := c.From.Time, unit.Previous(c.Until.Time)
	firstDay, lastDay := calendar.Day.Format(first), calendar.Day.Format(last)
	wholeDays := unit == calendar.Day || first.Hour() == 0 && c.Until.Hour() == 0
	switch {
	case wholeDays && firstDay == lastDay:
		return firstDay
	case wholeDays:
		return firstDay + " to " + lastDay
	case firstDay != lastDay:
		return fmt.Sprintf("%s, hour %02d to %s, hour %02d", firstDay, first.Hour(), lastDay, last.Hour())
	case c.units(unit) == 1:
		return fmt.Sprintf("%s, hour %02d", firstDay, first.Hour())
	case c.units(unit) == 2:
		return fmt.Sprintf("%s, hours %02d and %02d", firstDay, first.Hour(), last.Hour())
	}
	return fmt.Sprintf("%s, hours %02d to %02d", firstDay, first.Hour(), last.Hour())
}

// nouns are the words of states and reasons that have a plural.
var nouns = []string{"gap", "conflict", "twin", "stray"}

func formatCount(word string, count int) string {
	if slices.Contains(nouns, word) {
		return terminal.Count(count, word, word+"s")
	}
	return terminal.Count(count, word, word)
}

func formatCounts(counts map[state]int) string {
	var parts []string
	for _, s := range worstFirst() {
		if counts[s] > 0 {
			parts = append(parts, formatCount(appearances[s].name, counts[s]))
		}
	}
	return strings.Join(parts, ", ")
}
