package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const aDay = 24 * time.Hour

// regional is a table by time and region, whose writers register each period as it ends.
type regional struct {
	remembering
	period time.Duration
	// delivers says whether a region writes the period that starts then, and lag how much later than its end.
	delivers map[string]func(start time.Time) bool
	lag      map[string]time.Duration
	written  map[string]time.Time
}

func always(time.Time) bool { return true }

func newRegional(t *testing.T, period, history time.Duration, delivers map[string]func(time.Time) bool) *regional {
	keys := []string{"dt string", "region string"}
	if period == time.Hour {
		keys = []string{"dt string", "hour string", "region string"}
	}
	r := &regional{remember(newWorld(t, keys, nil)), period, delivers, map[string]time.Duration{}, map[string]time.Time{}}
	for region := range delivers {
		r.written[region] = r.now.Add(-history).Truncate(period)
	}
	return r
}

func (r *regional) name(start time.Time, region string) string {
	if r.period == time.Hour {
		return start.Format("dt=2006-01-02/hour=15/region=") + region
	}
	return start.Format("dt=2006-01-02/region=") + region
}

// after lets time pass, and the writers work.
func (r *regional) after(length time.Duration) *regional {
	r.now = r.now.Add(length)
	for region, delivers := range r.delivers {
		for start := r.written[region]; !start.Add(r.period + r.lag[region]).After(r.now); start = start.Add(r.period) {
			if r.written[region] = start.Add(r.period); delivers(start) {
				r.register(r.name(start, region)).files.Write(root+"/"+r.name(start, region)+"/f", 1, start.Add(r.period+r.lag[region]))
			}
		}
	}
	return r
}

func (r *regional) check(options reconcile.Options) []string {
	options.Memory = r.memory
	return classes(r.world.run(options))
}

func TestASeriesThatStopsIsAProblemUntilItIsRetired(t *testing.T) {
	for _, period := range []time.Duration{time.Hour, aDay} {
		for _, options := range []reconcile.Options{plain, {Since: "3d"}, {Since: "2h", TimeZone: "UTC"}, {Where: []string{"dt>=2020-08-28"}}} {
			if period == aDay && options.Since == "2h" {
				continue // that window has no day that is over
			}
			var stop time.Time
			r := newRegional(t, period, 15*aDay, map[string]func(time.Time) bool{
				"us": always, "eu": func(start time.Time) bool { return stop.IsZero() || start.Before(stop) },
			}).after(0)
			stop = r.written["eu"]
			stale, retired := []string{"problem stale . region=eu"}, []string{"note stale . region=eu"}
			for silent, want := range [][]string{nil, {"waiting gap ."}, stale, stale, stale, stale, stale, retired, retired} {
				same(t, fmt.Sprint(silent, " periods of ", period, " with ", options.Since, options.Where), r.check(options), want)
				r.after(period)
			}
		}
	}
}

func TestStaleAfterIsTheLimitOfEachSeries(t *testing.T) {
	stop := time.Date(2020, 8, 29, 2, 0, 0, 0, time.UTC)
	r := newRegional(t, time.Hour, 8*aDay, map[string]func(time.Time) bool{"us": always, "eu": stop.After}).after(0)
	same(t, "within it", r.check(reconcile.Options{StaleAfter: 12 * time.Hour}), []string{"waiting gap ."})
	same(t, "past it", r.check(reconcile.Options{StaleAfter: 9 * time.Hour}), []string{"problem stale . region=eu"})
}

func TestAHoldOnItsLastPartitionRetiresASeries(t *testing.T) {
	stop := time.Date(2020, 8, 26, 0, 0, 0, 0, time.UTC)
	r := newRegional(t, aDay, 15*aDay, map[string]func(time.Time) bool{"us": always, "eu": stop.After}).after(0)
	r.write("dt=2020-08-25/region=eu/_NO_RECONCILE")
	same(t, "findings", r.check(reconcile.Options{Since: "24h"}), []string{"note stale . region=eu"})
}

func TestOldFileTimesInTheNewestPartitionHideNoStoppedSeries(t *testing.T) {
	stop := time.Date(2020, 8, 26, 0, 0, 0, 0, time.UTC)
	r := newRegional(t, aDay, 15*aDay, map[string]func(time.Time) bool{"us": always, "eu": stop.After}).after(0)
	r.write("dt=2020-08-28/region=us/f @900h")
	same(t, "findings", r.check(plain), []string{"problem stale . region=eu"})
}

func TestAGapInARegularSeriesIsAProblemForSevenPeriods(t *testing.T) {
	lost := time.Date(2020, 8, 29, 9, 0, 0, 0, time.UTC)
	skips := func(start time.Time) bool { return !start.Equal(lost) }
	for want, delivers := range map[string]map[string]func(time.Time) bool{
		"problem gap . region=eu": {"us": always, "eu": skips},
		"problem gap .":           {"us": skips, "eu": skips},
	} {
		for _, options := range []reconcile.Options{plain, {Since: "6h"}} {
			r := newRegional(t, time.Hour, 8*aDay, delivers).after(0)
			same(t, "at first", r.check(options), []string{want})
			same(t, "later", r.after(4*time.Hour).check(options), nil)
		}
	}
}

