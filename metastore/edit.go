package metastore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var errNotRegistered = errors.New("it is not registered")

// Relocate points registered partitions at other locations, and touches no file. The metastore's API keeps all else
// about them, but for statistics of other files; SQL rejects a partition that has those. After an error, some may have moved.
func (c *Catalog) Relocate(ctx context.Context, table reconcile.Table, moves []reconcile.Change) error {
	if hive.Transactional(table.Properties) {
		return fmt.Errorf("%s: %w", table.Name, reconcile.ErrTransactional)
	}
	byName := make(map[string]reconcile.Change, len(moves))
	rejections := reconcile.Rejections{}
	for _, move := range moves {
		byName[move.Partition] = move
		if move.Location == "" || !utf8.ValidString(move.Location) {
			rejections[move.Partition] = fmt.Errorf("%q is not a location in UTF-8", move.Location)
		}
	}
	if len(rejections) > 0 || len(moves) == 0 {
		return ifAny(rejections)
	}
	return c.changer.relocate(ctx, table, byName)
}

// Copy registers the name to with the location, parameters and format of from, and succeeds if to exists.
// As with Add, the server creates the location if it is missing. SQL cannot do it.
func (c *Catalog) Copy(ctx context.Context, table reconcile.Table, from, to string) error {
	if hive.Transactional(table.Properties) {
		return fmt.Errorf("%s: %w", table.Name, reconcile.ErrTransactional)
	}
	return c.changer.copy(ctx, table, from, to)
}

func (c *thriftCatalog) relocate(ctx context.Context, table reconcile.Table, moves map[string]reconcile.Change) error {
	database, name := splitName(table)
	return inBatches(slices.Sorted(maps.Keys(moves)), namesPerCall, func(names []string) error {
		// Read just before each write, which replaces the whole partition.
		stored, err := c.partitions(ctx, table, names)
		if err != nil {
			return notSent{err}
		}
		var moved []*hms.Partition
		locations := map[string]string{}
		rejections := reconcile.Rejections{}
		for _, name := range names {
			p := stored[name]
			if p == nil || p.Sd == nil {
				rejections[name] = errNotRegistered
				continue
			}
			move := moves[name]
			p.Sd.Location, locations[name] = move.Location, move.Location
			if move.Listed() {
				p.Parameters = hive.ForFiles(p.Parameters, move.Files, move.Bytes)
			}
			moved = append(moved, p)
		}
		if len(rejections) > 0 {
			return rejections
		}
		err = write(ctx, c.pool, func(session *thriftSession) error {
			return thriftError(session.alterPartitions(ctx, database, name, moved))
		})
		return changeError(table, locations, c.ifTableIsGone(ctx, table, err))
	})
}

// alterPartitions keeps the statistics where the server can be told to, which is from 2.1 on. An older one counts the files of a partition that has none.
func (s *thriftSession) alterPartitions(ctx context.Context, database, table string, partitions []*hms.Partition) error {
	keep := &hms.EnvironmentContext{Properties: map[string]string{noStatistics: "true"}}
	err := s.api.AlterPartitionsWithEnvironmentContext(ctx, s.in(database), table, partitions, keep)
	if unknownMethod(err) {
		return s.api.AlterPartitions(ctx, s.in(database), table, partitions)
	}
	return err
}

func (c *thriftCatalog) copy(ctx context.Context, table reconcile.Table, from, to string) error {
	_, values, err := partition.ParseName(to)
	if err != nil || len(values) != len(table.Keys) || slices.Contains(values, "") || partition.Name(keyNames(table), values) != to {
		return reconcile.Rejections{to: errors.New("it is not a name that Hive gives a partition of this table")}
	}
	stored, err := c.partitions(ctx, table, []string{from, to})
	switch {
	case err != nil:
		return notSent{err}
	case stored[to] != nil:
		return nil
	case partitionLocation(stored[from]) == "":
		return reconcile.Rejections{to: fmt.Errorf("%s, its source, is not registered", from)}
	}
	copied := stored[from]
	copied.Values = values
	_, err = c.addByRisk(ctx, table, map[string]*hms.Partition{to: copied})
	return err
}

func (c *sqlCatalog) relocate(ctx context.Context, table reconcile.Table, moves map[string]reconcile.Change) error {
	names := slices.Sorted(maps.Keys(moves))
	registered, err := readRegistry(ctx, c.names, table, names)
	if err != nil {
		return notSent{err}
	}
	descriptors, err := c.names.descriptors(ctx, table, names)
	if err != nil {
		return notSent{err}
	}
	unsafe := registered.UnsafeMoves(slices.Collect(maps.Values(moves)), descriptors)
	rejections := reconcile.Rejections{}
	for _, name := range names {
		if !registered.Has(name) {
			rejections[name] = errNotRegistered
		} else if why := unsafe[name]; why != "" {
			rejections[name] = errors.New(why)
		}
	}
	if len(rejections) > 0 {
		return rejections
	}
	return inBatches(names, 1, func(one []string) error {
		name := one[0]
		statement, err := hiveql.SetLocation(table.Name, hiveql.Partition{Name: name, Location: moves[name].Location})
		if err != nil {
			return reconcile.Rejections{name: err}
		}
		err = c.change(ctx, table, map[string]string{name: moves[name].Location}, statement)
		if declined, ok := errors.AsType[*serverError](err); ok && errors.Is(err, reconcile.ErrRejected) {
			return reconcile.Rejections{name: fmt.Errorf("%w (%s)", declined, useThrift)}
		}
		return err
	})
}

func (*sqlCatalog) copy(context.Context, reconcile.Table, string, string) error {
	return fmt.Errorf("%w: %w: SQL cannot copy a partition (%s)", reconcile.ErrRejected, errors.ErrUnsupported, useThrift)
}
