package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

const (
	// gapWindow is how far back from the latest partition gaps are counted, so that an old one does not alert for ever.
	gapWindow = 14 * duration.Day
	// namedGaps is how many of them a finding names.
	namedGaps = 6
)

// calendar holds the times of the partitions that queries can see after a run.
type calendar struct {
	rules *rules
	// byGroup holds the periods, and latest is the last of all that has begun.
	byGroup map[string][]partition.Period
	latest  partition.Period
	// sample is the values of one partition, and untimed says that another has no time.
	sample  []string
	untimed bool
}

// newCalendar goes back from the newest directories only as far as gaps are counted, unless whole is set.
func (r *rules) newCalendar(f *facts, added []Change, whole bool) *calendar {
	c := &calendar{rules: r, byGroup: map[string][]partition.Period{}}
	for _, change := range slices.Concat(added, f.addedByOthers) {
		c.add(partition.Whole(r.valuesOf(change.Partition)), f.now)
	}
	for _, name := range f.match.doubtfulNames() {
		if !f.registrations[name].gone() {
			c.add(partition.Whole(r.valuesOf(name)), f.now)
		}
	}
	var memory partition.Prefix
	for _, parent := range r.newestFirst(f.tree.parents) {
		// One that is older than the window is still read: it shows that the table had begun.
		old := !parent.end.IsZero() && parent.end.Before(c.latest.Start.Add(-gapWindow))
		for i := range parent.directories {
			if d := &parent.directories[i]; d.registered() && !f.registrations[d.registeredAs()].gone() {
				c.add(d.prefix(r.layout, &memory), f.now)
			}
		}
		if old && !whole || c.untimed && len(c.byGroup) == 0 && parent.timeless {
			break
		}
	}
	return c
}

type datedBranch struct {
	*branch
	end      time.Time
	timeless bool
}

// newestFirst begins with the branches whose time depends on what lies below, and ends with those that have none.
func (r *rules) newestFirst(branches []*branch) []datedBranch {
	var undecided, timed, timeless []datedBranch
	for _, b := range branches {
		switch period, timing := r.clock.Period(b.prefix); timing {
		case partition.Timed:
			timed = append(timed, datedBranch{branch: b, end: period.End})
		case partition.Undecided:
			undecided = append(undecided, datedBranch{branch: b})
		default:
			timeless = append(timeless, datedBranch{branch: b, timeless: true})
		}
	}
	slices.SortFunc(timed, func(a, b datedBranch) int { return b.end.Compare(a.end) })
	return slices.Concat(undecided, timed, timeless)
}

func (c *calendar) add(prefix partition.Prefix, now time.Time) {
	period, timing := c.rules.clock.Period(prefix)
	if timing != partition.Timed {
		c.untimed = true
		return
	}
	if c.sample == nil {
		c.sample = slices.Clone(prefix.Values)
	}
	group := ""
	if c.rules.options.Complete {
		group = c.rules.schema.Group(prefix.Values, period)
	}
	c.byGroup[group] = append(c.byGroup[group], period)
	// A sentinel date, or a partition made in advance, must not hide a stream that has stopped.
	if period.End.After(c.latest.End) && !now.Before(c.rules.earliestMeaning(period.Start)) {
		c.latest = period
	}
}

// step is the length of time for which a table is expected to have a partition.
type step struct {
	name, format  string
	months, hours int
}

var (
	hourStep  = step{"hour", "2006-01-02 15:04", 0, 1}
	dayStep   = step{"day", time.DateOnly, 0, 24}
	monthStep = step{"month", "2006-01", 1, 0}
	yearStep  = step{"year", "2006", 12, 0}
)

func stepOf(periods []partition.Period) step {
	inMidDay := func(p partition.Period) bool { return p.Start.Hour() > 0 || p.Start.Minute() > 0 }
	switch length := periods[0].Length(); {
	case length >= 365*duration.Day:
		return yearStep
	case length >= 28*duration.Day:
		return monthStep
	case length >= duration.Day, length != time.Hour && !slices.ContainsFunc(periods, inMidDay):
		return dayStep
	}
	return hourStep
}

