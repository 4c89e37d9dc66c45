package calendar

import (
	"maps"
	"math/big"
	"slices"
	"time"
)

const (
	// RetiredAfter is how many silent periods make a series retired, and a gap old.
	RetiredAfter = 7
	// LeastHistory is how many periods a series must have been seen in before anything is expected of it.
	LeastHistory = 3
)

// Deliveries has the recent units in which each series of a table has a partition.
// A series is held against the table's own periods, so a table that rests at weekends expects nothing then.
type Deliveries struct {
	unit Unit
	zone Zone
	// latest is the start of the last unit. Bit n of a set stands for n units before it.
	latest   time.Time
	table    *big.Int
	bySeries map[string]*big.Int
}

// NewDeliveries takes the wall time of the last unit that counts.
func NewDeliveries(unit Unit, zone Zone, latest time.Time) *Deliveries {
	return &Deliveries{unit: unit, zone: zone, latest: unit.Floor(latest), table: new(big.Int), bySeries: map[string]*big.Int{}}
}

// recent is how many units are searched for lapses.
func (d *Deliveries) recent() int {
	if d.unit == Hour {
		return recentDays * 24
	}
	return recentDays
}

// lookback is how many units show whether a series is regular. They span a week, and so a weekend.
func (d *Deliveries) lookback() int {
	if d.unit == Hour {
		return 7 * 24
	}
	return recentDays
}

// From is the wall time before which no partition counts.
func (d *Deliveries) From() time.Time { return d.start(d.recent() + d.lookback() - 1) }

func (d *Deliveries) start(n int) time.Time { return d.unit.add(d.latest, -n) }

// Counts reports whether Add would take the period.
func (d *Deliveries) Counts(p Period) bool {
	return Wall(p.End).After(d.From()) && Wall(p.Start).Before(d.start(-1))
}

// Add takes one partition. A period that is longer than the unit fills all of its units.
func (d *Deliveries) Add(series string, p Period) {
	if !d.Counts(p) {
		return
	}
	if d.bySeries[series] == nil {
		d.bySeries[series] = new(big.Int)
	}
	oldest := d.unit.Count(d.unit.Floor(Wall(p.Start)), d.latest)
	newest := min(oldest, d.unit.Count(d.unit.Floor(Wall(p.End)), d.latest)+1)
	for n := max(0, newest); n <= min(oldest, d.recent()+d.lookback()-1); n++ {
		d.table.SetBit(d.table, n, 1)
		d.bySeries[series].SetBit(d.bySeries[series], n, 1)
	}
}

// Periods counts the units in which any series has a partition.
func (d *Deliveries) Periods() int { return countBits(d.table, 0, d.table.BitLen()) }

// IsEven reports whether every series has every unit since the table's first.
func (d *Deliveries) IsEven() bool {
	for _, own := range d.bySeries {
		if own.Cmp(d.table) != 0 {
			return false
		}
	}
	return d.Periods() == d.table.BitLen()
}

// Lapse is a stretch that a series lacks, after it had delivered in every recent period.
type Lapse struct {
	// Series is "" where the whole table lacks it.
	Series string
	Stretch
	// Open says that the series has delivered nothing since.
	Open bool
	// Before counts the periods that show the series to be regular, and Since those from the first that it lacks to the latest.
	Before, Since int
}

// Lapses are sorted by series, and then newest first.
func (d *Deliveries) Lapses() []Lapse {
	lapses := d.lapses("", d.table, d.calendar())
	for _, series := range slices.Sorted(maps.Keys(d.bySeries)) {
		lapses = append(lapses, d.lapses(series, d.bySeries[series], d.table)...)
	}
	return lapses
}

// calendar has each unit since the table's first, but for those that summer time skips.
func (d *Deliveries) calendar() *big.Int {
	units := new(big.Int)
	for n := range d.table.BitLen() {
		units.SetBit(units, n, 1)
	}
	for _, jump := range d.zone.skipped(d.From(), d.latest) {
		for t := d.unit.ceil(jump.From); t.Before(d.unit.Floor(jump.Until)); t = d.unit.Next(t) {
			if n := d.unit.Count(t, d.latest); n >= 0 {
				units.SetBit(units, n, 0)
			}
		}
	}
	return units.Or(units, d.table)
}

// lapses finds each stretch of the due units that is not among the own.
func (d *Deliveries) lapses(series string, own, due *big.Int) (found []Lapse) {
	if own.Cmp(due) == 0 {
		return nil
	}
	newest, oldest := -1, -1
	for n := 0; n < own.BitLen() && oldest < d.recent(); n++ {
		switch {
		case due.Bit(n) == 0:
		case own.Bit(n) == 0 && newest < 0:
			newest, oldest = n, n
		case own.Bit(n) == 0:
			oldest = n
		case newest >= 0:
			end := oldest + 1 + d.lookback()
			if before := countBits(due, n, end); before >= LeastHistory && before == countBits(own, n, end) {
				found = append(found, Lapse{
					Series: series, Stretch: Stretch{d.start(oldest), d.start(newest - 1)},
					Open: countBits(own, 0, newest) == 0, Before: before, Since: countBits(due, 0, oldest+1),
				})
			}
			newest = -1
		}
	}
	return found
}

// Expected returns the series that are due in the next period: those that have all recent ones, or have only just stopped.
func (d *Deliveries) Expected() (expected []string) {
	for series, own := range d.bySeries {
		n := countBits(d.table, 0, d.lookback())
		isRegular := n >= LeastHistory && n == countBits(own, 0, d.lookback())
		justStopped := func(l Lapse) bool { return l.Open && l.Since < RetiredAfter }
		if isRegular || slices.ContainsFunc(d.lapses(series, own, d.table), justStopped) {
			expected = append(expected, series)
		}
	}
	return expected
}

// IsOccasional reports whether the table's past shows that a series is new, or delivers only now and then.
func (d *Deliveries) IsOccasional(series string) bool {
	if countBits(d.table, 0, d.lookback()) < LeastHistory {
		return false
	}
	own := d.bySeries[series]
	if own == nil {
		return true
	}
	end := min(own.BitLen(), d.lookback())
	delivered := countBits(own, 0, end)
	return delivered < LeastHistory || 4*delivered < 3*countBits(d.table, 0, end)
}

func countBits(set *big.Int, from, until int) (count int) {
	for n := from; n < until; n++ {
		count += int(set.Bit(n))
	}
	return count
}
