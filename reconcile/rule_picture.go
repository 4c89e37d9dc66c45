package reconcile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/fileformat"
	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// valuesCompared is how many neighbours show the shape of a key's values.
const valuesCompared = 40

// judgeByTable holds a directory that is ready against the table's other partitions, and says how it differs.
// While a fact is wanted it finds nothing, and the plan is made again.
func (p *planner) judgeByTable(d *directory) []Finding {
	switch {
	case p.rules.goal != repairing:
		return nil
	case p.picture == nil:
		p.wanted.picture = true
		return nil
	case p.rules.options.Force:
		return nil
	}
	// Those that cost least come first.
	for _, judge := range []func(*directory) []Finding{p.judgeValues, p.judgeParent, p.judgeShape, p.judgeFiles, p.judgeFormat} {
		if findings := judge(d); len(findings) > 0 {
			return findings
		}
	}
	return nil
}

// unsound is the finding on a directory that makes queries fail or go wrong, or would if it were registered.
func (d *directory) unsound(reason Reason, harm, remedy string) Finding {
	if !d.registered() {
		remedy += ", or register it as it is with --force"
	}
	finding := d.finding(reason, harm+"; "+remedy)
	finding.Unsound = true
	return finding
}

// isUsual reports whether so many of the others are like that, that it is the table's way.
// A registered partition counts for more, since someone has accepted it.
func (p *picture) isUsual(alike, others int) bool {
	if p.standIns {
		return alike > 0 && 2*alike >= others
	}
	return alike > 0 && 4*alike >= others
}

// judgeValues finds a time with extra text among times, which is how people name a copy.
func (p *planner) judgeValues(d *directory) []Finding {
	clock := p.rules.clock
	for key, value := range d.values {
		within := clock.TimeWithin(d.values, key)
		if within == "" {
			continue
		}
		times, alike := 0, 0
		for _, n := range p.picture.nearest(d, valuesCompared) {
			switch other := n.values[key]; {
			case other == value && p.picture.standIns:
			case clock.IsTime(n.values, key) && len(other) <= len(within)+2: // so that wk12 is no day among dates
				times++
			case clock.TimeWithin(n.values, key) != "":
				alike++
			}
		}
		if times > 0 && !p.picture.isUsual(alike, times+alike) {
			finding := d.unsound(ReasonBadValue, fmt.Sprintf(
				"the other values of %s are times, and this is %s with extra text: if it is a copy, its rows would count twice",
				p.rules.schema.Keys[key], within), "move it out of the table")
			finding.Path, finding.Partition, finding.LastWrite = levelOf(d.path, value), "", time.Time{}
			return []Finding{finding}
		}
	}
	return nil
}

// levelOf is the highest directory of the path whose name has the value.
func levelOf(directory, value string) string {
	level := directory
	for at := directory; at != rootPath; at = path.Dir(at) {
		if strings.HasSuffix(partition.Unescape(path.Base(at)), value) {
			level = at
		}
	}
	return level
}

// judgeParent leaves a directory to its writer, if that registers a subdirectory of each of the others.
func (p *planner) judgeParent(d *directory) []Finding {
	near := p.picture.nearest(d, nearest)
	if d.inside.hasOwnData || p.picture.standIns || len(near) == 0 {
		return nil
	}
	for _, n := range near {
		if n.directory == nil || !isPlainlyBelow(p.registrations[n.name].canonical, p.rules.canonical(n.directory.path)) {
			return nil
		}
	}
	example := p.rules.pathOf(p.registrations[near[0].name].canonical)
	return []Finding{d.unsound(ReasonConflict,
		"the other partitions are registered at a subdirectory, such as "+example+
			": here queries would not see its rows, and its writer could not register it any more",
		"register the right subdirectory with ALTER TABLE ... ADD PARTITION ... LOCATION")}
}

// oddity is something in a directory's listing that does harm, unless the table's other partitions are so too.
type oddity struct {
	// suspect says whether the directory is compared at all, and shares whether another one is like it.
	suspect, shares func(*contents) bool
	// alone says that it holds a directory back though there are no others.
	alone   bool
	finding func(*planner, *directory) Finding
}

func isKeyed(c *contents) bool       { return c.keyed != "" }
func isNested(c *contents) bool      { return c.nested != "" }
func isMisbucketed(c *contents) bool { return c.misbucketed }
func isUnmarked(c *contents) bool    { return !c.hasMarker }

var oddities = []oddity{
	{isKeyed, isKeyed, true, (*planner).nestedFinding},
	{isNested, isNested, false, (*planner).nestedFinding},
	{isMisbucketed, isMisbucketed, true, (*planner).bucketFinding},
	{func(c *contents) bool { return c.marksItself && !c.hasMarker }, isUnmarked, false, (*planner).markerFinding},
}

