package status

import (
	"maps"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// timeline makes the cells of one table.
type timeline struct {
	*picture
	table reconcile.Inspection
	zone  calendar.Zone
	// series has the period of every partition, whatever its state.
	series *calendar.Series
	// covers are the times of the held and unreadable directories above the partitions' own.
	// The run does not say what is in them, so a unit with no partition there is no gap.
	covers []cell
	// hiding is the worst of such directories that have no time, and so may hide any.
	hiding grade
	// gaps are the times at which the core misses data.
	gaps []reconcile.Gap

	// hours groups the partitions by the hour that they start in, since the unit is known only after the last.
	hours map[int64]*cell
	// forgotten are the days that are too early to be drawn, whose hours are not kept.
	forgotten map[time.Time]bool
	timed     int
	// short says that some partition is shorter than an hour.
	short bool
}

func newTimeline(p *picture, table reconcile.Inspection) *timeline {
	zone := calendar.Zone{Location: table.Zone, Stated: table.ZoneStated}
	return &timeline{
		picture: p, table: table, zone: zone, series: calendar.NewSeries(zone, p.request.Now),
		hours: map[int64]*cell{}, forgotten: map[time.Time]bool{},
	}
}

// take adds a partition, or a held or unreadable directory above some.
func (l *timeline) take(row reconcile.Row) {
	start, end := calendar.Wall(row.Start), calendar.Wall(row.End)
	switch {
	case row.Partition == "" && row.Timeless:
		// Nothing below it has a time, so it hides no cell.
	case row.Partition == "" && row.Start.IsZero():
		if gradeOf(row).compare(l.hiding) > 0 {
			l.hiding = gradeOf(row)
		}
	case !isDrawable(row, l.request.Now):
		l.about.untimed++
	case row.Partition == "":
		l.covers = append(l.covers, cell{From: wallTime{start}, Until: wallTime{end}, grade: gradeOf(row)})
	default:
		l.timed++
		period := calendar.Period{Start: row.Start, End: row.End}
		l.series.Add(period)
		l.short = l.short || period.Length() < time.Hour
		hour := calendar.Hour.Floor(start).Unix()
		if l.hours[hour] == nil {
			l.hours[hour] = &cell{}
		}
		l.hours[hour].take(row)
		if len(l.hours) > 2*24*l.request.Days {
			l.forgetEarlyDays()
		}
	}
}

// forgetEarlyDays drops the cells of the days that are too early to be drawn, to bound a long table's memory.
func (l *timeline) forgetEarlyDays() {
	var day time.Time
	days := 0
	for _, hour := range slices.Backward(slices.Sorted(maps.Keys(l.hours))) {
		if start := calendar.Day.Floor(time.Unix(hour, 0).UTC()); start != day {
			day, days = start, days+1
		}
		if days > l.request.Days {
			l.forgotten[day] = true
			delete(l.hours, hour)
		}
	}
}

// unit is the length of a cell. It is None unless most partitions have a time, and the table goes by hours or days.
func (l *timeline) unit() calendar.Unit {
	if unit := l.series.Unit(); unit <= calendar.Day && l.timed >= l.about.untimed {
		return unit
	}
	return calendar.None
}

// layOut makes the cells of the latest days that have data, oldest first.
func (l *timeline) layOut(keys []string) {
	p, table, filled := l.picture, l.table, l.filledCells()
	for i := range l.covers {
		l.covers[i].From.Time = l.Unit.Floor(l.covers[i].From.Time)
	}
	p.about.otherKeys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(table.TimeKeys, key) })
	p.about.noGaps, p.about.latest = table.SkipsTimes, filled[len(filled)-1].From.Time
	p.about.silence = l.silence(p.Unit.Next(p.about.latest))
	l.gaps = slices.Concat(table.Gaps, l.sinceLatest())

	from, until, days := l.span(slices.Concat(filled, l.covers))
	p.about.earlierDays = max(0, len(days)-p.request.Days)
	if p.about.earlierDays > 0 {
		from = days[p.about.earlierDays]
	}
	for _, next := range filled {
		if next.From.Before(from) {
			continue
		}
		if cover := l.coverAt(next.From.Time); cover.State == unreadable {
			next.grade = cover
		}
		for _, g := range l.gaps {
			if g.Series != "" && g.From.Before(next.Until.Time) && g.Until.After(next.From.Time) {
				next.lack(g)
			}
		}
		p.about.drawnUnlisted += next.unlisted
		p.Cells = append(p.Cells, next)
	}
	if present := l.series.Present(); present.Before(until) {
		until = present
	}
	// A few days that were filled in long before the rest make no gaps of the time between.
	if began := l.series.Began(); began.After(filled[0].From.Time) && began.After(from) {
		from = began
	}
	for _, g := range l.gaps {
		if g.Until.After(until) {
			until = g.Until
		}
	}
	for _, hole := range l.series.Gaps(p.Unit, from, until) {
		l.addHole(hole)
	}
	slices.SortFunc(p.Cells, func(a, b cell) int { return a.From.Compare(b.From.Time) })
}

