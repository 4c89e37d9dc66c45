package testcluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// MetastoreClient is the metastore's generated Thrift client.
type MetastoreClient = hms.ThriftHiveMetastoreClient

func thriftConfiguration() *thrift.TConfiguration {
	return &thrift.TConfiguration{ConnectTimeout: time.Minute, SocketTimeout: 5 * time.Minute, MaxMessageSize: 1 << 30}
}

// A connection has told the metastore that it is User.
type connection struct {
	client    *MetastoreClient
	transport thrift.TTransport
}

func (c connection) close() { _ = c.transport.Close() }

// WithMetastore calls use on a connection, as User, and fails the test if it returns an error.
func (c *Cluster) WithMetastore(t T, use func(context.Context, *MetastoreClient) error) {
	t.Helper()
	must(t, c.withMetastore(context.Background(), use))
}

// withMetastore keeps the connection until Close. For each new one, Hive 2 parses all of Hadoop's settings twice.
func (c *Cluster) withMetastore(ctx context.Context, use func(context.Context, *MetastoreClient) error) error {
	conn, err := c.connect(ctx)
	if err != nil {
		return fmt.Errorf("connect to the metastore: %w", err)
	}
	if err := use(ctx, conn.client); err != nil {
		conn.close()
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, conn)
	return nil
}

func (c *Cluster) connect(ctx context.Context) (connection, error) {
	if conn, found := c.takeIdle(); found {
		// A test may have restarted the metastore.
		if _, err := conn.client.GetStatus(ctx); err == nil {
			return conn, nil
		}
		conn.close()
	}
	transport, err := c.dialMetastore(ctx)
	if err != nil {
		return connection{}, err
	}
	protocol := thrift.NewTBinaryProtocolConf(transport, thriftConfiguration())
	conn := connection{hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol)), transport}
	c.onClose(conn.close)
	_, err = conn.client.SetUgi(ctx, User, []string{User})
	return conn, err
}

func (c *Cluster) takeIdle() (conn connection, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return connection{}, false
	}
	conn, c.idle = c.idle[0], c.idle[1:]
	return conn, true
}

func (c *Cluster) dialMetastore(ctx context.Context) (thrift.TTransport, error) {
	if c.DialMetastore != nil {
		return c.DialMetastore(ctx)
	}
	transport := thrift.NewTBufferedTransport(thrift.NewTSocketConf(c.MetastoreAddr, thriftConfiguration()), 64<<10)
	return transport, transport.Open()
}

// getTable uses whichever of the two calls the server has.
func getTable(ctx context.Context, client *MetastoreClient, db, name string) (*hms.Table, error) {
	request := hms.NewGetTableRequest()
	request.DbName, request.TblName = db, name
	request.Capabilities = &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}}
	result, err := client.GetTableReq(ctx, request)
	if unknownMethod(err) {
		return client.GetTable(ctx, db, name)
	}
	if err != nil {
		return nil, err
	}
	return result.Table, nil
}

// createTable claims to handle transactional tables, on the servers that ask.
func createTable(ctx context.Context, client *MetastoreClient, table *hms.Table) error {
	if table.Parameters["transactional"] == "true" {
		request := hms.NewCreateTableRequest()
		request.Table, request.ProcessorCapabilities = table, []string{"HIVEFULLACIDWRITE", "HIVEMANAGEDINSERTWRITE"}
		if err := client.CreateTableReq(ctx, request); !unknownMethod(err) {
			return err
		}
	}
	return client.CreateTable(ctx, table)
}

func unknownMethod(err error) bool {
	app, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && app.TypeId() == thrift.UNKNOWN_METHOD
}
