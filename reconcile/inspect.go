package reconcile

import (
	"context"
	"iter"
	"time"
)

// Depth says how much further than a run Inspect reads. The zero Depth costs what a dry run does.
type Depth struct {
	// Locations fetches where each registered partition is, Contents also lists it, and Files also reads its files' ends.
	Locations, Contents, Files bool
	// Days limits those to the latest so many days that have partitions, and to 1,000 partitions with no time. 0 is no limit.
	Days int
}

// Inspection is a table as a run sees it.
type Inspection struct {
	// Result is that of a dry run, with the findings of any greater Depth. Its freshness counts only what queries see.
	Result
	// Definition is zero if the table could not be read.
	Definition Table
	// Rows yields a row for each registered name and each other directory that has not expired, those of one partition together, and
	// last the held and unreadable directories above them. It is nil if the table could not be compared.
	Rows iter.Seq[Row]

	// Gaps are the recent times that an expected series lacks, or a table that is regular.
	Gaps []Gap
	// Command is Options.Command.
	Command func(subcommand string, args ...string) string

	// Settings are those in force that came from the table's reconcile.* properties, by the name of their flag.
	Settings map[string]string
	// Zone is that of the partition times. It is only a guess unless ZoneStated.
	Zone       *time.Location
	ZoneStated bool
	// TimeKeys are the keys that spell those times.
	TimeKeys []string
	// Since and Until are the options of those names, or zero.
	Since, Until time.Time
	// ByValue says that a condition narrows the rows, and SkipsTimes that it can leave out a time between two others.
	ByValue, SkipsTimes bool
}

// Gap is a stretch of time in which a series has neither a directory nor a partition.
type Gap struct {
	// Series is as in a Finding, and "" where no series has a partition.
	Series string
	// From and Until are on the table's own clock, held as times in UTC.
	From, Until time.Time
	// Reason is ReasonStale if nothing has come since, and otherwise ReasonGap.
	Reason Reason
	Class  Class
}

// Row is a partition, or a directory that is or could contain one.
type Row struct {
	// Partition is the name that is registered, or would be. It is "" for a directory above the partitions' own.
	Partition string
	Values    []string
	// Identity is equal for all spellings of one partition.
	Identity   string
	Registered bool
	// Path is its directory below the root, if there is one.
	Path string
	// Location is where it is registered, if that was looked up, or would be.
	Location string
	// Start and End are its partition time, or zero.
	Start, End time.Time
	// Timeless says that its values spell no time, whatever lies below it.
	Timeless bool

	State State
	// Class is the worst of its findings. What a run would repair is a problem until one has.
	Class Class
	// Reason and Detail are those of the finding that gives the State. Where a run would act there is only a Detail.
	Reason Reason
	Detail string
	// Findings are all that concern the row, worst first.
	Findings []Finding
	// Contents is nil where nothing was listed, and for a registered partition that was not checked.
	Contents *Contents
	// Fix is set, at a Depth with Locations, where the rules know the one safe way to repair the row.
	Fix *Edit
}

// Contents sums up a directory.
type Contents struct {
	// Files and Bytes count what readers see.
	Files int
	Bytes int64
	// FirstData is the time of the oldest data file, and Marker that of the marker. Each is zero if there is none.
	FirstData, LastWrite, Marker time.Time
}

// State says whether queries see a Row.
type State string

// The states.
const (
	StateRegistered State = "registered"
	StateUnchecked  State = "unchecked"
	StateUnmarked   State = "unmarked"
	StateWaiting    State = "waiting"
	StateHeld       State = "held"
	StateDropped    State = "dropped"
	StateMissing    State = "missing"
	StateEmpty      State = "empty"
	StateUnsound    State = "unsound"
	StateMoved      State = "moved"
	StateDangling   State = "dangling"
	StateConflict   State = "conflict"
	StateUnreadable State = "unreadable"
)

// Inspect observes and judges the table as Run does, and changes nothing. The error is as Run's.
func Inspect(ctx context.Context, catalog Catalog, storage Storage, table string, options Options, depth Depth) (Inspection, error) {
	options.DryRun = true
	q := request{catalog, storage, systemClock, table, options, source{goal: repairing, depth: depth}}
	planned, err := q.plan(ctx, newReader(q))
	result, err := planned.resultWith(nil, err)
	return planned.inspection(result), err
}

func (r report) inspection(result Result) Inspection {
	i := Inspection{Result: result, Definition: r.table, Command: r.options.Command}
	if r.facts == nil {
		return i
	}
	// The rows are made only when they are asked for, since those of most runs never are.
	i.Rows = func(yield func(Row) bool) { r.newRows(result.Findings).all(yield) }
	filter := r.rules.filter
	i.Settings, i.Gaps = r.rules.fromTable, r.plan.gaps
	i.Zone, i.ZoneStated = r.rules.zone.Location, r.rules.zone.Stated
	i.Since, i.Until, i.ByValue = filter.Since, filter.Until, filter.ByValue()
	for p := range r.rules.periods(r.facts.match) {
		for position, key := range r.rules.schema.Keys {
			if p.period.Uses(position) {
				i.TimeKeys = append(i.TimeKeys, key)
			}
		}
		i.SkipsTimes = filter.SkipsTimes(p.period)
		break
	}
	return i
}
