package hiveql

import (
	"context"

	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// UseMetastore is the way round all that SQL cannot do.
const UseMetastore = "use --metastore, without --hiveserver or --output sql"

// ChangedBySQL returns the table with the traits that it has when its changes go by SQL.
func ChangedBySQL(table reconcile.Table) reconcile.Table {
	table.Traits.Backend, table.Traits.Alternative = "SQL", UseMetastore
	table.Traits.BlindToSpelling, table.Traits.OneWriteAtATime = true, true
	table.Traits.DropDeletesData = hive.DropDeletesData(table.Type, table.Properties)
	return table
}

// Scripted is the catalog for a dry run whose plan someone will carry out as SQL.
// It has SQL's traits, and declines what SQL would.
func Scripted(catalog reconcile.Catalog) reconcile.Catalog { return scripted{catalog} }

type scripted struct{ reconcile.Catalog }

func (s scripted) Table(ctx context.Context, name string) (reconcile.Table, error) {
	table, err := s.Catalog.Table(ctx, name)
	return ChangedBySQL(table), err
}

func (s scripted) CheckDrops(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	return Check(ctx, s.Catalog, table, names, (*Registry).UnsafeDrops)
}

func (s scripted) CheckMoves(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	return Check(ctx, s.Catalog, table, names, (*Registry).UnsafeMoves)
}

// Check asks which of the names SQL cannot change safely. It reads all of the table's,
// since a filter may have hidden from the run a partition that a statement would take too.
func Check(
	ctx context.Context, catalog reconcile.Catalog, table reconcile.Table, names []string,
	unsafe func(*Registry, []string) map[string]string,
) (map[string]string, error) {
	all, err := catalog.PartitionNames(ctx, table, nil)
	if err != nil {
		return nil, err
	}
	registered, err := NewRegistry(table.Keys, all)
	if err != nil {
		return nil, err
	}
	return unsafe(registered, names), nil
}
