// Package metastore implements reconcile.Catalog on the Hive metastore's Thrift
// API (Hive 1.2 to 4), on HiveServer2's SQL, or on both at once.
package metastore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Catalog is a reconcile.Catalog that can also list tables. It is safe for concurrent use.
type Catalog struct {
	reader  reader
	changer changer
	// sql is the changer if changes go by SQL, and otherwise nil.
	sql       *sqlCatalog
	services  []service
	nullName  string
	addresses []string
}

var _ interface {
	reconcile.Catalog
	reconcile.DropChecker
	reconcile.MoveChecker
	reconcile.DropReporter
	reconcile.Describer
	reconcile.Editor
} = (*Catalog)(nil)

type reader interface {
	table(ctx context.Context, database, name string) (reconcile.Table, error)
	partitionNames(ctx context.Context, table reconcile.Table, values []string) ([]string, error)
	locations(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error)
	descriptors(ctx context.Context, table reconcile.Table, names []string) (map[string]reconcile.Descriptor, error)
	databases(ctx context.Context) ([]string, error)
	tables(ctx context.Context, database string) ([]string, error)
}

type changer interface {
	add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error)
	drop(ctx context.Context, table reconcile.Table, names []string) ([]string, error)
	// relocate takes the moves by name.
	relocate(ctx context.Context, table reconcile.Table, moves map[string]reconcile.Change) error
	copy(ctx context.Context, table reconcile.Table, from, to string) error
}

type service interface {
	endpoint() Endpoint
	databases(ctx context.Context) ([]string, error)
	close()
}

// Endpoint describes a service in use. It holds no secret.
type Endpoint struct {
	// Service is "metastore" or "hiveserver".
	Service   string
	Addresses []string
	// Identity is who we say we are.
	Identity string
	// Security names the authentication and transport, such as "Kerberos, TLS".
	Security string
}

// New checks the settings and returns a Catalog that connects when first used.
func New(config Config) (*Catalog, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	site, err := sitefiles.Load(config.ConfDirs)
	if err != nil {
		return nil, err
	}
	catalog := &Catalog{nullName: site.Get("metastore.default.partition.name", "hive.exec.default.partition.name")}
	credentials := newCredentials(config)
	limits := pool.Options{
		Classify: wire.Classify, Timeout: config.Timeout, MaxIdle: maxIdle, SlowAfter: pool.SlowAfter,
		Sessions: config.Connections, Rate: throttle.NewLimiter(config.RateLimit),
	}
	if len(config.URIs) > 0 || config.HiveServer == "" {
		thrift, err := newThriftCatalog(config, site, credentials, limits)
		if err != nil {
			return nil, err
		}
		catalog.reader, catalog.changer, catalog.services = thrift, thrift, []service{thrift}
		catalog.addresses = addressesOf("metastore", thrift.addresses, thrift.namespace, thrift.catalog)
	}
	if config.HiveServer != "" {
		sql, err := newSQLCatalog(config, site, credentials, limits)
		if err != nil {
			return nil, err
		}
		if catalog.reader == nil {
			catalog.reader = sql
			catalog.addresses = addressesOf("hiveserver", sql.url.Addresses, sql.url.Namespace, sql.catalog)
		}
		sql.names = catalog.reader
		catalog.changer, catalog.sql, catalog.services = sql, sql, append(catalog.services, sql)
	}
	return catalog, nil
}

// Table implements reconcile.Catalog.
func (c *Catalog) Table(ctx context.Context, name string) (reconcile.Table, error) {
	database, table, _ := strings.Cut(strings.ToLower(name), ".")
	if database == "" || table == "" || strings.Contains(table, ".") {
		return reconcile.Table{}, fmt.Errorf("%w: %q (write db.table)", reconcile.ErrNoSuchTable, name)
	}
	result, err := c.reader.table(ctx, database, table)
	if err != nil {
		return reconcile.Table{}, err
	}
	if c.nullName != partition.Null {
		result.NullName = c.nullName
	}
	if c.sql != nil {
		result = hiveql.ChangedBySQL(result)
	}
	return result, nil
}

