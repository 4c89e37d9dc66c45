package flink

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	plainDuration = regexp.MustCompile(`^(\d+)\s*(\pL*)$`)
	isoDuration   = regexp.MustCompile(`^p(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)(?:[.,](\d{0,9}))?s)?)?$`)
	durationUnits = unitsByLabel(map[time.Duration]string{
		24 * time.Hour:   "d day days",
		time.Hour:        "h hour hours",
		time.Minute:      "m min minute minutes",
		time.Second:      "s sec secs second seconds",
		time.Millisecond: "ms milli millis millisecond milliseconds",
		time.Microsecond: "µs micro micros microsecond microseconds",
		time.Nanosecond:  "ns nano nanos nanosecond nanoseconds",
	})
)

// maxDuration leaves room to add a delay to a time or to another wait.
const maxDuration = math.MaxInt64 / 2

func unitsByLabel(labels map[time.Duration]string) map[string]time.Duration {
	units := map[string]time.Duration{"": time.Millisecond}
	for unit, list := range labels {
		for label := range strings.FieldsSeq(list) {
			units[label] = unit
		}
	}
	return units
}

// parseDuration reads a number and one unit, or an ISO 8601 duration as Flink 2 does.
func parseDuration(text string) (time.Duration, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	if parts := plainDuration.FindStringSubmatch(lower); parts != nil && durationUnits[parts[2]] != 0 {
		return sum(text, parts[1:2], durationUnits[parts[2]])
	}
	if parts := isoDuration.FindStringSubmatch(lower); parts != nil && lower != "p" && !strings.HasSuffix(lower, "t") {
		parts[5] += strings.Repeat("0", 9-len(parts[5]))
		return sum(text, parts[1:], 24*time.Hour, time.Hour, time.Minute, time.Second, time.Nanosecond)
	}
	return 0, fmt.Errorf("%q is not a Flink duration: write a whole number and one unit, such as '90 s' or '1 h'", text)
}

func sum(text string, counts []string, units ...time.Duration) (time.Duration, error) {
	var total time.Duration
	for i, digits := range counts {
		count, err := strconv.ParseInt("0"+digits, 10, 64)
		if err != nil || count > int64((maxDuration-total)/units[i]) {
			return 0, fmt.Errorf("%q is longer than 146 years", text)
		}
		total += time.Duration(count) * units[i]
	}
	return total, nil
}
