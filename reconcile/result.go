package reconcile

import (
	"cmp"
	"encoding/json"
	"time"
)

// Result is what a run found and did, or in a dry run would do.
type Result struct {
	Table    string  `json:"table"`
	Location string  `json:"location"`
	Status   Status  `json:"status"`
	Refused  Refusal `json:"refused"`
	// Error explains any status but ok.
	Error string `json:"error"`
	// Layout is nil where the tree was read as key=value. Suggested is set where its directories fit another.
	Layout    *Layout          `json:"layout,omitempty"`
	Suggested *SuggestedLayout `json:"suggested_layout,omitempty"`
	// Registered counts the partitions in scope before the run.
	Registered int       `json:"registered"`
	Added      []Change  `json:"added"`
	Marked     []string  `json:"marked"`
	Dropped    []Change  `json:"dropped"`
	Findings   []Finding `json:"findings"`
	// ExpectUnmet says that Options.Expect was given and is not met.
	ExpectUnmet bool `json:"expect_unmet,omitempty"`
	// LatestPartition is when the latest partition in scope ends, of those that have begun and are registered after the run.
	LatestPartition time.Time `json:"latest_partition,omitzero"`
	// Gaps counts the hours, or days, with no partition in the 14 days before that one.
	Gaps int `json:"gaps,omitempty"`
	// Edited comes from Fix and Amend, and Held from Amend.
	Edited []Edit   `json:"edited,omitempty"`
	Held   []string `json:"held,omitempty"`
	// InDoubt are the changes that were sent, and whose result could not be found out.
	InDoubt []Doubt `json:"in_doubt,omitempty"`
}

// Changes counts what was changed, or in a dry run would be.
func (r Result) Changes() int {
	return len(r.Added) + len(r.Marked) + len(r.Dropped) + len(r.Edited) + len(r.Held)
}

// Doubts words InDoubt for an error message.
func (r Result) Doubts() string {
	return count(len(r.InDoubt), "change") + " may or may not have gone through"
}

// Doubt is a change that may or may not have been made.
type Doubt struct {
	// Step is add, mark, drop, relocate, rename or hold. The location of a mark or hold is its file.
	Step string `json:"step"`
	Change
	// To is set for a relocate and a rename.
	To Change `json:"to,omitzero"`
}

// Change is a partition that was added or dropped.
type Change struct {
	Partition string `json:"partition"`
	Location  string `json:"location"`
	// Files, Bytes and LastWrite describe the directory of an add or a move.
	Files     int       `json:"files,omitempty"`
	Bytes     int64     `json:"bytes,omitempty"`
	LastWrite time.Time `json:"last_write,omitzero"`
	// Descriptor is that of a partition that a run dropped, where the Catalog is a Describer.
	Descriptor *Descriptor `json:"descriptor,omitempty"`
}

// Listed reports whether the Change describes its directory, which may have no files.
func (c Change) Listed() bool { return c.Files > 0 || !c.LastWrite.IsZero() }

// Finding is something that a run left as it was, or that deserves a look.
type Finding struct {
	Reason Reason `json:"reason"`
	Class  Class  `json:"class"`
	// Path is relative to the root where it lies below it; the root itself is ".".
	Path      string `json:"path"`
	Partition string `json:"partition"`
	// Series names the values of the keys other than time, such as region=eu, where one series is stale or has a gap.
	Series string `json:"series,omitempty"`
	// Detail says why, and gives the flag that overrides it.
	Detail string `json:"detail"`
	// ReadyAt is when a wait ends if nothing else is written, where a clock ends it.
	ReadyAt time.Time `json:"ready_at,omitzero"`
	// ProblemAt is when a wait that has no ReadyAt becomes a problem, if it can.
	ProblemAt time.Time `json:"problem_at,omitzero"`
	// LastWrite is the newest modification in a directory that waits or is unmarked.
	LastWrite time.Time `json:"last_write,omitzero"`
	// Unsound says that queries fail or get wrong rows from the directory, or would if it were registered.
	Unsound bool `json:"unsound,omitempty"`
	// Unmet says that the finding keeps Options.Expect from being met.
	Unmet bool `json:"unmet,omitempty"`
}

// State is what the finding makes of a partition, or "" if it does not decide whether queries see one.
func (f Finding) State() State {
	usual := f.Reason.Meaning().State
	switch {
	case f.Unsound:
		return cmp.Or(usual, StateUnsound)
	case f.Reason == ReasonDropped && f.Class == ClassProblem:
		return StateMissing
	}
	return usual
}

// MarshalJSON gives every wait a ready_at, which is null where no clock ends it.
func (f Finding) MarshalJSON() ([]byte, error) {
	type plain Finding
	if (f.Reason.Waits() || f.Class == ClassWaiting) && f.ReadyAt.IsZero() {
		return json.Marshal(struct {
			plain
			ReadyAt *time.Time `json:"ready_at"`
		}{plain: plain(f)})
	}
	return json.Marshal(plain(f))
}

// Status is how a run ended.
type Status string

// The statuses.
const (
	StatusOK      Status = "ok"
	StatusPartial Status = "partial"
	StatusFailed  Status = "failed"
	StatusRefused Status = "refused"
)

// Refusal is why a table was left alone.
type Refusal string

// The refusals, in the order in which they are tested.
const (
	RefusedDisabled             Refusal = "disabled"
	RefusedView                 Refusal = "view"
	RefusedFlinkGeneric         Refusal = "flink_generic"
	RefusedTableFormat          Refusal = "table_format"
	RefusedTransactional        Refusal = "transactional"
	RefusedNotPartitioned       Refusal = "not_partitioned"
	RefusedUnsupportedStorage   Refusal = "unsupported_storage"
	RefusedRootMissing          Refusal = "root_missing"
	RefusedDropDeletesData      Refusal = "drop_deletes_data"
	RefusedDiscoveryDeletesData Refusal = "discovery_deletes_data"
	RefusedTooManyDrops         Refusal = "too_many_drops"
	RefusedTooManyFixes         Refusal = "too_many_fixes"
	RefusedTooManyAdds          Refusal = "too_many_adds"
)
