package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// namedGaps is how many gaps a finding names.
const namedGaps = 6

// freshness has the times of the partitions that queries see.
type freshness struct {
	rules *rules
	now   time.Time
	// before is the history before the span of --complete, or nil.
	before *history
	// all has every period. Under --complete, bySeries has them again for each value of the other keys.
	all      *calendar.Series
	bySeries map[string]*calendar.Series
	// latest is the latest period that has begun, or zero.
	latest calendar.Period
	// sample is the values of one partition that has a time, and untimed says that some partition has none.
	sample  []string
	untimed bool
}

// newFreshness takes the names that queries see beyond the facts.
// It goes back from the newest directories only as far as gaps are counted, unless --complete needs all.
func (r *rules) newFreshness(f *facts, brought []string) *freshness {
	c := &freshness{rules: r, now: f.now, bySeries: map[string]*calendar.Series{}}
	c.all, c.before = calendar.NewSeries(c.rules.zone, c.now), f.history
	for _, name := range brought {
		c.add(partition.Whole(r.valuesOf(name)))
	}
	for _, name := range f.match.unpairedNames() {
		if !f.isHollow(registered{name, nil}, r) {
			c.add(partition.Whole(r.valuesOf(name)))
		}
	}
	var memory partition.Prefix
	paused := false
	for _, parent := range r.newestFirst(f.tree.parents) {
		old := !parent.end.IsZero() && calendar.Wall(parent.end).Before(c.all.RecentFrom())
		found := false
		for i := range parent.directories {
			if d := &parent.directories[i]; d.registered() && !f.isHollow(registered{d.registeredAs(), d}, r) {
				found = c.add(d.prefix(r.layout, &memory)) || found
			}
		}
		// One partition from before the counted days shows that the table had begun, unless a long pause follows it.
		if old && found && !paused {
			paused = c.all.Began().After(calendar.Wall(parent.end))
		}
		if old && found && !paused && !r.options.Complete || c.noneTimed() && parent.timeless {
			break
		}
	}
	c.latest = c.all.Latest()
	return c
}

// noneTimed reports whether there are partitions, and none has a time.
func (c *freshness) noneTimed() bool { return c.untimed && c.sample == nil }

// add reports whether the partition has a time.
func (c *freshness) add(prefix partition.Prefix) bool {
	period, timing := c.rules.clock.Period(prefix)
	if timing != partition.Timed {
		c.untimed = true
		return false
	}
	if c.sample == nil {
		c.sample = slices.Clone(prefix.Values)
	}
	times := calendar.Period{Start: period.Start, End: period.End}
	c.all.Add(times)
	if c.rules.options.Complete {
		series := c.rules.schema.Group(prefix.Values, period)
		if c.bySeries[series] == nil {
			c.bySeries[series] = calendar.NewSeries(c.rules.zone, c.now)
		}
		c.bySeries[series].Add(times)
	}
	return true
}

// gaps counts the recent units with no partition at all. It is 0 where --where may have left them out.
func (c *freshness) gaps() int {
	if c.sample == nil {
		return 0
	}
	if period, _ := c.rules.clock.Period(partition.Whole(c.sample)); c.rules.filter.SkipsTimes(period) {
		return 0
	}
	return c.all.RecentGaps()
}

// stale reports a table whose latest partition ended longer ago than --stale-after.
func (c *freshness) stale() []Finding {
	r, now := c.rules, c.now
	limit := r.options.StaleAfter
	if limit == 0 || r.options.Expect != "" || !r.filter.Until.IsZero() {
		return nil
	}
	over := "--stale-after " + duration.Format(limit)
	var detail string
	switch age := now.Sub(c.latest.End); {
	case c.noneTimed():
		detail = "no partition has a time, so " + over + " cannot be checked; describe it with --time-pattern and --time-format"
	case c.latest.End.IsZero() && now.Sub(r.since) >= limit:
		detail = "queries see no partition that ended within " + over + "; check the job that writes the table"
	case !c.latest.End.IsZero() && age > limit:
		detail = "queries see no data since " + toMinute(c.latest.End) + ", which is over " + over + "; check the job that writes the table"
	default:
		return nil
	}
	return []Finding{{Reason: ReasonStale, Path: rootPath, Detail: detail}}
}

var errNoSpan = optionsError{errors.New("--complete needs an --expect that names a span of time, such as a day of an hourly table: " +
	"give its time keys, and describe them with --time-pattern if they are not understood")}

// incomplete reports, for each series, the hours or days of the expected prefix that have no partition.
func (c *freshness) incomplete() (findings []Finding, err error) {
	if !c.rules.options.Complete || c.sample == nil && !c.untimed {
		return nil, nil
	}
	span, timing := c.rules.expectedSpan(c.sample)
	if timing != partition.Timed {
		return nil, errNoSpan
	}
	unit, from, until := c.all.Unit(), calendar.Wall(span.Start), calendar.Wall(span.End)
	lacks := func(series string, own *calendar.Series) {
		if gaps := own.Gaps(unit, from, until); len(gaps) > 0 {
			detail := gapDetail(cmp.Or(series, c.rules.options.Expect), unit, gaps)
			findings = append(findings, Finding{Reason: ReasonGap, Path: rootPath, Series: series, Detail: detail})
		}
	}
	for _, series := range c.due() {
		lacks(series, cmp.Or(c.bySeries[series], calendar.NewSeries(c.rules.zone, c.now)))
	}
	if len(findings) == 0 {
		lacks("", c.all)
	}
	if end := c.rules.zone.Earliest(span.End); c.now.Before(end) {
		if len(findings) == 0 {
			findings = []Finding{{Reason: ReasonGap, Path: rootPath, Detail: "its time is not over, so more rows may come", ReadyAt: roundUp(end)}}
		}
		for i := range findings {
			findings[i].Class = ClassWaiting
		}
	}
	return findings, nil
}

// due returns the series that must be complete: those that the table's past leads one to expect, and any other with a
// partition in the span, unless it delivers only now and then.
func (c *freshness) due() []string {
	due := sortedKeys(c.bySeries)
	if c.before != nil {
		due = append(slices.DeleteFunc(due, c.before.IsOccasional), c.before.Expected()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(due)))
}

func gapDetail(series string, unit calendar.Unit, gaps []calendar.Stretch) string {
	var names []string
	total := 0
	for _, gap := range gaps {
		total += unit.Count(gap.From, gap.Until)
		for t := gap.From; t.Before(gap.Until) && len(names) < namedGaps; t = unit.Next(t) {
			names = append(names, unit.Format(t))
		}
	}
	if total > namedGaps {
		names = append(names, "...")
	}
	return fmt.Sprintf("queries see no partition for %s of %s: %s", count(total, unit.String()), series, strings.Join(names, ", "))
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
