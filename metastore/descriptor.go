package metastore

import (
	"context"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Descriptors implements reconcile.Describer. HiveServer2 alone tells only the format and the parameters,
// of which Spark shows only Hive's statistics for certain.
func (c *Catalog) Descriptors(ctx context.Context, table reconcile.Table, names []string) (map[string]reconcile.Descriptor, error) {
	return c.reader.descriptors(ctx, table, names)
}

func (c *thriftCatalog) descriptors(
	ctx context.Context, table reconcile.Table, names []string,
) (map[string]reconcile.Descriptor, error) {
	stored, err := c.partitions(ctx, table, names)
	descriptors := make(map[string]reconcile.Descriptor, len(stored))
	for name, p := range stored {
		if p.Sd != nil {
			descriptors[name] = descriptorOf(p)
		}
	}
	return descriptors, err
}

func descriptorOf(p *hms.Partition) reconcile.Descriptor {
	sd := p.Sd
	d := reconcile.Descriptor{
		InputFormat: sd.InputFormat, OutputFormat: sd.OutputFormat, StorageProperties: sd.Parameters, Parameters: p.Parameters,
		Compressed: sd.Compressed, Subdirectories: sd.GetStoredAsSubDirectories(), Buckets: sd.NumBuckets, BucketedBy: sd.BucketCols,
		Columns: columnsOf(sd),
	}
	if sd.SerdeInfo != nil {
		d.Serde, d.SerdeProperties = sd.SerdeInfo.SerializationLib, sd.SerdeInfo.Parameters
	}
	for _, order := range sd.SortCols {
		d.SortedBy = append(d.SortedBy, reconcile.SortColumn{Name: order.Col, Descending: order.Order == 0})
	}
	return d
}

func columnsOf(sd *hms.StorageDescriptor) (columns []reconcile.Column) {
	for _, column := range sd.Cols {
		columns = append(columns, reconcile.Column{Name: column.Name, Type: column.Type, Comment: column.Comment})
	}
	return columns
}

// storageOf is the inverse of descriptorOf.
func storageOf(d *reconcile.Descriptor, location string) *hms.StorageDescriptor {
	sd := &hms.StorageDescriptor{
		Location: location, InputFormat: d.InputFormat, OutputFormat: d.OutputFormat, Parameters: d.StorageProperties,
		Compressed: d.Compressed, StoredAsSubDirectories: &d.Subdirectories, NumBuckets: d.Buckets, BucketCols: d.BucketedBy,
		SerdeInfo: &hms.SerDeInfo{SerializationLib: d.Serde, Parameters: d.SerdeProperties},
	}
	for _, column := range d.Columns {
		sd.Cols = append(sd.Cols, &hms.FieldSchema{Name: column.Name, Type: column.Type, Comment: column.Comment})
	}
	for _, column := range d.SortedBy {
		order := &hms.Order{Col: column.Name, Order: 1}
		if column.Descending {
			order.Order = 0
		}
		sd.SortCols = append(sd.SortCols, order)
	}
	return sd
}
