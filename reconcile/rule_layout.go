package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

func (l Layout) notation() partition.Template {
	return partition.Template{Layout: l.Template, Values: l.Values, TimePattern: l.TimePattern, TimeFormat: l.TimeFormat}
}

// describeLayout leaves out the layout's time where another is stated.
func (r *rules) describeLayout(t partition.Template, source LayoutSource) Layout {
	if r.statesTime() {
		t.TimePattern, t.TimeFormat = "", ""
	}
	return Layout{t.Layout, t.Values, t.TimePattern, t.TimeFormat, source}
}

func (r *rules) reportedLayout() *Layout {
	source := r.layoutSource
	if r.fromTable["layout"] != "" {
		source = LayoutProperty
	}
	if source == "" {
		return nil
	}
	return new(r.describeLayout(r.layout.Template(), source))
}

// statesTime includes a Flink table with no pattern, whose sink reads the first key.
func (r *rules) statesTime() bool {
	return r.options.TimePattern+r.options.TimeFormat+r.sink.Pattern+r.sink.Formatter != "" || r.sink.ByPartitionTime
}

// mayFindLayout is false if a layout is in force, or if the table states one that cannot be used.
func (r *rules) mayFindLayout() bool {
	stated := ownProperties(r.table)
	return r.layoutSource == "" && !r.ignoresProjection && stated["layout"]+stated["value"] == ""
}

// withLayout returns the rules for a layout that nobody gave, with the time that it spells.
func (r *rules) withLayout(layout *partition.Layout, source LayoutSource) (_ *rules, err error) {
	other := *r
	if !layout.IsHives() {
		other.layout, other.layoutSource = layout, source
	}
	if l := r.describeLayout(layout.Template(), source); l.TimePattern != "" {
		other.clock, err = r.sink.Clock(r.schema, l.TimePattern, l.TimeFormat, r.options.TimeZone)
	}
	return &other, err
}

func isProjected(table Table) bool {
	projected, _ := parseSwitch(table.Properties["projection.enabled"])
	return projected
}

// projectedLayout is nil unless the table has a projection that describes its own tree.
func (r *rules) projectedLayout() *partition.Layout {
	if !isProjected(r.table) {
		return nil
	}
	// Athena writes s3:// where the root may have s3a://, and --root may name a copy of the table's location.
	template, below := strings.TrimSpace(r.table.Properties["storage.location.template"]), ""
	for _, root := range []string{r.root, r.table.Location} {
		path, inRoot := strings.CutPrefix(schemeless(template), strings.TrimRight(schemeless(root), "/")+"/")
		if inRoot && below == "" {
			below = path
		}
	}
	if template != "" && below == "" {
		return nil
	}
	return partition.Projected(r.schema, r.table.Properties, below)
}

func schemeless(at string) string {
	fileSystem, path := location.Split(at)
	_, authority, _ := strings.Cut(fileSystem, "://")
	return authority + path
}

// samplesOf returns the partitions that lie in the tree, each with its path there. If too few do, the table
// may have been moved, and those under its old root count too. oldRoot is "" if nobody has named that.
func (r *rules) samplesOf(located map[string]registration, t *tree, oldRoot string) []partition.Sample {
	samples := r.samplesUnder(r.canonicalRoot, located)
	// A partition at its key=value path has no directory if no such name is at the root.
	if r.layoutSource == "" && t.levels[0].fitting == 0 {
		samples = slices.DeleteFunc(samples, func(s partition.Sample) bool {
			return s.Path == partition.Name(r.schema.Keys, s.Values)
		})
	}
	if len(samples) >= partition.LeastSamples {
		return samples
	}
	if root := cmp.Or(oldRoot, r.formerRoot(located, t)); root != "" {
		return append(samples, r.samplesUnder(root, located)...)
	}
	return samples
}

func (r *rules) samplesUnder(root string, located map[string]registration) (samples []partition.Sample) {
	for _, name := range sortedKeys(located) {
		if path, below := strings.CutPrefix(located[name].comparable(), strings.TrimSuffix(root, "/")+"/"); below {
			samples = append(samples, partition.Sample{Values: r.valuesOf(name), Path: path})
		}
	}
	return samples
}

// doubtsKeyValue reports whether a partition is registered in the tree at a path that is not its name.
// That casts no doubt on new key=value data unless the path is key=value too: the writer may have changed to it.
func (r *rules) doubtsKeyValue(f *facts) bool {
	hasNewData := slices.ContainsFunc(f.candidates, func(d *directory) bool { return isNew(d) && d.inside.hasData })
	for name, at := range f.registrations {
		path, inRoot := r.relative(at.canonical)
		isAstray := inRoot && path != name && r.identityOf(path) != r.identityOf(name)
		if isAstray && (!hasNewData || r.identityAt(at.canonical) != "") {
			return true
		}
	}
	return false
}

// formerRoot is the deepest directory outside the tree under which a partition's path goes on as a stray's does; or "".
func (r *rules) formerRoot(located map[string]registration, t *tree) string {
	for _, name := range sortedKeys(located) {
		at := located[name].comparable()
		if _, inRoot := r.relative(at); inRoot {
			continue
		}
		for root := location.Parent(at); root != ""; root = location.Parent(root) {
			isCopied := func(s stray) bool { return s.IsDir && isAtOrBelow(at, joinPath(root, s.path)) }
			if slices.ContainsFunc(t.strays, isCopied) && !isAtOrBelow(r.canonicalRoot, root) {
				return root
			}
		}
	}
	return ""
}

// errDisputed is for samples in which a key has one value, in a tree that has another.
var errDisputed = errors.New("a key has one value in all the registered partitions, so its level could as well be a constant")

func (r *rules) misfitDetail(parent partition.Prefix) string {
	shape := r.layout.Shape(parent)
	switch r.layoutSource {
	case LayoutLearnt:
		return fmt.Sprintf("the name is not like the %s of the registered partitions, so it was not entered; "+
			"if it is a partition, register it or give --layout", shape)
	case LayoutProjection:
		return fmt.Sprintf("the name is no %s of the table's projection, so it was not entered", shape)
	}
	return fmt.Sprintf("the name is not %s, so it was not entered; --layout describes trees of another shape", shape)
}

// suggest tells of the layout on each directory that did not fit.
func (r *rules) suggest(t *tree, s *partition.Suggestion) {
	t.suggested = &SuggestedLayout{Layout: r.describeLayout(s.Template, "")}
	var examples []string
	for _, example := range s.Examples {
		name := partition.Name(r.schema.Keys, r.schema.Spell(example.Values))
		at := location.HidePasswords(r.location(example.Path))
		t.suggested.Examples = append(t.suggested.Examples, Change{Partition: name, Location: at})
		examples = append(examples, name+" for "+example.Path)
	}
	detail := fmt.Sprintf("the tree seems to fit %s (try it with --dry-run), which gives %s",
		t.suggested.Flags(), strings.Join(examples, " and "))
	if s.Nested {
		detail += "; the files lie in subdirectories of those: " + nestedHarm
	}
	t.explainMisfits(func(Finding) string { return detail })
}

// suggestNothing takes why no layout was learnt, which may be nil, and why none fits.
func (t *tree) suggestNothing(unlearnt, unfit error) {
	why := "no layout is suggested: " + unfit.Error()
	if unlearnt != nil {
		why = "no layout is learnt: " + unlearnt.Error() + "; " + why
	}
	t.explainMisfits(func(f Finding) string { return f.Detail + "; " + why })
}
