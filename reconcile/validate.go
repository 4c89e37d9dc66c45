package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// ErrBadOptions means that the options are malformed or do not fit the table.
var ErrBadOptions = errors.New("bad options")

// ErrNoPartitionTime is an ErrBadOptions: a window of time was asked of a table whose partitions have none.
var ErrNoPartitionTime = errors.New("--since and --until need a partition time, and no partition of this table has one")

// optionsError is ErrBadOptions to errors.Is, and prints as its cause alone.
type optionsError struct{ error }

func (e optionsError) Unwrap() []error { return []error{ErrBadOptions, e.error} }

// Validate finds the mistakes that need no table to be seen. Every call makes these checks too.
func (o Options) Validate() error {
	checks := []error{
		partition.CheckExpect(o.Expect),
		partition.CheckLayout(o.Layout, o.Values),
		o.checkTimes(),
		o.checkAmounts(),
		o.checkFrom(),
	}
	for _, condition := range o.Where {
		checks = append(checks, partition.CheckCondition(condition))
	}
	if o.Root != "" && !isFullLocation(o.Root) {
		checks = append(checks, fmt.Errorf("--root %q is not a full location: write hdfs://nameservice/path, /path or file:/path", o.Root))
	}
	if o.Complete && o.Expect == "" {
		checks = append(checks, errors.New("--complete needs --expect, to say which day or other prefix must be complete"))
	}
	if o.Marker == "." || o.Marker == ".." || o.Marker == holdFile || strings.ContainsAny(o.Marker, "/\x00") {
		checks = append(checks, fmt.Errorf("--marker %q is not a plain file name, such as _DONE", o.Marker))
	}
	if o.TimeFormat != "" {
		checks = append(checks, partition.CheckTimeFormat(o.TimeFormat))
	}
	if err := cmp.Or(checks...); err != nil {
		return optionsError{err}
	}
	return nil
}

func isFullLocation(text string) bool {
	return strings.HasPrefix(text, "/") || strings.Contains(text, ":/")
}

// checkFrom quotes nothing, since the text may hold a secret.
func (o Options) checkFrom() error {
	switch {
	case location.HidePasswords(o.From) != o.From:
		return errors.New("--from has a password in it: leave that out, and give keys in the site files or the environment")
	case o.From != "" && !isFullLocation(o.From):
		return errors.New("--from is not a full location: write hdfs://nameservice/path, s3a://bucket/path or /path")
	}
	return nil
}

func (o Options) checkTimes() error {
	zone, err := partition.ParseZone(cmp.Or(o.TimeZone, "UTC"))
	if err != nil {
		return fmt.Errorf("--time-zone: %w", err)
	}
	// Any fixed "now" shows a window that is empty at all times.
	since, until, _, err := o.times(time.Unix(0, 0), zone)
	_, sinceErr := duration.Parse(o.Since)
	_, untilErr := duration.Parse(o.Until)
	if err == nil && o.Since != "" && o.Until != "" && (sinceErr == nil) == (untilErr == nil) && !since.Before(until) {
		return fmt.Errorf("--since %s is not before --until %s, so nothing is in scope: swap them", o.Since, o.Until)
	}
	return err
}

// times resolves the options that name a time. One that is not given is zero.
func (o Options) times(now time.Time, zone *time.Location) (since, until, watermark time.Time, err error) {
	if o.Since != "" {
		if since, err = partition.ParseBound(o.Since, now, zone); err != nil {
			return since, until, watermark, fmt.Errorf("--since: %w", err)
		}
	}
	if o.Until != "" {
		if until, err = partition.ParseBound(o.Until, now, zone); err != nil {
			return since, until, watermark, fmt.Errorf("--until: %w", err)
		}
	}
	if o.Watermark != "" {
		if watermark, err = partition.ParseInstant(o.Watermark, zone); err != nil {
			return since, until, watermark, fmt.Errorf("--watermark: %w", err)
		}
	}
	return since, until, watermark, nil
}

func (o Options) checkAmounts() error {
	for _, amount := range []struct {
		flag     string
		negative bool
	}{
		{"--settle", o.Settle < 0},
		{"--stale-after", o.StaleAfter < 0},
		{"--mark-idle", o.MarkIdle < 0},
		{"--retention", o.Retention < 0},
		{"--drop-older-than", o.DropOlderThan < 0},
		{"--grace", valueOr(o.Grace, 0) < 0},
		{"--mark-window", valueOr(o.MarkWindow, 0) < 0},
		{"--max-drop", valueOr(o.MaxDrop, 0) < 0},
		{"--max-add", valueOr(o.MaxAdd, 0) < 0},
		{"--max-fix", valueOr(o.MaxFix, 0) < 0},
		{"--batch-size", o.BatchSize < 0},
	} {
		if amount.negative {
			return fmt.Errorf("%s is negative: give 0 or more", amount.flag)
		}
	}
	return nil
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
