package metastore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/hadoopuser"
	"github.com/hivereconcile/hive-reconcile/internal/client/kerberos"
	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/hs2"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/jdbc"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
)

const proxyUser = "hive.server2.proxy.user"

// sqlDialer holds what the JDBC URL and the settings say about HiveServer2.
type sqlDialer struct {
	url            *jdbc.URL
	user, password string
	credentials    credentials
	tls            *tls.Config
	timeout        time.Duration
	maxReply       int
	// catalog is the one that the site files name, or "".
	catalog string
}

func newSQLDialer(config Config, site *sitefiles.Site, credentials credentials) (*sqlDialer, error) {
	url, err := jdbc.Parse(config.HiveServer)
	if err != nil {
		return nil, fmt.Errorf("cannot use the JDBC URL: %w", err)
	}
	if url.Namespace == "" && url.Settings.Is("auth", "kerberos") && url.Settings.Get("principal") == "" {
		return nil, errors.New("cannot use the JDBC URL: auth=kerberos needs the server's principal, as in principal=hive/_HOST@REALM")
	}
	if proxy := hadoopuser.Proxy(); proxy != "" && url.Session[proxyUser] == "" {
		url.Session[proxyUser] = proxy
	}
	var trust *tls.Config
	// ZooKeeper may yet ask for TLS.
	if url.Settings.Is("ssl", "true") || url.Namespace != "" {
		store := trustStore{cmp.Or(config.CAFile, url.Settings.Get("sslTrustStore")), url.Settings.Get("trustStorePassword")}
		if trust, err = store.tlsConfig(); err != nil {
			return nil, err
		}
	}
	return &sqlDialer{
		url:  url,
		user: config.user(url.Settings.Get("user")),
		// Servers that check no password still refuse an empty one.
		password:    cmp.Or(config.Password, url.Settings.Get("password"), "anonymous"),
		credentials: credentials,
		tls:         trust,
		catalog:     catalogName(site),
		timeout:     config.Timeout,
		maxReply:    config.MaxReplyBytes,
	}, nil
}

func (d *sqlDialer) servers(ctx context.Context) ([]pool.Server[*hs2.Session], error) {
	found, err := d.url.Servers(ctx, wire.Options{Timeout: d.timeout}.ConnectTimeout())
	if err != nil {
		return nil, err
	}
	servers := make([]pool.Server[*hs2.Session], len(found))
	for i, server := range found {
		servers[i].Address = server.Address
		servers[i].Open = func(ctx context.Context) (*hs2.Session, error) { return d.open(ctx, server) }
	}
	return servers, nil
}

func (d *sqlDialer) open(ctx context.Context, server jdbc.Server) (*hs2.Session, error) {
	login := hs2.Login{User: d.user, Password: d.password, Configuration: d.url.Session}
	login.SendPassword = server.Settings.Is("auth", "noSasl")
	session, err := hs2.Open(ctx, login, d.timeout, d.maxReply, func(ctx context.Context) (*wire.Conn, error) {
		options, err := d.options(server)
		if err != nil {
			return nil, err
		}
		return wire.Dial(ctx, options)
	})
	if proxy := d.url.Session[proxyUser]; proxy != "" && errors.As(err, new(*hs2.Error)) {
		return nil, fmt.Errorf("%w (HADOOP_PROXY_USER or %s has us act for %s)", err, proxyUser, proxy)
	}
	if err != nil {
		return nil, ifShunned(err, "check whether the JDBC URL needs, or wrongly has, auth=noSasl, transportMode=http or ssl=true")
	}
	if err := d.checkCatalog(ctx, session); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

// checkCatalog refuses an engine that works in another catalog, where a table of the same name would be changed.
func (d *sqlDialer) checkCatalog(ctx context.Context, session *hs2.Session) error {
	if d.catalog == "" {
		return nil
	}
	rows, err := session.Query(ctx, "SET metastore.catalog.default")
	if err != nil {
		return fmt.Errorf("cannot tell its metastore.catalog.default: %w", err)
	}
	// Hive answers "key=value" or "key is undefined". Spark has two columns, and "<undefined>".
	_, theirs, _ := strings.Cut(strings.ToLower(strings.Join(slices.Concat(rows...), "=")), "=")
	if theirs == "" || theirs == "<undefined>" {
		theirs = defaultCatalog
	}
	if theirs != d.catalog {
		return fmt.Errorf("%w: it works in the catalog %q, and metastore.catalog.default in the site files is %q (use that server's site files, or leave out --hiveserver)",
			wire.ErrMismatch, theirs, d.catalog)
	}
	return nil
}

func usesKerberos(settings jdbc.Settings) bool {
	return settings.Get("principal") != "" && !settings.Is("auth", "noSasl")
}

func (d *sqlDialer) options(server jdbc.Server) (wire.Options, error) {
	options := wire.Options{Address: server.Address, Timeout: d.timeout, MaxReply: d.maxReply}
	settings := server.Settings
	if settings.Is("ssl", "true") {
		options.TLS = d.tls
	}
	switch {
	case settings.Is("transportMode", "http"):
		options.HTTP = d.httpOptions(server)
	case usesKerberos(settings):
		minimum, err := kerberos.ParseProtection(settings.Get("saslQop"))
		if err != nil {
			return options, err
		}
		options.SASL = d.credentials.to(settings.Get("principal"), server.Address, minimum)
	case !settings.Is("auth", "noSasl"):
		options.SASL = wire.Plain(d.user, d.password, "add principal= to the JDBC URL")
	}
	return options, nil
}

func (d *sqlDialer) httpOptions(server jdbc.Server) *wire.HTTPOptions {
	options := &wire.HTTPOptions{Path: cmp.Or(server.Settings.Get("httpPath"), "cliservice"), PathSetting: "httpPath and ssl in the JDBC URL", Header: http.Header{}}
	for name, value := range server.Settings.WithPrefix("http.header.") {
		options.Header.Set(name, value)
	}
	for name, value := range server.Settings.WithPrefix("http.cookie.") {
		options.Cookies = append(options.Cookies, name+"="+value)
	}
	if usesKerberos(server.Settings) {
		spnego := d.credentials.to(server.Settings.Get("principal"), server.Address, kerberos.Auth)
		options.Authorization, options.Declined = spnego.authorization, spnego.Declined
		return options
	}
	basic := basicAuthorization(d.user, d.password)
	options.Authorization = func(context.Context) (string, error) { return basic, nil }
	options.Declined = func(status string) error {
		return fmt.Errorf("the server declined user %q with %s (check the user and password; for Kerberos, add principal= to the JDBC URL)", d.user, status)
	}
	return options
}

func (d *sqlDialer) endpoint() Endpoint {
	settings := d.url.Settings
	endpoint := Endpoint{Service: "hiveserver", Addresses: d.url.Addresses, Identity: d.user, Security: "user and password"}
	switch {
	case usesKerberos(settings):
		endpoint.Identity, endpoint.Security = d.credentials.description, "Kerberos to "+settings.Get("principal")
	case settings.Is("auth", "noSasl"):
		endpoint.Security = "no authentication"
	}
	endpoint.Identity = actingFor(d.url.Session[proxyUser], endpoint.Identity)
	if settings.Is("transportMode", "http") {
		endpoint.Security += ", HTTP"
	}
	if settings.Is("ssl", "true") {
		endpoint.Security += ", TLS"
	}
	if d.url.Namespace != "" {
		endpoint.Security += ", or as ZooKeeper says under " + d.url.Namespace
	}
	return endpoint
}
