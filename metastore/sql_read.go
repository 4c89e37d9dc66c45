package metastore

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/hs2"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// sqlCatalog speaks SQL to HiveServer2 or Spark's Thrift Server. It goes by the
// shape of each result, not by what the engine calls itself.
type sqlCatalog struct {
	*sqlDialer
	pool *pool.Pool[*hs2.Session]
	// names is where a change looks up what is registered: the metastore, if there is one.
	names reader
}

func newSQLCatalog(config Config, site *sitefiles.Site, credentials credentials, limits pool.Options) (*sqlCatalog, error) {
	dialer, err := newSQLDialer(config, site, credentials)
	if err != nil {
		return nil, err
	}
	limits.Service = "HiveServer2 at"
	return &sqlCatalog{sqlDialer: dialer, pool: pool.New(limits, dialer.servers)}, nil
}

var missingTablePattern = regexp.MustCompile(`^(SemanticException )?\[Error (10001|10072)\]|^(\S+Exception: )?(\[(TABLE_OR_VIEW|SCHEMA)_NOT_FOUND\]|Table or view (\S+ )?not found|Database '\S+' not found)`)

func sqlError(err error) error {
	if failed, ok := errors.AsType[*hs2.Error](err); ok {
		return &serverError{message: err.Error(), missing: missingTablePattern.MatchString(failed.Message)}
	}
	return err
}

func (c *sqlCatalog) query(ctx context.Context, statement string) (rows [][]string, err error) {
	err = c.pool.Read(ctx, func(session *hs2.Session) (err error) {
		rows, err = session.Query(ctx, statement)
		return err
	})
	return rows, sqlError(err)
}

// queryTable runs "verb table clause".
func (c *sqlCatalog) queryTable(ctx context.Context, verb, table, clause string) ([][]string, error) {
	quoted, err := hiveql.Table(table)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", reconcile.ErrNoSuchTable, err)
	}
	return c.query(ctx, strings.TrimSpace(verb+" "+quoted+" "+clause))
}

func (c *sqlCatalog) table(ctx context.Context, database, name string) (reconcile.Table, error) {
	name = database + "." + name
	rows, err := c.queryTable(ctx, "DESCRIBE FORMATTED", name, "")
	if err != nil {
		return reconcile.Table{}, readError(name, err)
	}
	description := parseDescription(rows)
	if !description.listsProperties() {
		if rows, err = c.queryTable(ctx, "SHOW TBLPROPERTIES", name, ""); err != nil {
			return reconcile.Table{}, readError(name, err)
		}
		description.addProperties(rows)
	}
	table := description.table(name)
	table.Traits = reconcile.CatalogTraits{DearLookups: true, BlindToSpelling: true, DescribesFormatOnly: true}
	if table.Location, err = c.plainLocation(ctx, description, tableSection); err != nil {
		return reconcile.Table{}, err
	}
	if description.damaged || table.Type == "" || table.Location == "" && description.location(tableSection) != "" {
		return reconcile.Table{}, fmt.Errorf("cannot read %s: DESCRIBE FORMATTED leaves its type or location in doubt (add --metastore)", name)
	}
	return table, nil
}

func (c *sqlCatalog) partitionNames(ctx context.Context, table reconcile.Table, values []string) ([]string, error) {
	rows, err := c.queryTable(ctx, "SHOW PARTITIONS", table.Name, partialSpec(table, values))
	if err != nil {
		return nil, readError(table.Name, err)
	}
	return column(rows, 0), nil
}

// partialSpec narrows SHOW PARTITIONS by string keys.
func partialSpec(table reconcile.Table, values []string) string {
	var keys, given []string
	for i, value := range serverFilter(table, values) {
		if value != "" && value != partition.Null && isString(table.Keys[i]) {
			keys, given = append(keys, table.Keys[i].Name), append(given, value)
		}
	}
	spec, _ := hiveql.Spec(partition.Name(keys, given)) // With no spec, all are listed.
	return spec
}

func column(rows [][]string, index int) []string {
	cells := make([]string, 0, len(rows))
	for _, row := range rows {
		if index < len(row) {
			cells = append(cells, row[index])
		}
	}
	return cells
}

func (c *sqlCatalog) databases(ctx context.Context) ([]string, error) {
	rows, err := c.query(ctx, "SHOW DATABASES")
	return column(rows, 0), readError("the list of databases", err)
}

func (c *sqlCatalog) tables(ctx context.Context, database string) ([]string, error) {
	quoted, err := hiveql.Identifier(database)
	if err != nil {
		return nil, err
	}
	rows, err := c.query(ctx, "SHOW TABLES IN "+quoted)
	if isMissing(err) {
		return nil, nil
	}
	if len(rows) == 0 || len(rows[0]) == 1 {
		return column(rows, 0), readError("the tables of "+database, err)
	}
	// Spark gives the database first, which temporary views lack.
	return column(slices.DeleteFunc(rows, func(row []string) bool { return len(row) == 0 || row[0] == "" }), 1), nil
}

func (c *sqlCatalog) close() { c.pool.Close() }
