package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
)

// idleLookupsBySQL bounds the locations that a run with nothing to change reads by SQL.
const idleLookupsBySQL = 100

// observe alternates fetches with pure steps until no further fact could change the plan.
func (r *run) observe(ctx context.Context, table string) (*plan, error) {
	if err := r.open(ctx, table); err != nil {
		return nil, err
	}
	started := r.now()
	f, err := r.gather(ctx)
	if err != nil {
		return nil, err
	}
	seesLater := !r.rules.filter.ByValue() && r.rules.filter.Until.IsZero()
	for f.witnessesAtOnce = 1; ; f.witnessesAtOnce = min(2*f.witnessesAtOnce, defaultBatchSize) {
		p, want := decide(r.rules, f)
		switch {
		case len(want.contents) > 0 || len(want.places) > 0:
			err = errors.Join(r.inspect(ctx, want.contents, f.contents), r.locate(ctx, want.places, f.places))
		case want.laterPartitions && !seesLater:
			seesLater, err = true, r.surveyLater(ctx, f)
		default:
			p.asOf = started
			return p, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// open reads the table and makes the refusals that need no walk.
func (r *run) open(ctx context.Context, name string) (err error) {
	if r.table, err = r.catalog.Table(ctx, name); errors.Is(err, ErrTransactional) {
		return errTransactional
	} else if err != nil {
		return err
	}
	root := cmp.Or(r.options.Root, tableRoot(r.table))
	r.ledger.Table, r.ledger.Location = r.table.Name, root
	if err := refuseKind(r.table); err != nil {
		return err
	}
	if err := refuseShape(r.table); err != nil {
		return cmp.Or(r.probeFormat(ctx, root), err)
	}
	if root == "" {
		return refusal{RefusedUnsupportedStorage, "the table has no location; give one with --root"}
	}
	canonical, err := r.storage.Canonical(root)
	if errors.Is(err, ErrUnsupportedStorage) {
		return refusal{RefusedUnsupportedStorage, err.Error()}
	} else if err != nil {
		return err
	}
	root = qualified(root, canonical)
	r.ledger.Location = root
	r.rules, err = newRules(r.table, r.options, root, canonical, r.now())
	return err
}

// qualified keeps the root's own spelling, unless the metastore could take it for another place.
func qualified(root, canonical string) string {
	root = strings.TrimRight(root, "/")
	fileSystem, path := splitLocation(root)
	if path == "" || fileSystem == "" || strings.Contains(path+"/", "/../") ||
		fileSystem != "file:" && fileSystem != "file://" && strings.HasSuffix(strings.TrimRight(fileSystem, "/"), ":") {
		return canonical
	}
	return root
}

// probeFormat looks for a table format's log without listing what may be a huge flat directory.
func (r *run) probeFormat(ctx context.Context, root string) error {
	for _, directory := range formatDirectories {
		if root == "" {
			break
		}
		if _, err := r.storage.Stat(ctx, joinPath(root, directory.name)); err == nil {
			return refuseRootEntry(directory.name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil
}

// gather fetches the facts that every plan needs.
func (r *run) gather(ctx context.Context) (*facts, error) {
	t, m, err := r.survey(ctx, r.rules.filter)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(t.scope.checkTime(), r.suggestLayout(ctx, t)); err != nil {
		return nil, err
	}
	f := &facts{table: r.table, tree: t, match: m, contents: map[string]*contents{}, places: map[string]place{}}
	leaves := r.rules.worthInspecting(m, r.now())
	if err := r.inspect(ctx, leaves, f.contents); err != nil {
		return nil, err
	}
	f.subjects, f.now = r.rules.newSubjects(leaves, f.contents), r.now()
	if err := r.examineDoubtful(ctx, f); err != nil {
		return nil, err
	}
	if oldest, needed := r.rules.oldestUndecided(f.subjects); needed {
		f.timeline = r.rules.newTimeline(m, oldest, f.now)
	}
	return f, nil
}

// examineDoubtful finds out where the partitions with no directory, or several, are registered.
func (r *run) examineDoubtful(ctx context.Context, f *facts) error {
	var names []string
	for _, doubtful := range f.match.doubtful {
		names = append(names, doubtful.names...)
	}
	mayAdd := slices.ContainsFunc(f.subjects, func(s subject) bool { return s.leaf.name == "" && r.rules.readyIfOvertaken(s, f.now) })
	if r.table.ReadsBySQL && !mayAdd && !r.options.DropDangling {
		names = names[max(0, len(names)-idleLookupsBySQL):]
	}
	if err := r.examine(ctx, names, f.places); err != nil {
		return err
	}
	// The one of several directories that is the registered location can be marked like any other.
	var chosen []*leaf
	for _, twins := range f.match.doubtful {
		for _, l := range twins.leaves {
			if l.name = r.rules.nameAt(twins, l, f.places); l.name != "" && l.parent.around.hold == "" && r.rules.inMarkWindow(l, f.now) {
				chosen = append(chosen, l)
			}
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	err := r.inspect(ctx, chosen, f.contents)
	f.subjects = append(f.subjects, r.rules.newSubjects(chosen, f.contents)...)
	r.rules.sortSubjects(f.subjects)
	return err
}

// surveyLater replaces the timeline by one that the filters do not narrow.
func (r *run) surveyLater(ctx context.Context, f *facts) error {
	oldest, _ := r.rules.oldestUndecided(f.subjects)
	filter, err := partition.NewFilter(r.rules.schema, nil, "")
	if err != nil {
		return err
	}
	filter.Since = oldest
	_, m, err := r.survey(ctx, filter)
	if err != nil {
		return fmt.Errorf("look for later partitions: %w", err)
	}
	f.timeline = r.rules.newTimeline(m, oldest, f.now)
	return nil
}
