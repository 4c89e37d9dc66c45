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
)

const restartJob = " Flink reads this when a job is submitted, so submit it again."

// checkCommit finds the settings with which Flink never commits, or commits early.
func (p *patient) checkCommit() {
	for _, problem := range p.Commit.Problems {
		p.diagnoseProperty(problem)
	}
	if !p.Commit.Configured {
		return
	}
	p.checkPolicy()
	switch {
	case !p.Commit.Understood():
	case !p.Commit.ByPartitionTime:
		p.checkProcessTimeDelay()
	case p.Commit.CustomExtractor:
		p.add(Diagnosis{Check: "custom_extractor", Detail: "The time extractor is Java code that only Flink can run, so partition times went unchecked."})
	default:
		p.checkPartitionTime()
	}
}

func (p *patient) diagnoseProperty(problem flink.Problem) {
	if problem.Property == flink.PatternProperty {
		p.add(Diagnosis{Check: "pattern_names_no_key", Problem: true, Fix: p.patternFix(),
			Detail: fmt.Sprintf("Flink cannot tell the partitions' times from %s: %v.", problem.Property, problem.Err)})
		return
	}
	p.add(Diagnosis{Check: "bad_property", Problem: true, Fix: "Correct it with ALTER TABLE ... SET TBLPROPERTIES." + restartJob,
		Detail: fmt.Sprintf("The property %s cannot be read: %v.", problem.Property, problem.Err)})
}

func (p *patient) checkPolicy() {
	if p.Commit.Metastore || slices.ContainsFunc(p.Commit.Problems, func(bad flink.Problem) bool { return bad.Property == flink.PolicyProperty }) {
		return
	}
	policies := p.Definition.Properties[flink.PolicyProperty]
	detail := "No commit policy is metastore, so Flink writes directories and never registers them."
	if p.Commit.Custom {
		detail = "No commit policy is metastore, so Flink registers no partition unless the custom policy does."
	}
	p.add(Diagnosis{Check: "no_metastore_policy", Problem: true, Detail: detail,
		Fix: "Set " + property(flink.PolicyProperty, flinkddl.WithMetastore(policies)) + "." + restartJob})
}

// checkProcessTimeDelay is silent without markers, since seeing a partition early is this trigger's purpose.
func (p *patient) checkProcessTimeDelay() {
	clock, _ := p.Commit.Clock(p.Schema, "", "", "") // the table's own settings have been understood
	_, period, timed := p.latest(clock)
	if timed && p.Commit.SuccessFile {
		p.checkDelay(period.Length(), "its directory is created")
	}
}

func (p *patient) checkPartitionTime() {
	// Flink infers nothing: without a pattern, the first value alone is the time.
	pattern := cmp.Or(p.Commit.Pattern, "$"+p.Schema.Keys[0])
	clock, _ := partition.NewClock(p.Schema, pattern, p.Commit.Formatter, cmp.Or(p.Commit.Zone, time.UTC)) // they have been understood
	p.checkValuesParse(clock, pattern)
	_, period, timed := p.latest(clock)
	if !timed {
		return
	}
	if key, length := p.Schema.IgnoredKey(period); key == "" {
		p.checkDelay(period.Length(), "its start")
	} else {
		p.add(Diagnosis{Check: "trigger_ignores_key", Problem: true,
			Detail: fmt.Sprintf("The partition time is '%s', which ignores the key %s. All its values fall due at one moment, "+
				"so a partition is committed either at its first row or long after its last.", pattern, key),
			Fix: p.patternFix() + " The delay should then be at least " + flinkDuration(length) + "."})
	}
	p.checkZone(clock)
}

func (p *patient) checkValuesParse(clock *partition.Clock, pattern string) {
	var names []string
	for row := range p.Rows {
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
	fix := p.patternFix()
	if _, _, someParse := p.latest(clock); someParse {
		fix = "Other values do parse, so have the job write only such values, or send the odd rows elsewhere."
	}
	p.add(Diagnosis{Check: "pattern_does_not_parse", Problem: true, Items: names, Fix: fix, Detail: fmt.Sprintf(
		"The partition time '%s' does not parse as %s for %s. A job fails when it comes to commit one of them.",
		pattern, cmp.Or(p.Commit.Formatter, "yyyy-MM-dd[ HH:mm:ss]"), terminal.Count(len(names), "partition", "partitions"))})
}

func (p *patient) checkDelay(length time.Duration, from string) {
	if p.Commit.Delay >= length {
		return
	}
	effect := "a registered partition may still be growing"
	if p.Commit.SuccessFile {
		effect = cmp.Or(p.Commit.Marker, flink.DefaultMarker) + " does not mean that it is complete"
	}
	p.add(Diagnosis{Check: "short_delay", Problem: true,
		Detail: fmt.Sprintf("Flink commits a partition %s after %s, but a partition takes %s to fill, so %s.",
			duration.Format(p.Commit.Delay), from, duration.Format(length), effect),
		Fix: "Set " + property(flink.DelayProperty, flinkDuration(length)) + ", or longer if rows come late." + restartJob})
}

// latest finds the values with the latest time. A table with none yet gets what its keys' names suggest.
func (p *patient) latest(clock *partition.Clock) (values []string, latest partition.Period, timed bool) {
	try := func(sample []string) {
		period, timing := clock.Period(partition.Whole(sample))
		if timing == partition.Timed && (!timed || period.Start.After(latest.Start)) {
			values, latest, timed = sample, period, true
		}
	}
	empty := true
	for row := range p.Rows {
		if row.Partition != "" {
			empty = false
			try(row.Values)
		}
	}
	for i, key := range p.Schema.Keys {
		if empty && (strings.Contains(p.Commit.Pattern, "$"+key) || i == 0 && p.Commit.ByPartitionTime) {
			for _, date := range []string{"2020-01-01", "20200101", "2020"} {
				guess := slices.Repeat([]string{"01"}, len(p.Schema.Keys))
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
