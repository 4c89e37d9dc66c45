package partition

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
)

// Length is the period's length on the wall clock.
func (p Period) Length() time.Duration { return calendar.Period{Start: p.Start, End: p.End}.Length() }

// IgnoredKey returns a key named for an hour or a minute that would divide the
// period but has no part in it, and the length that the key stands for.
func (s *Schema) IgnoredKey(period Period) (key string, length time.Duration) {
	for i, name := range s.Keys {
		switch {
		case period.Uses(i):
		case slices.Contains(hourKeys, name) && period.Length() > time.Hour:
			return name, time.Hour
		case slices.Contains(minuteKeys, name) && period.Length() == time.Hour:
			return name, time.Minute
		}
	}
	return "", 0
}

// SkipsTimes reports whether the conditions can leave out a time between two
// that they admit, as hour=02 does. The period says which keys give the time.
func (f *Filter) SkipsTimes(period Period) bool {
	coarserVaries := false
	for key := range f.schema.Keys {
		if !period.Uses(key) {
			continue
		}
		pinned := false
		for _, c := range f.conditions {
			if c.key == key && (coarserVaries || !c.isRange()) {
				return true
			}
			pinned = pinned || c.key == key && c.operator == "=" && c.glob == nil
		}
		coarserVaries = coarserVaries || !pinned
	}
	return false
}

// BoundsLatest reports whether the filter can hide the latest period, or one between two others.
func (f *Filter) BoundsLatest(period Period) bool {
	return !f.Until.IsZero() || f.SkipsTimes(period) || slices.ContainsFunc(f.conditions, func(c condition) bool {
		return period.Uses(c.key) && !strings.HasPrefix(c.operator, ">")
	})
}

// BoundsEarliest reports whether the filter can hide a period after a time.
func (f *Filter) BoundsEarliest(period Period, from time.Time) bool {
	return f.Since.After(from) || slices.ContainsFunc(f.conditions, func(c condition) bool { return period.Uses(c.key) })
}

// ForOtherTimes is the filter with no bounds, and no conditions on the keys that give the period.
func (f *Filter) ForOtherTimes(period Period) *Filter {
	conditions := slices.DeleteFunc(slices.Clone(f.conditions), func(c condition) bool { return period.Uses(c.key) })
	return &Filter{schema: f.schema, conditions: conditions}
}

// isRange reports whether the values that meet the condition follow one another.
func (c *condition) isRange() bool {
	return c.operator != "!=" && (c.glob == nil || c.glob.String() == "(?s)^"+regexp.QuoteMeta(c.value)+".*$")
}
