// Package metrics keeps what each table's runs came to, for Prometheus to scrape
// or to read from a node-exporter text file.
package metrics

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hivereconcile/hive-reconcile/internal/runner"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Store is a prometheus.Collector. Its zero value is empty, and it is safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	tables map[subject]samples
	// saving keeps an older state from replacing a newer one in the file.
	saving sync.Mutex
}

type subject struct{ job, table string }

// series is a family, and the value of its third label.
type series struct{ family, label string }

type samples map[series]float64

// of starts every counter at 0, since Prometheus sees no increase in a series that is new.
func (s *Store) of(job, table string) samples {
	key := subject{job, table}
	if s.tables[key] != nil {
		return s.tables[key]
	}
	values := samples{}
	for _, family := range Families {
		if family.Label == "" {
			values[series{family: family.Name}] = 0
		}
	}
	for _, status := range []reconcile.Status{reconcile.StatusOK, reconcile.StatusPartial, reconcile.StatusFailed, reconcile.StatusRefused} {
		values[series{runs, string(status)}] = 0
	}
	if s.tables == nil {
		s.tables = map[subject]samples{}
	}
	s.tables[key] = values
	return values
}

// Record takes in one table's run. One that was interrupted counts only for what it changed.
func (s *Store) Record(o runner.Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.Skipped() {
		delete(s.tables, subject{o.Job, o.Table})
		return
	}
	if o.Interrupted() && o.Changes() == 0 {
		return
	}
	values := s.of(o.Job, o.Table)
	if !o.DryRun {
		values[series{family: added}] += float64(len(o.Added))
		values[series{family: marked}] += float64(len(o.Marked))
		values[series{family: dropped}] += float64(len(o.Dropped))
	}
	if o.Interrupted() {
		return
	}
	values[series{runs, string(o.Status)}]++
	values[series{family: lastRun}] = float64(o.Ended.Unix())
	values[series{family: lastDuration}] = o.Duration.Seconds()
	values[series{family: succeeded}] = 0
	if !o.Troubled() {
		values[series{family: succeeded}] = 1
		values[series{family: lastSuccess}] = float64(o.Ended.Unix())
	}
	// A run that could not look has not found the table clean.
	if o.Err == nil {
		values.observe(o)
	}
}

func (values samples) observe(o runner.Outcome) {
	maps.DeleteFunc(values, func(key series, _ float64) bool { return key.family == findings })
	var oldest time.Duration
	for _, f := range o.Findings {
		values[series{findings, string(f.Reason)}]++
		if f.Reason.Waits() && !f.LastWrite.IsZero() {
			oldest = max(oldest, o.Ended.Sub(f.LastWrite))
		}
	}
	values[series{family: oldestWait}] = oldest.Truncate(time.Second).Seconds()
	values[series{family: missing}] = 0
	if o.DryRun {
		values[series{family: missing}] = float64(len(o.Added))
	}
}

// Skip counts a turn that a job's table missed.
func (s *Store) Skip(job, table string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.of(job, table)[series{family: skipped}]++
}

// SkipJob counts a turn that all of a job's tables missed.
func (s *Store) SkipJob(job string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, values := range s.tables {
		if key.job == job {
			values[series{family: skipped}]++
		}
	}
}

// KeepTables forgets the tables that a job no longer has, unless its listing failed.
func (s *Store) KeepTables(job string, selection runner.Selection) {
	if selection.Incomplete {
		return
	}
	kept := map[string]bool{}
	for _, target := range selection.Targets {
		kept[target.Name] = true
	}
	s.forget(func(key subject) bool { return key.job == job && !kept[key.table] })
}

// KeepJobs forgets all other jobs.
func (s *Store) KeepJobs(jobs []string) {
	s.forget(func(key subject) bool { return !slices.Contains(jobs, key.job) })
}

func (s *Store) forget(gone func(subject) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.tables, func(key subject, _ samples) bool { return gone(key) })
}

// Describe implements prometheus.Collector.
func (s *Store) Describe(out chan<- *prometheus.Desc) {
	for _, d := range descriptions {
		out <- d.desc
	}
}

// Collect implements prometheus.Collector.
func (s *Store) Collect(out chan<- prometheus.Metric) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, values := range s.tables {
		for one, value := range values {
			d := descriptions[one.family]
			labels := []string{key.job, key.table}
			if d.Label != "" {
				labels = append(labels, one.label)
			}
			for i, label := range labels {
				labels[i] = strings.ToValidUTF8(label, "?")
			}
			out <- prometheus.MustNewConstMetric(d.desc, d.kind, value, labels...)
		}
	}
}
