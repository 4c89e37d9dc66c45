package jdbc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"path"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
)

const maxZooKeeperReply = 4 << 20

// Server is a HiveServer2 and the settings to reach it with.
type Server struct {
	Address  string
	Settings Settings
}

// Servers returns the URL's own hosts, or those that ZooKeeper lists now, in random order.
func (u *URL) Servers(ctx context.Context, timeout time.Duration) ([]Server, error) {
	var servers []Server
	if u.Namespace == "" {
		for _, address := range u.Addresses {
			servers = append(servers, Server{address, u.Settings})
		}
		return servers, nil
	}
	entries, err := u.askAnyZooKeeper(ctx, timeout)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if server, ok := parseEntry(entry, u.Settings); ok {
			servers = append(servers, server)
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("ZooKeeper lists no HiveServer2 under %s (check zooKeeperNamespace, and that a server is running)", u.Namespace)
	}
	rand.Shuffle(len(servers), func(i, j int) { servers[i], servers[j] = servers[j], servers[i] })
	return servers, nil
}

// askAnyZooKeeper tries them singly, because the client gives up on the whole
// list if one name does not resolve.
func (u *URL) askAnyZooKeeper(ctx context.Context, timeout time.Duration) (entries []string, err error) {
	for _, address := range u.Addresses {
		entries, err = askZooKeeper(ctx, address, u.Namespace, timeout)
		switch {
		case err == nil || errors.Is(err, zk.ErrNoNode):
			return entries, nil
		case errors.Is(err, zk.ErrNoAuth):
			return nil, fmt.Errorf("ZooKeeper does not let everyone read %s (name the HiveServer2 hosts in the JDBC URL instead)", u.Namespace)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
	}
	return nil, fmt.Errorf("cannot ask ZooKeeper at %s: %w: %w", strings.Join(u.Addresses, ","), wire.ErrConnection, err)
}

func askZooKeeper(ctx context.Context, address, namespace string, timeout time.Duration) ([]string, error) {
	ctx, cancel := wire.WithTimeout(ctx, timeout)
	defer cancel()
	dial := func(network, address string, _ time.Duration) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}
	conn, _, err := zk.Connect([]string{address}, max(timeout, time.Second), zk.WithDialer(dial),
		zk.WithLogger(log.New(io.Discard, "", 0)), zk.WithMaxBufferSize(maxZooKeeperReply))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	entries, err := readEntries(conn, namespace)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return entries, err
}

func readEntries(conn *zk.Conn, namespace string) ([]string, error) {
	children, _, err := conn.Children(namespace)
	if err != nil {
		return nil, err
	}
	var entries []string
	for _, child := range children {
		data, _, err := conn.Get(path.Join(namespace, child))
		if err != nil && !errors.Is(err, zk.ErrNoNode) { // A server may have just left.
			return nil, err
		}
		entries = append(entries, string(data))
	}
	return entries, nil
}

// parseEntry reads what a server publishes: "host:port", or its configuration,
// which fills in the settings that the URL leaves out.
func parseEntry(entry string, given Settings) (Server, bool) {
	if !strings.Contains(entry, "=") {
		address, err := wire.ParseAddress(entry, 10000)
		return Server{address, given}, err == nil && strings.Contains(entry, ":")
	}
	pairs, err := parsePairs(entry)
	if err != nil {
		return Server{}, false
	}
	published := Settings(pairs.WithPrefix("hive.server2."))
	settings := maps.Clone(given)
	settings.setDefault("transportMode", published.Get("transport.mode"))
	settings.setDefault("httpPath", published.Get("thrift.http.path"))
	settings.setDefault("ssl", published.Get("use.SSL"))
	settings.setDefault("saslQop", published.Get("thrift.sasl.qop"))
	if published.Is("authentication", "NOSASL") && given.Get("principal") == "" {
		settings.setDefault("auth", "noSasl")
	}
	if strings.Contains(strings.ToUpper(published.Get("authentication")), "KERBEROS") && (given.Get("auth") == "" || given.Is("auth", "kerberos")) {
		settings.setDefault("principal", published.Get("authentication.kerberos.principal"))
	}
	port := published.Get("thrift.port")
	if settings.Is("transportMode", "http") {
		port = published.Get("thrift.http.port")
	}
	address, err := wire.ParseAddress(net.JoinHostPort(published.Get("thrift.bind.host"), port), 0)
	return Server{address, settings}, err == nil
}
