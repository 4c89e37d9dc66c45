package status

import (
	"cmp"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const maxGroups = 30

// group is the partitions that share their first value, on a table with no time to draw.
type group struct {
	name string
	// values are those of one of its partitions.
	values []string
	worst  grade
	counts map[state]int
	// unlisted says that the directory of some partition was not listed.
	unlisted bool
}

// groupByFirstKey keeps the worst groups, worst first. It chooses them before it counts,
// since a table with one key has as many groups as partitions.
func (p *picture) groupByFirstKey(table reconcile.Inspection, schema *partition.Schema) {
	for row := range partitions(table.Rows) {
		if row.Partition != "" {
			p.offer(group{values: row.Values, worst: gradeOf(row)}, schema)
		}
	}
	chosen := map[string]*group{}
	for i := range p.groups {
		g := &p.groups[i]
		g.name, g.counts = partition.Name(schema.Keys, g.values[:1]), map[state]int{}
		chosen[g.values[0]] = g
	}
	for row := range partitions(table.Rows) {
		if row.Partition == "" {
			continue
		}
		if g, isChosen := chosen[row.Values[0]]; isChosen {
			g.counts[stateOf(row.State)]++
			g.unlisted = g.unlisted || isUnlisted(row)
		} else {
			p.ungrouped++
		}
	}
}

// offer inserts a group in order, or moves it up if it is now worse. Only the first maxGroups stay.
func (p *picture) offer(g group, schema *partition.Schema) {
	known := slices.IndexFunc(p.groups, func(other group) bool { return other.values[0] == g.values[0] })
	if known >= 0 && p.groups[known].worst.compare(g.worst) >= 0 {
		return
	}
	if known >= 0 {
		p.groups = slices.Delete(p.groups, known, known+1)
	}
	at, _ := slices.BinarySearchFunc(p.groups, g, func(a, b group) int {
		return cmp.Or(b.worst.compare(a.worst), schema.Compare(a.values, b.values))
	})
	p.groups = slices.Insert(p.groups, at, g)
	p.groups = p.groups[:min(len(p.groups), maxGroups)]
}

func (p *picture) formatUngrouped() string {
	return terminal.Count(p.ungrouped, "more partition", "more partitions") + ", none of them worse"
}
