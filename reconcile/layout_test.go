package reconcile_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func TestStraysBesideKeyValueCostNoCallToTheCatalog(t *testing.T) {
	calls := func(options reconcile.Options, strays ...string) int64 {
		w, count := tenDays(t, nil, "").write(strays...), new(atomic.Int64)
		w.catalog = watchedCatalog{
			Catalog: w.tables, names: func([]string) { count.Add(1) }, locations: func([]string) { count.Add(1) },
		}
		w.run(options)
		return count.Load()
	}
	for _, options := range []reconcile.Options{{}, {Since: "1d"}, {Since: "2021-01-01"}, {Expect: "dt=2020-08-28"}, {Expect: "dt=2021-01-01"}} {
		same(t, fmt.Sprint("calls with ", options.Since, options.Expect), calls(options, "tmp/f", "logs/2020/f"), calls(options))
	}
}

func TestMorePartitionsAreLocatedOnlyWhileThatCanSettleTheLayout(t *testing.T) {
	// The partitions from the first to 196 lie in the tree, and each round may locate so many.
	for first, want := range map[int][]int{100: {9}, 194: {9, 33}} {
		w := newWorld(t, []string{"n int"}, nil)
		w.tables.Alter(tableName, func(t *reconcile.Table) { t.Traits.DearLookups = true })
		for n := 100; n < 200; n++ {
			location := fmt.Sprint(root, "/", n)
			if n < first || n > 196 {
				location = fmt.Sprint(root, "-cold/x", n)
			}
			w.files.Write(location+"/f", 1, w.now.AddDate(0, 0, -1))
			w.tables.Register(tableName, fmt.Sprint("n=", n), location)
		}
		var asked []int
		w.catalog = watchedCatalog{Catalog: w.tables, locations: func(names []string) { asked = append(asked, len(names)) }}
		same(t, "added", names(w.write("200/f").run(reconcile.Options{DryRun: true}).Added), []string{"n=200"})
		for round, most := range want {
			if asked[round] > most {
				t.Errorf("round %d located %d partitions, want at most %d", round, asked[round], most)
			}
		}
	}
}

func TestADropIsRememberedUnderALearntLayout(t *testing.T) {
	w := remember(newWorld(t, daily, nil).write("2020/08/01/f", "2020/08/02/f", "2020/08/03/f", "2020/08/04/f", "2020/08/05/f"))
	w.run(reconcile.Options{Layout: "{y}/{m}/{d}", Values: []string{"dt={y}-{m}-{d}"}})
	w.drop(day(2))
	same(t, "findings", findings(w.run(plain)), []string{"dropped 2020/08/02"})

	// Too few are left to learn from, and then one comes back.
	w.drop(day(3), day(4))
	same(t, "findings", findings(w.run(plain)), []string{"stray 2020"})
	w.tables.Register(tableName, day(4), root+"/2020/08/04")
	same(t, "findings", findings(w.run(plain)), []string{"dropped 2020/08/02", "dropped 2020/08/03"})
}
