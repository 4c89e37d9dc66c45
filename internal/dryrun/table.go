package dryrun

import (
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/flink"
	"github.com/hivereconcile/hive-reconcile/internal/partition"
	"github.com/hivereconcile/hive-reconcile/internal/runner"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// RootPath is the root's own path in a finding.
const RootPath = "."

// Table is a table's dry run, and the means to read its names and paths.
type Table struct {
	runner.Outcome
	// Definition is zero if the table could not be read.
	Definition reconcile.Table

	// Planned says that the run came to a plan. Without one, the fields below are not to be used.
	Planned bool
	// Partitions are the registered ones in scope, sorted by name.
	Partitions []Partition
	Schema     *partition.Schema
	Layout     *partition.Layout
	Clock      *partition.Clock
	Filter     *partition.Filter
	Commit     flink.Commit
}

// Partition is a name and its unescaped values.
type Partition struct {
	Name   string
	Values []string
}

func newTable(outcome runner.Outcome, read reading, options reconcile.Options, now time.Time) *Table {
	t := &Table{Outcome: outcome, Definition: read.definition}
	t.Planned = outcome.Err == nil && outcome.Status != reconcile.StatusRefused && t.bind(options, now) == nil
	if !t.Planned {
		return t
	}
	for _, name := range read.names {
		if values, err := t.Schema.AppendValues(nil, name); err == nil && t.admits(partition.Whole(values)) {
			t.Partitions = append(t.Partitions, Partition{name, values})
		}
	}
	return t
}

// bind fails only where the run has failed before it.
func (t *Table) bind(o reconcile.Options, now time.Time) (err error) {
	if t.Schema, err = partition.SchemaOf(t.Definition.Keys); err != nil {
		return err
	}
	t.Commit = flink.ReadCommit(t.Definition.Properties, t.Schema)
	if t.Layout, err = partition.NewLayout(t.Schema, o.Layout, o.Values); err != nil {
		return err
	}
	if t.Clock, err = t.Commit.Clock(t.Schema, o.TimePattern, o.TimeFormat, o.TimeZone); err != nil {
		return err
	}
	if t.Filter, err = partition.NewFilter(t.Schema, o.Where, o.Expect); err != nil {
		return err
	}
	if o.Since != "" {
		t.Filter.Since, err = partition.ParseBound(o.Since, now, t.Clock.Zone)
	}
	if o.Until != "" && err == nil {
		t.Filter.Until, err = partition.ParseBound(o.Until, now, t.Clock.Zone)
	}
	return err
}

func (t *Table) admits(prefix partition.Prefix) bool {
	if admitted := t.Filter.AdmitsValues(prefix); !admitted || !t.Filter.ByTime() {
		return admitted
	}
	period, timing := t.Clock.Period(prefix)
	return timing == partition.Timed && t.Filter.AdmitsPeriod(period)
}

// Identity is equal for all spellings of one partition.
func (t *Table) Identity(values []string) string { return string(t.Schema.AppendIdentity(nil, values)) }

// Below returns the path below the root of a location that the run reported.
func (t *Table) Below(location string) string {
	return strings.TrimPrefix(location, strings.TrimSuffix(t.Location, "/")+"/")
}

// Prefix reads a path below the root, down to a partition's directory at most.
func (t *Table) Prefix(path string) (prefix partition.Prefix, fits bool) {
	prefix = t.Layout.Root()
	for name := range strings.SplitSeq(path, "/") {
		if path == RootPath || t.Layout.IsLeaf(prefix) {
			break
		}
		var child partition.Prefix
		if fits, bad := t.Layout.Enter(&child, prefix, name); !fits || bad != nil {
			return prefix, false
		}
		prefix = child
	}
	return prefix, true
}
