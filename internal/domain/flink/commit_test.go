package flink

import (
	"fmt"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

var hourly, _ = partition.SchemaOf([]struct{ Name, Type string }{{"dt", "string"}, {"hour", "string"}})

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1 min": time.Minute, "1h": time.Hour, " 2  DAYS ": 48 * time.Hour, "90 secs": 90 * time.Second, "500": 500 * time.Millisecond,
		"3 µs": 3 * time.Microsecond, "0s": 0, "PT1H": time.Hour, "P1DT0.5S": 24*time.Hour + 500*time.Millisecond,
	} {
		if got, err := parseDuration(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "min", "1.5 h", "1h30m", "-1 s", "1 mins", "1 w", "P", "PT", "99999999999999999999 d", "60000 d"} {
		if got, err := parseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"1 min", "500", "PT1H", "P1DT2M3.25S", "9223372036854775807 d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parseDuration(text)
		if err != nil {
			return
		}
		if again, err := parseDuration(fmt.Sprintf("%d ns", d)); err != nil || again != d {
			t.Fatalf("%q is %v, which reads back as %v, %v", text, d, again, err)
		}
	})
}

func TestDefaults(t *testing.T) {
	if c := ReadCommit(map[string]string{"connector": "HiveCatalog", "sink.rolling-policy.file-size": "1MB"}, hourly); c.Configured {
		t.Errorf("a table with no commit property is %+v", c)
	}
	c := ReadCommit(map[string]string{PolicyProperty: "Metastore,SUCCESS-FILE"}, hourly)
	if !c.Configured || c.ByPartitionTime || c.Delay != 0 || c.Zone != nil || c.Marker != "_SUCCESS" || !c.Metastore || !c.SuccessFile || c.Custom {
		t.Errorf("got %+v", c)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for property, values := range map[string][]string{
		TriggerProperty: {"event-time", ""}, DelayProperty: {"soon"}, ZoneProperty: {"Beijing"},
		PolicyProperty:     {"metastore, success-file", "marker"},
		MarkerNameProperty: {"", "..", "a/b"}, ExtractorProperty: {"mine"}, PatternProperty: {"$day", ""}, FormatterProperty: {"EEE"},
	} {
		for _, value := range values {
			c := ReadCommit(map[string]string{property: value}, hourly)
			if len(c.Problems) != 1 || c.Problems[0].Property != property || c.Understood() != (property == MarkerNameProperty) {
				t.Errorf("%s=%q gave %+v", property, value, c)
			}
		}
	}
}

func TestTheTableBeatsTheFlags(t *testing.T) {
	c := ReadCommit(map[string]string{PatternProperty: "$dt $hour:00:00", ZoneProperty: "GMT+08:00"}, hourly)
	clock, err := c.Clock(hourly, "$dt", "yyyyMMdd", "UTC")
	if err != nil {
		t.Fatal(err)
	}
	if period, _ := clock.Period(partition.Whole([]string{"2020-08-29", "09"})); !period.Start.Equal(time.Date(2020, 8, 29, 1, 0, 0, 0, time.UTC)) {
		t.Errorf("the partition time is %v", period.Start)
	}
}

func TestTheFlagBeatsAZoneOfUTC(t *testing.T) {
	for stated, want := range map[string]string{"UTC": "Asia/Shanghai", "Etc/UTC": "Asia/Shanghai", "+00:00": "Asia/Shanghai", "Europe/London": "Europe/London"} {
		c := ReadCommit(map[string]string{ZoneProperty: stated}, hourly)
		if clock, err := c.Clock(hourly, "", "", "Asia/Shanghai"); err != nil || clock.Zone.String() != want {
			t.Errorf("%s: got %v, %v", stated, clock, err)
		}
	}
}

func TestWithNoPatternTheSinkReadsTheFirstKeyAlone(t *testing.T) {
	c := ReadCommit(map[string]string{TriggerProperty: "partition-time"}, hourly)
	for flag, wantHour := range map[string]int{"": 0, "$dt $hour:00:00": 22} {
		clock, err := c.Clock(hourly, flag, "", "")
		if err != nil {
			t.Fatal(err)
		}
		period, _ := clock.Period(partition.Whole([]string{"2020-08-29", "22"}))
		if !period.Time.Equal(time.Date(2020, 8, 29, wantHour, 0, 0, 0, time.UTC)) || period.Start.Hour() != 22 {
			t.Errorf("with the pattern %q: got %+v", flag, period)
		}
	}
}

func TestGeneric(t *testing.T) {
	for _, c := range []struct {
		properties map[string]string
		want       bool
	}{
		{map[string]string{"is_generic": "true"}, true},
		{map[string]string{"flink.connector": "kafka"}, true},
		{map[string]string{"flink.connector.type": "kafka"}, true},
		{map[string]string{"is_generic": "false", "flink.connector": "hive"}, false},
		{map[string]string{"connector": "HiveCatalog"}, false},
	} {
		if IsGeneric(c.properties) != c.want {
			t.Errorf("%v is not %v", c.properties, c.want)
		}
	}
}
