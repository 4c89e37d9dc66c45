package glue

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Descriptors implements reconcile.Describer.
func (c *Catalog) Descriptors(ctx context.Context, table reconcile.Table, names []string) (map[string]reconcile.Descriptor, error) {
	h, err := handleOf(table)
	if err != nil {
		return nil, err
	}
	descriptors := map[string]reconcile.Descriptor{}
	err = c.fetchPartitions(ctx, h, names, func(name string, p types.Partition) {
		if p.StorageDescriptor != nil {
			descriptors[name] = descriptorOf(p)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("read partitions of %s: %w", table.Name, err)
	}
	return descriptors, nil
}

func descriptorOf(p types.Partition) reconcile.Descriptor {
	sd := p.StorageDescriptor
	d := reconcile.Descriptor{
		InputFormat: aws.ToString(sd.InputFormat), OutputFormat: aws.ToString(sd.OutputFormat),
		StorageProperties: sd.Parameters, Parameters: p.Parameters,
		Compressed: sd.Compressed, Subdirectories: sd.StoredAsSubDirectories, Buckets: sd.NumberOfBuckets, BucketedBy: sd.BucketColumns,
		Columns: columnsOf(sd),
	}
	if sd.SerdeInfo != nil {
		d.Serde, d.SerdeProperties = aws.ToString(sd.SerdeInfo.SerializationLibrary), sd.SerdeInfo.Parameters
	}
	for _, order := range sd.SortColumns {
		d.SortedBy = append(d.SortedBy, reconcile.SortColumn{Name: aws.ToString(order.Column), Descending: order.SortOrder == 0})
	}
	return d
}

func columnsOf(sd *types.StorageDescriptor) (columns []reconcile.Column) {
	for _, c := range sd.Columns {
		column := reconcile.Column{Name: aws.ToString(c.Name), Type: aws.ToString(c.Type), Comment: aws.ToString(c.Comment)}
		columns = append(columns, column)
	}
	return columns
}

// storageOf is the inverse of descriptorOf.
func storageOf(d *reconcile.Descriptor, location string) *types.StorageDescriptor {
	sd := &types.StorageDescriptor{
		Location: &location, InputFormat: ifSet(d.InputFormat), OutputFormat: ifSet(d.OutputFormat), Parameters: d.StorageProperties,
		Compressed: d.Compressed, StoredAsSubDirectories: d.Subdirectories, NumberOfBuckets: d.Buckets, BucketColumns: d.BucketedBy,
		SerdeInfo: &types.SerDeInfo{SerializationLibrary: ifSet(d.Serde), Parameters: d.SerdeProperties},
	}
	for _, c := range d.Columns {
		sd.Columns = append(sd.Columns, types.Column{Name: &c.Name, Type: ifSet(c.Type), Comment: ifSet(c.Comment)})
	}
	for _, column := range d.SortedBy {
		order := types.Order{Column: &column.Name, SortOrder: 1}
		if column.Descending {
			order.SortOrder = 0
		}
		sd.SortColumns = append(sd.SortColumns, order)
	}
	return sd
}

// ifSet leaves out an empty text, which Glue refuses in some fields.
func ifSet(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
