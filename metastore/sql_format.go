package metastore

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// descriptors costs a statement for each name, and leaves out those that the engine would take for another.
func (c *sqlCatalog) descriptors(
	ctx context.Context, table reconcile.Table, names []string,
) (map[string]reconcile.Descriptor, error) {
	registry, err := hiveql.NewRegistry(table.Keys, nil)
	if err != nil {
		return nil, err
	}
	descriptors := make(map[string]reconcile.Descriptor, len(names))
	for _, name := range names {
		if registry.Unnameable(name) != "" {
			continue
		}
		d, err := c.describePartition(ctx, table, name)
		if err != nil {
			return nil, readError(table.Name, err)
		}
		if d != nil {
			descriptor := d.format(partitionSection, table.Properties)
			descriptor.Parameters = d.partitionParameters()
			descriptors[name] = descriptor
		}
	}
	return descriptors, nil
}

// format tells how the files of the section's table or partition are read. It takes the table's properties.
func (d *description) format(section string, properties map[string]string) reconcile.Descriptor {
	// Spark lists the keys among the columns.
	columns := slices.DeleteFunc(slices.Clone(d.columns), func(column reconcile.Column) bool {
		return slices.ContainsFunc(d.keys, func(key reconcile.Key) bool { return key.Name == column.Name })
	})
	own, storage := d.fields[section], d.fields[storageSection]
	buckets, _ := strconv.ParseInt(cmp.Or(storage["Num Buckets:"], storage["Num Buckets"], own["Num Buckets"]), 10, 32)
	format := reconcile.Descriptor{Columns: columns, Buckets: max(int32(buckets), 0)}
	if !d.bySpark(section) {
		format.InputFormat, format.Serde = storage["InputFormat:"], storage["SerDe Library:"]
		format.SerdeProperties = d.lists["Storage Desc Params:"]
		return format
	}
	// Spark's storage section describes the table. It shows no columns or buckets of a partition's own.
	format.InputFormat, format.Serde = own["InputFormat"], own["Serde Library"]
	format.SerdeProperties = sparkProperties(own["Storage Properties"])
	if properties[hive.SparkProvider] != "" {
		// Of a data source table, Spark shows these two only for a partition. Its buckets are not Hive's.
		delete(format.SerdeProperties, "path")
		delete(format.SerdeProperties, "serialization.format")
		format.Buckets = 0
	}
	return format
}

var sparkPropertyName = regexp.MustCompile(`(?:^|, )([\w.-]+)=`)

// sparkProperties splits "[a=1, b=2]". A value that holds ", c=" is split too, for a table and its partitions alike.
func sparkProperties(cell string) map[string]string {
	cell = strings.TrimSuffix(strings.TrimPrefix(cell, "["), "]")
	names := sparkPropertyName.FindAllStringSubmatch(cell, -1)
	if names == nil {
		return nil
	}
	values := sparkPropertyName.Split(cell, -1)[1:]
	properties := make(map[string]string, len(names))
	for i, name := range names {
		properties[name[1]] = values[i]
	}
	return properties
}
