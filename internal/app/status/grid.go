package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
)

// maxEmptyRows is the longest run of rows with no partitions that is drawn in full.
const maxEmptyRows = 2

// gridRow is a day of hours or a week of days.
type gridRow struct {
	start time.Time
	// cells is nil where one line stands for a long run of rows with no partitions, which is folded.
	cells  []cell
	folded cell
}

func (r gridRow) formatFolded() string {
	return fmt.Sprintf("%s (%s days)", r.folded.stretch(calendar.Day), terminal.Number(r.folded.units(calendar.Day)))
}

func columns(unit calendar.Unit) []string {
	if unit == calendar.Day {
		return strings.Fields("Mon Tue Wed Thu Fri Sat Sun")
	}
	hours := make([]string, 24)
	for hour := range hours {
		hours[hour] = fmt.Sprintf("%02d", hour)
	}
	return hours
}

// grid has each row that has a cell.
func (p *picture) grid() (rows []gridRow) {
	length := calendar.Day
	if p.Unit == calendar.Day {
		length = calendar.Week
	}
	var next time.Time
	for _, c := range p.Cells {
		start := length.Floor(c.From.Time)
		if start.Before(next) {
			start = next
		}
		for ; start.Before(c.Until.Time); start = next {
			whole := c
			whole.From, whole.Until = wallTime{start}, wallTime{length.Floor(c.Until.Time)}
			if !start.Before(c.From.Time) && whole.units(length) > maxEmptyRows {
				rows, next = append(rows, gridRow{start: start, folded: whole}), whole.Until.Time
				continue
			}
			next = length.Next(start)
			row := gridRow{start: start}
			for t := start; t.Before(next); t = p.Unit.Next(t) {
				row.cells = append(row.cells, p.cellAt(t))
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// cellAt is the cell of one unit, also within a longer stretch.
func (p *picture) cellAt(t time.Time) (one cell) {
	i, found := slices.BinarySearchFunc(p.Cells, t, func(c cell, t time.Time) int {
		if !c.Until.After(t) {
			return -1
		}
		return max(0, c.From.Compare(t))
	})
	if found {
		one = p.Cells[i]
	}
	one.From, one.Until = wallTime{t}, wallTime{p.Unit.Next(t)}
	return one
}
