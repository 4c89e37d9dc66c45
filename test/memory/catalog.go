package memory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Catalog holds tables and the locations of their partitions. The zero value is empty and ready.
type Catalog struct {
	mu     sync.Mutex
	tables map[string]*table
}

// created counts the tables of all catalogs, so that tests which share a state directory share no memory.
var created atomic.Int64

type table struct {
	reconcile.Table
	// locations are by name. An empty one stands for the name below the table's location, which saves memory.
	locations map[string]string
	// descriptors has those of the partitions that were given one.
	descriptors map[string]reconcile.Descriptor
}

// Create makes a table with no partitions, in place of any of that name.
func (c *Catalog) Create(definition reconcile.Table) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tables == nil {
		c.tables = map[string]*table{}
	}
	definition.Created = strconv.FormatInt(created.Add(1), 10)
	c.tables[definition.Name] = &table{definition, map[string]string{}, map[string]reconcile.Descriptor{}}
}

// Alter changes a table's definition and keeps its partitions, with the format that they had.
func (c *Catalog) Alter(name string, change func(*reconcile.Table)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tables[name]
	for name := range t.locations {
		if descriptor, has := t.describe(name); has {
			t.descriptors[name] = descriptor
		}
	}
	change(&t.Table)
}

// Delete removes a table.
func (c *Catalog) Delete(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tables, name)
}

// Register sets a partition's location; "" is the default one.
func (c *Catalog) Register(table, name, location string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tables[table].locations[name] = location
}

// Partitions returns the location of each of a table's partitions by its name.
func (c *Catalog) Partitions(table string) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tables[table]
	return t.locate(slices.Collect(maps.Keys(t.locations)))
}

func (t *table) locate(names []string) map[string]string {
	found := map[string]string{}
	for _, name := range names {
		if location, registered := t.locations[name]; location != "" {
			found[name] = location
		} else if registered {
			found[name] = t.Location + "/" + name
		}
	}
	return found
}

func (c *Catalog) with(ctx context.Context, name string, use func(*table)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tables[strings.ToLower(name)]
	if t == nil {
		return fmt.Errorf("%s: %w", name, reconcile.ErrNoSuchTable)
	}
	use(t)
	return nil
}

// Table implements reconcile.Catalog.
func (c *Catalog) Table(ctx context.Context, name string) (definition reconcile.Table, err error) {
	err = c.with(ctx, name, func(t *table) { definition = t.Table })
	return definition, err
}

// PartitionNames implements reconcile.Catalog.
func (c *Catalog) PartitionNames(ctx context.Context, of reconcile.Table, values []string) (names []string, err error) {
	err = c.with(ctx, of.Name, func(t *table) {
		for name := range t.locations {
			if selects(values, name) {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names, err
}

func selects(wanted []string, name string) bool {
	if len(wanted) == 0 {
		return true
	}
	_, values, _ := partition.ParseName(name)
	return len(values) >= len(wanted) && slices.EqualFunc(wanted, values[:len(wanted)], func(w, v string) bool { return w == "" || w == v })
}

// Locations implements reconcile.Catalog.
func (c *Catalog) Locations(ctx context.Context, of reconcile.Table, names []string) (found map[string]string, err error) {
	err = c.with(ctx, of.Name, func(t *table) { found = t.locate(names) })
	return found, err
}

// Add implements reconcile.Catalog.
func (c *Catalog) Add(ctx context.Context, to reconcile.Table, partitions []reconcile.NewPartition) (added []string, err error) {
	err = c.with(ctx, to.Name, func(t *table) {
		for _, p := range partitions {
			if _, exists := t.locations[p.Name]; !exists {
				t.locations[p.Name], added = p.Location, append(added, p.Name)
				if p.Descriptor != nil {
					t.descriptors[p.Name] = *p.Descriptor
				}
			}
		}
	})
	return added, err
}

// Drop implements reconcile.Catalog.
func (c *Catalog) Drop(ctx context.Context, from reconcile.Table, names []string) error {
	return c.with(ctx, from.Name, func(t *table) {
		for _, name := range names {
			delete(t.locations, name)
			delete(t.descriptors, name)
		}
	})
}

// Descriptors implements reconcile.Describer.
func (c *Catalog) Descriptors(ctx context.Context, of reconcile.Table, names []string) (map[string]reconcile.Descriptor, error) {
	found := map[string]reconcile.Descriptor{}
	return found, c.with(ctx, of.Name, func(t *table) {
		for _, name := range names {
			if descriptor, has := t.describe(name); has {
				found[name] = descriptor
			}
		}
	})
}

// describe gives a partition that has no descriptor the format of its table, if that has a serde.
func (t *table) describe(name string) (reconcile.Descriptor, bool) {
	if descriptor, has := t.descriptors[name]; has {
		return descriptor, true
	}
	_, registered := t.locations[name]
	return reconcile.Descriptor{
		InputFormat: t.InputFormat, Serde: t.Serde, SerdeProperties: t.SerdeProperties, Columns: t.Columns, Buckets: t.Buckets,
	}, registered && t.Serde != ""
}

// Relocate implements reconcile.Editor.
func (c *Catalog) Relocate(ctx context.Context, in reconcile.Table, moves []reconcile.Change) error {
	rejections := reconcile.Rejections{}
	err := c.with(ctx, in.Name, func(t *table) {
		for _, move := range moves {
			if _, registered := t.locations[move.Partition]; !registered {
				rejections[move.Partition] = errNotRegistered
				continue
			}
			t.locations[move.Partition] = move.Location
			if descriptor, has := t.descriptors[move.Partition]; has && move.Listed() {
				descriptor.Parameters = hive.ForFiles(descriptor.Parameters, move.Files, move.Bytes)
				t.descriptors[move.Partition] = descriptor
			}
		}
	})
	if len(rejections) > 0 {
		return rejections
	}
	return err
}

var errNotRegistered = fmt.Errorf("%w: it is not registered", reconcile.ErrRejected)

// Copy implements reconcile.Editor.
func (c *Catalog) Copy(ctx context.Context, in reconcile.Table, from, to string) error {
	var rejection error
	err := c.with(ctx, in.Name, func(t *table) {
		switch found := t.locate([]string{from, to}); {
		case found[to] != "":
		case found[from] == "":
			rejection = errNotRegistered
		default:
			t.locations[to] = found[from]
			if descriptor, has := t.descriptors[from]; has {
				t.descriptors[to] = descriptor
			}
		}
	})
	return cmp.Or(err, rejection)
}
