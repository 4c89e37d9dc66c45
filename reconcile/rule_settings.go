package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

const defaultBlindSettle = 10 * time.Minute

// rules are the options and the table's properties, resolved once. Their methods are pure.
type rules struct {
	table   Table
	options Options
	goal    goal
	// fromTable are the settings that its properties gave. With any badProperties, nothing is written.
	fromTable     map[string]string
	badProperties []error
	// root is written as the table or --root writes it, since new locations begin with it.
	root, canonicalRoot string

	schema *partition.Schema
	layout *partition.Layout
	clock  *partition.Clock
	filter *partition.Filter
	sink   flink.Commit
	format Descriptor
	// buckets is 0 for a table that has none.
	buckets int
	// layoutSource is "" for key=value. ignoresProjection says that a projection states another layout, which is not in force.
	layoutSource      LayoutSource
	ignoresProjection bool
	// marker is the name by which the table's writer says that it is done.
	marker   string
	reviewed *reviewed
	// fixCommand is the one that a finding suggests.
	fixCommand string

	grace, markWindow time.Duration
	// blindSettle stands in for --settle where unfinished files cannot be seen.
	blindSettle     time.Duration
	maxDrop, maxAdd int
	// since is Options.Since as it was asked for. The filter's may be earlier.
	since, watermark time.Time
	zone             calendar.Zone
}

func newRules(table Table, options Options, goal goal, root, canonicalRoot string, now time.Time) (*rules, error) {
	schema, err := partition.SchemaOf(table.Keys)
	if err != nil {
		return nil, err
	}
	r := &rules{table: table, goal: goal, root: root, canonicalRoot: canonicalRoot, schema: schema}
	r.format, r.buckets = table.format(), bucketsOf(table)
	r.sink = flink.ReadCommit(table.Properties, schema)
	merged, taken, problems := options.withProperties(table)
	r.fromTable, r.badProperties, r.fixCommand = taken, problems, options.suggest("fix", table)
	err = r.bind(merged, now)
	// The table is at fault if the options are sound without it.
	if err != nil && len(taken) > 0 && r.bind(options, now) == nil {
		names := propertyPrefix + strings.Join(slices.Sorted(maps.Keys(taken)), ", "+propertyPrefix)
		r.fromTable, r.badProperties = nil, append(problems, fmt.Errorf("%s cannot be used: %w", names, err))
		return r, nil
	}
	if err != nil {
		return nil, optionsError{err}
	}
	return r, nil
}

func (r *rules) bind(o Options, now time.Time) (err error) {
	if err := o.Validate(); err != nil {
		return err
	}
	r.options, r.marker = o, cmp.Or(o.Marker, r.sink.Marker, flink.DefaultMarker)
	r.grace, r.markWindow = valueOr(o.Grace, DefaultGrace), valueOr(o.MarkWindow, DefaultMarkWindow)
	r.maxDrop, r.maxAdd = valueOr(o.MaxDrop, DefaultMaxDrop), valueOr(o.MaxAdd, math.MaxInt)
	r.blindSettle = o.Settle
	if o.Settle == 0 && !o.isGiven("settle") && r.fromTable["settle"] == "" {
		r.blindSettle = defaultBlindSettle
	}
	if r.clock, err = r.sink.Clock(r.schema, o.TimePattern, o.TimeFormat, o.TimeZone); err != nil {
		return err
	}
	r.zone = calendar.Zone{Location: r.clock.Zone, Stated: r.sink.Zone != nil || o.TimeZone != ""}
	r.schema.SetDialect(partition.Dialect{
		NullName: r.table.NullName, OtherNullNames: []string{r.sink.NullName},
		Zone: r.clock.Zone, Literal: o.LiteralNames,
	})
	if r.layout, err = partition.NewLayout(r.schema, o.Layout, o.Values); err != nil {
		return err
	}
	if r.layoutSource = ""; o.Layout != "" {
		r.layoutSource = LayoutGiven
	}
	if r.filter, err = partition.NewFilter(r.schema, o.Where, o.Expect); err != nil {
		return err
	}
	r.reviewed = r.newReviewed(o.Only)
	r.since, r.filter.Until, r.watermark, err = o.times(now, r.clock.Zone)
	r.filter.Since = r.since
	if _, notRelative := duration.Parse(o.Since); o.Since != "" && notRelative == nil {
		r.filter.Since = r.zone.OpenEarly(r.since, now)
	}
	return err
}

// unseenWriterFindings take why the storage cannot show unfinished files, or nil if it can.
func (r *rules) unseenWriterFindings(cause error) []Finding {
	if cause == nil {
		return nil
	}
	return []Finding{{Reason: ReasonWritersUnseen, Path: rootPath, Detail: fmt.Sprintf(
		"%v; a directory with no marker must therefore be quiet for --settle %s", cause, duration.Format(r.blindSettle))}}
}

// isNarrowed reports whether a filter may hide a part of the table.
func (r *rules) isNarrowed() bool { return r.filter.ByValue() || r.filter.ByTime() }

// writesMarkers reports whether partitions get a marker or else an unmarked finding.
func (r *rules) writesMarkers() bool {
	return r.sink.SuccessFile && r.sink.Marker != "" && !r.options.NoMarkers && len(r.badProperties) == 0
}

// followsWatermark reports whether partition times say when the sink commits.
func (r *rules) followsWatermark() bool {
	return r.sink.ByPartitionTime && r.sink.Understood() && (!r.sink.CustomExtractor || r.options.TimePattern != "")
}

// isMarker takes _SUCCESS for one unless the writer has a name of its own, which may come later.
func (r *rules) isMarker(name string) bool {
	return name == r.marker || name == flink.DefaultMarker && r.options.Marker == "" || name == r.sink.Marker && r.sink.SuccessFile
}

// propertyFindings name what we cannot read or run of the table's properties.
func (r *rules) propertyFindings() (findings []Finding) {
	note := func(reason Reason, detail string) {
		findings = append(findings, Finding{Reason: reason, Path: rootPath, Detail: detail})
	}
	for _, problem := range r.badProperties {
		note(ReasonBadProperty, fmt.Sprintf("the table property %v; until it is corrected, nothing is added, marked or dropped", problem))
	}
	for _, problem := range r.sink.Problems {
		effect := "it is ignored"
		if problem.Property == flink.MarkerNameProperty {
			effect = "no marker is written"
		} else if r.sink.Configured {
			effect = "no marker is written and new directories wait out --grace (--force skips the wait)"
		}
		note(ReasonBadProperty, fmt.Sprintf("the table property %s cannot be read: %v; until it is corrected, %s",
			problem.Property, problem.Err, effect))
	}
	if r.sink.Custom {
		note(ReasonPolicyNotRun, "the custom commit policy is Java code that only Flink can call, "+
			"so it is not run for repaired partitions; do its work by hand")
	}
	if isProjected(r.table) {
		note(ReasonProjected, "Athena computes this table's partitions (projection.enabled) and ignores those that are registered, "+
			"so a repair helps only other engines; if there are none, set "+enabledProperty+" to false")
	}
	return findings
}
