package metastore

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/digest"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/zookeeper"
)

// defaultCatalog is the only one that a server from before Hive 3 has.
const defaultCatalog = "hive"

// thriftSession is a connection to one metastore.
type thriftSession struct {
	*wire.Conn
	api *hms.ThriftHiveMetastoreClient
	// legacy says that the server is older than 2.3. Servers may differ during an upgrade.
	legacy bool
	// catalog is nil for the server's default.
	catalog *string
	// stores holds the risks that its database has been seen to take.
	stores map[risk]bool
}

// in names a database in our catalog, for the calls that have no field for one.
func (s *thriftSession) in(database string) string {
	if s.catalog == nil {
		return database
	}
	return "@" + *s.catalog + "#" + database
}

func (d *thriftDialer) servers(ctx context.Context) ([]pool.Server[*thriftSession], error) {
	addresses, err := d.findAddresses(ctx)
	servers := make([]pool.Server[*thriftSession], len(addresses))
	for i, address := range addresses {
		servers[i].Address = address
		servers[i].Open = func(ctx context.Context) (*thriftSession, error) {
			session, err := d.open(ctx, address)
			err = ifShunned(err, "check that its TLS, authentication and transport settings are the ones in use")
			return session, d.site.Explain(sitefiles.Metastore, err)
		}
	}
	return servers, err
}

func (d *thriftDialer) findAddresses(ctx context.Context) (addresses []string, err error) {
	if d.namespace == "" {
		return d.addresses, nil
	}
	entries, err := zookeeper.Read(ctx, d.addresses, d.namespace, d.options.ConnectTimeout())
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if address, err := wire.ParseAddress(entry, 0); err == nil {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		// The only server may be restarting.
		return nil, fmt.Errorf("%w: ZooKeeper lists no metastore under %s (check metastore.zookeeper.namespace, and that a server is running)", wire.ErrConnection, d.namespace)
	}
	return addresses, nil
}

func (d *thriftDialer) open(ctx context.Context, address string) (*thriftSession, error) {
	session, err := d.logIn(ctx, address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := wire.WithTimeout(ctx, d.options.ConnectTimeout())
	defer cancel()
	if d.principal == "" {
		_, err = session.api.SetUgi(ctx, d.user, nil)
	}
	if unknownMethod(err) {
		err = fmt.Errorf("%w: it is not a metastore (give HiveServer2 with --hiveserver)", wire.ErrMismatch)
	}
	if err == nil && d.catalog != "" {
		err = session.useCatalog(ctx, d.catalog)
	}
	if err != nil {
		session.Close()
		return nil, thriftError(err)
	}
	return session, nil
}

func (d *thriftDialer) logIn(ctx context.Context, address string) (*thriftSession, error) {
	switch {
	case d.password != "":
		return d.dial(ctx, address, wire.Plain(d.user, d.password, "unset metastore.client.auth.mode"))
	case d.principal == "":
		return d.dial(ctx, address, nil)
	}
	session, err := d.dial(ctx, address, d.credentials.to(d.principal, address, d.protection))
	if err != nil || d.proxy == "" {
		return session, err
	}
	defer session.Close()
	return d.logInAsProxy(ctx, address, session)
}

// logInAsProxy has our own session fetch a token for the other user, since the metastore has no other way to act for one.
func (d *thriftDialer) logInAsProxy(ctx context.Context, address string, own *thriftSession) (*thriftSession, error) {
	token, err := own.api.GetDelegationToken(ctx, d.proxy, d.proxy)
	if refusal, ok := errors.AsType[declaredException](err); ok {
		return nil, fmt.Errorf("%w: it does not let us act for HADOOP_PROXY_USER=%s: %s (see hadoop.proxyuser.* on the server)",
			wire.ErrLogin, d.proxy, oneLine(refusal.GetMessage()))
	}
	if err != nil {
		return nil, err
	}
	mechanism, err := digest.ForToken(token, d.protection.String())
	if err != nil {
		return nil, err
	}
	session, err := d.dial(ctx, address, mechanism)
	if err == nil {
		// The session outlives its token, which the server would otherwise keep for a week.
		_ = session.api.CancelDelegationToken(ctx, token)
	}
	return session, err
}

func (d *thriftDialer) dial(ctx context.Context, address string, login wire.Mechanism) (*thriftSession, error) {
	options := d.options
	options.Address, options.SASL = address, login
	conn, err := wire.Dial(ctx, options)
	if err != nil {
		return nil, err
	}
	return &thriftSession{Conn: conn, api: hms.NewThriftHiveMetastoreClient(conn), stores: map[risk]bool{}}, nil
}

// useCatalog checks the name, since in a catalog that does not exist every table would pass for dropped.
func (s *thriftSession) useCatalog(ctx context.Context, name string) error {
	_, err := s.api.GetCatalog(ctx, &hms.GetCatalogRequest{Name: name})
	switch {
	case unknownMethod(err) && name == defaultCatalog:
		return nil
	case unknownMethod(err), errors.As(err, new(*hms.NoSuchObjectException)):
		return fmt.Errorf("%w: it has no catalog %q (check metastore.catalog.default)", wire.ErrMismatch, name)
	}
	s.catalog = &name
	return err
}

func unknownMethod(err error) bool {
	exception, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && exception.TypeId() == thrift.UNKNOWN_METHOD
}
