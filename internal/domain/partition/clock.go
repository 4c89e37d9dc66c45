package partition

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Timing says whether a prefix has a Period.
type Timing int

const (
	// Undecided means that the time depends on values that are not known yet.
	Undecided Timing = iota
	// Timeless means that the values give no time.
	Timeless
	// Timed means that every partition with this prefix and a time lies in the Period.
	Timed
)

// Period is one unit of a partition's finest time key.
type Period struct {
	Start, End time.Time
	// Time is the partition time that a sink's commit delay counts from. It is Start, unless the sink reads a coarser key.
	Time time.Time
	// used are the keys that the time comes from, and dated those of them with no time of day.
	used, dated keySet
}

// Uses reports whether the time comes from the key at this position.
func (p Period) Uses(key int) bool { return p.used.has(key) }

// Clock reads partition times.
type Clock struct {
	// Zone is the zone of the values.
	Zone *time.Location
	// AnySpelling reads a pattern over the values of typed keys, where Flink reads it over their text: hour=8 then fits HH.
	AnySpelling bool
	// SinkReadsFirstKey says that the sink takes the first key alone for the partition time, as Flink does with no pattern.
	SinkReadsFirstKey bool

	schema *Schema
	// pattern is nil where the time is inferred from the calendar keys and the guesses.
	pattern  []piece
	format   timeFormat
	calendar []int
	guesses  []guess
}

// piece is literal text, or the value of the key or placeholder at index.
type piece struct {
	literal string
	index   int
	// width is what a shorter value is padded to, with zeros.
	width int
}

func (p piece) isValue() bool { return p.literal == "" }

// NewClock takes a pattern and a format in Flink's notation. With neither, the time is inferred.
func NewClock(schema *Schema, pattern, format string, zone *time.Location) (*Clock, error) {
	clock := &Clock{Zone: zone, schema: schema, format: dashedTime, calendar: calendarKeys(schema), guesses: rankGuesses(schema)}
	if format != "" {
		parsed, err := parseJavaFormat(format)
		if err != nil {
			return nil, err
		}
		clock.format, clock.pattern = parsed, []piece{{index: 0}}
	}
	if pattern != "" {
		clock.pattern = splitPattern(pattern, schema.Keys)
		if !slices.ContainsFunc(clock.pattern, piece.isValue) {
			return nil, fmt.Errorf("time pattern %q names no partition key: write $%s", pattern, strings.Join(schema.Keys, ", $"))
		}
	}
	return clock, nil
}

// CheckTimeFormat says why a Java time format cannot be read.
func CheckTimeFormat(format string) error {
	_, err := parseJavaFormat(format)
	return err
}

// splitPattern finds each $key in key order, as Flink replaces them.
func splitPattern(pattern string, keys []string) []piece {
	pieces := []piece{{literal: pattern}}
	for i, key := range keys {
		var split []piece
		for _, p := range pieces {
			if p.literal == "" {
				split = append(split, p)
				continue
			}
			for n, text := range strings.Split(p.literal, "$"+key) {
				if n > 0 {
					split = append(split, piece{index: i})
				}
				if text != "" {
					split = append(split, piece{literal: text})
				}
			}
		}
		pieces = split
	}
	return pieces
}

// Period returns the span of time that the prefix stands for.
func (c *Clock) Period(prefix Prefix) (period Period, timing Timing) {
	switch {
	case c.pattern == nil:
		period, timing = c.infer(prefix)
	case c.AnySpelling:
		period, timing = c.fromAnySpelling(prefix)
	default:
		period, timing = c.fromPattern(prefix)
	}
	period.Time = period.Start
	if c.SinkReadsFirstKey && period.Uses(0) {
		if read, ok := dashedTime.read(c.inferredText(prefix, 0), true); ok {
			period.Time = read.start(c.Zone)
		}
	}
	return period, timing
}

func (c *Clock) spanning(period Period, read fields, finest unit) (Period, Timing) {
	if finest < year {
		return Period{}, Undecided
	}
	period.Start, period.End = read.start(c.Zone), read.end(finest, c.Zone)
	return period, Timed
}

func (c *Clock) fromPattern(prefix Prefix) (Period, Timing) {
	text, whole := fill(c.pattern, prefix.value)
	read, ok := c.format.read(text, whole)
	if !ok && c.AnySpelling && len(c.pattern) == 1 && c.schema.types[c.pattern[0].index].isTime() {
		read, ok = dashedTime.read(text, whole) // the format describes the directories, and this is Hive's spelling
	}
	if !ok {
		return Period{}, Timeless
	}
	var period Period
	finest, at := unit(-1), 0
	for _, p := range c.pattern {
		if p.literal != "" {
			at += len(p.literal)
			continue
		}
		if !prefix.whole.has(p.index) {
			break
		}
		end := at + len(prefix.Values[p.index])
		keyFinest := read.finestWithin(at, end)
		period.used |= 1 << p.index
		if year <= keyFinest && keyFinest <= day {
			period.dated |= 1 << p.index
		}
		finest, at = max(finest, keyFinest), end
	}
	if !whole {
		finest = read.finest()
		read.keep(finest)
	}
	return c.spanning(period, read, finest)
}

// fill joins the pieces up to and with the first value that is not whole.
func fill(pieces []piece, value func(index int) (text string, whole bool)) (text string, whole bool) {
	if len(pieces) == 1 && pieces[0].literal == "" && pieces[0].width == 0 {
		return value(pieces[0].index)
	}
	joined := make([]byte, 0, 64)
	for _, p := range pieces {
		text, whole = p.literal, true
		if p.literal == "" {
			text, whole = value(p.index)
		}
		for n := len(text); whole && n < p.width; n++ {
			joined = append(joined, '0')
		}
		joined = append(joined, text...)
		if !whole {
			break
		}
	}
	return string(joined), whole
}

func (f *fields) finestWithin(from, to int) unit {
	for u := unitCount - 1; u >= year; u-- {
		if f.seen[u] && f.from[u] < to && from < f.to[u] {
			return u
		}
	}
	return -1
}

// keep forgets the fields below the unit.
func (f *fields) keep(finest unit) {
	for u := finest + 1; u < unitCount; u++ {
		f.value[u], f.seen[u] = 0, false
	}
}
