package reconcile

import "strings"

// Layout is how a tree that is not key=value is read, in the notation of the Options of those names.
type Layout struct {
	Template string   `json:"template"`
	Values   []string `json:"values,omitempty"`
	// TimePattern and TimeFormat are set where the layout brings a partition time that nothing else gives.
	TimePattern string `json:"time_pattern,omitempty"`
	TimeFormat  string `json:"time_format,omitempty"`
	// Source is "" for a layout that is only suggested.
	Source LayoutSource `json:"source,omitempty"`
}

// LayoutSource is where a Layout came from.
type LayoutSource string

// The sources. The first that has a layout wins.
const (
	LayoutGiven      LayoutSource = "given"
	LayoutProperty   LayoutSource = "property"
	LayoutProjection LayoutSource = "projection"
	LayoutLearnt     LayoutSource = "learnt"
)

// Flags gives the layout as a shell takes it.
func (l Layout) Flags() string { return l.notation().Flags() }

// Properties are the table properties that keep the layout on a table.
func (l Layout) Properties() map[string]string {
	properties := map[string]string{propertyPrefix + "layout": l.Template}
	if len(l.Values) > 0 {
		properties[propertyPrefix+"value"] = strings.Join(l.Values, ", ")
	}
	if l.TimePattern != "" {
		properties[propertyPrefix+"time-pattern"], properties[propertyPrefix+"time-format"] = l.TimePattern, l.TimeFormat
	}
	return properties
}

// SuggestedLayout fits a tree that the layout in force does not. It is never used unless a person gives it.
type SuggestedLayout struct {
	Layout
	// Examples are up to two of the partitions that it would give.
	Examples []Change `json:"examples"`
}
