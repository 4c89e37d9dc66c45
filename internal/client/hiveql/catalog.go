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
	table.Traits.BlindToSpelling, table.Traits.OneWriteAtATime, table.Traits.TableFormatOnly = true, true, true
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
	return CheckDrops(ctx, s.Catalog, table, names)
}

func (s scripted) CheckMoves(ctx context.Context, table reconcile.Table, moves []reconcile.Change) (map[string]string, error) {
	return CheckMoves(ctx, s.Catalog, table, moves)
}

// CheckDrops maps each of the names that SQL cannot drop safely to the reason and the way round it.
func CheckDrops(ctx context.Context, catalog reconcile.Catalog, table reconcile.Table, names []string) (map[string]string, error) {
	registered, err := readAll(ctx, catalog, table)
	if err != nil {
		return nil, err
	}
	return registered.UnsafeDrops(names), nil
}

// ParameterReader is a Catalog that can read partitions' parameters, at least those of Hive's statistics.
type ParameterReader interface {
	Parameters(ctx context.Context, table reconcile.Table, names []string) (map[string]map[string]string, error)
}

// CheckMoves is CheckDrops for SET LOCATION.
func CheckMoves(
	ctx context.Context, catalog reconcile.Catalog, table reconcile.Table, moves []reconcile.Change,
) (map[string]string, error) {
	registered, err := readAll(ctx, catalog, table)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(moves))
	for i, move := range moves {
		names[i] = move.Partition
	}
	parameters, err := readParameters(ctx, catalog, table, names)
	return registered.UnsafeMoves(moves, parameters), err
}

func readParameters(
	ctx context.Context, catalog reconcile.Catalog, table reconcile.Table, names []string,
) (map[string]map[string]string, error) {
	parameters := map[string]map[string]string{}
	switch catalog := catalog.(type) {
	case ParameterReader:
		return catalog.Parameters(ctx, table, names)
	case reconcile.Describer:
		descriptors, err := catalog.Descriptors(ctx, table, names)
		for name, descriptor := range descriptors {
			parameters[name] = descriptor.Parameters
		}
		return parameters, err
	}
	return parameters, nil
}

// readAll reads every name, since a filter may have hidden from the run a partition that a statement would take too.
func readAll(ctx context.Context, catalog reconcile.Catalog, table reconcile.Table) (*Registry, error) {
	all, err := catalog.PartitionNames(ctx, table, nil)
	if err != nil {
		return nil, err
	}
	return NewRegistry(table.Keys, all)
}
