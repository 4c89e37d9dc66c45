package hdfsscan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const defaultPort = "8020"

// place is a location with every alias resolved. The local file system has no service.
type place struct{ service, path string }

func (p place) String() string {
	if p.service == "" {
		return "file:" + p.path
	}
	return "hdfs://" + p.service + strings.TrimSuffix(p.path, "/")
}

// service is one namespace and the NameNodes that take turns at serving it.
type service struct {
	name      string
	addresses []string
	// resolveNeeded says that each address is a name in DNS for several NameNodes.
	resolveNeeded bool
	// unknown is set for a bare host, and says what it means if the host does not exist.
	unknown error
}

// resolver turns locations into places, by the site files alone.
type resolver struct {
	defaultFS string
	services  map[string]service // by canonical name
	aliases   map[string]string  // lower-case name service or plainAddress, to canonical name
	declared  []string
	mounts    mountTables
}

func newResolver(site *sitefiles.Site) *resolver {
	r := &resolver{
		defaultFS: site.Get("fs.defaultFS", "fs.default.name"),
		services:  map[string]service{},
		aliases:   map[string]string{},
		mounts:    readMountTables(site),
	}
	if r.defaultFS != "" && !strings.Contains(r.defaultFS, "/") {
		r.defaultFS = "hdfs://" + r.defaultFS // the old form, host:port
	}
	r.declared = slices.Concat(site.List("dfs.nameservices"), slices.Collect(maps.Keys(site.WithPrefix("dfs.ha.namenodes."))))
	slices.Sort(r.declared)
	r.declared = slices.Compact(r.declared)
	for _, name := range r.declared {
		r.declare(name, site)
	}
	// The default file system keeps the spelling that the site gives it.
	if address, err := hostAndPort(parseURI(r.defaultFS).authority); err == nil && address != plainAddress(address) {
		r.addAlias(address, address)
	}
	return r
}

func (r *resolver) declare(name string, site *sitefiles.Site) {
	const key = "dfs.namenode.rpc-address."
	s := service{name: name, resolveNeeded: site.Bool("dfs.client.failover.resolve-needed." + name)}
	for _, id := range site.List("dfs.ha.namenodes." + name) {
		if address, err := hostAndPort(site.Get(key + name + "." + id)); err == nil {
			s.addresses = append(s.addresses, address)
		}
	}
	// Without HA, other clients know the name service only by its address.
	if address, err := hostAndPort(site.Get(key + name)); err == nil && len(s.addresses) == 0 {
		s = service{name: address, addresses: []string{address}}
	}
	r.services[s.name] = s
	r.aliases[strings.ToLower(name)] = s.name
	for _, address := range s.addresses {
		r.addAlias(address, s.name)
	}
}

func (r *resolver) addAlias(address, name string) {
	key := plainAddress(address)
	r.aliases[key] = cmp.Or(r.aliases[key], name)
}

// plainAddress gives one spelling to the addresses that are the same whatever DNS says.
func plainAddress(address string) string {
	host, port, _ := net.SplitHostPort(address)
	host = strings.TrimSuffix(host, ".")
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	}
	return net.JoinHostPort(host, port)
}

// service returns the service of a canonical name.
func (r *resolver) service(name string) service {
	if s, ok := r.services[name]; ok {
		return s
	}
	host, _, _ := net.SplitHostPort(name)
	return service{name: name, addresses: []string{name}, unknown: fmt.Errorf(
		"%q is neither a host nor a name service in the site files (they have: %s): point HADOOP_CONF_DIR at files that define it",
		host, cmp.Or(strings.Join(r.declared, ", "), "none"))}
}

func (r *resolver) resolve(text string) (place, error) {
	u, err := r.qualify(text)
	if err == nil && r.mounts.cover(u) {
		u, err = r.followMount(u)
	}
	switch {
	case err != nil:
		return place{}, err
	case u.scheme == "hdfs":
		name, err := r.serviceName(u.authority)
		return place{name, u.path}, err
	case u.scheme != "file":
		return place{}, fmt.Errorf("%w %s: only hdfs, viewfs and file can be read", reconcile.ErrUnsupportedStorage, u.scheme)
	case u.authority != "" && !strings.EqualFold(u.authority, "localhost"):
		return place{}, fmt.Errorf("%w: a file location on the host %q; a local one is written file:/path", reconcile.ErrUnsupportedStorage, u.authority)
	}
	return place{path: u.path}, nil
}

func (r *resolver) followMount(u uri) (uri, error) {
	target, err := r.mounts.target(u)
	if err != nil {
		return u, err
	}
	return r.qualify(target)
}

// qualify fills in what a location leaves to the default file system.
func (r *resolver) qualify(text string) (uri, error) {
	u := parseURI(text)
	if !path.IsAbs(u.path) {
		return u, errors.New("the location is not absolute: write it as hdfs://name/path or file:/path")
	}
	if u.scheme != "" && u.authority != "" {
		return u, nil
	}
	fallback := parseURI(r.defaultFS)
	u.scheme = cmp.Or(u.scheme, fallback.scheme)
	// Hadoop would take the local disk, where every partition would seem to be gone.
	if u.scheme == "" {
		return u, errors.New("the location names no file system, and no site file sets fs.defaultFS: set HADOOP_CONF_DIR, or write hdfs://name/path or file:/path")
	}
	if u.scheme == fallback.scheme {
		u.authority = cmp.Or(u.authority, fallback.authority)
	}
	return u, nil
}

func (r *resolver) serviceName(authority string) (string, error) {
	if authority == "" {
		return "", errors.New("the location names no NameNode, and fs.defaultFS in the site files is not on HDFS: set HADOOP_CONF_DIR")
	}
	if s := r.services[authority]; len(s.addresses) > 0 {
		return authority, nil
	}
	address, err := hostAndPort(authority)
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(address)
	address = plainAddress(address)
	name := r.aliases[address]
	// Hadoop ignores a port after the name of an HA service.
	if logical := r.aliases[host]; name == "" && (port == defaultPort || !strings.Contains(logical, ":")) {
		name = logical
	}
	if s, declared := r.services[name]; declared && len(s.addresses) == 0 {
		return "", fmt.Errorf("the site files give no NameNode for the name service %s: set dfs.ha.namenodes.%[1]s and dfs.namenode.rpc-address.%[1]s.<id>", name)
	}
	return cmp.Or(name, address), nil
}

func hostAndPort(authority string) (string, error) {
	authority = strings.ToLower(strings.TrimPrefix(authority, "hdfs://"))
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	host, port := authority, ""
	if i := strings.LastIndexByte(authority, ':'); i > strings.LastIndexByte(authority, ']') {
		host, port = authority[:i], authority[i+1:]
	}
	host = strings.Trim(host, "[]")
	number, err := strconv.ParseUint(cmp.Or(port, defaultPort), 10, 16)
	if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "[]/${} ") {
		return "", fmt.Errorf("%q is not a host with an optional port", authority)
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

// uri is a Hadoop path in parts. Unlike in a URL, '%', '?' and '#' are plain text.
type uri struct{ scheme, authority, path string }

// parseURI gives a relative location no path.
func parseURI(text string) uri {
	if strings.HasPrefix(text, "//") {
		text = ":" + text
	}
	fileSystem, rest := location.Split(text)
	scheme, authority, hasAuthority := strings.Cut(fileSystem, "://")
	if !hasAuthority && (rest == "" || scheme != "" && !strings.HasSuffix(scheme, ":")) {
		return uri{}
	}
	return uri{strings.ToLower(strings.TrimSuffix(scheme, ":")), authority, path.Clean("/" + rest)}
}
