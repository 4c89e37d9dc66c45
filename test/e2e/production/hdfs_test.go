//go:build slow

package production

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hivereconcile/hive-reconcile/hdfsscan"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	tc "github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestFailoverDuringTheWalk(t *testing.T) {
	// The NameNodes list 10 entries a call, so the root has 4 pages. They follow a handshake of 4 or 5 requests.
	const days, midListing = 35, 7
	start := func(t *testing.T, active string) (*table, *relay, *started) {
		tb, n := newTable(t), newNode(t, "auth")
		for day := 1; day < days; day++ {
			partition := fmt.Sprintf("dt=2021-%02d-%02d/hour=00", 1+day/20, 1+day%20)
			cluster.WriteFile(t, tb.dir+"/"+partition+"/_SUCCESS", nil, time.Time{})
			tb.want = append(tb.want, partition)
		}
		if active != "nn1" {
			must(t, cluster.HAAdmin(t.Context(), "-failover", "nn1", active))
		}
		r := n.throughRelay(active, midListing)
		run := n.start(tb, "--connections", "1", "--timeout", "4m")
		eventually(t, "the walk is under way", r.isHeld)
		if names := cluster.PartitionNames(t, tb.Table); len(names) > 0 {
			t.Fatalf("the run was held up too late, with %v registered", names)
		}
		return tb, r, run
	}

	t.Run("the active NameNode steps down", func(t *testing.T) {
		tb, r, run := start(t, "nn1")
		must(t, cluster.HAAdmin(t.Context(), "-failover", "nn1", "nn2"))
		r.release()
		result := run.wait()
		must(t, cluster.HAAdmin(t.Context(), "-failover", "nn2", "nn1"))
		tb.wantRepaired(t, result)
	})

	t.Run("the active NameNode dies, and none is active for a while", func(t *testing.T) {
		tb, r, run := start(t, "nn2")
		cluster.NameNodes["nn2"].Stop()
		t.Cleanup(func() { must(t, cluster.NameNodes["nn2"].Start(context.Background())) })
		r.release()
		must(t, cluster.HAAdmin(t.Context(), "-transitionToActive", "--forceactive", "nn1"))
		tb.wantRepaired(t, run.wait())
	})
}

func TestFailoverInTheMiddleOfABatch(t *testing.T) {
	// At 10 entries a reply, the days take several batches and the last one several pages.
	root, want := cluster.TempDir(t), map[string]int{}
	for day, hours := range append(slices.Repeat([]int{3}, 20), 25) {
		dir := fmt.Sprintf("%s/dt=%02d", root, day)
		want[dir] = hours
		for hour := range hours {
			cluster.Mkdir(t, fmt.Sprintf("%s/hour=%02d", dir, hour))
		}
	}
	var relays []*relay
	var walks errgroup.Group
	// Each is held after its first listing: a batch, or a pipeline. All is encrypted.
	for _, contents := range []bool{false, true} {
		n := newNode(t, "auth-conf")
		r := n.throughRelay("nn1", 0)
		storage := n.storageOf(hdfsscan.Config{Connections: 1, Timeout: 4 * time.Minute})
		_, err := storage.Stat(t.Context(), root)
		must(t, err)
		r.holdAfterNext(1)
		walk, got := storage.Walk, map[string]int{}
		if contents {
			walk = storage.WalkContents
		}
		walks.Go(func() error {
			err := walk(t.Context(), slices.Sorted(maps.Keys(want)), func(dir string, entries []reconcile.Entry, _ error) []string {
				got[dir] += len(entries)
				return nil
			})
			if err != nil || !maps.Equal(got, want) {
				return errors.Join(err, fmt.Errorf("found %v", got))
			}
			return nil
		})
		eventually(t, "the walk is under way", r.isHeld)
		relays = append(relays, r)
	}
	must(t, cluster.HAAdmin(t.Context(), "-failover", "nn1", "nn2"))
	for _, r := range relays {
		r.release()
	}
	err := walks.Wait()
	must(t, cluster.HAAdmin(t.Context(), "-failover", "nn2", "nn1"))
	must(t, err)
}

