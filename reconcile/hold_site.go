package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// holdSite is where the holds for one target go.
type holdSite struct {
	// name is the partition or prefix, or "" for a directory that was given by its path.
	name  string
	paths []string
	// registered, scattered and within are a Holding's StillRegistered, LaterUncovered and Within.
	registered []string
	scattered  bool
	within     string
}

var (
	// onlyAPath matches a target that cannot be a partition's name.
	onlyAPath = regexp.MustCompile(`^(\.?/|[a-zA-Z][\w+.-]*:/)`)

	errNoDirectory = errors.New("a hold is a file in a directory, and none is made for it")
)

// resolveHold reads the target as values if it can, and else as a path.
func (r *reader) resolveHold(ctx context.Context, target string) (holdSite, error) {
	path, err := r.pathBelowRoot(target)
	if err != nil {
		return holdSite{}, optionsError{err}
	}
	if onlyAPath.MatchString(target) || partition.CheckExpect(path) != nil {
		return r.siteByPath(ctx, path)
	}
	filter, misfit := partition.NewFilter(r.rules.schema, nil, path)
	if misfit != nil {
		site, err := r.siteByPath(ctx, path)
		if errors.Is(err, errNoDirectory) {
			cause := cmp.Or(errors.Unwrap(misfit), misfit)
			err = optionsError{fmt.Errorf("%s is neither a directory in %s nor a partition: %w", path, r.root, cause)}
		}
		return site, err
	}
	site, err := r.siteByValues(ctx, path, filter)
	if err == nil && len(site.paths) == 0 {
		var learnt bool
		if learnt, err = r.learnsLayout(ctx, filter); learnt {
			site, err = r.siteByValues(ctx, path, filter)
		}
	}
	if err != nil || len(site.paths) > 0 && (!site.scattered || slices.Contains(site.paths, path)) {
		return site, err
	}
	// A stray such as hour=03 at the root is not that hour of every day.
	if literal, err := r.siteByPath(ctx, path); !errors.Is(err, errNoDirectory) {
		return literal, err
	}
	if len(site.paths) == 0 {
		return site, r.explainNoSite(ctx, site)
	}
	return site, nil
}

// pathBelowRoot also takes a whole location, and refuses all that could lead out of the root.
func (r *reader) pathBelowRoot(target string) (string, error) {
	path, isRelative := strings.CutPrefix(target, "./")
	if !isRelative && onlyAPath.MatchString(target) {
		canonical, err := r.storage.Canonical(target)
		below, inRoot := r.rules.relative(canonical)
		if err != nil || !inRoot {
			return "", fmt.Errorf("%s is not below the table's root, %s: give a path from there", target, r.root)
		}
		path = below
	}
	path = strings.TrimRight(path, "/")
	if path == "" || path == rootPath {
		return "", errors.New("that is the table's root: to stop all repairs, set the table property " + enabledProperty + " to false")
	}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." {
			return "", fmt.Errorf("%q is not a plain path below the table's root: write it with no .., . or //", target)
		}
	}
	return path, nil
}

// siteByValues finds the highest directories whose partitions all have the values.
func (r *reader) siteByValues(ctx context.Context, name string, filter *partition.Filter) (holdSite, error) {
	site, layout := holdSite{name: name}, r.rules.layout
	root := layout.Root()
	pending := map[string]*branch{r.root: {path: rootPath, prefix: root}}
	var failure error
	err := r.walk(ctx, r.storage.Walk, []string{r.root}, func(location string, entries []Entry, err error) (next []string) {
		parent := pending[location]
		if err != nil && (parent.path == rootPath || !notFound(err)) {
			failure = cmp.Or(failure, unlisted(location, err))
		}
		var child partition.Prefix
		for _, entry := range entries {
			fits, bad := layout.Enter(&child, parent.prefix, entry.Name)
			switch path := joinPath(parent.path, entry.Name); {
			case !fits || !entry.IsDir || !filter.AdmitsValues(child):
			case filter.Settles(child):
				site.paths = append(site.paths, path)
				site.scattered = site.scattered || filter.IsWiderThan(child, root)
			case bad == nil && !layout.IsLeaf(child):
				pending[r.rules.location(path)] = &branch{path: path, prefix: child.Clone()}
				next = append(next, r.rules.location(path))
			}
		}
		return next
	})
	if err = cmp.Or(err, failure); err != nil {
		return site, err
	}
	site.registered, err = r.registeredWith(ctx, filter.Pinned(), filter.AdmitsValues)
	if err == nil && strings.Count(name, "/")+1 == len(r.rules.schema.Keys) {
		err = r.addOwnLocations(ctx, &site)
	}
	slices.Sort(site.paths)
	return site, err
}

