package status

import (
	"maps"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// timeline makes the cells of one table.
type timeline struct {
	*picture
	table reconcile.Inspection
	now   time.Time
	// covers are the held and unreadable directories above the partitions' own, over the times that
	// they may hide. The run says nothing of what is in them, so a hole there is no gap.
	covers []cell
	// hiding is the worst of such directories that may hide any time.
	hiding state

	// hours hold the partitions by the Unix time of the hour that they start in, since the unit is known only after the last.
	hours map[int64]*cell
	// forgotten are the days that are too early to be drawn, whose hours are not kept.
	forgotten map[time.Time]bool
	timed     int
	// These say that some partition is longer than a day, calls for a cell of an hour, or is shorter than one.
	tooLong, byHour, short bool
}

func newTimeline(p *picture, table reconcile.Inspection) *timeline {
	return &timeline{picture: p, table: table, now: partition.Wall(p.request.Now.In(table.Zone)), hours: map[int64]*cell{}, forgotten: map[time.Time]bool{}}
}

// take folds in a partition, or a directory above some.
func (l *timeline) take(row reconcile.Row) {
	start, end := partition.Wall(row.Start), partition.Wall(row.End)
	switch length := end.Sub(start); {
	case row.Partition == "" && row.Timeless:
		// Nothing below it has a time, so it hides no cell.
	case row.Partition == "" && row.Start.IsZero():
		l.hiding = max(l.hiding, stateOf(row.State))
	case !isDrawable(row, l.request.Now):
		l.about.untimed++
	case row.Partition == "":
		l.covers = append(l.covers, cell{From: wallTime{start}, Until: wallTime{end}, State: stateOf(row.State)})
	default:
		l.timed++
		l.tooLong = l.tooLong || length > 2*duration.Day
		l.short = l.short || length < time.Hour
		l.byHour = l.byHour || length == time.Hour || start.Hour() > 0 && length < time.Hour
		hour := hourly.floor(start).Unix()
		if l.hours[hour] == nil {
			l.hours[hour] = &cell{}
		}
		l.hours[hour].take(row)
		if len(l.hours) > 2*24*l.request.Days {
			l.forgetEarlyDays()
		}
	}
}

// forgetEarlyDays keeps the hours of the days that can be drawn, so that a long table costs no more than a short one.
func (l *timeline) forgetEarlyDays() {
	var day time.Time
	days := 0
	for _, hour := range slices.Backward(slices.Sorted(maps.Keys(l.hours))) {
		if start := daily.floor(time.Unix(hour, 0).UTC()); start != day {
			day, days = start, days+1
		}
		if days > l.request.Days {
			l.forgotten[day] = true
			delete(l.hours, hour)
		}
	}
}

// unit is noUnit unless most partitions have a time, and none is longer than a day.
func (l *timeline) unit() unit {
	switch {
	case l.tooLong || l.timed == 0 || l.timed < l.about.untimed:
		return noUnit
	case l.byHour:
		return hourly
	}
	return daily
}

// layOut makes the cells of the latest days that have data, oldest first.
func (l *timeline) layOut(keys []string) {
	p, table, filled := l.picture, l.table, l.filledCells()
	for i := range l.covers {
		l.covers[i].From.Time = l.Unit.floor(l.covers[i].From.Time)
	}
	p.about.otherKeys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(table.TimeKeys, key) })
	p.about.noGaps, p.about.latest = table.SkipsTimes, filled[len(filled)-1].From.Time
	p.about.silence = l.silence(p.Unit.next(p.about.latest))

	from, until, days := l.span(slices.Concat(filled, l.covers))
	p.about.earlierDays = max(0, len(days)-p.request.Days)
	if p.about.earlierDays > 0 {
		from = days[p.about.earlierDays]
	}
	for _, next := range filled {
		if next.From.Before(from) {
			continue
		}
		l.addHole(from, next.From.Time)
		if l.coverAt(next.From.Time) == unreadable {
			next.State = unreadable
		}
		p.about.drawnUnseen += next.unseen
		p.Cells, from = append(p.Cells, next), next.Until.Time
	}
	l.addHole(from, until)
}

