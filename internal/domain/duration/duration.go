// Package duration reads and spells lengths of time as flags and settings do.
package duration

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours, whatever the calendar does.
const Day = 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(ms|s|m|h|d|w) *`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": Day, "w": 7 * Day,
	}
)

// Parse reads a duration as flags and settings spell it: "90s", "1h30m",
// "7d" or "0". Any other number needs a unit.
func Parse(text string) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	var total float64
	for {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%q is not a duration: write a number and a unit (ms, s, m, h, d or w), such as 30s or 7d", text)
		}
		count, _ := strconv.ParseFloat(part[1], 64) // too large a number is +Inf, which is refused below
		total += count * float64(durationUnits[part[2]])
		if total >= math.MaxInt64 {
			return 0, fmt.Errorf("%q is too long: the longest duration is 290 years", text)
		}
		rest = rest[len(part[0]):]
		if rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}

// spokenUnits are for Words, largest first. Each is used from two of it on.
var spokenUnits = []struct {
	name string
	size time.Duration
}{{"year", 8766 * time.Hour}, {"month", 8766 * time.Hour / 12}, {"day", Day}, {"hour", time.Hour}, {"minute", time.Minute}}

// Words spells a duration roughly, in one unit and rounded down: "6 years", "19 hours", "90 seconds".
func Words(d time.Duration) string {
	d = d.Abs()
	for _, unit := range spokenUnits {
		if d >= 2*unit.size {
			return fmt.Sprintf("%d %ss", d/unit.size, unit.name)
		}
	}
	if d/time.Second == 1 {
		return "1 second"
	}
	return fmt.Sprintf("%d seconds", d/time.Second)
}

// Ago says roughly when something was or will be: "6 years ago", "in 3 hours", "just now".
func Ago(then, now time.Time) string {
	d := now.Sub(then)
	// A Duration ends at 292 years, and a sentinel date is further off.
	years := then.Year() - now.Year()
	switch {
	case years > 200:
		return fmt.Sprintf("in %d years", years)
	case years < -200:
		return fmt.Sprintf("%d years ago", -years)
	case d.Abs() < time.Second:
		return "just now"
	case d < 0:
		return "in " + Words(d)
	default:
		return Words(d) + " ago"
	}
}

// Format spells a duration for people, to the second and with its two
// largest units, such as "1h30m" or "7d".
func Format(d time.Duration) string {
	d = d.Round(time.Second)
	units := []string{"d", "h", "m", "s"}
	for i, unit := range units {
		size := durationUnits[unit]
		if d < size {
			continue
		}
		text := fmt.Sprintf("%d%s", d/size, unit)
		if i+1 < len(units) {
			if rest := d % size / durationUnits[units[i+1]]; rest > 0 {
				text += fmt.Sprintf("%d%s", rest, units[i+1])
			}
		}
		return text
	}
	return "0s"
}
