//go:build slow

package engines

import (
	"fmt"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

var flinkSink = map[string]string{
	"sink.partition-commit.policy.kind":          "metastore,success-file",
	"sink.partition-commit.trigger":              "partition-time",
	"sink.partition-commit.delay":                "1 h",
	"partition.time-extractor.timestamp-pattern": "$dt $hour:00:00",
}

func (w *warehouse) days(from, until int) (names []string) {
	for n := from; n >= until; n-- {
		names = append(names, w.day(n))
	}
	return names
}

// commit is a delivery by a writer that leaves a marker.
func (s site) commit(names ...string) {
	s.deliver(1, names...)
	s.write(0, quiet-time.Minute, within(names, "_SUCCESS")...)
}

// healthyWarehouse has nothing to say of ordinary tables, whatever step their writers are at.
func (l *lab) healthyWarehouse(t *testing.T) {
	w := newWarehouse(t, engine{Cluster: l.hive4})
	w.createRestingTables()
	stream, batch := w.create("stream", "dt,hour", flinkSink), w.create("batch", "dt", nil)
	stream.commit(w.hour(5*time.Hour), w.hour(4*time.Hour), w.hour(3*time.Hour), w.hour(2*time.Hour))
	batch.commit(w.days(10, 2)...)

	last, current, yesterday := w.hour(time.Hour), w.hour(0), w.day(1)
	const attempt = "/_temporary/0/_temporary/attempt_1_0001_m_000000_0"
	roll := func(hour string, n int) {
		stream.rename(t, stream.at(fmt.Sprintf("%s/.part-7c1e-0-%d.inprogress.5f1c", hour, n)),
			stream.at(fmt.Sprintf("%s/part-7c1e-0-%d", hour, n)))
	}
	steps := []func(){
		func() {
			stream.write(1, 0, last+"/.part-7c1e-0-0.inprogress.5f1c")
			w.Mkdir(t, batch.at(yesterday+"/_temporary/0"))
		},
		func() {
			roll(last, 0)
			batch.write(1, 0, yesterday+attempt+"/part-00000")
		},
		func() {
			stream.write(1, 0, last+"/.part-7c1e-0-1.inprogress.5f1c", current+"/.part-7c1e-0-2.inprogress.5f1c")
			stream.write(1, 0, "checkpoints/0a1b/chk-12/_metadata", "checkpoints/0a1b/shared/6f1e2d3c-aaaa-4bbb-8ccc-0123456789ab")
			batch.rename(t, batch.at(yesterday+attempt+"/part-00000"), batch.at(yesterday+"/part-00000"))
		},
		func() {
			roll(last, 1)
			batch.remove(yesterday + "/_temporary")
		},
		func() {
			stream.register(last)
			stream.write(0, 0, last+"/_SUCCESS")
			batch.write(0, 0, yesterday+"/_SUCCESS")
			batch.register(yesterday)
		},
		func() {
			roll(current, 2)
			batch.write(1, 0, ".spark-staging-1b2c/"+yesterday+"/part-00001")
		},
		func() {
			batch.remove(yesterday)
			batch.rename(t, batch.at(".spark-staging-1b2c/"+yesterday), batch.at(yesterday))
			batch.remove(".spark-staging-1b2c")
		},
		func() {
			batch.remove(w.day(2))
			w.Mkdir(t, batch.at("_temporary/0"))
		},
		func() {
			batch.write(1, 0, w.day(2)+"/part-00002")
			batch.remove("_temporary")
		},
	}
	for i, step := range steps {
		step()
		when := fmt.Sprintf("after step %d", i+1)
		w.isSilent(when)
		w.isSilent(when+", with the nightly job,", "--job", "nightly")
		w.isSilent(when+", with --check,", "--job", "nightly", "--check")
	}
}

func (w *warehouse) createRestingTables() {
	// One table for each day on which a weekend can begin, so that any day's run meets them all.
	for shift := range 7 {
		var weekdays []string
		for n := 18; n >= 1; n-- {
			if (n+shift)%7 >= 2 {
				weekdays = append(weekdays, w.day(n))
			}
		}
		w.create(fmt.Sprint("weekdays_", shift), "dt", nil).deliver(1, weekdays...)
	}

	tenants := w.create("tenants", "dt,tenant", nil)
	tenants.deliver(1, within(w.days(10, 1), "tenant=daily")...)
	tenants.deliver(1, within([]string{w.day(9), w.day(5), w.day(4)}, "tenant=occasional")...)

	ahead := w.create("ahead", "dt", nil)
	ahead.deliver(1, w.days(4, 1)...)
	ahead.register(w.days(0, -3)...)

	littered := w.create("littered", "dt", nil)
	littered.deliver(1, w.days(4, 1)...)
	littered.write(1, 40*duration.Day, "backup_2019/part-00000", w.day(40)+"/gone")
	littered.remove(w.day(40) + "/gone")
	w.SetModTime(w.t, littered.at(w.day(40)), w.now.AddDate(0, 0, -40))
}
