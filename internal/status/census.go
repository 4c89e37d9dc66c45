package status

import (
	"maps"
	"path"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/dryrun"
	"github.com/hivereconcile/hive-reconcile/internal/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// item is a partition or a directory above some, in its state.
type item struct {
	problem
	prefix partition.Prefix
	period partition.Period
	timing partition.Timing
}

// census gives every partition that a dry run met one state.
type census struct {
	table *dryrun.Table
	// items are the partitions, oldest first.
	items []*item
	// covers are the held and unreadable directories above the partitions' own. The
	// run says nothing of what is in them, so a hole there is no gap.
	covers        []*item
	otherFindings []reconcile.Finding

	byIdentity map[string]*item
}

func takeCensus(t *dryrun.Table) *census {
	c := &census{table: t, byIdentity: make(map[string]*item, len(t.Partitions))}
	for _, p := range t.Partitions {
		c.put(p.Values, problem{State: registered, Partition: p.Name})
	}
	for _, added := range t.Added {
		c.putNamed(problem{State: missing, Partition: added.Partition, Path: t.Below(added.Location), Detail: "a run registers it"})
	}
	for _, marker := range t.Marked {
		directory := path.Dir(t.Below(marker))
		if prefix, fits := t.Prefix(directory); fits {
			c.put(prefix.Values, problem{State: unmarked, Partition: partition.Name(t.Schema.Keys, prefix.Values),
				Path: directory, Detail: "a run writes " + t.Commit.Marker})
		}
	}
	for _, finding := range t.Findings {
		if !c.take(finding) {
			c.otherFindings = append(c.otherFindings, finding)
		}
	}
	c.items = slices.SortedFunc(maps.Values(c.byIdentity), func(a, b *item) int {
		if order := a.period.Start.Compare(b.period.Start); order != 0 {
			return order
		}
		return t.Schema.Compare(a.prefix.Values, b.prefix.Values)
	})
	return c
}

// take reports whether the finding gives a state to something.
func (c *census) take(f reconcile.Finding) bool {
	p := problem{State: stateOf(f.Reason), Partition: f.Partition, Path: f.Path, Reason: f.Reason, Detail: f.Detail, ReadyAt: f.ReadyAt}
	switch {
	case p.State == nothing:
		return false
	case p.Partition != "":
		return c.putNamed(p)
	}
	prefix, fits := c.table.Prefix(f.Path)
	if !fits || p.State != held && p.State != unreadable {
		return false
	}
	c.covers = append(c.covers, c.newItem(prefix, p))
	return true
}

func (c *census) putNamed(p problem) bool {
	values, err := c.table.Schema.AppendValues(nil, p.Partition)
	return err == nil && c.put(values, p)
}

// put keeps the worst that is said of a partition, and reports whether there is no more to say of p.
func (c *census) put(values []string, p problem) bool {
	identity := c.table.Identity(values)
	known := c.byIdentity[identity]
	switch {
	case known == nil:
		c.byIdentity[identity] = c.newItem(partition.Whole(values), p)
	case p.State == held:
		// A hold takes nothing from a partition that is registered.
		return false
	case p.State > known.State:
		known.problem = p
	default:
		return p.State == known.State
	}
	return true
}

func (c *census) newItem(prefix partition.Prefix, p problem) *item {
	period, timing := c.table.Clock.Period(prefix)
	return &item{problem: p, prefix: prefix, period: period, timing: timing}
}
