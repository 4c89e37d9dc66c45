package metastore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func connect(t testing.TB, c *testcluster.Cluster, config Config) *Catalog {
	t.Helper()
	config.ConfDirs, config.User = []string{c.ConfDir()}, testcluster.User
	catalog, err := New(config)
	must(t, err)
	t.Cleanup(func() { catalog.Close() })
	return catalog
}

func createTable(t testing.TB, c *testcluster.Cluster, catalog *Catalog) reconcile.Table {
	t.Helper()
	table, err := catalog.Table(context.Background(), c.CreateTable(t, testcluster.Table{Keys: []string{"v string"}}).String())
	must(t, err)
	return table
}

func partitionsOf(table reconcile.Table, values ...string) (partitions []reconcile.NewPartition) {
	for _, value := range values {
		partitions = append(partitions, reconcile.NewPartition{Name: "v=" + value, Values: []string{value}, Location: table.Location + "/v=" + value})
	}
	return partitions
}

func numbers(count int) (values []string) {
	for i := range count {
		values = append(values, fmt.Sprint(i))
	}
	return values
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// relay passes connections on to a server, so that a test can count and cut them.
type relay struct {
	net.Listener
	mutex sync.Mutex
	conns []net.Conn
}

func newRelay(t *testing.T, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{Listener: listener}
	t.Cleanup(func() { r.Close(); r.cut() })
	go func() {
		for client, err := r.Accept(); err == nil; client, err = r.Accept() {
			r.mutex.Lock()
			r.conns = append(r.conns, client)
			r.mutex.Unlock()
			if upstream, err := net.Dial("tcp", server); err == nil {
				go func() { _, _ = io.Copy(upstream, client); upstream.Close() }()
				go func() { _, _ = io.Copy(client, upstream); client.Close() }()
			}
		}
	}()
	return r
}

// cut ends the connections made since the last cut, and counts them.
func (r *relay) cut() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	conns := r.conns
	r.conns = nil
	for _, conn := range conns {
		conn.Close()
	}
	return len(conns)
}

func TestThriftConformance(t *testing.T) {
	c := testcluster.Shared(t)
	conformance.Catalog(t, connect(t, c, Config{}), conformance.OnCluster(c))
}

func TestThriftTellsWhenATableWasCreated(t *testing.T) {
	c := testcluster.Shared(t)
	created := c.CreateTable(t, testcluster.Table{})
	table, err := connect(t, c, Config{}).Table(t.Context(), created.String())
	if want := int64(c.GetTable(t, created).CreateTime); err != nil || table.CreatedAt.Unix() != want {
		t.Errorf("got %v, %v, want %d", table.CreatedAt, err, want)
	}
}

