package reconcile_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// A shape is a kind of table, with n partitions to each of which a run has to do or find the same.
type shape struct {
	build   func(t testing.TB, n int) *world
	options reconcile.Options
	// dealtWith counts what the run did or found, which must be n.
	dealtWith func(reconcile.Result) int
}

func nthHour(w *world, i int) time.Time { return w.now.Add(-time.Duration(i+2) * time.Hour) }

// flat has one key, and each of its directories has the files.
func flat(properties map[string]string, registered bool, files ...string) func(testing.TB, int) *world {
	return func(t testing.TB, n int) *world {
		w := newWorld(t, []string{"n int"}, properties).write("_kept/ @2h")
		for i := range n {
			name := fmt.Sprint("n=", i)
			for _, file := range files {
				w.write(name + "/" + file + " @2h")
			}
			if registered {
				w.register(name)
			}
		}
		return w
	}
}

// covered has days of one hour, which is registered and has no directory, as something is wrong with each day.
func covered(spoil func(w *world, day string)) func(testing.TB, int) *world {
	return func(t testing.TB, n int) *world {
		w := newWorld(t, hourly, nil)
		for i := range n {
			day := w.now.AddDate(0, 0, -i).Format("dt=" + time.DateOnly)
			spoil(w.register(day+"/hour=00"), day)
		}
		return w
	}
}

// unwitnessed is a stream that has registered its hours and marked none, so that the search for a witness fails.
func unwitnessed(t testing.TB, n int) *world {
	w := newWorld(t, hourly, streaming)
	for i := range n {
		name := nthHour(w, i).Format("dt=2006-01-02/hour=15")
		w.register(name).files.Write(root+"/"+name+"/f", 1, nthHour(w, i))
	}
	return w
}

func found(reason reconcile.Reason) func(reconcile.Result) int {
	return func(result reconcile.Result) int {
		return len(slices.DeleteFunc(result.Findings, func(f reconcile.Finding) bool { return f.Reason != reason }))
	}
}

var shapes = map[string]shape{
	"flat":    {flat(nil, true, "f"), reconcile.Options{}, func(r reconcile.Result) int { return r.Registered }},
	"to add":  {flat(nil, false, "f"), reconcile.Options{}, func(r reconcile.Result) int { return len(r.Added) }},
	"to mark": {flat(byProcessTime, true, "f"), reconcile.Options{}, func(r reconcile.Result) int { return len(r.Marked) }},
	"to drop": {func(t testing.TB, n int) *world {
		w := flat(nil, true, "f")(t, n)
		for i := range n {
			w.register(fmt.Sprint("n=", n+i))
		}
		return w
	}, reconcile.Options{DropDangling: true, MaxDrop: new(1 << 30)}, func(r reconcile.Result) int { return len(r.Dropped) }},
	"held":        {covered(func(w *world, day string) { w.write(day + "/_NO_RECONCILE @2h") }), reconcile.Options{}, found(reconcile.ReasonHeld)},
	"unreadable":  {covered(func(w *world, day string) { w.files.Lock(root + "/" + day) }), reconcile.Options{}, found(reconcile.ReasonUnreadable)},
	"unwitnessed": {unwitnessed, reconcile.Options{MarkWindow: new(1e6 * time.Hour)}, found(reconcile.ReasonUnmarked)},
}

// meteredStorage counts the entries that are read, with one for each listing and each look at a path.
type meteredStorage struct {
	reconcile.Storage
	entries *atomic.Int64
}

func (s meteredStorage) Walk(ctx context.Context, directories []string, visit reconcile.Visitor) error {
	return s.Storage.Walk(ctx, directories, func(directory string, entries []reconcile.Entry, err error) []string {
		s.entries.Add(int64(1 + len(entries)))
		return visit(directory, entries, err)
	})
}

func (s meteredStorage) Stat(ctx context.Context, location string) (reconcile.Entry, error) {
	s.entries.Add(1)
	return s.Storage.Stat(ctx, location)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// cost is what one run over n partitions reads, and its CPU time.
func (s shape) cost(t testing.TB, n int) (entries, cpu float64) {
	w, read := s.build(t, n), new(atomic.Int64)
	w.storage = meteredStorage{w.files, read}
	runtime.GC()
	before := cpuTime()
	result := w.run(s.options)
	cpu = (cpuTime() - before).Seconds()
	if got := s.dealtWith(result); got != n {
		t.Fatalf("the run dealt with %d of %d partitions", got, n)
	}
	return float64(read.Load()), cpu
}

func TestTenTimesTheSizeReadsAtMostTwelveTimesAsMuch(t *testing.T) {
	for name, s := range shapes {
		t.Run(name, func(t *testing.T) {
			small, _ := s.cost(t, 1100)
			large, _ := s.cost(t, 11_000)
			if large > 12*small {
				t.Errorf("%.0f entries were read, against %.0f", large, small)
			}
		})
	}
}

// BenchmarkGrowth reports how many times as much 50,000 partitions cost as 5,000.
func BenchmarkGrowth(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		b.Run(name, func(b *testing.B) {
			var reads float64
			var ratios []float64
			for b.Loop() {
				smallReads, smallCPU := shapes[name].cost(b, 5000)
				largeReads, largeCPU := shapes[name].cost(b, 50_000)
				reads, ratios = largeReads/smallReads, append(ratios, largeCPU/smallCPU)
			}
			slices.Sort(ratios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(reads, "x-reads")
			b.ReportMetric(ratios[len(ratios)/2], "x-cpu")
		})
	}
}

// patternCatalog takes the first value for a regular expression, as a metastore does.
type patternCatalog struct{ reconcile.Catalog }

func (c patternCatalog) PartitionNames(ctx context.Context, table reconcile.Table, values []string) ([]string, error) {
	all, err := c.Catalog.PartitionNames(ctx, table, nil)
	if len(values) == 0 {
		return all, err
	}
	pattern := regexp.MustCompile("^dt=" + values[0] + "/")
	return slices.DeleteFunc(all, func(name string) bool { return !pattern.MatchString(name) }), err
}

func TestAWindowIsFetchedTenDaysAtATimeWhereTheServerAllows(t *testing.T) {
	const lost, wide = "dt=2020-08-28/hour=03", "2020-08-2. 2020-08-3."
	for honoured, want := range map[bool]string{true: wide, false: wide + " 2020-08-28 2020-08-29 2020-08-30"} {
		w := tenDays(t, nil, lost).register("dt=2020-08-21/hour=99", "dt=2020-08-29/hour=12")
		w.now = w.now.Add(time.Minute)
		w.tables.Alter(tableName, func(t *reconcile.Table) { t.Traits.DotIsWildcard = true })
		if honoured {
			w.catalog = patternCatalog{w.tables}
		}
		var fetches []string
		w.catalog = watchedCatalog{Catalog: w.catalog, names: func(values []string) { fetches = append(fetches, values...) }}
		result := w.run(reconcile.Options{Since: "2020-08-28"})
		same(t, "fetches", strings.Join(fetches, " "), want)
		same(t, "added", names(result.Added), []string{lost})
		same(t, "findings", findings(result), []string{"dangling dt=2020-08-29/hour=12"})
	}
}
