package partition

import (
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

func TestPeriods(t *testing.T) {
	for _, c := range []struct{ name, pattern, format, want string }{
		{"dt=2020-08-29/hour=02", "$dt $hour:00:00", "", "2020-08-29T02:00 1h"},
		{"dt=2020-8-9/hour=2", "$dt $hour:00:00", "", "2020-08-09T02:00 1h"},
		{"dt=2020-08-29/hour=02", "$dt", "", "2020-08-29T00:00 1d"},
		{"dt=2020-08-29/hour=02", "$dt 00:00:00", "", "2020-08-29T00:00 1d"},
		{"y=2020/m=02", "$y-$m-01", "", "2020-02-01T00:00 29d"},
		{"dt=20200829/hour=02", "$dt$hour", "yyyyMMddHH", "2020-08-29T02:00 1h"},
		{"slot=29.08.20T0215", "$slot", "dd.MM.yy'T'HHmm", "2020-08-29T02:15 1m"},
		{"dt=03-Feb-2021", "", "dd-MMM-yyyy", "2021-02-03T00:00 1d"},
		{"y=2021/m=September", "$m $y", "MMMM yyyy", "2021-09-01T00:00 30d"},
		{"dt=03-Fev-2021", "", "dd-MMM-yyyy", "none"},
		{"dt=20200829/x=1", "", "yyyyMMdd", "2020-08-29T00:00 1d"},
		{"dt=20200829/hour=02", "$dt $hour:00:00", "", "none"},
		{"dt=2020-08-29/hour=24", "$dt $hour:00:00", "", "none"},
		{"dt=2020-02-30/hour=02", "$dt $hour:00:00", "", "none"},

		{"dt=2020-08-29", "", "", "2020-08-29T00:00 1d"},
		{"region=eu/ds=20200829/hr=7/minute=30", "", "", "2020-08-29T07:30 1m"},
		{"hour=07/dt=2020-08-29", "", "", "2020-08-29T00:00 1d"},
		{"year=2020/month=8/day=29/h=02", "", "", "2020-08-29T02:00 1h"},
		{"account=20200101/dt=2020-08-29", "", "", "2020-08-29T00:00 1d"},
		{"month=2020-02/region=eu", "", "", "2020-02-01T00:00 29d"},
		{"ym=202002", "", "", "2020-02-01T00:00 29d"},
		{"year=2020/month=2", "", "", "2020-02-01T00:00 29d"},
		{"year=2020/month=2/sold=2020-02-03", "", "", "2020-02-03T00:00 1d"},
		{"month=2020-02/day=3/hour=4", "", "", "2020-02-03T04:00 1h"},
		{"slot=2020082902", "", "", "2020-08-29T02:00 1h"},
		{"dt=2020-08-29-02/minute=15", "", "", "2020-08-29T02:15 1m"},
		{"dt=202008290215", "", "", "2020-08-29T02:15 1m"},
		{"account=2001010100/sold=2020-08-29", "", "", "2020-08-29T00:00 1d"},
		{"season=2011-12/postcode=200101", "", "", "none"},
		{"year=2020", "", "", "none"},
		{"id=12340101", "", "", "none"},
		{"dt=2020-08-29/hour=all", "", "", "none"},
		{"dt=" + Null, "", "", "none"},
	} {
		keys, values, _ := ParseName(c.name)
		clock, err := NewClock(schemaOf(t, keys...), c.pattern, c.format, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		got := "none"
		if period, timing := clock.Period(Whole(values)); timing == Timed {
			got = period.Start.Format("2006-01-02T15:04 ") + duration.Format(period.End.Sub(period.Start))
		}
		if got != c.want {
			t.Errorf("%s by %q %q: got %s, want %s", c.name, c.pattern, c.format, got, c.want)
		}
	}
}

func TestANameHasTheTimeOfItsDirectory(t *testing.T) {
	for _, c := range []struct{ keys, values, pattern, format, want string }{
		{"dt,hour int", "2020-08-29,08", "$dt $hour:00:00", "yyyy-MM-dd HH:mm:ss", "2020-08-29T08:00"},
		{"y int,m int,d int", "2020,01,11", "$y$m$d", "yyyyMMdd", "2020-01-11T00:00"},
		{"y int,m int,d int", "2020,11,01", "$y$m$d", "yyyyMMdd", "2020-11-01T00:00"},
		{"dt,at int", "20200829,0005", "$dt$at", "yyyyMMddHHmm", "2020-08-29T00:05"},
		{"dt date,hour int", "2020-8-9T00:00,002", "$dt $hour:00:00", "", "2020-08-09T02:00"},
		{"dt date,hour int", "2020-8-9T00:00,002", "", "", "2020-08-09T02:00"},
		{"at timestamp", "2020-08-29T06:00+02", "", "", "2020-08-29T04:00"},
		{"at timestamp", "2020-08-29T06:30", "", "yyyy-MM-dd'T'HH:mm", "2020-08-29T06:30"},
	} {
		schema, written := schemaOf(t, strings.Split(c.keys, ",")...), strings.Split(c.values, ",")
		clock, err := NewClock(schema, c.pattern, c.format, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		clock.AnySpelling = true
		ofDirectory, _ := clock.Period(Whole(written))
		ofName, _ := clock.Period(Whole(schema.Spell(written)))
		if got := ofDirectory.Start.Format("2006-01-02T15:04"); got != c.want || ofName != ofDirectory {
			t.Errorf("%s: got %v and %v, want %s", c.values, ofDirectory, ofName, c.want)
		}
	}
}

func TestADayIsAsLongAsTheWallClockSays(t *testing.T) {
	zone, _ := ParseZone("Europe/Berlin")
	clock, _ := NewClock(schemaOf(t, "dt"), "", "", zone)
	period, _ := clock.Period(Whole([]string{"2020-10-25"}))
	if got := period.End.Sub(period.Start); got != 25*time.Hour || period.Start.UTC().Hour() != 22 {
		t.Errorf("the day starts at %v and lasts %v", period.Start, got)
	}
}

func TestBadPatternsNameTheFault(t *testing.T) {
	for _, c := range []struct{ pattern, format, says string }{
		{"$day", "", "names no partition key"},
		{"$dt", "yyyy-mm-dd", "skips a field"},
		{"$dt", "yyyyMMddHHMM", "twice"},
		{"$dt", "yyyy-MMMMM-dd", "MMMMM is not supported"},
		{"$dt", "YYYY-MM-dd", "YYYY is not supported"},
		{"$dt", "yyyy'T", "not closed"},
	} {
		if _, err := NewClock(schemaOf(t, "dt"), c.pattern, c.format, time.UTC); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q %q: got %v, want %q", c.pattern, c.format, err, c.says)
		}
	}
}

func TestZones(t *testing.T) {
	for id, want := range map[string]time.Duration{
		"UTC": 0, "Z": 0, "Asia/Shanghai": 8 * time.Hour, "GMT+08:00": 8 * time.Hour, "GMT+8": 8 * time.Hour,
		"UTC-0330": -210 * time.Minute, "+05:45": 345 * time.Minute, "Etc/GMT+8": -8 * time.Hour,
	} {
		zone, err := ParseZone(id)
		if err != nil {
			t.Fatal(err)
		}
		if _, got := time.Date(2020, 1, 1, 0, 0, 0, 0, zone).Zone(); got != int(want.Seconds()) {
			t.Errorf("%s is %d seconds ahead", id, got)
		}
	}
	for _, id := range []string{"", "Local", "Beijing", "GMT+19", "+08:60", "../etc/passwd"} {
		if _, err := ParseZone(id); err == nil {
			t.Errorf("%q was accepted", id)
		}
	}
}

func TestBounds(t *testing.T) {
	now, zone := time.Date(2020, 8, 29, 12, 0, 0, 0, time.UTC), time.FixedZone("", 8*3600)
	for text, want := range map[string]string{
		"3d": "08-26T12:00", "1d12h": "08-28T00:00", "2020-08-29": "08-28T16:00", "20200829": "08-28T16:00",
		"2020-08-29T06:00:00Z": "08-29T06:00", "2020-08-29 06:00:00+01:00": "08-29T05:00", "2020-08-29T06:00": "08-28T22:00",
	} {
		if got, err := ParseBound(text, now, zone); err != nil || got.UTC().Format("01-02T15:04") != want {
			t.Errorf("%s: got %v, %v, want %s", text, got.UTC(), err, want)
		}
	}
	for _, text := range []string{"", "3", "-3d", "yesterday", "2020-13-01", "999999w"} {
		if _, err := ParseBound(text, now, zone); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// A directory that is pruned by its own period must hold no partition outside that period.
func FuzzPattern(f *testing.F) {
	f.Add("$dt $hour:00:00", "", "2020-08-29", "02")
	f.Add("$dt$hour", "yyyyMMddHH", "20200829", "02")
	f.Add("$hour $dt", "H d.M.yy", "9.8.20", "2")
	f.Add("$dt$hour", "yyyyMd", "20201", "12")
	f.Add("", "", "20200829", "2")
	f.Fuzz(func(t *testing.T, pattern, format, dt, hour string) {
		clock, err := NewClock(schemaOf(t, "dt", "hour"), pattern, format, time.UTC)
		if err != nil {
			return
		}
		inner, timing := clock.Period(Whole([]string{dt, hour}))
		if timing != Timed {
			return
		}
		if !inner.End.After(inner.Start) {
			t.Fatalf("the period %v is empty", inner)
		}
		switch outer, timing := clock.Period(Prefix{Values: []string{dt, ""}, whole: 1}); {
		case timing == Timeless:
			t.Fatalf("the parent of %v has no time", inner)
		case timing == Timed && (inner.Start.Before(outer.Start) || !inner.Start.Before(outer.End)):
			t.Fatalf("%v is outside its parent's %v", inner, outer)
		}
	})
}
