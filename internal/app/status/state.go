package status

import (
	"slices"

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
	// rare says that the legend has it only where it occurs.
	rare bool
}

var appearances = [stateCount]appearance{
	nothing:    {"", " ", true},
	registered: {"registered", "#", false},
	dropped:    {"dropped", "d", true},
	unchecked:  {"unchecked", "?", true},
	unmarked:   {"unmarked", "u", false},
	waiting:    {"waiting", "~", false},
	held:       {"held", "h", true},
	gap:        {"gap", ".", false},
	missing:    {"missing", "+", false},
	empty:      {"empty", "o", true},
	unsound:    {"unsound", "%", true},
	dangling:   {"dangling", "x", false},
	moved:      {"moved", ">", true},
	conflict:   {"conflict", "!", false},
	unreadable: {"unreadable", "E", true},
}

var (
	// partial and silent are two kinds of gap: in some series only, and since the table's last data.
	partial = appearance{"lacks a series", ":", true}
	silent  = appearance{"stale", "_", true}
	// otherProblem and otherNote are for findings that give no state.
	otherProblem = appearance{"other problem", "*", true}
	otherNote    = appearance{"note", "-", true}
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
