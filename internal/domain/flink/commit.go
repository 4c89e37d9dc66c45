// Package flink reads what Flink keeps in a table's properties, as Flink reads it.
package flink

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// The properties that steer a partition commit.
const (
	commitPrefix       = "sink.partition-commit."
	TriggerProperty    = commitPrefix + "trigger"
	DelayProperty      = commitPrefix + "delay"
	ZoneProperty       = commitPrefix + "watermark-time-zone"
	PolicyProperty     = commitPrefix + "policy.kind"
	MarkerNameProperty = commitPrefix + "success-file.name"
	ExtractorProperty  = "partition.time-extractor.kind"
	PatternProperty    = "partition.time-extractor.timestamp-pattern"
	FormatterProperty  = "partition.time-extractor.timestamp-formatter"
	NullNameProperty   = "partition.default-name"
)

// DefaultMarker is the marker's name unless the table gives another.
const DefaultMarker = "_SUCCESS"

// Commit is how a table's sink commits partitions.
type Commit struct {
	// Configured says that the table has some sink.partition-commit property.
	Configured bool
	// ByPartitionTime is the trigger; the other one is process-time.
	ByPartitionTime bool
	Delay           time.Duration
	// The policies that the table lists.
	Metastore, SuccessFile, Custom bool
	// Marker is "" if the table's name for it is not one path segment.
	Marker string

	// Pattern, Formatter and Zone are zero where the table states none that we can read.
	Pattern, Formatter string
	Zone               *time.Location
	CustomExtractor    bool

	// NullName is the directory that the sink writes for NULL, or "" if the table names none.
	NullName string

	Problems []Problem
}

// Problem is a property that could not be read.
type Problem struct {
	Property string
	Err      error
}

// IsGeneric reports whether Flink keeps the table's schema in properties, where Hive cannot see it.
func IsGeneric(properties map[string]string) bool {
	if generic, stated := properties["is_generic"]; stated {
		return strings.EqualFold(generic, "true")
	}
	_, hasConnector := properties["flink.connector"]
	_, hasLegacyConnector := properties["flink.connector.type"]
	return hasConnector || hasLegacyConnector
}

// ReadCommit never fails: what it cannot read goes into Problems.
func ReadCommit(properties map[string]string, schema *partition.Schema) Commit {
	c := Commit{Marker: DefaultMarker, NullName: properties[NullNameProperty]}
	for name := range properties {
		c.Configured = c.Configured || strings.HasPrefix(name, commitPrefix)
	}
	read := func(property string, parse func(value string) error) {
		if value, stated := properties[property]; stated {
			if err := parse(value); err != nil {
				c.Problems = append(c.Problems, Problem{property, err})
			}
		}
	}
	read(TriggerProperty, c.readTrigger)
	read(DelayProperty, func(value string) (err error) { c.Delay, err = parseDuration(value); return err })
	read(ZoneProperty, func(value string) (err error) { c.Zone, err = partition.ParseZone(value); return err })
	read(PolicyProperty, c.readPolicies)
	read(MarkerNameProperty, c.readMarker)
	read(ExtractorProperty, c.readExtractor)
	if !c.CustomExtractor {
		read(PatternProperty, func(value string) error { return c.readPattern(value, schema) })
		read(FormatterProperty, c.readFormatter)
	}
	return c
}

func (c *Commit) readTrigger(value string) error {
	c.ByPartitionTime = strings.EqualFold(value, "partition-time")
	if !c.ByPartitionTime && !strings.EqualFold(value, "process-time") {
		return fmt.Errorf("%q is neither process-time nor partition-time", value)
	}
	return nil
}

// readPolicies trims nothing, because Flink fails on "metastore, success-file".
func (c *Commit) readPolicies(value string) (err error) {
	for policy := range strings.SplitSeq(strings.TrimRight(value, ","), ",") {
		switch strings.ToLower(policy) {
		case "metastore":
			c.Metastore = true
		case "success-file":
			c.SuccessFile = true
		case "custom":
			c.Custom = true
		default:
			err = fmt.Errorf("%q is not a policy: list metastore, success-file or custom, with commas and no blanks", policy)
		}
	}
	return err
}

func (c *Commit) readMarker(value string) error {
	if value == "" || value == "." || value == ".." || strings.ContainsAny(value, "/:\x00") {
		c.Marker = ""
		return fmt.Errorf("%q is not a plain file name", value)
	}
	c.Marker = value
	return nil
}

func (c *Commit) readExtractor(value string) error {
	c.CustomExtractor = value == "custom"
	if !c.CustomExtractor && value != "default" {
		return fmt.Errorf("%q is neither default nor custom", value)
	}
	return nil
}

func (c *Commit) readPattern(value string, schema *partition.Schema) error {
	if value == "" {
		return errors.New("the pattern is empty")
	}
	if _, err := partition.NewClock(schema, value, "", time.UTC); err != nil {
		return err
	}
	c.Pattern = value
	return nil
}

func (c *Commit) readFormatter(value string) error {
	if err := partition.CheckTimeFormat(value); err != nil {
		return err
	}
	c.Formatter = value
	return nil
}

// Understood reports whether we know when the sink commits. A bad marker name does not change that.
func (c *Commit) Understood() bool {
	for _, problem := range c.Problems {
		if problem.Property != MarkerNameProperty {
			return false
		}
	}
	return true
}

// Clock reads partition times as the table states. The flags --time-pattern,
// --time-format and --time-zone stand in for what it does not state.
func (c *Commit) Clock(schema *partition.Schema, pattern, format, zoneID string) (*partition.Clock, error) {
	zone := c.Zone
	if zone == nil || zoneID != "" && isUTC(zone) {
		given, err := partition.ParseZone(cmp.Or(zoneID, "UTC"))
		if err != nil {
			return nil, err
		}
		zone = given
	}
	if c.Pattern != "" || c.Formatter != "" {
		// A format belongs to its pattern, so the table's and the flags' are never mixed.
		pattern, format = c.Pattern, c.Formatter
	}
	clock, err := partition.NewClock(schema, pattern, format, zone)
	if err != nil {
		return nil, err
	}
	clock.AnySpelling = true
	clock.SinkReadsFirstKey = c.ByPartitionTime && !c.CustomExtractor && pattern == "" && format == ""
	return clock, nil
}

// isUTC reports whether the zone is UTC under any name. To Flink that means
// that the values are wall-clock times, of a zone that it does not know.
func isUTC(zone *time.Location) bool {
	sample := time.Date(2020, time.January, 1, 0, 0, 0, 0, zone)
	_, winter := sample.Zone()
	_, summer := sample.AddDate(0, 6, 0).Zone()
	return winter == 0 && summer == 0
}
