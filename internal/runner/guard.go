package runner

import (
	"context"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// guard turns a panic in a call into the end of that table's run. A run calls
// from goroutines of its own, where a panic would end the process.
type guard struct {
	catalog reconcile.Catalog
	storage reconcile.Storage
	// onPanic is called with the stack still in place.
	onPanic func(cause any) error
}

func (g guard) catch(err *error) {
	if cause := recover(); cause != nil {
		*err = g.onPanic(cause)
	}
}

func (g guard) Table(ctx context.Context, name string) (_ reconcile.Table, err error) {
	defer g.catch(&err)
	return g.catalog.Table(ctx, name)
}

func (g guard) PartitionNames(ctx context.Context, table reconcile.Table, values []string) (_ []string, err error) {
	defer g.catch(&err)
	return g.catalog.PartitionNames(ctx, table, values)
}

func (g guard) Locations(ctx context.Context, table reconcile.Table, names []string) (_ map[string]string, err error) {
	defer g.catch(&err)
	return g.catalog.Locations(ctx, table, names)
}

func (g guard) Add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) (_ []string, err error) {
	defer g.catch(&err)
	return g.catalog.Add(ctx, table, partitions)
}

func (g guard) Drop(ctx context.Context, table reconcile.Table, names []string) (err error) {
	defer g.catch(&err)
	return g.catalog.Drop(ctx, table, names)
}

func (g guard) Canonical(location string) (_ string, err error) {
	defer g.catch(&err)
	return g.storage.Canonical(location)
}

func (g guard) Walk(ctx context.Context, directories []string, visit reconcile.Visitor) (err error) {
	defer g.catch(&err)
	return g.storage.Walk(ctx, directories, visit)
}

func (g guard) Stat(ctx context.Context, location string) (_ reconcile.Entry, err error) {
	defer g.catch(&err)
	return g.storage.Stat(ctx, location)
}

func (g guard) CreateEmpty(ctx context.Context, location string) (err error) {
	defer g.catch(&err)
	return g.storage.CreateEmpty(ctx, location)
}