// missing returns the wall-clock times from one time until another that have none of the periods.
func (c *calendar) missing(periods []partition.Period, from, until time.Time) (gaps []time.Time, s step) {
	s = stepOf(periods)
	length := time.Duration(s.hours) * time.Hour
	present := map[time.Time]bool{}
	for _, period := range periods {
		present[partition.Wall(period.Start).Truncate(length)] = true
	}
	for t := partition.Wall(from).Truncate(length); t.Before(partition.Wall(until)); t = t.AddDate(0, s.months, 0).Add(length) {
		// The hour that summer time skips is no gap.
		skipped := s == hourStep && time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), 0, 0, 0, c.rules.clock.Zone).Hour() != t.Hour()
		if !present[t] && !skipped {
			gaps = append(gaps, t)
		}
	}
	return gaps, s
}

// gaps counts the hours or days with no partition at all, in the window before the latest one.
func (c *calendar) gaps() int {
	if c.latest.End.IsZero() || c.rules.filter.SkipsTimes(c.latest) {
		return 0
	}
	periods := slices.Concat(slices.Collect(maps.Values(c.byGroup))...)
	from := slices.MinFunc(periods, func(a, b partition.Period) int { return a.Start.Compare(b.Start) }).Start
	if s := stepOf(periods); s.months == 0 {
		from = latest(from, c.latest.Start.Add(-gapWindow))
	}
	gaps, _ := c.missing(periods, from, c.latest.Start)
	return len(gaps)
}

// stale reports a table whose latest partition ended longer ago than --stale-after.
func (c *calendar) stale(now time.Time) []Finding {
	r := c.rules
	limit := r.options.StaleAfter
	if limit == 0 || r.options.Expect != "" || !r.filter.Until.IsZero() {
		return nil
	}
	over := "--stale-after " + duration.Format(limit)
	var detail string
	switch age := now.Sub(c.latest.End); {
	case c.untimed && len(c.byGroup) == 0:
		detail = "no partition has a time, so " + over + " cannot be checked; describe it with --time-pattern and --time-format"
	case c.latest.End.IsZero() && now.Sub(r.filter.Since) >= limit:
		detail = "queries see no partition that ended within " + over + "; check the job that writes the table"
	case !c.latest.End.IsZero() && age > limit:
		detail = fmt.Sprintf("queries see nothing after %s, which is %s ago and over %s; check the job that writes the table",
			c.latest.End.Format("2006-01-02 15:04 MST"), duration.Format(age.Truncate(time.Minute)), over)
	default:
		return nil
	}
	return []Finding{{Reason: ReasonStale, Path: rootPath, Detail: detail}}
}

var errNoSpan = optionsError{errors.New("--complete needs an --expect that names a span of time, such as a day of an hourly table: " +
	"give its time keys, and describe them with --time-pattern if they are not understood")}

// incomplete reports, for each group, the hours or days of the expected prefix that have no partition.
func (c *calendar) incomplete() (findings []Finding, err error) {
	if !c.rules.options.Complete || c.sample == nil && !c.untimed {
		return nil, nil
	}
	span, timing := c.rules.expectedSpan(c.sample)
	if timing != partition.Timed {
		return nil, errNoSpan
	}
	for group, periods := range c.byGroup {
		gaps, s := c.missing(periods, span.Start, span.End)
		if len(gaps) == 0 {
			continue
		}
		var names []string
		for _, gap := range gaps[:min(len(gaps), namedGaps)] {
			names = append(names, gap.Format(s.format))
		}
		if len(gaps) > namedGaps {
			names = append(names, "...")
		}
		findings = append(findings, Finding{Reason: ReasonGap, Path: rootPath, Detail: fmt.Sprintf(
			"queries see no partition for %s of %s: %s", count(len(gaps), s.name), cmp.Or(group, c.rules.options.Expect), strings.Join(names, ", "))})
	}
	return findings, nil
}

// expectedSpan is the time of the shortest prefix of a partition in scope that has every key of --expect.
func (r *rules) expectedSpan(sample []string) (partition.Period, partition.Timing) {
	keys, _, _ := partition.ParseName(strings.TrimSuffix(r.options.Expect, "/"))
	layout, _ := partition.NewLayout(r.schema, "", nil)
	prefix := layout.Root()
	for i := 0; i < len(sample) && len(keys) > 0; i++ {
		var child partition.Prefix
		_, _ = layout.Enter(&child, prefix, partition.Name(r.schema.Keys[i:i+1], sample[i:i+1]))
		keys = slices.DeleteFunc(keys, func(key string) bool { return strings.EqualFold(key, r.schema.Keys[i]) })
		prefix = child
	}
	return r.clock.Period(prefix)
}
