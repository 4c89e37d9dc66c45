//go:build slow

package metastores

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	tc "github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// hive4 is one metastore that listens in several ways.
type hive4 struct {
	*tc.Cluster
	addrs     map[string]string
	zooKeeper string
	issuer    *rsa.PrivateKey
}

var encode = base64.RawURLEncoding.EncodeToString

func startHive4(t *testing.T) hive4 {
	shared := tc.Shared(t)
	c, err := tc.New()
	must(t, err)
	t.Cleanup(c.Close)
	c.FS, c.NameNodeAddr = shared.FS, shared.NameNodeAddr
	must(t, c.Configure(shared.Site()))
	zooKeeper, err := c.StartZooKeeper(t.Context())
	must(t, err)
	issuer, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keys := filepath.Join(c.Dir, "jwks.json")
	must(t, os.WriteFile(keys, fmt.Appendf(nil, `{"keys":[{"kty":"RSA","kid":"k","alg":"RS256","e":"AQAB","n":%q}]}`, encode(issuer.N.Bytes())), 0o644))

	addrs, err := c.StartMetastores(t.Context(), map[string]tc.Settings{
		"http": {"metastore.server.thrift.transport.mode": "http"},
		"jwt": {
			"metastore.server.thrift.transport.mode": "http",
			"metastore.authentication":               "JWT", "metastore.authentication.jwt.jwks.url": "file://" + keys,
			"metastore.service.discovery.mode": "zookeeper", "metastore.thrift.uris": zooKeeper.Addr,
		},
		"password": {
			"metastore.authentication": "CONFIG", "metastore.execute.setugi": "false",
			"metastore.authentication.config.username": tc.User, "metastore.authentication.config.password": tc.Password,
		},
		"limited":  {"metastore.limit.partition.request": "10"},
		"no-stats": {"metastore.stats.autogather": "false"},
	})
	must(t, err)
	return hive4{c, addrs, zooKeeper.Addr, issuer}
}

func TestHive4(t *testing.T) {
	h := startHive4(t)
	t.Run("HTTP", h.overHTTP)
	t.Run("JWT, ZooKeeper and another catalog", h.jwtAndZooKeeper)
	t.Run("password", h.password)
	t.Run("catalogs", h.catalogs)
	t.Run("limit on partitions", h.limit)
	t.Run("statistics", h.statistics)
	t.Run("proxy user", h.proxyUser)
}

func (h hive4) at(mode string, more tc.Settings) tc.Settings {
	settings := tc.Settings{"hive.metastore.uris": "thrift://" + h.addrs[mode]}
	maps.Copy(settings, more)
	return settings
}

func (h hive4) overHTTP(t *testing.T) {
	settings := h.at("http", tc.Settings{"metastore.client.thrift.transport.mode": "http"})
	conformance.Catalog(t, connect(t, h.Cluster, settings), conformance.OnCluster(h.Cluster))

	table := newTable(t, h.Cluster, "v=1")
	to := func(uri string) tc.Result { return h.Run(t, "--table", table.String(), "--metastore", uri) }
	ends(t, to("thrift://"+h.addrs["http"]), 1, "metastore.client.thrift.transport.mode")
	ends(t, to("http://"+h.addrs["http"]+"/wrong"), 1, "metastore.client.thrift.http.path")
	ends(t, to("http://"+h.addrs["jwt"]), 1, "HMS_JWT")
	ends(t, to("http://"+tc.FreeAddr()+",http://"+h.addrs["http"]), 0, "")
	same(t, "partitions", h.PartitionNames(t, table), []string{"v=1"})
}

