package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

const (
	propertyPrefix  = "reconcile."
	enabledProperty = propertyPrefix + "enabled"
)

// tableSetting is an option that a table may state for itself. None can drop, force, or reach anything else.
type tableSetting struct {
	name string
	// partner makes sense only together with it, so both come from the same place.
	partner string
	isSet   func(Options) bool
	// read takes "" for the option's default.
	read func(o *Options, text string) error
}

func setting[T comparable](name, partner string, parse func(string) (T, error), field func(*Options) *T) tableSetting {
	var unset T
	return tableSetting{name, partner, func(o Options) bool { return *field(&o) != unset }, func(o *Options, text string) (err error) {
		*field(o) = unset
		if text != "" {
			*field(o), err = parse(text)
		}
		return err
	}}
}

var tableSettings = []tableSetting{
	setting("layout", "value", verbatim, func(o *Options) *string { return &o.Layout }),
	{"value", "layout", func(o Options) bool { return len(o.Values) > 0 }, readValues},
	setting("time-pattern", "time-format", verbatim, func(o *Options) *string { return &o.TimePattern }),
	setting("time-format", "time-pattern", verbatim, func(o *Options) *string { return &o.TimeFormat }),
	setting("time-zone", "", verbatim, func(o *Options) *string { return &o.TimeZone }),
	setting("settle", "", duration.Parse, func(o *Options) *time.Duration { return &o.Settle }),
	setting("grace", "", parseGrace, func(o *Options) **time.Duration { return &o.Grace }),
	setting("require-marker", "", parseSwitch, func(o *Options) *bool { return &o.RequireMarker }),
	setting("allow-empty", "", parseSwitch, func(o *Options) *bool { return &o.AllowEmpty }),
	setting("marker", "", verbatim, func(o *Options) *string { return &o.Marker }),
	setting("mark-idle", "", duration.Parse, func(o *Options) *time.Duration { return &o.MarkIdle }),
	setting("retention", "", duration.Parse, func(o *Options) *time.Duration { return &o.Retention }),
	setting("stale-after", "", duration.Parse, func(o *Options) *time.Duration { return &o.StaleAfter }),
}

func verbatim(text string) (string, error) { return text, nil }

func parseGrace(text string) (*time.Duration, error) {
	grace, err := duration.Parse(text)
	return &grace, err
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

// nextValue parts the templates of one property: a comma or semicolon before another key.
var nextValue = regexp.MustCompile(`\s*[,;\n]\s*([\w-]+=)`)

func readValues(o *Options, text string) error {
	o.Values = strings.FieldsFunc(nextValue.ReplaceAllString(text, "\n$1"), func(r rune) bool { return r == '\n' })
	return nil
}

// ownProperties are the table's reconcile.* properties, by what follows the dot.
func ownProperties(table Table) map[string]string {
	own := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(table.Properties)) {
		if name, ours := strings.CutPrefix(strings.ToLower(strings.TrimSpace(key)), propertyPrefix); ours {
			own[name] = strings.TrimSpace(table.Properties[key])
		}
	}
	return own
}

func isDisabled(table Table) bool {
	enabled, err := parseSwitch(ownProperties(table)["enabled"])
	return err == nil && !enabled
}

// isGiven reports whether the caller's option beats the table's property.
func (o Options) isGiven(name string) bool {
	i := slices.IndexFunc(tableSettings, func(s tableSetting) bool { return s.name == name })
	switch {
	case i < 0:
		return false
	case o.BeatsProperty != nil:
		return o.BeatsProperty(name)
	}
	return tableSettings[i].isSet(o)
}

// withProperties returns the options in force for the table, the settings that came from it, and what is wrong with those.
func (o Options) withProperties(table Table) (merged Options, taken map[string]string, problems []error) {
	merged, taken = o, map[string]string{}
	stated := ownProperties(table)
	for _, s := range tableSettings {
		text, partnerText := stated[s.name], stated[s.partner]
		if text == "" && (s.partner == "" || partnerText == "") || o.isGiven(s.name) || o.isGiven(s.partner) {
			continue
		}
		if err := s.read(&merged, text); err != nil {
			problems = append(problems, fmt.Errorf("%s%s cannot be read: %w", propertyPrefix, s.name, err))
		}
		if text != "" {
			taken[s.name] = text
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stated)) {
		if err := checkPropertyName(name, stated[name]); err != nil {
			problems = append(problems, fmt.Errorf("%s%s cannot be used: %w", propertyPrefix, name, err))
		}
	}
	return merged, taken, problems
}

func checkPropertyName(name, text string) error {
	known := []string{"enabled"}
	for _, s := range tableSettings {
		known = append(known, s.name)
	}
	if name == "enabled" {
		_, err := parseSwitch(cmp.Or(text, "true"))
		return err
	}
	if !slices.Contains(known, name) {
		return errors.New("a table can set only " + strings.Join(known, ", "))
	}
	return nil
}