// sinceLatest is the time since the latest partition, if the whole table is stale.
func (l *timeline) sinceLatest() (gaps []reconcile.Gap) {
	for _, f := range l.table.Findings {
		if f.Reason == reconcile.ReasonStale && f.Series == "" && !l.table.LatestPartition.IsZero() {
			from := l.zone.Wall(l.table.LatestPartition)
			gaps = append(gaps, reconcile.Gap{From: from, Until: l.series.Present(), Reason: f.Reason, Class: f.Class})
		}
	}
	return gaps
}

// filledCells has one for each unit that has partitions.
func (l *timeline) filledCells() (cells []cell) {
	for _, hour := range slices.Sorted(maps.Keys(l.hours)) {
		start := l.Unit.Floor(time.Unix(hour, 0).UTC())
		if len(cells) == 0 || start.After(cells[len(cells)-1].From.Time) {
			cells = append(cells, cell{From: wallTime{start}, Until: wallTime{l.Unit.Next(start)}})
		}
		last := &cells[len(cells)-1]
		last.merge(*l.hours[hour])
		l.about.finer = l.about.finer || l.short && last.Partitions > 1
	}
	return cells
}

// silence is the time since the table's end, if a whole unit has gone by with nothing in it.
func (l *timeline) silence(end time.Time) time.Duration {
	now := l.zone.Wall(l.request.Now)
	overdue := now.After(l.zone.Latest(l.Unit.Next(end)))
	hidden := l.hiding.State != nothing || slices.ContainsFunc(l.covers, func(cover cell) bool { return cover.Until.After(end) })
	if hidden || l.table.ByValue || !l.table.Until.IsZero() || !overdue {
		return 0
	}
	return now.Sub(end)
}

// span runs from the first data to the last, or over the time that was asked for.
func (l *timeline) span(data []cell) (from, until time.Time, days []time.Time) {
	var starts, ends []time.Time
	days = slices.Collect(maps.Keys(l.forgotten))
	for _, c := range data {
		starts, ends, days = append(starts, c.From.Time), append(ends, c.Until.Time), append(days, calendar.Day.Floor(c.From.Time))
	}
	slices.SortFunc(days, time.Time.Compare)
	if !l.table.ByValue && !l.table.Since.IsZero() {
		starts = append(starts, l.zone.Wall(l.table.Since))
	}
	if !l.table.ByValue && !l.table.Until.IsZero() {
		ends = append(ends, l.zone.Wall(l.table.Until))
	}
	from, until = slices.MinFunc(starts, time.Time.Compare), slices.MaxFunc(ends, time.Time.Compare)
	return l.Unit.Floor(from), l.Unit.Floor(until), slices.CompactFunc(days, time.Time.Equal)
}

// addHole adds the cells for a stretch with no partitions. It is a gap, except under a cover.
func (l *timeline) addHole(stretch calendar.Stretch) {
	var edges []time.Time
	for _, cover := range l.covers {
		edges = append(edges, cover.From.Time, l.Unit.Floor(cover.Until.Time))
	}
	for _, g := range l.gaps {
		edges = append(edges, l.Unit.Floor(g.From), l.Unit.Floor(g.Until))
	}
	edges = append(slices.DeleteFunc(edges, stretch.Until.Before), stretch.Until)
	slices.SortFunc(edges, time.Time.Compare)
	from := stretch.From
	for _, edge := range edges {
		if !edge.After(from) {
			continue
		}
		hole := cell{From: wallTime{from}, Until: wallTime{edge}, grade: l.coverAt(from)}
		if hole.State == nothing && !l.about.noGaps {
			l.judgeGap(&hole)
		}
		if hole.State != nothing {
			l.Cells = append(l.Cells, hole)
		}
		from = edge
	}
}

// judgeGap makes a note of a stretch with no partitions, unless the core expects data there.
func (l *timeline) judgeGap(hole *cell) {
	hole.grade = grade{gap, reconcile.ClassNote}
	for _, g := range l.gaps {
		if g.From.Before(hole.Until.Time) && g.Until.After(hole.From.Time) {
			hole.lack(g)
		}
	}
	// As in a run's count, the time since the latest partition is no gap.
	if hole.Reason == "" || hole.From.Before(l.about.latest) {
		l.Counts[gap] += hole.units(l.Unit)
	}
}

// coverAt is the worst of the covers that may hide a partition of this time.
func (l *timeline) coverAt(t time.Time) grade {
	worst := l.hiding
	for _, cover := range l.covers {
		if cover.covers(t) && cover.compare(worst) > 0 {
			worst = cover.grade
		}
	}
	return worst
}
