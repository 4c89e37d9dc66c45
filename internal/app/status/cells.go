package status

import (
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// furthestAhead is how far ahead a partition is still drawn. It leaves room for any zone, and for tomorrow's partition.
const furthestAhead = 2 * duration.Day

// isDrawable leaves out a sentinel such as 9999-12-31, which would be taken for the table's latest day.
func isDrawable(row reconcile.Row, now time.Time) bool {
	return !row.Start.IsZero() && row.Start.Before(now.Add(furthestAhead))
}

// cell is one unit that has partitions, or a stretch of units that have none. Its times are wall times.
type cell struct {
	From  wallTime `json:"from"`
	Until wallTime `json:"until"`
	grade
	Partitions int `json:"partitions"`
	// Reason is stale or gap where the core misses data, and Lacks names the expected series that have none.
	Reason reconcile.Reason `json:"reason,omitempty"`
	Lacks  []string         `json:"lacks,omitempty"`

	// worst is its worst partition, if it has any, and unlisted counts those whose directories were not listed.
	worst    *problem
	unlisted int
}

func (c cell) appearance() appearance {
	switch {
	case c.State == gap && c.Partitions > 0:
		return partial
	case c.State == gap && c.Reason == reconcile.ReasonStale:
		return silent
	}
	return appearanceOf(c.State, c.Class)
}

func (c cell) mark() mark { return c.appearance().mark(c.Class) }

func (c cell) covers(t time.Time) bool { return !t.Before(c.From.Time) && t.Before(c.Until.Time) }

func (c *cell) take(row reconcile.Row) {
	c.Partitions++
	if isUnlisted(row) {
		c.unlisted++
	}
	if g := gradeOf(row); g.compare(c.grade) > 0 {
		c.grade, c.worst = g, new(problemOf(row))
	}
}

func (c *cell) merge(other cell) {
	c.Partitions += other.Partitions
	c.unlisted += other.unlisted
	if other.compare(c.grade) > 0 {
		c.grade, c.worst = other.grade, other.worst
	}
}

// lack takes a gap of the core that overlaps the cell.
func (c *cell) lack(g reconcile.Gap) {
	if g.Series != "" {
		c.Lacks = append(c.Lacks, g.Series)
	}
	lacking := grade{gap, g.Class}
	if order := lacking.compare(c.grade); order > 0 || order == 0 && c.Reason == "" {
		c.grade, c.Reason = lacking, g.Reason
	}
}

type wallTime struct{ time.Time }

func (t wallTime) MarshalJSON() ([]byte, error) { return []byte(t.Format(`"2006-01-02T15:04"`)), nil }

func (c cell) units(unit calendar.Unit) int { return unit.Count(c.From.Time, c.Until.Time) }

// caveats are what a reader must know of the cells.
type caveats struct {
	// otherKeys have no part in the time, and finer says that partitions are shorter than a cell.
	otherKeys []string
	finer     bool
	// noGaps says that --where may have left out a unit that seems to have no partition.
	noGaps               bool
	earlierDays, untimed int
	// drawnUnlisted counts the partitions in the cells whose directories were not listed.
	drawnUnlisted int
	// latest is the last unit with partitions, and silence the time since its end if that is long.
	latest  time.Time
	silence time.Duration
}
