package settings

import (
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// liftFilters takes out the weaker filters that could hide the partition which expect or partition names.
// One on another key stays, since without it a job would reach partitions that are not its own.
func (all values) liftFilters(asked value) {
	names := asked.items()
	if len(names) == 0 {
		return
	}
	for _, bound := range []string{"since", "until"} {
		if all[bound].level < asked.level && partition.MayNameTime(names[0]) {
			delete(all, bound)
		}
	}
	where := all["where"]
	conditions := where.items()
	kept := slices.DeleteFunc(slices.Clone(conditions), func(text string) bool { return partition.SharesKey(names[0], text) })
	switch {
	case where.level >= asked.level || len(kept) == len(conditions):
	case len(kept) == 0:
		delete(all, "where")
	default:
		d, _ := Lookup("where")
		all[d.Name] = d.valueOf(where.origin, kept...)
	}
}

// items are a value's texts. One that was not given has none, and nor has a bad one, which fails the build.
func (v value) items() []string {
	if v.level == fromDefault {
		return nil
	}
	p, _ := v.parse()
	return p.given.items
}
