package metastore

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/hs2"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func (c *sqlCatalog) locations(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	registered, err := readRegistry(ctx, c, table, names)
	if err != nil {
		return nil, err
	}
	locations := make(map[string]string, len(names))
	for _, name := range names {
		if !registered.Has(name) {
			continue
		}
		locations[name] = ""
		if registered.Twin(name) != "" {
			continue
		}
		if locations[name], err = c.location(ctx, table, name); err != nil {
			return nil, readError(table.Name, err)
		}
	}
	return locations, nil
}

// locateRespelled fills in the names that are registered in another spelling.
func (c *sqlCatalog) locateRespelled(ctx context.Context, table reconcile.Table, names []string, locations map[string]string) error {
	absent := slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, found := locations[name]; return found })
	if len(absent) == 0 || !slices.ContainsFunc(table.Keys, func(key reconcile.Key) bool { return !isString(key) }) {
		return nil
	}
	registered, err := readRegistry(ctx, c.names, table, absent)
	if err != nil {
		return err
	}
	spellings := registered.SpellingsOf(absent)
	if len(spellings) == 0 {
		return nil
	}
	found, err := c.names.locations(ctx, table, spellings)
	for _, name := range absent {
		if location, ok := found[registered.Spelling(name)]; ok {
			locations[name] = location
		}
	}
	return err
}

// isString is true for the only type whose values no engine respells.
func isString(key reconcile.Key) bool { return strings.EqualFold(key.Type, "string") }

var missingPartitionPattern = regexp.MustCompile(`\[Error (10006|10248|10111)\]|PARTITIONS?_NOT_FOUND|NoSuchPartition|Partition not found|CAST_INVALID_INPUT|Cannot add partition column`)

// describePartition returns nil if the engine cannot name the partition, as when it
// respells a value that was registered by other means.
func (c *sqlCatalog) describePartition(ctx context.Context, table reconcile.Table, name string) (*description, error) {
	spec, err := hiveql.Spec(name)
	if err != nil {
		return nil, nil
	}
	rows, err := c.queryTable(ctx, "DESCRIBE FORMATTED", table.Name, spec)
	if declined, ok := errors.AsType[*serverError](err); ok && missingPartitionPattern.MatchString(declined.message) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parseDescription(rows), nil
}

// location returns "" if it cannot be read for certain.
func (c *sqlCatalog) location(ctx context.Context, table reconcile.Table, name string) (string, error) {
	d, err := c.describePartition(ctx, table, name)
	if d == nil {
		return "", err
	}
	// In Hive's layout, a tab or line break at the end of a location leaves no trace.
	last := name[max(len(name)-len("%09"), 0):]
	if !d.bySpark(partitionSection) && (last == "%09" || last == "%0A" || last == "%0D") && !strings.HasSuffix(d.location(partitionSection), last) {
		return "", nil
	}
	return c.plainLocation(ctx, d, partitionSection)
}

// A URI holds an escape wherever a path holds one of these, or a lone %.
var notURIPattern = regexp.MustCompile("[\\x00-\\x20\"#<>?\\[\\]\\\\^`{|}]")

// plainLocation returns the location as Hadoop spells it, or "" if that is in
// doubt. Spark 2 and 3 print a URI, in which %20 is a blank; Hive, and some later
// Sparks, print the path, in which it is not. The wrong one would pass for missing.
func (c *sqlCatalog) plainLocation(ctx context.Context, d *description, section string) (string, error) {
	location := d.location(section)
	unescaped, err := url.PathUnescape(location)
	if !d.bySpark(section) || err != nil || unescaped == location || notURIPattern.MatchString(location) {
		return location, nil
	}
	var version string
	err = c.pool.Read(ctx, func(session *hs2.Session) (err error) {
		version, err = session.Version(ctx)
		return err
	})
	if strings.HasPrefix(version, "2.") || strings.HasPrefix(version, "3.") {
		return unescaped, nil
	}
	return "", err
}

// readRegistry fetches enough of the table's names to judge the given ones.
func readRegistry(ctx context.Context, source reader, table reconcile.Table, names []string) (*hiveql.Registry, error) {
	registered, err := source.partitionNames(ctx, table, sharedValues(table, names))
	if err != nil {
		return nil, err
	}
	return hiveql.NewRegistry(table.Keys, registered)
}

// sharedValues returns the values that all the names have in common on string keys.
func sharedValues(table reconcile.Table, names []string) []string {
	shared := make([]string, len(table.Keys))
	for n, name := range names {
		_, values, err := partition.ParseName(name)
		if err != nil || len(values) != len(shared) {
			return nil
		}
		for i, value := range values {
			if n == 0 && isString(table.Keys[i]) {
				shared[i] = value
			} else if value != shared[i] {
				shared[i] = ""
			}
		}
	}
	return shared
}
