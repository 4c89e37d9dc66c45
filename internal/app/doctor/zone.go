package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	zoneSamples = 24
	// A lead of less than minLead may be a clock's drift, and no two zones are further apart than maxLead.
	minLead, maxLead = 45 * time.Minute, 26 * time.Hour
)

// checkZone finds files that are older than their partition's start, which no row of it can be.
func (e *examination) checkZone(clock *partition.Clock) {
	var samples []reconcile.Row
	for row := range e.Rows {
		if row.Contents == nil || row.Contents.FirstData.IsZero() {
			continue
		}
		if period, timing := clock.Period(partition.Whole(row.Values)); timing == partition.Timed {
			row.Start = period.Start // as Flink reads it, whatever our flags say
			at, _ := slices.BinarySearchFunc(samples, row, func(a, b reconcile.Row) int { return b.Start.Compare(a.Start) })
			samples = slices.Insert(samples, at, row)[:min(len(samples)+1, zoneSamples)]
		}
	}
	var items []string
	var greatest time.Duration
	markedEarly := false
	for _, row := range samples {
		if lead := row.Start.Sub(row.Contents.FirstData); minLead <= lead && lead <= maxLead {
			items = append(items, fmt.Sprintf("%s has a file from %s before its start", row.Path, duration.Format(lead)))
			greatest = max(greatest, lead)
			marker := row.Contents.Marker
			markedEarly = markedEarly || !marker.IsZero() && row.Start.Add(e.Commit.Delay).Sub(marker) >= minLead
		}
	}
	// A few rows with bad timestamps make a few such partitions. A wrong zone makes most.
	if len(items) > 0 && 2*len(items) >= len(samples) {
		e.add(e.diagnoseLead(clock.Zone, greatest, markedEarly, items))
	}
}

func (e *examination) diagnoseLead(zone *time.Location, lead time.Duration, markedEarly bool, items []string) Diagnosis {
	d := Diagnosis{Check: "time_ahead_of_files", Class: note, Items: items, Detail: fmt.Sprintf(
		"Read in %s, partition times run up to %s ahead of their files, so the values are in a zone further east.",
		zone, duration.Format(lead))}
	// With no stated zone, a commit that early shows a watermark in local time too, for which UTC is the right setting.
	if e.Commit.Zone == nil && markedEarly {
		d.Detail += " The markers are as early, so the watermark is in that zone too and Flink commits on time."
		d.Fix = "Leave the table as it is, and give reconcile the values' zone with --time-zone."
		return d
	}
	d.Class = problem
	d.Detail += " If the watermark is on a TIMESTAMP_LTZ column, Flink commits that much too late."
	d.Fix = fmt.Sprintf("Set %s to the zone of the values, such as Asia/Shanghai; for a watermark on a plain TIMESTAMP column, leave it unset.%s",
		flink.ZoneProperty, restartJob)
	return d
}
