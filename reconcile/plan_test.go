package reconcile_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func with(properties map[string]string, name, value string) map[string]string {
	properties = maps.Clone(properties)
	properties[name] = value
	return properties
}

// The acceptance cases cannot move the clock, so the ends of the waits are tested here.
func TestAWaitEndsAtItsReadyAt(t *testing.T) {
	inUTC := with(streaming, "sink.partition-commit.watermark-time-zone", "UTC")
	for name, c := range map[string]struct {
		properties map[string]string
		options    reconcile.Options
		files      []string
		reason     reconcile.Reason
		wait       time.Duration
	}{
		"a writer":           {nil, reconcile.Options{}, []string{"dt=1/hour=1/f", "dt=1/hour=1/g.tmp @10m"}, "writing", 50 * time.Minute},
		"staging grows old":  {nil, reconcile.Options{}, []string{"dt=1/hour=1/f @0s", "dt=1/_temporary/ @23h50m"}, "writing", 10 * time.Minute},
		"--settle":           {nil, reconcile.Options{Settle: 5 * time.Minute}, []string{"dt=1/hour=1/f @1m"}, "settling", 4 * time.Minute},
		"one wait, then two": {nil, reconcile.Options{Settle: 3 * time.Hour}, []string{"dt=1/hour=1/f", "dt=1/hour=1/g.tmp @0s"}, "writing", 3 * time.Hour},
		"process time":       {byProcessTime, reconcile.Options{}, []string{"dt=1/hour=1/f @10s"}, "settling", 20 * time.Second},
		"never quiet":        {byProcessTime, reconcile.Options{}, []string{"dt=1/hour=1/f @10s", "dt=1/hour=1/.g.inprogress @0s"}, "writing", 20 * time.Second},
		"a Trino query":      {nil, reconcile.Options{}, []string{"dt=1/hour=1/20200829_115000_00001_abcde_f @4m"}, "writing", 6 * time.Minute},
		"--mark-idle":        {streaming, reconcile.Options{MarkIdle: 20 * time.Minute}, []string{"dt=2020-08-29/hour=11/f @15m"}, "settling", 20 * time.Minute},
		"no later partition": {streaming, reconcile.Options{}, []string{"dt=2020-08-29/hour=11/f @15m"}, "settling", 45 * time.Minute},
		"a stated zone":      {inUTC, reconcile.Options{}, []string{"dt=2020-08-29/hour=14/f"}, "not_due", 121 * time.Minute},
		"any zone":           {streaming, reconcile.Options{}, []string{"dt=2020-08-30/hour=04/f"}, "not_due", 121 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, hourly, c.properties).write(c.files...)
			end := w.now.Add(c.wait)
			finding := w.run(c.options).Findings[0]
			if finding.Reason != c.reason || !finding.ReadyAt.Equal(end) || !strings.Contains(finding.Detail, "--force") {
				t.Errorf("got %+v, want %s until %v", finding, c.reason, end)
			}
			w.now = end.Add(-time.Millisecond)
			same(t, "added just before", len(w.run(c.options).Added), 0)
			w.now = end
			same(t, "added then", len(w.run(c.options).Added), 1)
		})
	}
}

func TestAWaitOfZeroIgnoresAClockThatRunsAhead(t *testing.T) {
	w := newWorld(t, hourly, nil).write("dt=1/hour=1/f @-1m", "dt=1/hour=1/g.tmp @-1m")
	same(t, "added", len(w.run(reconcile.Options{Grace: new(time.Duration(0))}).Added), 1)
}

