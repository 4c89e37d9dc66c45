package hdfsscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/hadoopuser"
	"github.com/hivereconcile/hive-reconcile/internal/client/kerberos"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

// connectTimeout keeps a NameNode whose machine is off from delaying the move to the next.
const connectTimeout = 10 * time.Second

type connectFunc func(ctx context.Context, network, address string) (net.Conn, error)

// dialer makes authenticated clients.
type dialer struct {
	connect connectFunc
	lookup  func(ctx context.Context, host string) ([]string, error)
	limiter *throttle.Limiter
	timeout time.Duration
	user    string
	proxy   string // whom we act for, if anyone

	login       *kerberos.Login // nil without Kerberos
	protection  kerberos.Protection
	pattern     string
	mayFallBack bool
	fellBack    atomic.Bool

	dataNodesByName bool
	// transferProtection is asked only by a read, so that a bad value stops nothing else.
	transferProtection func() (string, error)
}

func newDialer(config Config, site *sitefiles.Site, connect connectFunc) (*dialer, error) {
	d := &dialer{
		connect: connect, lookup: net.DefaultResolver.LookupHost, limiter: throttle.NewLimiter(config.RateLimit), timeout: config.Timeout,
		user: cmp.Or(config.User, hadoopuser.Default()), proxy: hadoopuser.Proxy(),
		dataNodesByName:    site.Bool("dfs.client.use.datanode.hostname"),
		transferProtection: func() (string, error) { return weakestProtection(site) },
	}
	method := site.Get("hadoop.security.authentication")
	implied := method == "" && (config.Keytab != "" || config.Principal != "")
	if !implied && !strings.EqualFold(method, "kerberos") {
		return d, nil
	}
	d.login = kerberos.New(kerberos.Config{Keytab: config.Keytab, Principal: config.Principal, Timeout: config.Timeout})
	d.pattern = cmp.Or(site.Get("dfs.namenode.kerberos.principal.pattern"), "*")
	d.mayFallBack = implied || site.Bool("ipc.client.fallback-to-simple-auth-allowed")
	var err error
	d.protection, err = kerberos.ParseProtection(site.Get("hadoop.rpc.protection"))
	if err != nil {
		return nil, fmt.Errorf("hadoop.rpc.protection: %w", err)
	}
	return d, nil
}

func (d *dialer) identity(ctx context.Context) (string, error) {
	if d.login != nil {
		return d.login.Principal(ctx)
	}
	if d.user == "" {
		return "", errors.New("this process's user has no name: set HADOOP_USER_NAME")
	}
	return d.user, nil
}

func (d *dialer) dial(ctx context.Context, address string) (*client, error) {
	name, err := d.identity(ctx)
	if err != nil {
		return nil, unavailable{err}
	}
	c, err := d.dialAs(ctx, address, name, d.login != nil)
	fallBack := errors.Is(err, errNoKerberos) && d.mayFallBack
	d.fellBack.Store(fallBack)
	if fallBack {
		return d.dialAs(ctx, address, name[:strings.IndexAny(name, "/@")], false)
	}
	return c, err
}

func (d *dialer) dialAs(ctx context.Context, address, name string, secure bool) (*client, error) {
	bounded, cancel := context.WithTimeout(ctx, min(d.timeout, connectTimeout))
	defer cancel()
	conn, err := d.connect(bounded, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &client{address: address, wire: newWire(conn), timeout: d.timeout, limiter: d.limiter}
	err = c.bounded(ctx, func(c *client) (err error) {
		switch {
		case secure:
			err = d.authenticate(ctx, c.wire)
		case d.proxy != "":
			err = c.wire.send(proxyGreeting(name, d.proxy))
			c.wire.skip = math.MaxInt
		}
		if err == nil {
			err = c.attach(cmp.Or(d.proxy, name))
		}
		c.wire.skip = 0
		return err
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}
