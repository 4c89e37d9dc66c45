package partition

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may run where there is no zone database

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

var offsetZone = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(?:(\d)|(\d\d)(?::?([0-5]\d)(?::?([0-5]\d))?)?)$`)

// ParseZone reads a zone as Java names it: "Asia/Shanghai", "GMT+08:00", "+08" or "Z".
func ParseZone(id string) (*time.Location, error) {
	if id == "Z" || id == "UT" {
		return time.UTC, nil
	}
	if parts := offsetZone.FindStringSubmatch(id); parts != nil {
		offset := 0
		for _, digits := range []string{parts[2] + parts[3], parts[4], parts[5]} {
			number, _ := strconv.Atoi(digits) // a part that is left out is 0
			offset = offset*60 + number
		}
		if offset <= 18*3600 {
			if parts[1] == "-" {
				offset = -offset
			}
			return time.FixedZone(id, offset), nil
		}
	} else if zone, err := time.LoadLocation(id); err == nil && id != "" && id != "Local" {
		return zone, nil
	}
	return nil, fmt.Errorf("%q is not a time zone: write a name such as Asia/Shanghai or an offset such as GMT+08:00", id)
}

// ParseInstant reads an RFC 3339 time, or a date or time with no offset in the given zone.
func ParseInstant(text string, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	iso := strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if instant, err := time.ParseInLocation(layout, iso, zone); err == nil {
			return instant, nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "20060102"} {
		if wall, err := time.Parse(layout, iso); err == nil {
			return calendar.Instant(wall, zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write a date such as 2020-08-29 or a time such as 2020-08-29T06:00:00Z", text)
}

// ParseBound reads an instant, or a duration that counts back from now.
func ParseBound(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if ago, err := duration.Parse(text); err == nil {
		return now.Add(-ago), nil
	}
	if instant, err := ParseInstant(text, zone); err == nil {
		return instant, nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write a duration such as 3d, a date such as 2020-08-29 or a time such as 2020-08-29T06:00:00Z", text)
}