func TestAWaitWithNoEndHasANullReadyAt(t *testing.T) {
	text, err := json.Marshal(newWorld(t, hourly, nil).write("dt=1/hour=1/").run(reconcile.Options{}))
	if err != nil || !strings.Contains(string(text), `"ready_at":null`) || !strings.Contains(string(text), `"added":[]`) {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestTheWatermarkInAFindingMarksIt(t *testing.T) {
	w := newWorld(t, hourly, with(streaming, "sink.partition-commit.watermark-time-zone", "Asia/Shanghai")).write("dt=2020-08-29/hour=02/f")
	_, watermark, _ := strings.Cut(w.run(reconcile.Options{}).Findings[0].Detail, "--watermark ")
	same(t, "marked exactly at time + delay", len(w.run(reconcile.Options{Watermark: "2020-08-29T02:01"}).Marked), 0)
	same(t, "marked by "+watermark, len(w.run(reconcile.Options{Watermark: watermark}).Marked), 1)
}

func TestRefusals(t *testing.T) {
	property := func(name, value string) func(*reconcile.Table) {
		return func(t *reconcile.Table) { t.Properties[name] = value }
	}
	// Each fault is added to those after it, which it must come before.
	w := newWorld(t, hourly, map[string]string{}).write("dt=1/hour=1/f").register("dt=0/hour=0")
	options := reconcile.Options{DropDangling: true, MaxAdd: new(0)}
	for _, step := range []struct {
		want  reconcile.Refusal
		fault func(*reconcile.Table)
	}{
		{"too_many_adds", func(*reconcile.Table) {}},
		{"too_many_drops", func(*reconcile.Table) { options.MaxDrop = new(0) }},
		{"drop_deletes_data", func(t *reconcile.Table) { t.Properties["external.table.purge"] = "TRUE"; *t = hiveql.ChangedBySQL(*t) }},
		{"root_missing", func(t *reconcile.Table) { t.Location += "-gone" }},
		{"unsupported_storage", func(t *reconcile.Table) { t.Location = "s3a://bucket/t" }},
		{"not_partitioned", func(t *reconcile.Table) { t.Keys = nil }},
		{"transactional", property("transactional", "TRUE")},
		{"table_format", property("storage_handler", "org.apache.hadoop.hive.hbase.HBaseStorageHandler")},
		{"table_format", func(t *reconcile.Table) {
			t.Properties, t.InputFormat = map[string]string{}, "org.apache.hudi.hadoop.HoodieParquetInputFormat"
		}},
		{"table_format", func(t *reconcile.Table) { t.InputFormat, t.Properties["spark.sql.sources.provider"] = "", "DELTA" }},
		{"flink_generic", property("is_generic", "true")},
		{"view", func(t *reconcile.Table) { t.Type = "MATERIALIZED_VIEW" }},
		{"disabled", property("reconcile.enabled", "False")},
	} {
		w.tables.Alter(tableName, step.fault)
		if result := w.run(options); result.Refused != step.want || result.Status != reconcile.StatusRefused || result.Error == "" {
			t.Errorf("got %+v, want %s", result, step.want)
		}
	}
	same(t, "partitions", w.partitions(), []string{"dt=0/hour=0"})
}

func TestBadOptions(t *testing.T) {
	for says, options := range map[string]reconcile.Options{
		"--where":     {Where: []string{"day=1"}},
		"--since":     {Since: "3"},
		"swap them":   {Since: "1d", Until: "2d"},
		"--time-zone": {TimeZone: "Beijing"},
		"--watermark": {Watermark: "1h"},
		"--root":      {Root: "data/t"},
		"--max-add":   {MaxAdd: new(-1)},
	} {
		w := newWorld(t, hourly, nil).write("dt=2020-08-29/hour=1/f")
		if _, err := w.try(t.Context(), options); !errors.Is(err, reconcile.ErrBadOptions) || !strings.Contains(err.Error(), says) || len(w.partitions()) > 0 {
			t.Errorf("%s: got %v", says, err)
		}
	}
}

func TestNeverDroppedWhereNotFoundProvesNothing(t *testing.T) {
	w := newWorld(t, []string{"n int"}, nil).register("n=2", "n=02")
	w.tables.Register(tableName, "n=1", "s3a://bucket/t/n=1")
	w.tables.Alter(tableName, func(t *reconcile.Table) { *t = hiveql.ChangedBySQL(*t) })
	result := w.run(reconcile.Options{DropDangling: true})
	same(t, "findings", findings(result), []string{"twin n=02", "unchecked n=02", "unchecked n=2", "unchecked s3a://bucket/t/n=1"})
	same(t, "partitions", len(w.partitions()), 3)
}

func TestANameThatLatin1MangledIsNotAddedAgain(t *testing.T) {
	w := newWorld(t, []string{"city string"}, nil).write("city=東京/f").register("city=??")
	same(t, "findings", findings(w.run(reconcile.Options{DropDangling: true})), []string{"unchecked city=??", "conflict city=東京"})
}

type countingStorage struct {
	reconcile.Storage
	listed *[]string
}

func (s countingStorage) Walk(ctx context.Context, directories []string, visit reconcile.Visitor) error {
	return s.Storage.Walk(ctx, directories, func(directory string, entries []reconcile.Entry, err error) []string {
		*s.listed = append(*s.listed, strings.TrimPrefix(directory, root))
		return visit(directory, entries, err)
	})
}

// tenDays has every hour from 20 to 29 August committed on time, but for one.
func tenDays(t *testing.T, properties map[string]string, lost string) *world {
	w := newWorld(t, hourly, properties)
	for hour := time.Date(2020, 8, 20, 0, 0, 0, 0, time.UTC); hour.Before(w.now); hour = hour.Add(time.Hour) {
		name := hour.Format("dt=2006-01-02/hour=15")
		if w.files.Write(root+"/"+name+"/f", 1, hour.Add(time.Hour)); name != lost {
			w.register(name).files.Write(root+"/"+name+"/_SUCCESS", 0, hour.Add(time.Hour))
		}
	}
	return w
}

// asked is what one run reads.
type asked struct {
	Listings, Reads, Descriptions int
	Fetches                       []string
	// Located has the number of names in each call.
	Located []int
}

type meteredCatalog struct {
	watchedCatalog
	reconcile.Describer
	calls *int
}

func (c meteredCatalog) Descriptors(ctx context.Context, table reconcile.Table, names []string) (map[string]reconcile.Descriptor, error) {
	*c.calls++
	return c.Describer.Descriptors(ctx, table, names)
}

func (w *world) meter(options reconcile.Options) (result reconcile.Result, a asked) {
	var mu sync.Mutex
	var listed []string
	w.storage = readBy{countingStorage{w.files, &listed}, w.files, func(string) error {
		mu.Lock()
		defer mu.Unlock()
		a.Reads++
		return nil
	}}
	watched := watchedCatalog{Catalog: w.tables, locations: func(names []string) { a.Located = append(a.Located, len(names)) }}
	watched.names = func(values []string) {
		mu.Lock()
		defer mu.Unlock()
		a.Fetches = append(a.Fetches, strings.Join(values, "/"))
	}
	w.catalog = meteredCatalog{watched, w.tables, &a.Descriptions}
	result = w.run(options)
	a.Listings = len(listed)
	slices.Sort(a.Fetches)
	return result, a
}

// slice is the registered partitions that every run lists: the next four in turn, and the newest.
const slice = 4 + 1

func TestARunAsksForLittle(t *testing.T) {
	const lost = "dt=2020-08-28/hour=03"
	const secondLook = 3                // before an add or a marker: at the root, the day and the hour
	const toAdd = 1 + secondLook + 1    // and a look afterwards
	const whole, sample = 1 + 10, 4 + 4 // the newest is among the four that are spread out
	all, days := []string{""}, []string{"2020-08-28", "2020-08-29", "2020-08-30"}
	for name, c := range map[string]struct {
		properties   map[string]string
		options      reconcile.Options
		adding, idle asked
	}{
		"whole table": {nil, reconcile.Options{},
			asked{whole + slice + toAdd, 1, 1, all, []int{sample, 197}}, asked{whole + slice, 0, 0, all, []int{sample}}},
		"--since": {nil, reconcile.Options{Since: "2020-08-28"},
			asked{1 + 2 + slice + whole + toAdd, 1, 1, append(all, days...), []int{sample, 192}},
			asked{1 + 2 + slice, 0, 0, days, []int{sample - 1}}},
		"--expect": {nil, reconcile.Options{Expect: lost},
			asked{1 + 1 + whole + toAdd, 1, 1, append(all, "2020-08-28/03"), []int{200}}, asked{3, 1, 1, []string{"2020-08-28/03"}, []int{1}}},
		"one witness": {streaming, reconcile.Options{MarkWindow: new(time.Duration(0))},
			asked{whole + slice + toAdd + secondLook, 1, 1, all, []int{sample, 197}}, asked{whole + slice, 0, 0, all, []int{sample}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := tenDays(t, c.properties, lost).storedAs(testcluster.Text)
			w.now = w.now.Add(time.Minute) // nothing has only just arrived
			result, got := w.meter(c.options)
			same(t, "added", names(result.Added), []string{lost})
			same(t, "a run that adds", got, c.adding)
			_, got = w.meter(c.options)
			same(t, "the next run", got, c.idle)
		})
	}
}

func TestAnIdleRunBySQLLooksUpAHundredLocations(t *testing.T) {
	w, located := newWorld(t, []string{"n int"}, nil), 0
	for n := range 150 {
		w.register(fmt.Sprint("n=", n))
	}
	w.tables.Alter(tableName, func(t *reconcile.Table) { t.Traits.DearLookups = true })
	w.catalog = watchedCatalog{Catalog: w.tables, locations: func(names []string) { located += len(names) }}
	same(t, "first finding", findings(w.run(reconcile.Options{}))[0], "unchecked .")
	same(t, "lookups", located, 100+1) // and one for the slice
	w.write("n=999/f").run(reconcile.Options{})
	same(t, "lookups before an add", located-101, 150)
}

func TestSlowNameFetchesGoSideBySide(t *testing.T) {
	const lost = "dt=2020-08-28/hour=03"
	w := tenDays(t, nil, lost)
	var others sync.WaitGroup
	others.Add(2)
	w.catalog = watchedCatalog{Catalog: w.tables, names: func(values []string) {
		if len(values) == 0 {
			return
		}
		if values[0] == "2020-08-28" {
			w.now = w.now.Add(time.Second)
			return
		}
		others.Done()
		others.Wait() // for ever, unless both are under way
	}}
	same(t, "added", names(w.run(reconcile.Options{Since: "2020-08-28"}).Added), []string{lost})
}

func TestEveryCallRefusesBadOptions(t *testing.T) {
	w, bad := newWorld(t, oneKey, nil).register("d=1"), reconcile.Options{BatchSize: -1}
	drop := reconcile.Edit{From: reconcile.Change{Partition: "d=1", Location: root + "/d=1"}}
	_, amendErr := reconcile.Amend(t.Context(), w.catalog, w.storage, tableName, []reconcile.Edit{drop}, bad)
	_, fixErr := reconcile.Fix(t.Context(), w.catalog, w.storage, tableName, bad)
	if !errors.Is(amendErr, reconcile.ErrBadOptions) || !errors.Is(fixErr, reconcile.ErrBadOptions) {
		t.Errorf("Amend gave %v, and Fix %v", amendErr, fixErr)
	}
}