// filledCells has one for each unit that has partitions.
func (l *timeline) filledCells() (cells []cell) {
	for _, hour := range slices.Sorted(maps.Keys(l.hours)) {
		start := l.Unit.floor(time.Unix(hour, 0).UTC())
		if len(cells) == 0 || start.After(cells[len(cells)-1].From.Time) {
			cells = append(cells, cell{From: wallTime{start}, Until: wallTime{l.Unit.next(start)}})
		}
		last := &cells[len(cells)-1]
		last.merge(*l.hours[hour])
		l.about.finer = l.about.finer || l.short && last.Partitions > 1
	}
	return cells
}

// silence is the time since the table's end, if a whole unit has gone by with nothing in it.
func (l *timeline) silence(end time.Time) time.Duration {
	allowed := time.Duration(l.Unit)
	if !l.table.ZoneStated {
		allowed += furthestBehind
	}
	hidden := l.hiding != nothing || slices.ContainsFunc(l.covers, func(cover cell) bool { return cover.Until.After(end) })
	if hidden || l.table.ByValue || !l.table.Until.IsZero() || l.now.Sub(end) <= allowed {
		return 0
	}
	return l.now.Sub(end)
}

// span runs from the first data to the last, or over the time that was asked for.
func (l *timeline) span(data []cell) (from, until time.Time, days []time.Time) {
	var starts, ends []time.Time
	days = slices.Collect(maps.Keys(l.forgotten))
	for _, c := range data {
		starts, ends, days = append(starts, c.From.Time), append(ends, c.Until.Time), append(days, daily.floor(c.From.Time))
	}
	slices.SortFunc(days, time.Time.Compare)
	if !l.table.ByValue && !l.table.Since.IsZero() {
		starts = append(starts, partition.Wall(l.table.Since.In(l.table.Zone)))
	}
	if !l.table.ByValue && !l.table.Until.IsZero() {
		ends = append(ends, partition.Wall(l.table.Until.In(l.table.Zone)))
	}
	from, until = slices.MinFunc(starts, time.Time.Compare), slices.MaxFunc(ends, time.Time.Compare)
	return l.Unit.floor(from), l.Unit.floor(until), slices.CompactFunc(days, time.Time.Equal)
}

// addHole adds the cells for a stretch with no partitions. What is not over yet is no gap.
func (l *timeline) addHole(from, until time.Time) {
	if l.Unit == hourly && l.skippedByClock(from) {
		from = l.Unit.next(from)
	}
	present := l.Unit.floor(l.now)
	edges := []time.Time{present}
	for _, cover := range l.covers {
		edges = append(edges, cover.From.Time, l.Unit.floor(cover.Until.Time))
	}
	edges = append(slices.DeleteFunc(edges, until.Before), until)
	slices.SortFunc(edges, time.Time.Compare)
	for _, edge := range edges {
		if !edge.After(from) {
			continue
		}
		hole := cell{From: wallTime{from}, Until: wallTime{edge}, State: l.coverAt(from)}
		if hole.State == nothing && !l.about.noGaps && from.Before(present) {
			hole.State = gap
			l.Counts[gap] += hole.units(l.Unit)
		}
		if hole.State != nothing && from.Before(present) {
			l.Cells = append(l.Cells, hole)
		}
		from = edge
	}
}

// skippedByClock reports the hour that is left out when summer time begins.
func (l *timeline) skippedByClock(t time.Time) bool {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), 0, 0, 0, l.table.Zone).Hour() != t.Hour()
}

// coverAt is the worst of the covers that may hide a partition of this time.
func (l *timeline) coverAt(t time.Time) state {
	worst := l.hiding
	for _, cover := range l.covers {
		if !t.Before(cover.From.Time) && t.Before(cover.Until.Time) {
			worst = max(worst, cover.State)
		}
	}
	return worst
}
