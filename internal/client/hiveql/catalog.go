package hiveql

import (
	"context"

	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// ChangedBySQL returns the table with the traits that it has when its changes go by SQL.
func ChangedBySQL(table reconcile.Table) reconcile.Table {
	table.ChangesBySQL, table.Traits.BlindToSpelling, table.Traits.OneWriteAtATime = true, true, true
	table.Traits.DropDeletesData = hive.DropDeletesData(table.Type, table.Properties)
	return table
}

// Scripted is the catalog for a dry run whose plan someone will carry out as SQL.
// It has SQL's traits, and is a reconcile.DropChecker.
func Scripted(catalog reconcile.Catalog) reconcile.Catalog { return scripted{catalog} }

type scripted struct{ reconcile.Catalog }

func (s scripted) Table(ctx context.Context, name string) (reconcile.Table, error) {
	table, err := s.Catalog.Table(ctx, name)
	return ChangedBySQL(table), err
}

func (s scripted) CheckDrops(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	return CheckDrops(ctx, s.Catalog, table, names)
}

// CheckDrops maps each of the names that SQL cannot drop safely to the reason and the way round it.
func CheckDrops(ctx context.Context, catalog reconcile.Catalog, table reconcile.Table, names []string) (map[string]string, error) {
	// All of them, since a filter may have hidden from the run a partition that a drop would take.
	all, err := catalog.PartitionNames(ctx, table, nil)
	if err != nil {
		return nil, err
	}
	registered, err := NewRegistry(table.Keys, all)
	if err != nil {
		return nil, err
	}
	return registered.UnsafeDrops(names), nil
}
