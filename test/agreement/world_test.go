package agreement_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/datafile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

var soundFile = datafile.Parquet(1)

// world is a table that was delivered regularly until lately, and then met a few incidents.
type world struct {
	*runnertest.Servers
	*rand.Rand
	job settings.Job
	// period is an hour or a day, periods is how many were delivered, and series are suffixes such as /region=eu.
	period  time.Duration
	periods int
	series  []string
	// story names the incidents, for a failure's message.
	story []string
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func newWorld(seed uint64) *world {
	w := &world{Servers: runnertest.New(table), Rand: rand.New(rand.NewPCG(seed, 25))}
	w.Storage.Remove(root + "dt=1")
	w.job = settings.Job{Name: settings.DefaultJob, Tables: []string{pick(w, table, "db.*")}}
	w.job.Options.TimeZone, w.job.Options.Since = pick(w, "", "UTC"), pick(w, "", "", "3d")
	w.story = []string{fmt.Sprintf("zone %q, since %q", w.job.Options.TimeZone, w.job.Options.Since)}
	w.period, w.periods = pick(w, time.Hour, duration.Day), pick(w, 1, 4, 12, 30)
	w.series = pick(w, []string{""}, []string{"/region=ap", "/region=eu", "/region=us"})
	w.Alter(table, func(t *reconcile.Table) {
		t.InputFormat, t.Serde = testcluster.Parquet.Input, testcluster.Parquet.Serde
		t.Columns, t.Properties = []reconcile.Column{{Name: "id", Type: "int"}}, map[string]string{}
		if w.period == time.Hour {
			t.Keys = append(t.Keys, reconcile.Key{Name: "hour", Type: "string"})
		}
		if len(w.series) > 1 {
			t.Keys = append(t.Keys, reconcile.Key{Name: "region", Type: "string"})
		}
	})
	w.deliver()
	for range w.IntN(4) {
		incident := pick(w, incidents...)
		age := pick(w, 1, 1+w.IntN(w.periods))
		name := w.name(age, pick(w, w.series...))
		w.story = append(w.story, incident.name+" at "+name)
		incident.happen(w, name, w.end(age))
	}
	return w
}

// deliver commits each period, but for a series or a table that has stopped or has a hole.
func (w *world) deliver() {
	from := pick(w, 1, 1, 2, 4, 10)
	until := from + pick(w, 0, 0, 1, 1, 3)
	lacking := pick(w, w.series[0], "all")
	if pick(w, true, false) && until > from {
		from = 1
	}
	w.story = append(w.story, fmt.Sprintf("%d periods of %s, and %q lacks [%d, %d)", w.periods, w.period, lacking, from, until))
	for age := 1; age <= w.periods; age++ {
		for _, series := range w.series {
			if age < from || age >= until || lacking != series && lacking != "all" {
				w.write(w.name(age, series)+"/part-0.parquet", w.end(age))
				w.Register(table, w.name(age, series), "")
			}
		}
	}
}

// end is that of the period so many before the one in progress.
func (w *world) end(age int) time.Time {
	return time.Now().UTC().Truncate(w.period).Add(time.Duration(1-age) * w.period)
}

func (w *world) name(age int, series string) string {
	layout := "dt=2006-01-02"
	if w.period == time.Hour {
		layout += "/hour=15"
	}
	return w.end(age).Add(-w.period).Format(layout) + series
}

func (w *world) write(path string, at time.Time) { w.Storage.WriteFile(root+path, soundFile, at) }

// fresh is a partition that is not registered: that of the period in progress, or one before all others.
func (w *world) fresh() string { return w.name(pick(w, 0, w.periods+1), pick(w, w.series...)) }

func (w *world) ago() time.Time {
	return time.Now().Add(-pick(w, time.Minute, 3*time.Hour, 2*duration.Day, 30*duration.Day))
}

func (w *world) set(property, value string) {
	w.Alter(table, func(t *reconcile.Table) { t.Properties[property] = value })
}

type incident struct {
	name string
	// happen takes a partition that was due, and the end of its period.
	happen func(w *world, name string, end time.Time)
}

var incidents = []incident{
	{"lost commit", func(w *world, _ string, _ time.Time) { w.write(w.fresh()+"/part-0.parquet", w.ago()) }},
	{"writer", func(w *world, _ string, _ time.Time) { w.write(w.fresh()+"/_temporary/0/part-0.parquet", w.ago()) }},
	{"empty directory", func(w *world, _ string, _ time.Time) { w.Storage.Mkdir(root+w.fresh(), w.ago()) }},
	{"no marker", func(w *world, _ string, _ time.Time) {
		w.set("reconcile.require-marker", "true")
		w.write(w.fresh()+"/part-0.parquet", w.ago())
	}},
	{"settling", func(w *world, _ string, _ time.Time) {
		w.set("reconcile.settle", "10m")
		w.write(w.fresh()+"/part-0.parquet", time.Now())
	}},
	{"new corrupt file", func(w *world, _ string, _ time.Time) {
		w.Storage.WriteFile(root+w.fresh()+"/part-0.parquet", datafile.Cut(soundFile), w.ago())
	}},
	{"corrupt file", func(w *world, name string, end time.Time) {
		w.Storage.WriteFile(root+name+"/part-1.parquet", datafile.Cut(soundFile), end)
	}},
	{"overwrite", func(w *world, name string, _ time.Time) { w.write(name+"/_temporary/0/part-0.parquet", w.ago()) }},
	{"dangling", func(w *world, name string, _ time.Time) { w.Storage.Remove(root + name) }},
	{"emptied", func(w *world, name string, end time.Time) {
		w.Storage.Remove(root + name)
		w.Storage.Mkdir(root+name, end)
	}},
	{"registered ahead", func(w *world, _ string, _ time.Time) { w.Register(table, w.name(pick(w, 0, -3), w.series[0]), "") }},
	{"moved", func(w *world, name string, _ time.Time) { w.Register(table, name, memory.FileSystem+"/old/"+name) }},
	{"elsewhere", func(w *world, name string, end time.Time) {
		w.Storage.WriteFile(memory.FileSystem+"/other/"+name+"/part-0.parquet", soundFile, end)
		w.Register(table, name, memory.FileSystem+"/other/"+name)
	}},
	{"shared location", func(w *world, name string, _ time.Time) { w.Register(table, w.fresh(), root+name) }},
	{"twin", func(w *world, name string, end time.Time) {
		if twin := strings.Replace(name, "hour=0", "hour=", 1); twin != name {
			w.write(twin+"/part-0.parquet", end)
			w.Register(table, twin, "")
		}
	}},
	{"locked", func(w *world, name string, _ time.Time) { w.Storage.Lock(root + name) }},
	{"hold", func(w *world, name string, end time.Time) { w.Storage.Write(root+name+"/_NO_RECONCILE", 0, end) }},
	{"held day", func(w *world, name string, end time.Time) {
		w.Storage.Write(root+name[:len("dt=2000-01-01")]+"/_NO_RECONCILE", 0, end)
	}},
	{"held table", func(w *world, _ string, end time.Time) { w.Storage.Write(root+"_NO_RECONCILE", 0, end) }},
	{"stray", func(w *world, _ string, _ time.Time) { w.write("date=2000-01-01/part-0.parquet", w.ago()) }},
	{"bad value", func(w *world, name string, end time.Time) {
		w.write("dt=1999-01-01_bak"+name[len("dt=2000-01-01"):]+"/part-0.parquet", end)
	}},
	{"stale-after", func(w *world, _ string, _ time.Time) { w.set("reconcile.stale-after", pick(w, "2h", "2d")) }},
	{"bad property", func(w *world, _ string, _ time.Time) { w.set("reconcile.grace", "soon") }},
	{"no root", func(w *world, _ string, _ time.Time) { w.Storage.Remove(memory.FileSystem + "/" + table) }},
}