func TestProxyUserWithKerberos(t *testing.T) {
	dir, n := cluster.TempDir(t), newNode(t, "auth")
	t.Setenv("HADOOP_PROXY_USER", tc.User)
	must(t, n.storageOf(hdfsscan.Config{Keytab: cluster.KDC.Keytab("hive/localhost")}).CreateEmpty(t.Context(), dir+"/_SUCCESS"))
	if owner := cluster.Snapshot(t, dir)["_SUCCESS"].Owner; owner != tc.User {
		t.Errorf("the marker is %s's", owner)
	}
	t.Setenv("HADOOP_PROXY_USER", tc.Superuser)
	if _, err := n.storage().Stat(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "unset HADOOP_PROXY_USER") {
		t.Errorf("for a user who may not act for others: got %v", err)
	}
}

func TestNameNodesPrincipalIsCheckedByThePatternAlone(t *testing.T) {
	n := newNode(t, "auth")
	n.set("dfs.namenode.kerberos.principal", "nn/_HOST@ANOTHER.TEST")
	_, err := n.storage().Stat(t.Context(), "/")
	must(t, err)
	n.set("dfs.namenode.kerberos.principal.pattern", "nn/*")
	if _, err := n.storage().Stat(t.Context(), "/"); err == nil || !strings.Contains(err.Error(), "it calls itself hdfs/localhost") {
		t.Errorf("got %v", err)
	}
}

// twins makes a table on each name service, at the same path and with different hours.
func twins(t *testing.T, liveRoot, oldRoot string) (live, old *table) {
	dir := cluster.TempDir(t)
	name, oldDir := "/"+path.Base(dir), cluster.Archive.URI(tc.PathOf(dir))
	cluster.Archive.Mkdir(t, oldDir)
	live, old = newTableAt(t, cluster.Cluster, dir, liveRoot+name), newTableAt(t, cluster.Archive, oldDir, oldRoot+name)
	live.write(t, "dt=2020-08-29/hour=03")
	old.write(t, "dt=2020-08-29/hour=04")
	return live, old
}

func TestTwoNameServicesInOneRun(t *testing.T) {
	for name, roots := range map[string][2]string{
		"by name":       {cluster.URI("/data"), cluster.Archive.URI("/data")},
		"behind viewfs": {"viewfs://" + tc.MountTable + "/live", "viewfs://" + tc.MountTable + "/old"},
	} {
		t.Run(name, func(t *testing.T) {
			live, old := twins(t, roots[0], roots[1])
			n := newNode(t, "auth")
			result := n.run(live, "--table", old.String())
			live.wantRepaired(t, result)
			old.wantRepaired(t, result)
			if again := n.run(live, "--table", old.String(), "--check", "--output", "json"); again.Exit != 0 || strings.Contains(again.Stdout, `"reason"`) {
				t.Errorf("a second run still finds something: %s", again)
			}
		})
	}
}

func TestNameServiceMissingFromTheSiteFilesFailsOnlyItsTable(t *testing.T) {
	live, old := twins(t, cluster.URI("/data"), cluster.Archive.URI("/data"))
	n := newNode(t, "auth")
	delete(n.site[tc.HDFSSite], tc.NameNodeKey(tc.ArchiveService))
	result := n.run(live, "--table", old.String())
	if result.Exit != 3 || !strings.Contains(result.Stderr, "no NameNode for the name service "+tc.ArchiveService) {
		t.Errorf("got %s", result)
	}
	if !live.registered(t) || len(cluster.PartitionNames(t, old.Table)) > 0 {
		t.Errorf("only %s should be repaired: %s", live, result)
	}
}

func TestLocationWithNoAuthority(t *testing.T) {
	for _, prefix := range []string{"", "hdfs://"} {
		tb := newTable(t)
		tb.wantRepaired(t, newNode(t, "auth").run(tb, "--root", prefix+tc.PathOf(tb.dir)))
	}
}

