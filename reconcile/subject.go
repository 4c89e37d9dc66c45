package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
)

// subject is everything that decides whether one directory is registered and marked.
type subject struct {
	leaf   *leaf
	name   string
	values []string
	inside *contents
	around surroundings

	// time is the partition time, if timed.
	time  time.Time
	timed bool
	group string
	// overtaken says that a later partition is registered or about to be.
	overtaken bool
	// vouchedUntil is the best that a later partition's contents vouch for.
	vouchedUntil time.Time
}

// worthInspecting picks the leaves to look into: the new ones, and the recent ones that may lack a marker.
func (r *rules) worthInspecting(m match, now time.Time) []*leaf {
	leaves := slices.Clone(m.fresh)
	if r.writesMarkers() {
		for _, l := range m.paired {
			if r.inMarkWindow(l, now) {
				leaves = append(leaves, l)
			}
		}
	}
	return slices.DeleteFunc(leaves, func(l *leaf) bool { return l.parent.around.hold != "" })
}

// newSubjects describes the leaves, whose contents are known, oldest first.
func (r *rules) newSubjects(leaves []*leaf, inside map[string]*contents) []subject {
	subjects := make([]subject, len(leaves))
	for i, l := range leaves {
		prefix := l.prefix(r.layout, &partition.Prefix{})
		s := subject{leaf: l, name: l.name, values: prefix.Values, inside: inside[l.path], around: l.parent.around}
		if s.name == "" {
			s.name = partition.Name(r.schema.Keys, s.values)
		}
		if period, timing := r.clock.Period(prefix); timing == partition.Timed {
			s.time, s.timed, s.group = period.Start, true, r.schema.Group(s.values, period)
		}
		subjects[i] = s
	}
	r.sortSubjects(subjects)
	return subjects
}

func (r *rules) sortSubjects(subjects []subject) {
	slices.SortFunc(subjects, func(a, b subject) int {
		if order := a.time.Compare(b.time); order != 0 {
			return order
		}
		return cmp.Or(r.schema.Compare(a.values, b.values), strings.Compare(a.leaf.path, b.leaf.path))
	})
}

// oldestUndecided returns the time of the first subject whose fate a later partition could decide.
func (r *rules) oldestUndecided(subjects []subject) (time.Time, bool) {
	i := slices.IndexFunc(subjects, func(s subject) bool { return s.timed && (s.leaf.name == "" || r.wantsMarker(&s)) })
	if i < 0 || !r.followsWatermark() {
		return time.Time{}, false
	}
	return subjects[i].time, true
}

func (s *subject) finding(reason Reason, detail string) Finding {
	return Finding{Reason: reason, Path: s.leaf.path, Partition: s.name, Detail: detail, LastWrite: s.inside.lastWrite.UTC()}
}

// blocked returns the finding, if any, for a directory that no rule may touch.
func (s *subject) blocked() (findings []Finding, blocked bool) {
	switch {
	case s.around.hold != "":
		return []Finding{heldFinding(s.around.hold, "")}, true
	case s.around.err != nil:
		return []Finding{unreadableFinding(s.around.unreadable, "", s.around.err)}, true
	case s.inside.held:
		return []Finding{heldFinding(s.leaf.path, s.name)}, true
	case s.inside.err != nil:
		return []Finding{unreadableFinding(s.inside.unreadable, s.name, s.inside.err)}, true
	}
	return nil, s.inside.gone
}
