package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/typo"
)

// Target is a table to work on, or a glob that gave none.
type Target struct {
	Name string
	// Named says that the table was named outright, and not only matched by a glob.
	Named bool
	// Err is why the glob in Name gave no table.
	Err error
}

// Selection is what a job's globs, exclusions and shard come to.
type Selection struct {
	// Targets are sorted by name.
	Targets []Target
	// Incomplete says that a listing failed, so tables may be missing.
	Incomplete bool
	// Addresses are those of the catalog, unless it could not be set up.
	Addresses []string
}

// Expand finds a job's tables. Only a glob costs a call.
func Expand(ctx context.Context, lister connect.Lister, job settings.Job) Selection {
	names := newNames(lister)
	targets := map[string]Target{}
	var selection Selection
	for _, pattern := range job.Tables {
		tables, err := names.match(ctx, pattern)
		if err != nil {
			selection.Incomplete = true
		} else if len(tables) == 0 {
			err = fmt.Errorf("no table matches this glob%s", names.hint(ctx, pattern))
		}
		if err != nil {
			targets[pattern] = Target{Name: pattern, Err: err}
		}
		for _, table := range tables {
			if job.Shard.Holds(table) && !excluded(job, table) {
				targets[table] = Target{Name: table, Named: targets[table].Named || !settings.IsGlob(pattern)}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		selection.Targets = append(selection.Targets, targets[name])
	}
	return selection
}

func excluded(job settings.Job, table string) bool {
	return settings.MatchesAny(job.Exclude, table)
}

func matches(pattern, name string) bool {
	return settings.MatchesAny([]string{pattern}, name)
}

// names asks for each listing once, also if it fails.
type names struct {
	lister   connect.Lister
	mu       sync.Mutex
	listings map[string]listing
}

type listing struct {
	names []string
	err   error
}

func newNames(lister connect.Lister) *names {
	return &names{lister: lister, listings: map[string]listing{}}
}

// list gives a database's tables, or for "" the databases.
func (n *names) list(ctx context.Context, database string) ([]string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	found, known := n.listings[database]
	if !known {
		if database == "" {
			found.names, found.err = n.lister.Databases(ctx)
		} else {
			found.names, found.err = n.lister.Tables(ctx, database)
		}
		n.listings[database] = found
	}
	return found.names, found.err
}

// match returns the tables that it found even if some database could not be listed.
func (n *names) match(ctx context.Context, pattern string) (found []string, firstErr error) {
	if !settings.IsGlob(pattern) {
		return []string{pattern}, nil
	}
	databasePattern, tablePattern, _ := strings.Cut(pattern, ".")
	databases := []string{databasePattern}
	if settings.IsGlob(databasePattern) {
		databases, firstErr = n.list(ctx, "")
	}
	for _, database := range databases {
		if !matches(databasePattern, database) {
			continue
		}
		tables, err := n.list(ctx, database)
		firstErr = cmp.Or(firstErr, err)
		for _, table := range tables {
			if matches(tablePattern, table) {
				found = append(found, database+"."+table)
			}
		}
	}
	return found, firstErr
}

// hint is a courtesy, so a listing that fails only leaves it empty.
func (n *names) hint(ctx context.Context, pattern string) string {
	database, table, _ := strings.Cut(pattern, ".")
	if settings.IsGlob(database) {
		return ""
	}
	var near []string
	if databases, err := n.list(ctx, ""); err == nil && !slices.Contains(databases, database) {
		for _, name := range typo.Near(database, databases) {
			near = append(near, name+"."+table)
		}
		return ": there is no database " + database + typo.Hint(near)
	}
	tables, _ := n.list(ctx, database)
	for _, name := range typo.Near(table, tables) {
		near = append(near, database+"."+name)
	}
	return typo.Hint(near)
}