func (h hive4) jwt(t *testing.T, life time.Duration) string {
	claims := fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, tc.User, time.Now().Add(life).Unix())
	signed := encode([]byte(`{"alg":"RS256","kid":"k"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, h.issuer, crypto.SHA256, sum[:])
	must(t, err)
	return signed + "." + encode(signature)
}

// twin creates a catalog that holds a table of the same name at another location.
func (h hive4) twin(t *testing.T, table tc.Table, catalog string) (location string, names func() []string) {
	twin := h.GetTable(t, table)
	twin.CatName, twin.ID, twin.Sd.Location = &catalog, nil, h.TempDir(t)
	database := hms.NewDatabase()
	database.Name, database.CatalogName, database.LocationUri = table.DB, &catalog, h.TempDir(t)
	h.WithMetastore(t, func(ctx context.Context, client *tc.MetastoreClient) error {
		must(t, client.CreateCatalog(ctx, &hms.CreateCatalogRequest{Catalog: &hms.Catalog{Name: catalog, LocationUri: h.TempDir(t)}}))
		must(t, client.CreateDatabase(ctx, database))
		return client.CreateTable(ctx, twin)
	})
	return twin.Sd.Location, func() (names []string) {
		h.WithMetastore(t, func(ctx context.Context, client *tc.MetastoreClient) (err error) {
			names, err = client.GetPartitionNames(ctx, "@"+catalog+"#"+table.DB, table.Name, -1)
			return err
		})
		return names
	}
}

func (h hive4) jwtAndZooKeeper(t *testing.T) {
	table := newTable(t, h.Cluster, "v=hive")
	location, names := h.twin(t, table, "lake")
	fill(t, h.Cluster, location, "v=lake")
	settings := tc.Settings{
		"hive.metastore.uris": tc.FreeAddr() + "," + h.zooKeeper, "metastore.service.discovery.mode": "zookeeper",
		"metastore.client.thrift.transport.mode": "http", "metastore.client.auth.mode": "JWT", "metastore.catalog.default": "lake",
	}
	with := func(token string) tc.Result {
		result := run(t, h.Cluster, settings, []string{"HMS_JWT=" + token + "\n"}, "--table", table.String(), "--log-level", "debug")
		same(t, "the token shows", strings.Contains(result.Stdout+result.Stderr, token), false)
		return result
	}
	ends(t, with(h.jwt(t, -time.Hour)), 1, "has not expired")
	ends(t, with(h.jwt(t, time.Hour)), 0, "v=lake")
	same(t, "partitions in lake", names(), []string{"v=lake"})
	same(t, "partitions in hive", h.PartitionNames(t, table), []string{})
	settings["metastore.zookeeper.namespace"] = "wrong"
	ends(t, with(h.jwt(t, time.Hour)), 1, "ZooKeeper lists no metastore under /wrong")
}

func (h hive4) password(t *testing.T) {
	const wrong = "not-the-Word-9"
	table := newTable(t, h.Cluster, "v=1")
	ends(t, run(t, h.Cluster, h.at("password", nil), nil, "--table", table.String()), 1, "authentication")
	settings := h.at("password", tc.Settings{"metastore.client.auth.mode": "PLAIN", "metastore.client.plain.username": tc.User})
	refused := run(t, h.Cluster, settings, []string{"RECONCILE_PASSWORD=" + wrong}, "--table", table.String(), "--log-level", "debug")
	ends(t, refused, 1, "check the user and password")
	same(t, "the password shows", strings.Contains(refused.Stdout+refused.Stderr, wrong), false)
	ends(t, run(t, h.Cluster, settings, []string{"RECONCILE_PASSWORD=" + tc.Password}, "--table", table.String()), 0, "v=1")

	fill(t, h.Cluster, table.Location, "v=2")
	settings[tc.User] = tc.Password
	ends(t, run(t, h.Cluster, settings, nil, "--table", table.String()), 0, "v=2")
	same(t, "partitions", h.PartitionNames(t, table), []string{"v=1", "v=2"})
}

func (h hive4) catalogs(t *testing.T) {
	table, hiveOnly := newTable(t, h.Cluster, "v=1", "v=hive"), newTable(t, h.Cluster)
	h.CreateTable(t, tc.Table{DB: table.DB, Name: "hive_only"})
	h.AddPartition(t, table, table.Location+"/v=1", "1")
	before := h.Partitions(t, table)
	location, names := h.twin(t, table, "spark")
	fill(t, h.Cluster, location, "v=1", "v=2")
	spark := tc.Settings{"metastore.catalog.default": "spark"}
	ends(t, run(t, h.Cluster, spark, nil, "--table", "*.*"), 0, "v=2")
	same(t, "partitions in spark", names(), []string{"v=1", "v=2"})

	catalog := connect(t, h.Cluster, spark)
	databases, err := catalog.Databases(t.Context())
	must(t, err)
	same(t, "databases", databases, []string{table.DB, "default"})
	tables, err := catalog.Tables(t.Context(), table.DB)
	must(t, err)
	same(t, "tables", tables, []string{table.Name})
	read, err := catalog.Table(t.Context(), table.String())
	must(t, err)
	must(t, catalog.Relocate(t.Context(), read, []reconcile.Change{{Partition: "v=1", Location: location + "/v=2"}}))
	must(t, catalog.Copy(t.Context(), read, "v=1", "v=3"))
	must(t, catalog.Drop(t.Context(), read, []string{"v=1"}))
	locations, err := catalog.Locations(t.Context(), read, []string{"v=1", "v=3"})
	must(t, err)
	same(t, "locations in spark", locations, map[string]string{"v=3": location + "/v=2"})
	same(t, "partitions in hive", h.Partitions(t, table), before)

	ends(t, run(t, h.Cluster, spark, nil, "--table", hiveOnly.String()), 1, "no such table")
	ends(t, run(t, h.Cluster, tc.Settings{"metastore.catalog.default": "sprak"}, nil, "--table", table.String()), 1, "metastore.catalog.default")
}

func (h hive4) limit(t *testing.T) {
	table := newTable(t, h.Cluster, "v=kept")
	var dangling []tc.Partition
	for i := range 25 {
		dangling = append(dangling, tc.Partition{Values: []string{fmt.Sprint(i)}, Location: fmt.Sprint(table.Location, "/v=", i)})
	}
	h.AddPartitions(t, table, dangling)
	for _, p := range dangling {
		h.Remove(t, p.Location)
	}
	h.withSession(t, "limited", func(ctx context.Context, client *tc.MetastoreClient) error {
		if _, err := client.GetPartitions(ctx, table.DB, table.Name, -1); err == nil {
			t.Error("the server has no limit")
		}
		return nil
	})
	ends(t, run(t, h.Cluster, h.at("limited", nil), nil, "--table", table.String(), "--drop-dangling", "--max-drop", "25"), 0, "")
	same(t, "partitions", h.PartitionNames(t, table), []string{"v=kept"})
}

func (h hive4) withSession(t *testing.T, mode string, use func(context.Context, *tc.MetastoreClient) error) {
	c := &tc.Cluster{MetastoreAddr: h.addrs[mode]}
	defer c.Close()
	c.WithMetastore(t, use)
}

func (h hive4) statistics(t *testing.T) {
	for _, c := range []struct {
		settings   tc.Settings
		properties map[string]string
		want       string
	}{
		{nil, nil, "1"},
		{nil, map[string]string{"DO_NOT_UPDATE_STATS": "TRUE"}, ""},
		{h.at("no-stats", tc.Settings{"hive.stats.autogather": "false"}), nil, ""},
	} {
		table := h.CreateTable(t, tc.Table{Keys: []string{"v string"}, Location: h.TempDir(t)})
		// The server takes that property off a table that is created with it.
		stored := h.GetTable(t, table)
		maps.Copy(stored.Parameters, c.properties)
		h.WithMetastore(t, func(ctx context.Context, client *tc.MetastoreClient) error {
			return client.AlterTable(ctx, table.DB, table.Name, stored)
		})
		fill(t, h.Cluster, table.Location, "v=1")
		ends(t, run(t, h.Cluster, c.settings, nil, "--table", table.String()), 0, "v=1")
		same(t, fmt.Sprint("numFiles with ", c.settings, c.properties), h.Partitions(t, table)[0].Parameters["numFiles"], c.want)
	}
}

// proxyUser sees who the server takes us for by the owner of a directory that it creates.
func (h hive4) proxyUser(t *testing.T) {
	t.Setenv("HADOOP_PROXY_USER", "ann")
	for name, settings := range map[string]tc.Settings{"binary": nil, "http": {"hive.metastore.uris": "http://" + h.addrs["http"]}} {
		table, catalog := newTable(t, h.Cluster), connect(t, h.Cluster, settings)
		h.Chmod(t, table.Location, 0o777)
		read, err := catalog.Table(t.Context(), table.String())
		must(t, err)
		_, err = catalog.Add(t.Context(), read, []reconcile.NewPartition{{Name: "v=1", Values: []string{"1"}, Location: table.Location + "/v=1"}})
		must(t, err)
		same(t, name+": owner", h.Snapshot(t, table.Location)["v=1"].Owner, "ann")
	}
}
