package settings

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

const scheduleAdvice = "write five cron fields such as '*/5 * * * *', or '@hourly', '@daily' or '@every 90s'"

// parseSchedule reads a crontab schedule. A zone in front of it beats the given one.
func parseSchedule(text string, zone *time.Location) (cron.Schedule, error) {
	fields := strings.Fields(text)
	if len(fields) > 0 && (strings.HasPrefix(fields[0], "TZ=") || strings.HasPrefix(fields[0], "CRON_TZ=")) {
		_, name, _ := strings.Cut(fields[0], "=")
		var err error
		zone, err = parseZone(name)
		if err != nil {
			return nil, err
		}
		fields = fields[1:]
	}
	if len(fields) > 1 && fields[0] == "@every" {
		return parseInterval(strings.Join(fields[1:], " "))
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	} else if len(fields) != 1 || !strings.HasPrefix(fields[0], "@") {
		return nil, fmt.Errorf("%q is not a schedule: %s", text, scheduleAdvice)
	}
	// The parser panics on a zone with nothing after it, so it is never shown one of the user's.
	schedule, err := cron.ParseStandard("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("%q is not a schedule (%w): %s", text, err, scheduleAdvice)
	}
	if spec, ok := schedule.(*cron.SpecSchedule); ok {
		spec.Location = zone
	}
	if schedule.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("%q never fires: no month that it names has that day", text)
	}
	return schedule, nil
}

// checkSchedule keeps the text, since its zone is another setting.
func checkSchedule(text string) (string, error) {
	_, err := parseSchedule(text, time.Local)
	return text, err
}

// Next is the job's first scheduled run after a time, in the zone of its schedule.
func (j Job) Next(after time.Time) time.Time {
	if spec, ok := j.Schedule.(*cron.SpecSchedule); ok {
		after = after.In(spec.Location)
	}
	return j.Schedule.Next(after)
}

func parseInterval(text string) (cron.Schedule, error) {
	interval, err := duration.Parse(text)
	if err != nil {
		return nil, err
	}
	if interval < time.Second {
		return nil, fmt.Errorf("%q is too often: the shortest interval is 1s", text)
	}
	return cron.Every(interval), nil
}

var rangeToSunday = regexp.MustCompile(`(?i)^([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)(?:/([1-9]))?$`)

// sundayAsZero rewrites the weekday 7 of crontab, which the parser does not know.
func sundayAsZero(weekdays string) string {
	items := strings.Split(weekdays, ",")
	for i, item := range items {
		if item == "7" {
			items[i] = "0"
		}
		match := rangeToSunday.FindStringSubmatch(item)
		if match == nil || strings.EqualFold(item, "0-sun") {
			continue
		}
		first, err := strconv.Atoi(match[1])
		if err != nil {
			first = strings.Index("sunmontuewedthufrisat", strings.ToLower(match[1])) / len("sun")
		}
		step, _ := strconv.Atoi(match[2])
		var days []string
		for day := first; day <= 7; day += max(step, 1) {
			days = append(days, strconv.Itoa(day%7))
		}
		items[i] = strings.Join(days, ",")
	}
	return strings.Join(items, ",")
}

func parseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := partition.ParseZone(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("%q is not a time zone: write a name such as UTC or Asia/Shanghai", name)
	}
	return zone, nil
}
