package status

import (
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
	"github.com/hivereconcile/hive-reconcile/internal/terminal"
)

const (
	maxGroups    = 30
	maxNameWidth = 44
)

// group is the partitions that share their first value, on a table with no time to draw.
type group struct {
	name   string
	worst  state
	counts map[state]int
}

// groupItems returns the groups worst first.
func groupItems(keys []string, items []*item) (groups []group) {
	positions := map[string]int{}
	for _, it := range items {
		name := partition.Name(keys, it.prefix.Values[:1])
		at, seen := positions[name]
		if !seen {
			at, positions[name] = len(groups), len(groups)
			groups = append(groups, group{name: name, counts: map[state]int{}})
		}
		groups[at].worst = max(groups[at].worst, it.State)
		groups[at].counts[it.State]++
	}
	slices.SortStableFunc(groups, func(a, b group) int { return int(b.worst - a.worst) })
	return groups
}

func (s sheet) groupList() {
	shown := s.groups[:min(len(s.groups), maxGroups)]
	width := 0
	for _, g := range shown {
		width = max(width, min(maxNameWidth, terminal.Columns(terminal.Safe(g.name))))
	}
	for _, g := range shown {
		name := terminal.Pad(terminal.Truncate(terminal.Safe(g.name), width), width)
		s.Labelled(0, looks[g.worst].colour, looks[g.worst].symbol+" "+name+"  ", spellCounts(g.counts))
	}
	if more := len(s.groups) - len(shown); more > 0 {
		s.Text(2, terminal.Dim, "... "+terminal.Number(more)+" more, none of them worse; --where picks some")
	}
}

func spellCounts(counts map[state]int) string {
	var parts []string
	for _, s := range worstFirst() {
		name, plural := looks[s].name, looks[s].name
		if s == gap || s == conflict {
			plural += "s"
		}
		if counts[s] > 0 {
			parts = append(parts, terminal.Count(counts[s], name, plural))
		}
	}
	return strings.Join(parts, ", ")
}
