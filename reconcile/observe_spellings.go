package reconcile

import (
	"context"
	"slices"
)

// rereadShare bounds the part of a long run that goes to reading the names again.
const rereadShare = 10

// findSpellings finds the partitions that someone has registered in another spelling, which an add would not notice.
func (r *reader) findSpellings(ctx context.Context, adds []*step, l *look) error {
	if slices.ContainsFunc(adds, func(s *step) bool { return s.ordered }) {
		return r.rereadNames(ctx, adds, l) // no walk has compared them
	}
	if l.traits.BlindToSpelling {
		return nil // its adds go by value, and so do notice
	}
	elapsed := r.now().Sub(r.started)
	hasSpellings := func(s *step) bool { return slices.Contains(r.rules.pinned(s.to.name), "") }
	if elapsed > factLife && r.rereadTime <= elapsed/rereadShare && slices.ContainsFunc(adds, hasSpellings) {
		return r.rereadNames(ctx, adds, l)
	}
	likely := map[string]*step{}
	for _, s := range adds {
		for _, name := range r.rules.likelySpellings(s) {
			likely[name] = s
		}
	}
	return r.locateSpellings(ctx, likely, l)
}

// rereadNames fetches the names that the adds could have, in any spelling.
func (r *reader) rereadNames(ctx context.Context, adds []*step, l *look) error {
	if len(adds) == 0 {
		return nil
	}
	started, byIdentity := r.now(), map[string]*step{}
	common := r.rules.pinned(adds[0].to.name)
	for _, s := range adds {
		byIdentity[s.directory.identity()] = s
		for i, value := range r.rules.pinned(s.to.name) {
			if value != common[i] {
				common[i] = ""
			}
		}
	}
	index, err := r.fetchNames(ctx, [][]string{common})
	r.rereadTime += r.now().Sub(started)
	if err != nil {
		return err
	}
	taken := map[string]*step{}
	for _, indexed := range index {
		identity, name := splitIndexed(indexed)
		if s := byIdentity[identity]; s != nil {
			taken[name] = s
		}
	}
	return r.locateSpellings(ctx, taken, l)
}

// locateSpellings takes the adds by the names that they may be registered as.
func (r *reader) locateSpellings(ctx context.Context, byName map[string]*step, l *look) error {
	names := sortedKeys(byName)
	if err := r.fetchLocations(ctx, names, l.registrations); err != nil {
		return err
	}
	for _, name := range names {
		if s := byName[name]; l.takenAs[s] == "" && !l.registrations[name].absent {
			l.takenAs[s] = name
		}
	}
	return nil
}
