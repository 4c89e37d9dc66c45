package status

import (
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// state is what a partition, or a cell of several, is in. A greater one is worse.
type state int

const (
	// nothing is a cell outside the table's span, or a table with no partitions.
	nothing state = iota
	registered
	dropped
	unchecked
	unmarked
	waiting
	held
	gap
	missing
	empty
	unsound
	dangling
	moved
	conflict
	unreadable
	stateCount
)

// appearance is how a state is shown.
type appearance struct {
	name, symbol string
	colour       terminal.Colour
	// one and many follow a count, and say what queries see.
	one, many string
	// rare says that the legend has the state only where it occurs.
	rare bool
}

var appearances = [stateCount]appearance{
	nothing:    {name: "", symbol: " "},
	registered: {name: "registered", symbol: "#", colour: terminal.Green},
	dropped: {"dropped", "d", terminal.Dim,
		"partition was dropped, so no query sees its files, and no run brings it back",
		"partitions were dropped, so no query sees their files, and no run brings them back", true},
	unchecked: {"unchecked", "?", terminal.Cyan,
		"partition is registered at a location that could not be checked",
		"partitions are registered at locations that could not be checked", true},
	unmarked: {"unmarked", "u", terminal.Blue,
		"partition has no success marker: queries see it, but jobs that wait for the marker do not start",
		"partitions have no success marker: queries see them, but jobs that wait for the marker do not start", false},
	waiting: {"waiting", "~", terminal.Cyan,
		"directory is not ready, so no query sees it yet; a later run registers it",
		"directories are not ready, so no query sees them yet; a later run registers them", false},
	held: {"held", "h", terminal.Cyan,
		"directory is on hold, so no run registers what it holds",
		"directories are on hold, so no run registers what they hold", true},
	gap: {name: "gap", symbol: ".", colour: terminal.Magenta},
	missing: {"missing", "+", terminal.Yellow,
		"partition is written and ready, but not registered, so no query sees it",
		"partitions are written and ready, but not registered, so no query sees them", false},
	empty: {"empty", "o", terminal.Red,
		"partition is registered but holds no data, so queries find no rows there",
		"partitions are registered but hold no data, so queries find no rows there", true},
	unsound: {"unsound", "%", terminal.Red,
		"directory is unsound: queries fail or get wrong rows if it is registered, so no run registers it",
		"directories are unsound: queries fail or get wrong rows if they are registered, so no run registers them", true},
	dangling: {"dangling", "x", terminal.Red,
		"partition has no directory: Hive finds no rows there, and Trino fails every query that touches it",
		"partitions have no directory: Hive finds no rows there, and Trino fails every query that touches one", false},
	moved: {"moved", ">", terminal.Red,
		"partition points at a location that is gone, so no query sees the data in its directory",
		"partitions point at locations that are gone, so no query sees the data in their directories", true},
	conflict: {"conflict", "!", terminal.Red,
		"partition is in conflict, so queries miss rows or count them twice, and no run will settle that",
		"partitions are in conflict, so queries miss rows or count them twice, and no run will settle that", false},
	unreadable: {"unreadable", "E", terminal.Red,
		"directory could not be read, so what it holds is unknown",
		"directories could not be read, so what they hold is unknown", true},
}

// ifRegistered has the states that mean something else for a partition that is registered already.
var ifRegistered = map[state]appearance{
	waiting: {"waiting", "~", terminal.Cyan,
		"partition is registered but not complete, so queries may see only some of its rows",
		"partitions are registered but not complete, so queries may see only some of their rows", false},
	unsound: {"unsound", "%", terminal.Red,
		"partition is registered and unsound: queries fail on it or get wrong rows",
		"partitions are registered and unsound: queries fail on them or get wrong rows", false},
}

var (
	// otherProblem is a table with a finding that needs a person.
	otherProblem = appearance{name: "other", symbol: "*", colour: terminal.Yellow}
	// note is a finding that is only worth knowing.
	note = appearance{name: "note", symbol: "-", colour: terminal.Dim}
)

func (s state) MarshalText() ([]byte, error) { return []byte(appearances[s].name), nil }

// worstFirst are the states that a partition or a cell can be in.
func worstFirst() (states []state) {
	for s := stateCount - 1; s > nothing; s-- {
		states = append(states, s)
	}
	return states
}

func stateOf(s reconcile.State) state {
	return state(slices.IndexFunc(appearances[:], func(l appearance) bool { return l.name == string(s) }))
}