func (p *planner) judgeShape(d *directory) []Finding {
	shown := d.inside
	shown.hasMarker = shown.hasMarker || d.markedFromAbove(p.now)
	for _, odd := range oddities {
		if !odd.suspect(&shown) {
			continue
		}
		others := p.listedNeighbours(d)
		// A missing key is as wrong in every new directory as in one.
		if p.picture.standIns && isKeyed(&shown) {
			others = nil
		}
		alike := len(filtered(others, func(other *directory) bool { return odd.shares(&other.inside) }))
		if len(p.wanted.neighbours) == 0 && (len(others) > 0 || odd.alone) && !p.picture.isUsual(alike, len(others)) {
			return []Finding{odd.finding(p, d)}
		}
	}
	return nil
}

// listedNeighbours returns those of the nearest that have data, and asks for any that has yet to be listed.
func (p *planner) listedNeighbours(d *directory) (others []*directory) {
	for _, n := range p.picture.nearest(d, nearest) {
		other := p.picture.listed[n.name]
		switch at, located := p.registrations[n.name]; {
		case p.picture.standIns:
			other = n.directory
		case !located:
			p.wanted.locations = append(p.wanted.locations, n.name)
		case other == nil && at.canonical != "":
			p.wanted.neighbours = append(p.wanted.neighbours, n.name)
		}
		if other != nil && other.listed() && other.inside.hasData && other.inside.err == nil && other.inside.unlisted == 0 {
			others = append(others, other)
		}
	}
	return others
}

const nestedHarm = "Trino skips those and Spark fails on them, unless they are set to read recursively"

func (p *planner) nestedFinding(d *directory) Finding {
	finding := d.unsound(ReasonNested, "it has data in subdirectories: "+nestedHarm, "move the files up, give the table the missing key")
	finding.Path = cmp.Or(d.inside.keyed, d.inside.nested)
	return finding
}

// nestedRemark is for data that lies only in subdirectories, unless the table's other partitions are known to be so too.
func (p *planner) nestedRemark(d *directory) []Finding {
	if !d.inside.hasData || d.inside.hasOwnData {
		return nil
	}
	if !d.registered() && !p.rules.options.Force && p.picture != nil && !p.picture.standIns &&
		slices.ContainsFunc(p.listedNeighbours(d), func(other *directory) bool { return isNested(&other.inside) }) {
		return nil
	}
	return []Finding{{Reason: ReasonNested, Path: d.inside.nested, Partition: d.name,
		Detail: "its data lies only in subdirectories: " + nestedHarm + "; move the files up, or give the table the missing key"}}
}

func (p *planner) bucketFinding(d *directory) Finding {
	return d.unsound(ReasonWrongFormat, fmt.Sprintf(
		"no engine can map its files to the table's %s, so scans would fail and joins miss rows", count(p.rules.buckets, "bucket")),
		"write it again with INSERT")
}

func (p *planner) markerFinding(d *directory) Finding {
	return d.finding(ReasonNoMarker, fmt.Sprintf("its neighbours have a %s and it has none, so queries could see part of a batch; "+
		"if its job failed, run that again; --force registers it now", p.rules.marker))
}

// judgeFormat finds a directory from before the table's format changed, where its files do not show that it is in today's.
func (p *planner) judgeFormat(d *directory) []Finding {
	kind, passed := p.rules.fileFormat(p.rules.format).kind, p.checkOf(d).passed > 0
	series := p.picture.inSeries(d)
	// With no earlier partition, a later one in the old format is enough.
	if p.picture.standIns || len(series.after) == 0 || len(series.before) == 0 && !d.timed() || len(p.wanted.files) > 0 ||
		passed && kind != fileformat.Text {
		return nil
	}
	bothSides := sides{lastOf(series.before, 1), series.after[:1]}.nearest(2)
	if len(filtered(bothSides, func(n *neighbour) bool { return p.knowsFormat(n.name) })) < len(bothSides) {
		return nil
	}
	for _, n := range bothSides {
		theirs := p.formats[n.name]
		theirKind := hive.FormatOfInput(theirs.InputFormat)
		if theirs.readsLike(p.rules.format) || passed && (theirKind == fileformat.Parquet || theirKind == fileformat.ORC) {
			return nil
		}
	}
	names := strings.Join(mapped(bothSides, func(n *neighbour) string { return n.name }), " and ")
	return []Finding{d.unsound(ReasonWrongFormat,
		"it lies among partitions in an older format or delimiter than the table's ("+names+"), so its rows could be misread",
		"add it by hand and give it their format with ALTER TABLE ... PARTITION ... SET SERDE")}
}
