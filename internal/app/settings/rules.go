package settings

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// RuleSettings are the settings that decided a plan, by the name of their flag.
// They hold no secret, and nothing that apply would connect to, so a report can carry them.
type RuleSettings map[string]RuleSetting

// RuleSetting is a setting as it was typed.
type RuleSetting struct {
	Values []string `json:"values"`
	// From is "flag", "variable" or "file". A table's property beats only the file.
	From string `json:"from"`
}

var levelNames = []string{fromFile: "file", fromVariable: "variable", fromFlag: "flag"}

// isRule leaves out --root, which can name a server. A plan's --from only tells apply to ask for its own.
func (d Definition) isRule() bool {
	if d.Name == "expect" || d.Name == "complete" || d.Name == "from" {
		return true
	}
	return d.Name != "root" && slices.Contains([]Group{Filters, Layout, Readiness, Markers, Limits}, d.Group)
}

// RuleSettings returns the job's filters, layout, readiness, markers, drops and limits that are not at their default.
func (j Job) RuleSettings() RuleSettings {
	rules := RuleSettings{}
	for _, g := range j.Given {
		if d, _ := Lookup(g.Name); d.isRule() {
			rules[g.Name] = RuleSetting{Values: append([]string{}, g.items...), From: levelNames[g.level]}
		}
	}
	return rules
}

// Options is the inverse of Job.RuleSettings. It checks the map, since a plan can be edited.
func (r RuleSettings) Options() (reconcile.Options, error) {
	all := values{}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		d, _ := Lookup(name)
		texts, from := r[name].Values, level(slices.Index(levelNames, r[name].From))
		switch {
		case !d.isRule():
			return reconcile.Options{}, fmt.Errorf("%q is not a setting that a plan may give", name)
		case from <= fromDefault:
			return reconcile.Options{}, fmt.Errorf("%s: \"from\" is not flag, variable or file", name)
		case !d.kind.isList && len(texts) > 1:
			return reconcile.Options{}, fmt.Errorf("%s takes one value, not a list", name)
		case !d.kind.isList && len(texts) == 0:
			texts = []string{""}
		}
		all[name] = d.valueOf(origin{from, "setting " + name}, texts...)
	}
	t, err := all.build()
	if err != nil {
		return reconcile.Options{}, err
	}
	return t.Options, t.Options.Validate()
}