func TestOrdinaryTablesHaveNoProblem(t *testing.T) {
	random := rand.New(rand.NewPCG(25, 0))
	weekdays := func(start time.Time) bool { return start.Weekday() != time.Saturday && start.Weekday() != time.Sunday }
	office := func(start time.Time) bool {
		return weekdays(start) && (start.Hour() == 0 || start.Hour() >= 8 && start.Hour() < 18)
	}
	sometimes := func(time.Time) bool { return random.IntN(5) < 2 }
	for name, delivers := range map[string]map[string]func(time.Time) bool{
		"weekdays":            {"us": weekdays, "eu": weekdays},
		"a weekday tenant":    {"us": always, "eu": weekdays},
		"office hours":        {"us": office},
		"occasional tenants":  {"us": always, "a": sometimes, "b": sometimes},
		"a region that lags":  {"us": always, "late": always},
		"a region that joins": {"us": always, "new": time.Date(2020, 9, 2, 0, 0, 0, 0, time.UTC).Before},
	} {
		for period, step := range map[time.Duration]time.Duration{time.Hour: 5 * time.Hour, aDay: 11 * time.Hour} {
			r := newRegional(t, period, 9*aDay, delivers)
			r.lag["late"] = 3 * period
			for i := range 36 {
				options := []reconcile.Options{plain, {Since: "3d"}}[i%2]
				options.Memory = r.memory
				if result := r.after(step).world.run(options); reconcile.WorstClass(result.Findings) == reconcile.ClassProblem {
					t.Fatalf("%s by %v, at %v: %+v", name, period, r.now, result.Findings)
				}
			}
		}
	}
}

func TestATableThatHasEndedHasNoLapses(t *testing.T) {
	stop := time.Date(2020, 8, 26, 0, 0, 0, 0, time.UTC)
	r := newRegional(t, aDay, 15*aDay, map[string]func(time.Time) bool{"us": always, "eu": stop.After}).after(0)
	r.now = r.now.Add(8 * aDay)
	same(t, "findings", r.check(plain), nil)
}

func TestAWindowReadsEarlierNamesOnlyWhenASeriesMayHaveLapsed(t *testing.T) {
	r := newRegional(t, time.Hour, 8*aDay, map[string]func(time.Time) bool{"us": always, "eu": always}).after(0)
	options := reconcile.Options{Since: "24h", Memory: r.memory}
	_, first := r.meter(options)
	_, second := r.after(time.Hour).meter(options)
	same(t, "the first run", first.Fetches, []string{"", "2020-08-28", "2020-08-29", "2020-08-30"})
	same(t, "the next", second.Fetches, []string{"2020-08-28", "2020-08-29", "2020-08-30"})
}

func TestCompleteKnowsWhichSeriesAreDue(t *testing.T) {
	stop := time.Date(2020, 8, 27, 22, 0, 0, 0, time.UTC)
	tenant := func(start time.Time) bool { return start.Hour()%5 == 0 }
	r := newRegional(t, time.Hour, 8*aDay, map[string]func(time.Time) bool{"us": always, "eu": stop.After, "tenant": tenant}).after(0)
	for expect, want := range map[string][]string{
		"dt=2020-08-26":           nil,
		"dt=2020-08-27":           {"problem gap . region=eu"},
		"dt=2020-08-28":           {"problem gap . region=eu"},
		"dt=2020-08-28/hour=00":   {"problem gap . region=eu"},
		"dt=2020-08-28/hour=09":   nil, // by then it is retired
		"dt=2020-08-28/region=us": nil,
	} {
		result := r.world.run(reconcile.Options{Expect: expect, Complete: true})
		same(t, expect, classes(result), want)
		same(t, expect+" is unmet", result.ExpectUnmet, want != nil)
	}
}

func TestAPeriodIsNotCompleteBeforeItEnds(t *testing.T) {
	w := newWorld(t, hourly, nil).commitPartitions("dt=2020-08-29/hour=12", "dt=2020-08-30/hour=01", "dt=2020-08-30/hour=02")
	for _, c := range []struct {
		expect, zone string
		unmet        bool
	}{
		{"dt=2020-08-29/hour=12", "UTC", true}, {"dt=2020-08-29/hour=12", "", false},
		{"dt=2020-08-30/hour=01", "", false}, {"dt=2020-08-30/hour=02", "", true},
	} {
		result := w.run(reconcile.Options{Expect: c.expect, Complete: true, TimeZone: c.zone})
		same(t, c.expect+" in "+c.zone, result.ExpectUnmet, c.unmet)
		same(t, "whether it waits", reconcile.WorstClass(result.Findings) == reconcile.ClassWaiting, c.unmet)
	}
}

func TestOneBackfilledDayMakesNoGaps(t *testing.T) {
	w := newWorld(t, daily, nil).commitPartitions("dt=2020-06-01", day(24), day(25), day(27), day(28))
	same(t, "gaps", w.run(plain).Gaps, 1)
	w = newWorld(t, hourly, nil)
	for _, dt := range []string{"dt=2020-07-29", "dt=2020-07-31", "dt=2020-08-01", day(28), day(29)} {
		w.commitPartitions(dt + "/hour=00")
	}
	same(t, "gaps after an outage", w.run(plain).Gaps, 14*24-1)
}