func TestUnknownNameServiceAndScheme(t *testing.T) {
	tb, n := newTable(t), newNode(t, "auth")
	// No host's name ends in a hyphen, so no DNS server is asked.
	tb.wantFailure(t, n.run(tb, "--root", "hdfs://retired-"+tc.PathOf(tb.dir)), "neither a host nor a name service in the site files (they have: Ucluster, archive)")
	result := n.run(tb, "--root", "s3a://bucket/t", "--output", "json")
	if result.Exit != 5 || !strings.Contains(result.Stdout, `"refused":"unsupported_storage"`) {
		t.Errorf("got %s", result)
	}
}

func newArchivedTable(t *testing.T) *table {
	dir := cluster.Archive.TempDir(t)
	return newTableAt(t, cluster.Archive, dir, dir)
}

func TestHDFSAtEachProtectionLevel(t *testing.T) {
	for level, addr := range cluster.ArchiveByProtection {
		t.Run(level, func(t *testing.T) {
			tb, n, r := newArchivedTable(t), newNode(t, "plain"), newRelay(t, addr, 0)
			n.set(tc.NameNodeKey(tc.ArchiveService), r.addr)
			if n.set("hadoop.rpc.protection", "privacy"); level != "privacy" {
				tb.wantFailure(t, n.run(tb), "ask for protection auth-conf, but the server offers only")
			}
			n.set("hadoop.rpc.protection", level)
			tb.wantRepaired(t, n.run(tb))
			for _, name := range []string{path.Base(tb.dir), "part-0"} { // One is only in requests, the other only in replies.
				if readable := r.saw(name); readable != (level != "privacy") || !r.used() {
					t.Errorf("%s is readable on the wire: %v", name, readable)
				}
			}
		})
	}
}

func TestSafeModeDelaysOnlyTheMarker(t *testing.T) {
	tb, n := newArchivedTable(t), newNode(t, "auth")
	must(t, cluster.SafeMode(t.Context(), "enter"))
	result := n.run(tb)
	must(t, cluster.SafeMode(t.Context(), "leave"))
	if result.Exit != 3 || !strings.Contains(result.Stdout, "safe mode") || !tb.registered(t) {
		t.Errorf("got %s", result)
	}
	tb.wantRepaired(t, n.run(tb))
}

// storage is the adapter itself, set up as on the node.
func (n *node) storage() *hdfsscan.Storage { return n.storageOf(hdfsscan.Config{}) }

func (n *node) storageOf(config hdfsscan.Config) *hdfsscan.Storage {
	for _, variable := range n.env() {
		name, value, _ := strings.Cut(variable, "=")
		n.t.Setenv(name, value)
	}
	config.Keytab = cmp.Or(config.Keytab, cluster.KDC.Keytab(tc.User))
	storage, err := hdfsscan.New(config)
	must(n.t, err)
	n.t.Cleanup(func() { _ = storage.Close() })
	return storage
}

func TestConformanceWithHAAndPrivacy(t *testing.T) {
	c := cluster.Cluster
	conformance.StorageWith(t, newNode(t, "auth-conf").storage(), conformance.OnCluster(c), conformance.ExtrasOnCluster(c))
}

func TestNameNodeWithoutKerberosIsRefusedUnlessAllowed(t *testing.T) {
	dir, n := tc.Shared(t).TempDir(t), newNode(t, "auth")
	const allow = "ipc.client.fallback-to-simple-auth-allowed"
	if _, err := n.storage().Stat(t.Context(), dir); err == nil || !strings.Contains(err.Error(), allow) {
		t.Errorf("got %v", err)
	}
	n.set(allow, "true")
	storage := n.storage()
	must(t, storage.CreateEmpty(t.Context(), dir+"/_SUCCESS"))
	if got := storage.Security(); got != "no authentication" {
		t.Errorf("after falling back, the security is %q", got)
	}
}

func TestSiteFilesWithoutKerberos(t *testing.T) {
	tb, n := newTable(t), newNode(t, "plain")
	n.set("hadoop.security.authentication", "simple")
	tb.wantFailure(t, n.run(tb, "--user", tc.User), "it requires Kerberos")
}
