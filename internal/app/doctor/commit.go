package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/flinkddl"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const restartJob = " Flink reads this when a job is submitted, so submit it again."

// checkCommit finds the settings with which Flink never commits, or commits early.
func (e *examination) checkCommit() {
	for _, bad := range e.Commit.Problems {
		e.diagnoseProperty(bad)
	}
	if !e.Commit.Configured {
		return
	}
	e.checkPolicy()
	switch {
	case !e.Commit.Understood():
	case !e.Commit.ByPartitionTime:
		e.checkProcessTimeDelay()
	case e.Commit.CustomExtractor:
		e.add(Diagnosis{Check: "custom_extractor", Class: note,
			Detail: "The time extractor is Java code that only Flink can run, so partition times went unchecked."})
	default:
		e.checkPartitionTime()
	}
}

// diagnoseProperty tells a run's finding about the property, if it has one, in more helpful words.
func (e *examination) diagnoseProperty(bad flink.Problem) {
	d := Diagnosis{Check: "bad_property", Class: problem, Fix: "Correct it with ALTER TABLE ... SET TBLPROPERTIES." + restartJob,
		Detail: fmt.Sprintf("The property %s cannot be read: %v.", bad.Property, bad.Err)}
	if bad.Property == flink.PatternProperty {
		d.Check, d.Fix = "pattern_names_no_key", e.patternFix()
		d.Detail = fmt.Sprintf("Flink cannot tell the partitions' times from %s: %v.", bad.Property, bad.Err)
	}
	for _, f := range e.Findings {
		if f.Reason == reconcile.ReasonBadProperty && strings.Contains(f.Detail, bad.Property) {
			d.Reason, d.Class, e.told = f.Reason, f.Class, append(e.told, f)
		}
	}
	e.add(d)
}

func (e *examination) checkPolicy() {
	if e.Commit.Metastore || slices.ContainsFunc(e.Commit.Problems, func(bad flink.Problem) bool { return bad.Property == flink.PolicyProperty }) {
		return
	}
	policies := e.Definition.Properties[flink.PolicyProperty]
	detail := "No commit policy is metastore, so Flink writes directories and never registers them."
	if e.Commit.Custom {
		detail = "No commit policy is metastore, so Flink registers no partition unless the custom policy does."
	}
	e.add(Diagnosis{Check: "no_metastore_policy", Class: problem, Detail: detail,
		Fix: "Set " + property(flink.PolicyProperty, flinkddl.WithMetastore(policies)) + "." + restartJob})
}

// checkProcessTimeDelay is silent without markers, since seeing a partition early is this trigger's purpose.
func (e *examination) checkProcessTimeDelay() {
	clock, _ := e.Commit.Clock(e.Schema, "", "", "") // checkCommit found the settings readable
	_, period, timed := e.latest(clock)
	if timed && e.Commit.SuccessFile {
		e.checkDelay(period.Length(), "its directory is created")
	}
}

func (e *examination) checkPartitionTime() {
	// Flink infers nothing: without a pattern, the first value alone is the time.
	pattern := cmp.Or(e.Commit.Pattern, "$"+e.Schema.Keys[0])
	clock, _ := partition.NewClock(e.Schema, pattern, e.Commit.Formatter, cmp.Or(e.Commit.Zone, time.UTC)) // checkCommit found them readable
	e.checkValuesParse(clock, pattern)
	_, period, timed := e.latest(clock)
	if !timed {
		return
	}
	if key, length := e.Schema.IgnoredKey(period); key == "" {
		e.checkDelay(period.Length(), "its start")
	} else {
		e.add(Diagnosis{Check: "trigger_ignores_key", Class: problem,
			Detail: fmt.Sprintf("The partition time is '%s', which ignores the key %s. All its values fall due at one moment, "+
				"so a partition is committed either at its first row or long after its last.", pattern, key),
			Fix: e.patternFix() + " The delay should then be at least " + flinkDuration(length) + "."})
	}
	e.checkZone(clock)
}

func (e *examination) checkValuesParse(clock *partition.Clock, pattern string) {
	var names []string
	for row := range e.Rows {
		if row.Partition == "" {
			continue
		}
		if _, timing := clock.Period(partition.Whole(row.Values)); timing != partition.Timed {
			names = append(names, row.Partition)
		}
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	fix := e.patternFix()
	if _, _, someParse := e.latest(clock); someParse {
		fix = "Other values do parse, so have the job write only such values, or send the odd rows elsewhere."
	}
	e.add(Diagnosis{Check: "pattern_does_not_parse", Class: problem, Items: names, Fix: fix, Detail: fmt.Sprintf(
		"The partition time '%s' does not parse as %s for %s. A job fails when it comes to commit one of them.",
		pattern, cmp.Or(e.Commit.Formatter, "yyyy-MM-dd[ HH:mm:ss]"), terminal.Count(len(names), "partition", "partitions"))})
}

func (e *examination) checkDelay(length time.Duration, from string) {
	if e.Commit.Delay >= length {
		return
	}
	effect := "a registered partition may still be growing"
	if e.Commit.SuccessFile {
		effect = cmp.Or(e.Commit.Marker, flink.DefaultMarker) + " does not mean that it is complete"
	}
	e.add(Diagnosis{Check: "short_delay", Class: problem,
		Detail: fmt.Sprintf("Flink commits a partition %s after %s, but a partition takes %s to fill, so %s.",
			duration.Format(e.Commit.Delay), from, duration.Format(length), effect),
		Fix: "Set " + property(flink.DelayProperty, flinkDuration(length)) + ", or longer if rows come late." + restartJob})
}

// latest finds the values with the latest time. A table with none yet gets what its keys' names suggest.
func (e *examination) latest(clock *partition.Clock) (values []string, latest partition.Period, timed bool) {
	try := func(sample []string) {
		period, timing := clock.Period(partition.Whole(sample))
		if timing == partition.Timed && (!timed || period.Start.After(latest.Start)) {
			values, latest, timed = sample, period, true
		}
	}
	empty := true
	for row := range e.Rows {
		if row.Partition != "" {
			empty = false
			try(row.Values)
		}
	}
	for i, key := range e.Schema.Keys {
		if empty && (strings.Contains(e.Commit.Pattern, "$"+key) || i == 0 && e.Commit.ByPartitionTime) {
			for _, date := range []string{"2020-01-01", "20200101", "2020"} {
				guess := slices.Repeat([]string{"01"}, len(e.Schema.Keys))
				guess[i] = date
				try(guess)
			}
		}
	}
	return values, latest, timed
}

func property(name, value string) string { return fmt.Sprintf("'%s'='%s'", name, value) }

// flinkDuration uses the one unit that Flink allows.
func flinkDuration(d time.Duration) string {
	switch {
	case d%duration.Day == 0:
		return fmt.Sprintf("%d d", d/duration.Day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%d h", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%d min", d/time.Minute)
	default:
		return fmt.Sprintf("%d s", max(1, int64(d/time.Second)))
	}
}
