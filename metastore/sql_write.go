package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/hs2"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const useThrift = "use --metastore without --hiveserver"

func (c *sqlCatalog) change(ctx context.Context, table reconcile.Table, locations map[string]string, statement string) error {
	return changeError(table, locations, write(ctx, c.pool, func(session *hs2.Session) error {
		_, err := session.Query(ctx, statement)
		return sqlError(err)
	}))
}

// add also returns, with an error, the partitions that earlier statements added.
func (c *sqlCatalog) add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error) {
	// There, ADD PARTITION … LOCATION moves the files.
	if hive.Transactional(table.Properties) {
		return nil, fmt.Errorf("%s: %w", table.Name, reconcile.ErrTransactional)
	}
	// IF NOT EXISTS does not say what it passed over.
	locations := locationsOf(partitions)
	registered, err := readRegistry(ctx, c.names, table, slices.Collect(maps.Keys(locations)))
	if err != nil {
		return nil, notSent{err}
	}
	var missing []hiveql.Partition
	for _, p := range partitions {
		if !registered.HasIdentity(p.Name) {
			missing = append(missing, hiveql.Partition{Name: p.Name, Location: p.Location})
		}
	}
	var added []string
	err = inBatches(missing, hiveql.BatchSize, func(batch []hiveql.Partition) error {
		if err := c.addBatch(ctx, table, locations, batch); err != nil {
			return err
		}
		for _, p := range batch {
			added = append(added, p.Name)
			delete(locations, p.Name)
		}
		return nil
	})
	return added, err
}

func (c *sqlCatalog) addBatch(ctx context.Context, table reconcile.Table, locations map[string]string, batch []hiveql.Partition) error {
	statement, err := hiveql.Add(table.Name, batch)
	if err != nil {
		return fmt.Errorf("%w: %w", reconcile.ErrRejected, err)
	}
	err = c.change(ctx, table, locations, statement)
	if errors.Is(err, reconcile.ErrRejected) && len(batch) == 1 && hiveql.HasNull(batch[0].Name) {
		return reconcile.Rejections{batch[0].Name: fmt.Errorf("%w (Hive cannot add the null partition by SQL: %s)", err, useThrift)}
	}
	return err
}

func (c *sqlCatalog) drop(ctx context.Context, table reconcile.Table, names []string) ([]string, error) {
	// The engine's own view, now, is what decides whether it deletes files.
	database, name := splitName(table)
	table, err := c.table(ctx, database, name)
	if err != nil {
		return nil, notSent{err}
	}
	if hive.DropDeletesData(table.Type, table.Properties) {
		return nil, rejectAll(names, fmt.Errorf("by SQL, a drop would delete the files of %s, which is managed or purges (%s)", table.Name, useThrift))
	}
	registered, err := readRegistry(ctx, c, table, names)
	if err != nil {
		return nil, notSent{err}
	}
	rejections := reconcile.Rejections{}
	for name, why := range registered.UnsafeDrops(names) {
		rejections[name] = errors.New(why)
	}
	present := registered.SpellingsOf(names)
	if len(rejections) > 0 || len(present) == 0 {
		return nil, ifAny(rejections)
	}
	failure := inBatches(present, hiveql.BatchSize, func(batch []string) error {
		statement, err := hiveql.Drop(table.Name, batch)
		if err != nil {
			return fmt.Errorf("%w: %w", reconcile.ErrRejected, err)
		}
		return c.change(ctx, table, nil, statement)
	})
	// A statement that fails may have dropped some, and IF EXISTS is silent when an engine respells a value and finds nothing.
	left, err := readRegistry(ctx, c, table, names)
	if err != nil {
		// Not wrapped, since the kind of either error would promise that nothing was dropped.
		return nil, errors.New(cmp.Or(failure, err).Error())
	}
	var dropped []string
	for _, name := range names {
		if spelling := registered.Spelling(name); left.Has(spelling) {
			rejections[name] = fmt.Errorf("the engine finds no partition by the spelling %s (%s)", spelling, useThrift)
		} else if spelling != "" {
			dropped = append(dropped, name)
		}
	}
	return dropped, cmp.Or(failure, ifAny(rejections))
}