func unlisted(location string, err error) error {
	if notFound(err) {
		return fmt.Errorf("%s does not exist, so there is no directory to hold", location)
	}
	return fmt.Errorf("%s cannot be listed, so no hold was placed: %w", location, err)
}

// addOwnLocations also holds the directory that a partition is registered at, where that lies elsewhere below the root.
func (r *reader) addOwnLocations(ctx context.Context, site *holdSite) error {
	registrations := map[string]registration{}
	if err := r.fetchLocations(ctx, site.registered, registrations); err != nil {
		return err
	}
	for _, at := range registrations {
		path, inRoot := r.rules.relative(at.canonical)
		related := func(held string) bool { return isAtOrBelow(path, held) || isAtOrBelow(held, path) }
		if !inRoot || path == rootPath || slices.ContainsFunc(site.paths, related) {
			continue
		}
		if err := r.checkDirectory(ctx, path); err == nil {
			site.paths = append(site.paths, path)
		} else if !errors.Is(err, errNoDirectory) {
			return err
		}
	}
	return nil
}

// siteByPath takes one directory, whatever its name says.
func (r *reader) siteByPath(ctx context.Context, path string) (site holdSite, err error) {
	if err := r.checkDirectory(ctx, path); err != nil {
		return site, err
	}
	site.paths = []string{path}
	names, prefix, sound := strings.Split(path, "/"), r.rules.layout.Root(), true
	for i := 0; i < len(names) && sound; i++ {
		if r.rules.layout.IsLeaf(prefix) {
			site.within = strings.Join(names[:i], "/")
			return site, nil
		}
		var child partition.Prefix
		fits, bad := r.rules.layout.Enter(&child, prefix, names[i])
		prefix, sound = child, fits && bad == nil
	}
	if !sound && len(names) > 1 {
		// Only a layout can show that the path lies inside a partition's directory.
		if learnt, err := r.learnsLayout(ctx, r.rules.filter); err != nil {
			return site, err
		} else if learnt {
			return r.siteByPath(ctx, path)
		}
	}
	if sound {
		covers := func(p partition.Prefix) bool { return r.rules.schema.Covers(prefix, p.Values) }
		site.registered, err = r.registeredWith(ctx, nil, covers)
	} else {
		site.registered, err = r.registeredBelow(ctx, path)
	}
	return site, err
}

// checkDirectory lists its way down, so that it names the first part that is missing.
func (r *reader) checkDirectory(ctx context.Context, path string) error {
	names := strings.Split(path, "/")
	var failure error
	err := r.walk(ctx, r.storage.Walk, []string{r.root}, func(location string, entries []Entry, err error) []string {
		name := names[0]
		switch names = names[1:]; {
		case err != nil:
			failure = unlisted(location, err)
		case !slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == name && e.IsDir }):
			failure = fmt.Errorf("%s has no directory %q; %w", location, name, errNoDirectory)
		case len(names) > 0:
			return []string{joinPath(location, name)}
		}
		return nil
	})
	return cmp.Or(err, failure)
}

// registeredWith returns the names whose values are admitted. spec is what the catalog can narrow them by.
func (r *reader) registeredWith(ctx context.Context, spec []string, admits func(partition.Prefix) bool) (names []string, err error) {
	index, err := r.fetchNames(ctx, [][]string{spec})
	for _, indexed := range index {
		if _, name := splitIndexed(indexed); admits(partition.Whole(r.rules.valuesOf(name))) {
			names = append(names, name)
		}
	}
	return names, err
}

// registeredBelow goes by locations, for a directory whose name gives no values.
func (r *reader) registeredBelow(ctx context.Context, path string) ([]string, error) {
	names, err := r.catalog.PartitionNames(ctx, r.table, nil)
	if err != nil {
		return nil, err
	}
	if r.table.Traits.DearLookups {
		names = lastOf(names, deepLookups)
	}
	registrations := map[string]registration{}
	err = r.fetchLocations(ctx, names, registrations)
	return filtered(names, func(name string) bool {
		return isAtOrBelow(registrations[name].canonical, r.rules.canonical(path))
	}), err
}

// explainNoSite says why values that fit the table have no directory.
func (r *reader) explainNoSite(ctx context.Context, site holdSite) error {
	why := fmt.Sprintf("no directory in %s is %s", r.root, site.name)
	switch {
	case len(site.registered) > 0:
		name, at := site.registered[0], map[string]registration{}
		if err := r.fetchLocations(ctx, []string{name}, at); err != nil {
			return err
		}
		why += fmt.Sprintf(", though %s is registered at %s", name, cmp.Or(at[name].location, "some location"))
	case len(r.rules.badProperties) > 0:
		why += fmt.Sprintf(", and the table property %v", r.rules.badProperties[0])
	case r.rules.layoutSource == "":
		why += " (a tree that is not key=value needs its --layout)"
	}
	return fmt.Errorf("%s; %w", why, errNoDirectory)
}
