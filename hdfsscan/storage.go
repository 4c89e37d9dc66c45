// Package hdfsscan lists directories on HDFS and on the local file system, many at a time, and reads parts of files.
package hdfsscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	defaultTimeout     = time.Minute
	defaultConnections = 8
)

// Config says how to reach the file systems. Every field is optional.
type Config struct {
	// ConfDirs hold the site files. The default is the usual places.
	ConfDirs []string
	// User is who we are without Kerberos. The default is $HADOOP_USER_NAME, or this process's user.
	User string
	// Keytab and Principal are who we are with Kerberos. The default is the ticket cache.
	Keytab, Principal string
	// Timeout bounds each call, and the wait for a failover. The default is one minute.
	Timeout time.Duration
	// Connections bounds the connections to each name service. The default is 8.
	Connections int
	// RateLimit bounds the calls a second to all NameNodes together, and each then lists one directory. Zero means no limit.
	RateLimit float64
}

// Storage is a reconcile.Storage for hdfs:, viewfs: and file: locations.
type Storage struct {
	names       *resolver
	dialer      *dialer
	explain     func(error) error
	connections int
	umask       uint64

	mu       sync.Mutex
	clusters map[string]*cluster
	closed   bool
}

var (
	_ reconcile.Storage        = (*Storage)(nil)
	_ reconcile.ContentsWalker = (*Storage)(nil)
	_ reconcile.FileReader     = (*Storage)(nil)
)

// fileSystem is a cluster or the local disk. Paths are absolute and clean.
type fileSystem interface {
	stat(ctx context.Context, path string) (reconcile.Entry, error)
	createEmpty(ctx context.Context, path string) error
	readRange(ctx context.Context, path string, offset int64, length int) (data []byte, size int64, err error)
}

// New reads the site files. It connects to a server only when a location needs it.
func New(config Config) (*Storage, error) {
	site, err := sitefiles.Load(config.ConfDirs)
	if err != nil {
		return nil, err
	}
	return newStorage(config, site)
}

func newStorage(config Config, site *sitefiles.Site) (*Storage, error) {
	if config.Timeout < 0 || config.Connections < 0 || config.RateLimit < 0 {
		return nil, errors.New("the time-out, connections and rate limit for HDFS must not be negative")
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	dialer, err := newDialer(config, site, new(net.Dialer).DialContext)
	if err != nil {
		return nil, err
	}
	umask, err := parseUmask(site.Get("fs.permissions.umask-mode"))
	if err != nil {
		return nil, err
	}
	return &Storage{
		names:       newResolver(site),
		dialer:      dialer,
		explain:     explainer(site),
		connections: cmp.Or(config.Connections, defaultConnections),
		umask:       umask,
		clusters:    map[string]*cluster{},
	}, nil
}

// Canonical spells a location as hdfs://service/path, hdfs://host:port/path or
// file:/path. A viewfs location becomes its mount's target, and "/" is the root of fs.defaultFS.
func (s *Storage) Canonical(location string) (string, error) {
	p, err := s.names.resolve(location)
	if err != nil {
		return "", fmt.Errorf("%s: %w", location, s.explain(err))
	}
	return p.String(), nil
}

// Stat implements reconcile.Storage.
func (s *Storage) Stat(ctx context.Context, location string) (entry reconcile.Entry, err error) {
	system, path, err := s.open(ctx, location)
	if err == nil {
		entry, err = system.stat(ctx, path)
	}
	return entry, about("stat", location, err)
}

// CreateEmpty implements reconcile.Storage.
func (s *Storage) CreateEmpty(ctx context.Context, location string) error {
	system, path, err := s.open(ctx, location)
	if err == nil {
		err = system.createEmpty(ctx, path)
	}
	return about("create", location, err)
}

// User returns the name that HDFS knows us by. That is $HADOOP_PROXY_USER if it is set. With Kerberos it logs in.
func (s *Storage) User(ctx context.Context) (string, error) {
	name, err := s.dialer.identity(ctx)
	return cmp.Or(s.dialer.proxy, name), s.explain(err)
}

// Security names the authentication in use: "Kerberos" or "no authentication".
// Ask it after a call, since a NameNode may turn out not to offer Kerberos.
func (s *Storage) Security() string {
	if s.dialer.login == nil || s.dialer.fellBack.Load() {
		return "no authentication"
	}
	return "Kerberos"
}

// Close closes the connections, those in use as soon as their calls end.
func (s *Storage) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, c := range s.clusters {
		c.close()
	}
	return nil
}

func (s *Storage) open(ctx context.Context, location string) (fileSystem, string, error) {
	p, err := s.names.resolve(location)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, "", err
	}
	if p.service == "" {
		return local{}, p.path, nil
	}
	return s.cluster(p.service), p.path, nil
}

func (s *Storage) cluster(service string) *cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.clusters[service]
	if c == nil {
		c = s.newCluster(service)
		s.clusters[service] = c
	}
	if s.closed {
		c.close()
	}
	return c
}

func about(operation, location string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: operation, Path: location, Err: err}
}
