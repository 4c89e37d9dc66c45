package reconcile

import "time"

// Options tune a run. The zero value repairs the whole table with the defaults
// of the command line, and text fields take the notation of the flag of that name.
type Options struct {
	// DryRun plans and reports, and changes nothing.
	DryRun bool

	// Where holds conditions such as "dt>=2020-08-29", all of which must hold.
	Where []string
	// Since and Until are a duration ("3d"), a date or an RFC 3339 time.
	Since, Until string
	// Expect is a partition or prefix, such as "dt=2020-08-29".
	Expect string

	// Layout, such as "{y}/{m}/{d}", describes a tree that is not key=value.
	Layout string
	// Values, such as "dt={y}-{m}-{d}", build keys from the layout's placeholders.
	Values []string
	// Root is walked instead of the table's location.
	Root string

	// TimePattern, TimeFormat and TimeZone give partition time in Flink's
	// notation, for tables that do not state it.
	TimePattern, TimeFormat, TimeZone string

	// Settle is how long a directory must be quiet.
	Settle time.Duration
	// Grace is how long a sign of a writer is believed; nil is one hour.
	Grace                            *time.Duration
	RequireMarker, AllowEmpty, Force bool

	// Watermark is a date or time that the stream is known to have passed.
	Watermark string
	NoMarkers bool
	// MarkWindow is how far back registered partitions are marked; nil is 7 days.
	MarkWindow *time.Duration

	DropDangling bool
	// MaxDrop and MaxAdd refuse a larger plan; nil is 100 drops and any number of adds.
	MaxDrop, MaxAdd *int
	// BatchSize is the number of partitions that are registered together; 0 is 1,000.
	BatchSize int

	// Stop, once closed, ends the run after the batch in flight. Cancelling the
	// context ends it at once.
	Stop <-chan struct{}
	// OnEvent hears of progress and of each change, one call at a time.
	OnEvent func(Event)
}

// EventKind says what an Event reports.
type EventKind string

// The kinds of Event. A dry run sends no added, marked or dropped events.
const (
	EventListed  EventKind = "listed"
	EventPlanned EventKind = "planned"
	EventAdded   EventKind = "added"
	EventMarked  EventKind = "marked"
	EventDropped EventKind = "dropped"
)

// Event is a step of a run.
type Event struct {
	Kind EventKind
	// Count is the directories listed so far, or the changes planned.
	Count int
	// Partition and Location say what changed. A marker's location is its file.
	Partition, Location string
}
