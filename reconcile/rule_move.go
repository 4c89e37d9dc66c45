package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
)

// movesTable reports whether the call is a Fix with Options.From.
func (r *rules) movesTable() bool { return r.goal == fixing && r.options.From != "" }

// isUnderOldRoot lets the deeper root decide, where one lies in the other.
func (r *rules) isUnderOldRoot(name string, f *facts) bool {
	canonical := f.registrations[name].canonical
	_, inRoot := r.relative(canonical)
	_, oldRootInRoot := r.relative(f.oldRoot)
	_, inOldRoot := pathBelow(canonical, f.oldRoot)
	return inOldRoot && (!inRoot || oldRootInRoot)
}

// oldRootOf is what --from takes for a partition with that path in the tree. It is "" for one that lies in the tree.
func (r *rules) oldRootOf(at registration, path string) string {
	if _, inRoot := r.relative(at.canonical); inRoot || at.canonical == "" {
		return ""
	}
	return rootAbove(at.location, path)
}

// rootAbove takes a partition's path off its location, or else the last directory.
func rootAbove(partitionLocation, path string) string {
	partitionLocation = strings.TrimRight(partitionLocation, "/")
	if root, found := strings.CutSuffix(partitionLocation, "/"+path); found && root != "" {
		return root
	}
	return cmp.Or(location.Parent(partitionLocation), partitionLocation)
}

// checkOldRoot is for a --from that no partition lies under. That is a mistake, unless all have arrived in the tree.
func (r *rules) checkOldRoot(f *facts) error {
	byRoot := map[string]int{}
	for _, p := range f.audited {
		at, path := f.registrations[p.name], p.name
		if p.directory != nil {
			path = p.directory.path
		}
		if _, inRoot := r.relative(at.canonical); !inRoot && at.location != "" {
			byRoot[rootAbove(at.location, path)]++
		}
	}
	if len(byRoot) == 0 || f.unaudited > 0 {
		return nil
	}
	commonest := slices.MaxFunc(sortedKeys(byRoot), func(a, b string) int { return byRoot[a] - byRoot[b] })
	return optionsError{fmt.Errorf("no partition in scope is registered under --from %s, and the catalog has %s under %s; "+
		"to move those, give that root as the catalog writes it",
		f.oldRoot, count(byRoot[commonest], "partition"), location.HidePasswords(commonest))}
}

// proposeMoves gives each partition under the old root a step to its copy. The first look compares the two.
func (p *planner) proposeMoves() {
	p.noteUnlocated(p.unaudited)
	for _, name := range registeredNames(p.audited) {
		at := p.registrations[name]
		if at.location == "" && !at.absent {
			p.noteOn(name, ReasonUnchecked, p.traits.advise("the catalog does not tell its location"))
		}
		if !p.rules.isUnderOldRoot(name, p.facts) || len(p.rules.badProperties) > 0 {
			continue
		}
		move := p.rules.moveTo(p.copyOf(name), name, at)
		move.directory, move.compares = p.rules.directoryAt(move.to), at.err == nil
		if why := p.rules.uncheckable(at, false, p.traits); at.gone() && why != "" {
			p.obstacles[name] = move.leave(ReasonUnchecked, why+", so whether its source is gone is unknown")
			p.note(p.obstacles[name].findings...)
			continue
		}
		p.plan.fixes[name] = move
	}
}

// copyOf returns the path that a partition has below the old root.
// If the tree has nothing there, and one directory of that partition, the copy was given another layout.
func (p *planner) copyOf(name string) string {
	same, _ := pathBelow(p.registrations[name].canonical, p.oldRoot)
	own := p.match.directoriesOf(p.rules.identityOf(name))
	switch {
	case len(own) == 1 && (same == rootPath || same == own[0].path):
		return own[0].path
	case same == rootPath:
		return name
	case len(own) != 1:
		return same
	}
	err, asked := p.found[p.rules.location(same)]
	if !asked {
		p.wanted.exists = append(p.wanted.exists, p.rules.location(same))
	}
	if notFound(err) {
		return own[0].path
	}
	return same
}

// moveTo is the step that points a partition at a path below the root.
func (r *rules) moveTo(path, name string, at registration) *step {
	return &step{
		kind: stepRelocate, from: at.place(name), to: place{name, r.location(path), r.canonical(path)},
		path: path, mayFlicker: at.gone() && at.traits.NoEmptyDirectories,
	}
}
