package reconcile_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// randomKey is a key, and how its writer spells the value and the directories of the nth.
type randomKey struct {
	key         string
	value, path func(n int) string
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomTimeKeys(random *rand.Rand) []randomKey {
	start := time.Date(2019, time.Month(1+random.IntN(12)), 1+random.IntN(28), random.IntN(24), 0, 0, 0, time.UTC)
	// The last step keeps month and day equal for long.
	step := oneOf(random, [2]int{0, 1}, [2]int{0, 1}, [2]int{0, 9}, [2]int{1, 0}, [2]int{1, 1})
	if step == [2]int{1, 1} {
		start = time.Date(2019, 1, 1, 1, 0, 0, 0, time.UTC)
	}
	at := func(layout string) func(int) string {
		return func(n int) string {
			t := start.AddDate(0, n*step[0], n*step[1])
			return t.Add(time.Duration((t.Hour()+5*n)%24-t.Hour()) * time.Hour).Format(layout)
		}
	}
	day := oneOf(random, "2006/01/02", "2006/1/2", "20060102", "2006-01-02", "2006_01_02", "y=2006/m=01/d=02", "day_20060102",
		"200601/02", "02.01.2006", "2006/02/01", "01/02/2006")
	if day == "2006/02/01" && step[0] != step[1] {
		start = start.AddDate(0, 0, 20-start.Day()) // with no day past the 12th, no name could show that it comes first
	}
	date := oneOf(random, [2]string{"dt string", "2006-01-02"}, [2]string{"dt string", "20060102"},
		[2]string{"dt date", "2006-01-02"}, [2]string{"dt int", "20060102"})
	switch random.IntN(4) {
	case 0:
		return []randomKey{{date[0], at(date[1]), at(day)}}
	case 1:
		return []randomKey{{date[0], at(date[1]), at(day)}, {"hour string", at("15"), at(oneOf(random, "15", "h15", "hr=15"))}}
	case 2:
		return []randomKey{{"datehour string", at(oneOf(random, "2006010215", "2006-01-02-15")), at(day + "/15")}}
	}
	return []randomKey{{"year int", at("2006"), at("2006")}, {"month int", at("1"), at("01")}, {"day int", at("2"), at("02")}}
}

func randomOtherKey(random *rand.Rand, key string, values ...string) randomKey {
	values = values[:1+random.IntN(len(values))]
	name, _, _ := strings.Cut(key, " ")
	label, each := oneOf(random, "", "", "", "x-"+name+"="), 1+random.IntN(4)
	value := func(n int) string { return values[n/each%len(values)] }
	return randomKey{key, value, func(n int) string { return label + value(n) }}
}

// randomTable is a tree of a random template, with some of its first partitions registered.
type randomTable struct {
	*world
	// right has each directory's partition.
	right      map[string]string
	registered int
}

func newRandomTable(t *testing.T, random *rand.Rand) randomTable {
	keys := randomTimeKeys(random)
	times := slices.Clone(keys)
	levels := []func(int) string{func(n int) string {
		var names []string
		for _, k := range times {
			names = append(names, k.path(n))
		}
		return strings.Join(names, "/")
	}}
	for _, other := range []randomKey{
		randomOtherKey(random, "supplier string", "acme", "bolt_co", "c3"),
		randomOtherKey(random, "team string", "red", "blue"),
		randomOtherKey(random, "shard int", "3", "12", "45"),
	} {
		if random.IntN(4) == 0 {
			keys = slices.Insert(keys, random.IntN(2)*len(keys), other)
			levels = slices.Insert(levels, random.IntN(len(levels)+1), other.path)
		}
	}
	if constant := oneOf(random, "", "", "raw", "incoming", "shop", "v2"); constant != "" {
		levels = slices.Insert(levels, random.IntN(len(levels)+1), func(int) string { return constant })
	}
	var definitions []string
	for _, k := range keys {
		definitions = append(definitions, k.key)
	}
	table := randomTable{world: newWorld(t, definitions, nil), right: map[string]string{}, registered: oneOf(random, 0, 0, 1, 3, 4, 8)}
	table.now = table.now.AddDate(2, 0, 0)
	for n := range table.registered + 2 + random.IntN(12) {
		var names, directories []string
		for _, k := range keys {
			names = append(names, strings.Fields(k.key)[0]+"="+k.value(n))
		}
		for _, level := range levels {
			directories = append(directories, level(n))
		}
		path := strings.Join(directories, "/")
		table.write(path + "/f")
		table.right[root+"/"+path] = strings.Join(names, "/")
		if n < table.registered {
			table.tables.Register(tableName, strings.Join(names, "/"), root+"/"+path)
		}
		if random.IntN(12) == 0 {
			i := random.IntN(len(directories))
			if !strings.Contains(directories[i], "=") {
				directories[i] = oneOf(random, "tmp", "backup", directories[i]+"_bak")
				table.write(strings.Join(directories, "/") + "/f")
			}
		}
	}
	return table
}

// meaning is equal for two names of one partition that differ only in how they spell a time.
func meaning(name string) string { return strings.NewReplacer("-", "", "_", "").Replace(name) }

// check fails unless each add has its directory's values. Only registered partitions can show how those are spelt.
func (r randomTable) check(result reconcile.Result, how string) {
	for _, added := range result.Added {
		got, want := added.Partition, r.right[added.Location]
		if r.registered == 0 {
			got, want = meaning(got), meaning(want)
		}
		if got != want {
			r.t.Errorf("%s gives %s for %s, want %q, of %q", how, added.Partition, added.Location, want, slices.Sorted(maps.Keys(r.right)))
		}
	}
}

func TestALayoutIsRightOrDeclined(t *testing.T) {
	const tables = 600
	var learnable, learnt, unlearnt, suggested int
	for seed := range uint64(tables) {
		table := newRandomTable(t, rand.New(rand.NewPCG(26, seed)))
		result := table.run(reconcile.Options{DryRun: true})
		table.check(result, fmt.Sprint("seed ", seed, ": ", result.Layout))
		whole := func(r reconcile.Result) bool { return len(r.Added)+table.registered == len(table.right) }
		if table.registered >= 3 {
			learnable++
		}
		if result.Layout != nil {
			if whole(result) {
				learnt++
			}
			continue
		}
		if unlearnt++; result.Suggested == nil {
			continue
		}
		table.tables.Alter(tableName, func(t *reconcile.Table) { t.Properties = result.Suggested.Properties() })
		again := table.run(reconcile.Options{DryRun: true, Since: "2018-01-01"})
		table.check(again, fmt.Sprint("seed ", seed, ": ", result.Suggested.Flags()))
		if whole(again) {
			suggested++
		}
	}
	t.Logf("%d of %d were learnt, and %d of the %d others got a suggestion", learnt, learnable, suggested, unlearnt)
	if 2*learnt < learnable || 3*suggested < unlearnt {
		t.Error("too many were declined")
	}
}