func TestConnectionsAreReusedReplacedAndFailedOver(t *testing.T) {
	c := testcluster.Shared(t)
	first, second := newRelay(t, c.MetastoreAddr), newRelay(t, c.MetastoreAddr)
	catalog := connect(t, c, Config{Connections: 2, URIs: []string{testcluster.FreeAddr(), first.Addr().String(), second.Addr().String()}})
	table := createTable(t, c, catalog)
	var group sync.WaitGroup
	for range 100 {
		group.Go(func() {
			if _, err := catalog.PartitionNames(t.Context(), table, nil); err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); first.cut() > 2 || second.cut() > 0 {
		t.Error("a hundred calls took more than two connections to the first server that works")
	}
	must(t, catalog.Ping(t.Context()))

	first.Close()
	first.cut()
	must(t, catalog.Ping(t.Context()))
	_, err := catalog.Add(t.Context(), table, partitionsOf(table, "1"))
	if err != nil || second.cut() == 0 {
		t.Errorf("no failover to the second server: %v", err)
	}
}

func TestABadPartitionIsARejection(t *testing.T) {
	c := testcluster.Shared(t)
	catalog := connect(t, c, Config{})
	table := createTable(t, c, catalog)
	for _, values := range [][]string{{"1", "1"}, {"1", ""}, {"1", "caf\xe9"}} {
		if _, err := catalog.Add(t.Context(), table, partitionsOf(table, values...)); !errors.Is(err, reconcile.ErrRejected) {
			t.Errorf("%q: %v", values, err)
		}
	}
	if names, err := catalog.PartitionNames(t.Context(), table, nil); len(names) > 0 || err != nil {
		t.Errorf("registered: %v, %v", names, err)
	}
}

func TestMoreNamesThanOneCallTakes(t *testing.T) {
	c := testcluster.Shared(t)
	catalog := connect(t, c, Config{})
	table := createTable(t, c, catalog)
	names, err := catalog.Add(t.Context(), table, partitionsOf(table, numbers(namesPerCall+1)...))
	must(t, err)
	if locations, err := catalog.Locations(t.Context(), table, names); len(locations) != namesPerCall+1 {
		t.Errorf("%d locations, %v", len(locations), err)
	}
	small := connect(t, c, Config{MaxReplyBytes: 1000})
	if _, err := small.PartitionNames(t.Context(), table, nil); err == nil || !strings.Contains(err.Error(), "limit is 1000 bytes") {
		t.Errorf("a reply over the limit gave %v", err)
	}
	if names, err := small.PartitionNames(t.Context(), table, []string{"7"}); !slices.Equal(names, []string{"v=7"}) {
		t.Errorf("the next call gave %v, %v", names, err)
	}
}

func TestListingTables(t *testing.T) {
	c := testcluster.Shared(t)
	catalog := connect(t, c, Config{})
	database := c.CreateTable(t, testcluster.Table{Name: "b"}).DB
	c.CreateTable(t, testcluster.Table{DB: database, Name: "a", Type: testcluster.View})
	if databases, err := catalog.Databases(t.Context()); !slices.Contains(databases, database) {
		t.Errorf("databases: %v, %v", databases, err)
	}
	for database, want := range map[string][]string{strings.ToUpper(database): {"a", "b"}, "no_such_database": nil} {
		if tables, err := catalog.Tables(t.Context(), database); !slices.Equal(tables, want) || err != nil {
			t.Errorf("%s: %v, %v", database, tables, err)
		}
	}
}

// BenchmarkAdd compares Add with the least that any client must send, in turns, since the server drifts.
func BenchmarkAdd(b *testing.B) {
	c := testcluster.Shared(b)
	catalog := connect(b, c, Config{})
	var spent [2]float64
	for turn := 0; b.Loop(); turn++ {
		for _, side := range []int{turn % 2, 1 - turn%2} {
			table := createTable(b, c, catalog)
			partitions := partitionsOf(table, numbers(1000)...)
			for _, p := range partitions {
				c.Mkdir(b, p.Location)
			}
			start := b.Elapsed()
			if side == 0 {
				_, err := catalog.Add(b.Context(), table, partitions)
				must(b, err)
			} else {
				addBare(b, c, table.Handle.(*hms.Table), partitions)
			}
			spent[side] += (b.Elapsed() - start).Seconds()
		}
	}
	b.ReportMetric(spent[0]/spent[1], "x-bare")
}

func addBare(b *testing.B, c *testcluster.Cluster, table *hms.Table, partitions []reconcile.NewPartition) {
	request := hms.NewAddPartitionsRequest()
	request.DbName, request.TblName, request.IfNotExists, request.NeedResult_ = table.DbName, table.TableName, true, false
	for _, p := range partitions {
		request.Parts = append(request.Parts, newPartition(table, p))
	}
	c.WithMetastore(b, func(ctx context.Context, client *testcluster.MetastoreClient) error {
		_, err := client.AddPartitionsReq(ctx, request)
		return err
	})
}

func TestTheSitesNameForNullIsRegistered(t *testing.T) {
	c := testcluster.Shared(t)
	table, dir := c.CreateTable(t, testcluster.Table{Keys: []string{"n int"}, Location: c.TempDir(t)}), t.TempDir()
	c.WriteFile(t, table.Location+"/n=__NONE__/f", []byte("1\n"), time.Now().Add(-time.Hour))
	must(t, c.Site().With(testcluster.Site{testcluster.HiveSite: {"hive.exec.default.partition.name": "__NONE__"}}).Write(dir))
	result := c.Run(t, "--table", table.String(), "--conf-dir", dir)
	if names := c.PartitionNames(t, table); !slices.Equal(names, []string{"n=__NONE__"}) {
		t.Errorf("registered %q: %s", names, result)
	}
	if read := createTable(t, c, connect(t, c, Config{})); read.NullName != "" || read.Owner != testcluster.User {
		t.Errorf("by default, NULL is %q and the owner %q", read.NullName, read.Owner)
	}
}
