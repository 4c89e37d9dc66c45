package reconcile

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// valueShape counts the different values that a key has in the picture.
type valueShape struct {
	times, withExtraText int
	// shortest is the length of the shortest time.
	shortest int
}

func (p *planner) shapeOf(key int) valueShape {
	shape, known := p.valueShapes[key]
	if known {
		return shape
	}
	seen := map[string]bool{}
	for _, n := range p.picture.all {
		switch value := n.values[key]; {
		case seen[value]:
		case p.rules.clock.IsTime(n.values, key):
			shape.times, shape.shortest = shape.times+1, min(cmp.Or(shape.shortest, len(value)), len(value))
		case p.rules.clock.TimeWithin(n.values, key) != "":
			shape.withExtraText++
		}
		seen[n.values[key]] = true
	}
	p.valueShapes[key] = shape
	return shape
}

// judgeValues finds a time with extra text among times, which is how people name a copy.
func (p *planner) judgeValues(d *directory) []Finding {
	for key, value := range d.values {
		shape := p.shapeOf(key)
		// Extra text is the table's way if a quarter of the registered values have it, or half of the other new ones.
		usual := 3*shape.withExtraText >= shape.times
		if p.picture.standIns {
			usual = shape.withExtraText-1 >= shape.times
		}
		if shape.times == 0 || usual {
			continue
		}
		// A much shorter time is of another kind, as the 12 in wk12 is among dates.
		if within := p.rules.clock.TimeWithin(d.values, key); within != "" && len(within)+2 >= shape.shortest {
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
