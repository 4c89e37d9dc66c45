//go:build slow

package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func tuned(settings testcluster.Settings) testcluster.HDFSOptions {
	return testcluster.HDFSOptions{Tuning: testcluster.Tuning{Site: testcluster.Site{testcluster.HDFSSite: settings}}}
}

func TestHadoop26(t *testing.T) {
	c := testcluster.PrivateHDFS(t, testcluster.HDFSOptions{Distribution: testcluster.Hadoop2})
	t.Run("open files", func(t *testing.T) { testOpenFiles(t, c) })
	t.Run("errors", func(t *testing.T) { testMixedErrors(t, c) })
	t.Run("markers with ACLs off", func(t *testing.T) { testMarkers(t, c, markerCasesWithoutACLs) })
	t.Run("proxy user", func(t *testing.T) { testProxyUser(t, c) })
	t.Run("conformance", func(t *testing.T) {
		conformance.StorageWith(t, asUser(t, testcluster.User), conformance.OnCluster(c), conformance.ExtrasOnCluster(c))
	})
	t.Run("calls are pipelined", func(t *testing.T) {
		hours := slices.Repeat([]int{2}, 96)
		days, s := makeDays(t, c.TempDir(t), hours...), storageOf(t, Config{User: testcluster.User, Connections: 1}, "")
		sent := watch(s)
		wantHours(t, s.Walk, days, hours...)
		if sent.calls.Load() != 2+96 || sent.rounds.Load() != 2+96/pipelineDepth {
			t.Errorf("%d calls in %d rounds", sent.calls.Load(), sent.rounds.Load())
		}
	})
}

func TestEncryptedCluster(t *testing.T) {
	keys := "jceks://file" + t.TempDir() + "/keys.jceks"
	tool, err := testcluster.New()
	must(t, err)
	t.Cleanup(tool.Close)
	_, err = tool.RunJava(t.Context(), testcluster.Java{
		Name: "keys", Distribution: testcluster.Hadoop3, Main: "org.apache.hadoop.crypto.key.KeyShell",
		Args: []string{"create", "zone", "-provider", keys},
	})
	must(t, err)
	c := testcluster.PrivateHDFS(t, tuned(testcluster.Settings{
		"hadoop.security.key.provider.path":       keys,
		"dfs.block.access.token.enable":           "true",
		"dfs.encrypt.data.transfer":               "true",
		"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
		"dfs.datanode.hostname":                   "localhost",
	}))
	location, content := written(t, c, 70_000)

	t.Run("the NameNode says to encrypt transfers", func(t *testing.T) {
		conformance.ReadsRanges(t, asUser(t, testcluster.User), location, content, 64<<10)
	})
	t.Run("a DataNode is dialled by name if the site says so", func(t *testing.T) {
		for value, want := range map[string]string{"false": "127.0.0.1:", "true": "localhost:"} {
			s := storageOf(t, Config{User: testcluster.User}, "dfs.client.use.datanode.hostname="+value)
			viaDataNodes(s, c, func(ctx context.Context, network, address string) (net.Conn, error) {
				if !strings.HasPrefix(address, want) {
					t.Errorf("with %s, it dials %s", value, address)
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			})
			wantRange(t, s, location, content, 0, 8)
		}
	})
	// Writing bytes there would take a key server.
	t.Run("a file in an encryption zone is not read", func(t *testing.T) {
		const keyName = 2
		s, dir := asUser(t, testcluster.Superuser), c.TempDir(t)
		nameNode, path := clusterOf(t, s, dir)
		_, err := nameNode.call(t.Context(), "createEncryptionZone", pathRequest(path).text(keyName, "zone"))
		must(t, err)
		must(t, s.CreateEmpty(t.Context(), dir+"/f"))
		wantUnread(t, s, dir+"/f", "encryption zone")
	})
}

func TestLargeTableTakesFewCallsAndOutlivesARestart(t *testing.T) {
	c := testcluster.PrivateNameNode(t, tuned(testcluster.Settings{"dfs.namenode.edits.noeditlogchannelflush": "true"}))
	root, hours := c.URI("/data/t"), slices.Repeat([]int{24}, 4167)
	days, s := makeDays(t, root, hours...), asUser(t, testcluster.User)
	sent := watch(s)
	if found, _ := listAll(t, s.Walk, root); len(found[root]) != len(days) {
		t.Fatalf("the root has %d entries", len(found[root]))
	}
	wantHours(t, s.Walk, days, hours...)
	t.Logf("100,008 partitions took %d calls", sent.calls.Load())
	if sent.calls.Load() >= 250 || sent.dials.Load() > defaultConnections {
		t.Errorf("%d calls on %d connections", sent.calls.Load(), sent.dials.Load())
	}

	must(t, c.NameNode.Restart(t.Context())) // which leaves the idle connections dead
	wantHours(t, s.Walk, days, hours...)
	must(t, s.Close())
	if open := sent.open.Load(); open != 0 {
		t.Errorf("%d connections were left open", open)
	}
}

func TestNameNodeThatAsksForLess(t *testing.T) {
	addr := testcluster.FreeAddr()
	ipc := "ipc." + testcluster.Port(addr)
	c := testcluster.PrivateNameNodeAt(t, addr, tuned(testcluster.Settings{
		"dfs.batched.ls.limit":  "5",
		ipc + ".callqueue.impl": "org.apache.hadoop.ipc.FairCallQueue",
		ipc + ".scheduler.impl": "org.apache.hadoop.ipc.DecayRpcScheduler",
		ipc + ".backoff.enable": "true",
		// With room for 2 calls at each of 4 priorities, any pipeline overflows.
		"dfs.namenode.handler.count": "1", "ipc.server.handler.queue.size": "8",
	}))
	var days []string
	for day := range 1000 {
		days = append(days, c.URI(fmt.Sprint("/data/t/dt=", day)))
		c.Mkdir(t, days[day]+"/hour=0000")
	}
	s := asUser(t, testcluster.User)
	sent := watch(s)
	wantHours(t, s.Walk, days, slices.Repeat([]int{1}, len(days))...)
	t.Logf("%d calls and %d back-offs on %d connections", sent.calls.Load(), sent.backOffs.Load(), sent.dials.Load())
	if sent.calls.Load() > 2*int32(len(days)) {
		t.Error("the calls did not let up")
	}
	if sent.backOffs.Load() == 0 || sent.wasted.Load() > 0 {
		t.Errorf("%d back-offs closed %d sound connections", sent.backOffs.Load(), sent.wasted.Load())
	}
}

func TestNameThatResolvesToSeveralNameNodes(t *testing.T) {
	active, standby := testcluster.Shared(t), testcluster.PrivateStandby(t)
	dir := "hdfs://ha" + testcluster.PathOf(active.TempDir(t))
	stat := func(site string) error {
		s := storageOf(t, Config{User: testcluster.User, Timeout: 8 * time.Second}, haSite("both.test:8020")+site)
		s.dialer.lookup = func(context.Context, string) ([]string, error) { return []string{"127.0.0.2", "127.0.0.3"}, nil }
		servers := map[string]string{"both.test:8020": standby, "127.0.0.2:8020": standby, "127.0.0.3:8020": active.NameNodeAddr}
		s.dialer.connect = func(ctx context.Context, network, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, servers[address])
		}
		_, err := s.Stat(t.Context(), dir)
		return err
	}
	must(t, stat(" dfs.client.failover.resolve-needed.ha=true"))
	if err := stat(""); !errors.Is(err, reconcile.ErrUnavailable) || !strings.Contains(err.Error(), "it is a standby") {
		t.Errorf("without the setting: got %v", err)
	}
}
