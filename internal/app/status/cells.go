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
	From       wallTime `json:"from"`
	Until      wallTime `json:"until"`
	State      state    `json:"state"`
	Partitions int      `json:"partitions"`

	// worst is its worst partition, if it has any, and unseen counts those whose directories were not listed.
	worst    *problem
	unlisted int
}

func (c cell) isUnlisted() bool { return c.State == registered && c.unlisted > 0 }

func (c *cell) take(row reconcile.Row) {
	c.Partitions++
	if isUnlisted(row) {
		c.unlisted++
	}
	if s := stateOf(row.State); s > c.State {
		c.State, c.worst = s, new(problemOf(row))
	}
}

func (c *cell) merge(other cell) {
	c.Partitions += other.Partitions
	c.unlisted += other.unlisted
	if other.State > c.State {
		c.State, c.worst = other.State, other.worst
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
