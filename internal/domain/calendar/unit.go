package calendar

import "time"

// Unit is the length of time for which a table is expected to have a partition. A greater one is longer.
// Its methods take and return wall times.
type Unit int

// The units.
const (
	// None is the unit of a table whose partitions have no time. It has a name, "", and no arithmetic.
	None Unit = iota
	Hour
	Day
	// Week begins on Monday. It lays out days, and is no table's unit.
	Week
	Month
	Year
)

var units = [...]struct {
	name, layout string
	// A unit has a fixed length, or else is a number of months.
	length time.Duration
	months int
}{
	Hour:  {name: "hour", layout: "2006-01-02 15:04", length: time.Hour},
	Day:   {name: "day", layout: time.DateOnly, length: 24 * time.Hour},
	Week:  {name: "week", layout: time.DateOnly, length: 7 * 24 * time.Hour},
	Month: {name: "month", layout: "2006-01", months: 1},
	Year:  {name: "year", layout: "2006", months: 12},
}

func (s Unit) String() string { return units[s].name }

// MarshalText gives the unit's name.
func (s Unit) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Format names the unit that begins at t.
func (s Unit) Format(t time.Time) string { return t.Format(units[s].layout) }

// Floor returns the start of the unit that t lies in.
func (s Unit) Floor(t time.Time) time.Time {
	switch s {
	case Year:
		return time.Date(t.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	case Month:
		return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)
	}
	return t.Truncate(units[s].length) // Go's zero time is a Monday's midnight
}

func (s Unit) ceil(t time.Time) time.Time { return s.Next(s.Floor(t.Add(-time.Nanosecond))) }

// Next returns the start of the unit after the one that begins at t.
func (s Unit) Next(t time.Time) time.Time { return s.add(t, 1) }

// Previous returns the start of the unit before the one that begins at t.
func (s Unit) Previous(t time.Time) time.Time { return s.add(t, -1) }

func (s Unit) add(t time.Time, n int) time.Time {
	if months := units[s].months; months > 0 {
		return t.AddDate(0, n*months, 0)
	}
	return t.Add(time.Duration(n) * units[s].length)
}

// Count returns how many units lie between the starts of two.
func (s Unit) Count(from, until time.Time) int {
	if months := units[s].months; months > 0 {
		return (12*(until.Year()-from.Year()) + int(until.Month()-from.Month())) / months
	}
	// In seconds, since a Duration ends at 292 years.
	return int((until.Unix() - from.Unix()) / int64(units[s].length/time.Second))
}

// Stretch is the wall times from From up to, but not including, Until.
type Stretch struct{ From, Until time.Time }
