package testcluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"
)

// The types of table.
const (
	External = "EXTERNAL_TABLE"
	Managed  = "MANAGED_TABLE"
	View     = "VIRTUAL_VIEW"
)

// A Format is how a table's files are read and written.
type Format struct{ Input, Output, Serde string }

// Or takes the parts that are not set from another format.
func (f Format) Or(other Format) Format {
	return Format{cmp.Or(f.Input, other.Input), cmp.Or(f.Output, other.Output), cmp.Or(f.Serde, other.Serde)}
}

// The usual formats.
var (
	Text = Format{
		"org.apache.hadoop.mapred.TextInputFormat", "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
	}
	Parquet = Format{
		"org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat", "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
		"org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
	}
	ORC = Format{
		"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
		"org.apache.hadoop.hive.ql.io.orc.OrcSerde",
	}
)

// A Table is what CreateTable makes. Every field may be left out.
type Table struct {
	DB, Name        string   // default: a new database, and "t"
	Type            string   // default External
	Keys            []string // "name type"
	Columns         []string // "name type"; nil means "id int"
	Properties      map[string]string
	SerdeParameters map[string]string
	Format          Format // each part defaults to Text's
	Buckets         int    // by the column id; 0 is none
	Location        string // default: below the database's
}

// String returns db.table, as --table takes it.
func (t Table) String() string { return t.DB + "." + t.Name }

// A Partition is a registration as the metastore holds it.
type Partition struct {
	Name       string // with Hive's escaping, as the server spells it
	Values     []string
	Location   string
	Parameters map[string]string

	// AddPartitions gives it these in place of its table's, where they are set. Partitions leaves them out.
	Format          Format
	SerdeParameters map[string]string
}

// Database creates a database with a name of its own. It and its files are removed when the test ends.
func (c *Cluster) Database(t T) string {
	t.Helper()
	name := uniqueName("db")
	c.CreateDatabase(t, name)
	return name
}

// CreateDatabase is Database with a given name.
func (c *Cluster) CreateDatabase(t T, name string) {
	t.Helper()
	db := hms.NewDatabase()
	db.Name, db.LocationUri = name, c.URI(warehouse+"/"+name+".db")
	c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) error { return client.CreateDatabase(ctx, db) })
	c.removeAfter(t, db.LocationUri)
	t.Cleanup(func() {
		// Only if it can: the test may have stopped the metastore.
		_ = c.withMetastore(context.Background(), func(ctx context.Context, client *MetastoreClient) error {
			return dropDatabase(ctx, client, name)
		})
	})
}

// dropDatabase leaves the files. It drops the tables itself, because the cascade of Hive 1.2 misses one.
func dropDatabase(ctx context.Context, client *MetastoreClient, name string) error {
	tables, err := client.GetAllTables(ctx, name)
	for _, table := range tables {
		err = errors.Join(err, client.DropTable(ctx, name, table, false))
	}
	return errors.Join(err, client.DropDatabase(ctx, name, false, true))
}

// CreateTable creates the table, and returns it with the defaults filled in. The server creates its directory.
func (c *Cluster) CreateTable(t T, table Table) Table {
	t.Helper()
	if table.DB == "" {
		table.DB = c.Database(t)
	}
	table.Name, table.Type = cmp.Or(table.Name, "t"), cmp.Or(table.Type, External)
	if table.Columns == nil {
		table.Columns = []string{"id int"}
	}
	// A view gets one too: this client cannot leave it out, and Spark fails on an empty one.
	if table.Location == "" {
		table.Location = c.URI(warehouse + "/" + table.DB + ".db/" + table.Name)
	}
	c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) error {
		return createTable(ctx, client, table.Thrift())
	})
	return table
}

// Thrift is the table as the metastore takes it. Only its format gets defaults.
func (t Table) Thrift() *hms.Table {
	sd := hms.NewStorageDescriptor()
	sd.Cols, sd.Location, sd.NumBuckets = fields(t.Columns), t.Location, -1
	setFormat(sd, t.Format.Or(Text), t.SerdeParameters)
	if t.Buckets > 0 {
		sd.NumBuckets, sd.BucketCols = int32(t.Buckets), []string{"id"}
	}

	table := hms.NewTable()
	table.DbName, table.TableName, table.TableType, table.Owner = t.DB, t.Name, t.Type, User
	table.Sd, table.PartitionKeys, table.Parameters = sd, fields(t.Keys), map[string]string{}
	switch t.Type {
	case External:
		table.Parameters["EXTERNAL"] = "TRUE" // without it the server makes the table managed
	case View:
		table.ViewOriginalText, table.ViewExpandedText = "SELECT 1 AS id", "SELECT 1 AS `id`"
	}
	maps.Copy(table.Parameters, t.Properties)
	return table
}