// PartitionNames implements reconcile.Catalog.
func (c *Catalog) PartitionNames(ctx context.Context, table reconcile.Table, values []string) ([]string, error) {
	if len(table.Keys) == 0 {
		return nil, nil
	}
	return c.reader.partitionNames(ctx, table, values)
}

// Locations implements reconcile.Catalog. Where changes go by SQL, a name that is
// not registered stands for its one other spelling, as it does in Add and Drop.
func (c *Catalog) Locations(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	if len(names) == 0 {
		return map[string]string{}, nil
	}
	locations, err := c.reader.locations(ctx, table, names)
	if c.sql != nil && err == nil {
		err = c.sql.locateRespelled(ctx, table, names, locations)
	}
	if err != nil {
		return nil, err
	}
	return locations, nil
}

// Add implements reconcile.Catalog.
func (c *Catalog) Add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	rejections := reconcile.Rejections{}
	for _, p := range partitions {
		if len(p.Values) != len(table.Keys) || slices.Contains(p.Values, "") || p.Location == "" {
			rejections[p.Name] = errors.New("it needs a location and a value for each key")
		}
		if p.Descriptor != nil && c.sql != nil {
			rejections[p.Name] = errors.New("SQL cannot give it back its format and parameters; " + hiveql.UseMetastore)
		}
		// The server would register, and create, a directory of another name.
		if !utf8.ValidString(p.Name) || !utf8.ValidString(p.Location) {
			rejections[p.Name] = fmt.Errorf("%q is not UTF-8 (rename the directory)", p.Location)
		}
	}
	if len(rejections) > 0 {
		return nil, rejections
	}
	return c.changer.add(ctx, table, partitions)
}

// Drop implements reconcile.Catalog. By SQL it refuses a table whose data a drop would delete.
func (c *Catalog) Drop(ctx context.Context, table reconcile.Table, names []string) error {
	_, err := c.DropAndReport(ctx, table, names)
	return err
}

// DropAndReport implements reconcile.DropReporter. SQL cannot tell its own drops from those made at the same moment.
func (c *Catalog) DropAndReport(ctx context.Context, table reconcile.Table, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return c.changer.drop(ctx, table, names)
}

// CheckDrops implements reconcile.DropChecker. Only SQL declines any.
func (c *Catalog) CheckDrops(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	if c.sql == nil || len(names) == 0 {
		return nil, nil
	}
	return hiveql.CheckDrops(ctx, c, table, names)
}

// CheckMoves implements reconcile.MoveChecker. Only SQL declines any.
func (c *Catalog) CheckMoves(ctx context.Context, table reconcile.Table, moves []reconcile.Change) (map[string]string, error) {
	if c.sql == nil || len(moves) == 0 {
		return nil, nil
	}
	return hiveql.CheckMoves(ctx, c, table, moves)
}

// Databases lists the databases, sorted and in lower case.
func (c *Catalog) Databases(ctx context.Context) ([]string, error) {
	return sortedLower(c.reader.databases(ctx))
}

// Tables lists the bare names of a database's tables and views, sorted and in
// lower case. A database that does not exist has none.
func (c *Catalog) Tables(ctx context.Context, database string) ([]string, error) {
	return sortedLower(c.reader.tables(ctx, strings.ToLower(database)))
}

func sortedLower(names []string, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Endpoints describes the services in use, without connecting to them.
func (c *Catalog) Endpoints() []Endpoint {
	endpoints := make([]Endpoint, len(c.services))
	for i, service := range c.services {
		endpoints[i] = service.endpoint()
		endpoints[i].Addresses = slices.Clone(endpoints[i].Addresses)
	}
	return endpoints
}

// Ping checks that every service in use answers and accepts our identity.
func (c *Catalog) Ping(ctx context.Context) error {
	for _, service := range c.services {
		if _, err := service.databases(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close ends all sessions. Calls after it fail.
func (c *Catalog) Close() error {
	for _, service := range c.services {
		service.close()
	}
	return nil
}
