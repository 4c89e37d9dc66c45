package calendar

import "time"

// Period is the time that a partition stands for, as two instants in the table's zone.
type Period struct{ Start, End time.Time }

// Length is the period's length on the wall clock.
func (p Period) Length() time.Duration {
	// The hour before summer time begins ends at 02:00, though the clock then shows 03:00.
	start := Wall(p.Start)
	return max(0, min(Wall(p.End).Sub(start), wallBefore(p.End).Sub(start)))
}

// Unit is the unit that the period calls for. Times such as 2030-03-02 00:00:00 stand for days.
func (p Period) Unit() Unit {
	// Each bound is a little short, since summer time can skip a period's first hour.
	const day = 24 * time.Hour
	switch length := p.Length(); {
	case length > 364*day:
		return Year
	case length > 27*day:
		return Month
	case length > day/2:
		return Day
	case length != time.Hour && p.opensDay():
		return Day
	}
	return Hour
}

// opensDay reports whether the period starts at midnight, or at 01:00 where the clock skips midnight.
func (p Period) opensDay() bool {
	return Wall(p.Start.Add(-time.Nanosecond)).Before(Day.Floor(Wall(p.Start)))
}