func setFormat(sd *hms.StorageDescriptor, format Format, serdeParameters map[string]string) {
	sd.InputFormat, sd.OutputFormat, sd.SerdeInfo = format.Input, format.Output, hms.NewSerDeInfo()
	sd.SerdeInfo.SerializationLib, sd.SerdeInfo.Parameters = format.Serde, serdeParameters
}

func fields(definitions []string) []*hms.FieldSchema {
	schemas := []*hms.FieldSchema{}
	for _, definition := range definitions {
		name, kind, _ := strings.Cut(definition, " ")
		schemas = append(schemas, &hms.FieldSchema{Name: name, Type: cmp.Or(kind, "string")})
	}
	return schemas
}

// DropTable unregisters the table and leaves its files.
func (c *Cluster) DropTable(t T, table Table) {
	t.Helper()
	c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) error {
		return client.DropTable(ctx, table.DB, table.Name, false)
	})
}

// GetTable returns the table as the metastore holds it.
func (c *Cluster) GetTable(t T, table Table) (stored *hms.Table) {
	t.Helper()
	c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) (err error) {
		stored, err = getTable(ctx, client, table.DB, table.Name)
		return err
	})
	return stored
}

// AddPartition registers one partition. An empty location means the default one. The server creates the directory
// if it is missing, so Remove it afterwards to get a dangling partition.
func (c *Cluster) AddPartition(t T, table Table, location string, values ...string) {
	t.Helper()
	c.AddPartitions(t, table, []Partition{{Values: values, Location: location}})
}

// AddPartitions registers many partitions from their values, locations and parameters.
func (c *Cluster) AddPartitions(t T, table Table, partitions []Partition) {
	t.Helper()
	stored := c.GetTable(t, table)
	const atOnce = 200 // Hive 4 inserts a batch in one statement, and Derby overflows its stack on a long one
	for batch := range slices.Chunk(partitions, atOnce) {
		request := hms.NewAddPartitionsRequest()
		request.DbName, request.TblName, request.NeedResult_ = stored.DbName, stored.TableName, false
		for _, p := range batch {
			sd, added := *stored.Sd, hms.NewPartition()
			sd.Location = p.Location
			if p.SerdeParameters == nil {
				p.SerdeParameters = sd.SerdeInfo.Parameters
			}
			setFormat(&sd, p.Format.Or(Format{sd.InputFormat, sd.OutputFormat, sd.SerdeInfo.SerializationLib}), p.SerdeParameters)
			added.DbName, added.TableName, added.Values, added.Sd, added.Parameters = stored.DbName, stored.TableName, p.Values, &sd, p.Parameters
			request.Parts = append(request.Parts, added)
		}
		c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) error {
			_, err := client.AddPartitionsReq(ctx, request)
			return err
		})
	}
}

// DropPartition unregisters one partition and leaves its files.
func (c *Cluster) DropPartition(t T, table Table, values ...string) {
	t.Helper()
	c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) error {
		_, err := client.DropPartition(ctx, table.DB, table.Name, values, false)
		return err
	})
}

// PartitionNames returns the table's partition names, sorted.
func (c *Cluster) PartitionNames(t T, table Table) (names []string) {
	t.Helper()
	c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) (err error) {
		names, err = client.GetPartitionNames(ctx, table.DB, table.Name, -1)
		return err
	})
	slices.Sort(names)
	return names
}

// Partitions returns the table's partitions, sorted by name.
func (c *Cluster) Partitions(t T, table Table) (partitions []Partition) {
	t.Helper()
	keys := c.GetTable(t, table).PartitionKeys
	if len(keys) == 0 {
		return nil
	}
	c.WithMetastore(t, func(ctx context.Context, client *MetastoreClient) error {
		stored, err := client.GetPartitions(ctx, table.DB, table.Name, -1)
		for _, p := range stored {
			partitions = append(partitions, Partition{
				Name: partitionName(keys, p.Values), Values: p.Values, Location: p.Sd.Location, Parameters: p.Parameters,
			})
		}
		return err
	})
	slices.SortFunc(partitions, func(a, b Partition) int { return cmp.Compare(a.Name, b.Name) })
	return partitions
}

// partitionName is written apart from the product's codec, so that a fault there cannot hide itself.
func partitionName(keys []*hms.FieldSchema, values []string) string {
	const hex = "0123456789ABCDEF"
	var name []byte
	for i, key := range keys {
		name = append(name, "/"+key.Name+"="...)
		for _, b := range []byte(values[i]) {
			if b < 0x20 || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", b) >= 0 {
				name = append(name, '%', hex[b>>4], hex[b&15])
			} else {
				name = append(name, b)
			}
		}
	}
	return string(name[1:])
}
