package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// fixtureBlock is the size of the blocks of testcluster's files.
const fixtureBlock = 8 << 20

// written makes a file of noise.
func written(t *testing.T, c *testcluster.Cluster, size int) (location string, content []byte) {
	location, content = c.TempDir(t)+"/part-0", conformance.Noise(size)
	c.WriteFile(t, location, content, time.Time{})
	return location, content
}

func wantRange(t *testing.T, s *Storage, location string, content []byte, start, end int) {
	t.Helper()
	got, size, err := s.ReadRange(t.Context(), location, int64(start), end-start)
	if err != nil || size != int64(len(content)) || !slices.Equal(got, content[start:end]) {
		t.Fatalf("%d to %d: got %d bytes of %d, %v", start, end, len(got), size, err)
	}
}

// wantUnread checks that one file cannot be read, and that this is not said of the whole cluster.
func wantUnread(t *testing.T, s *Storage, location, cause string) {
	t.Helper()
	data, _, err := s.ReadRange(t.Context(), location, 0, 100)
	misleads := errors.Is(err, fs.ErrNotExist) || errors.Is(err, reconcile.ErrUnavailable)
	if data != nil || !strings.Contains(fmt.Sprint(err), cause) || misleads {
		t.Errorf("got %q, %v; want %q", data, err, cause)
	}
}

// viaDataNodes has connect make every connection that is not to the NameNode.
func viaDataNodes(s *Storage, c *testcluster.Cluster, connect connectFunc) {
	direct := s.dialer.connect
	s.dialer.connect = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == c.NameNodeAddr {
			return direct(ctx, network, address)
		}
		return connect(ctx, network, address)
	}
}

type meteredConn struct {
	net.Conn
	received *atomic.Int64
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}

func TestAReadTakesOneCallAndOnlyItsOwnBytes(t *testing.T) {
	const reads, length = 50, 1000
	c, s := testcluster.Shared(t), asUser(t, testcluster.User)
	location, content := written(t, c, fixtureBlock+5000)
	var received atomic.Int64
	viaDataNodes(s, c, func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return meteredConn{conn, &received}, err
	})
	sent := watch(s)
	wantRange(t, s, location, content, fixtureBlock-length, fixtureBlock+length)
	first := sent.calls.Load()
	for i := range reads {
		wantRange(t, s, location, content, i*777, i*777+length)
	}
	// A machine that stalls may let a few connections to the DataNode expire.
	if calls := sent.calls.Load() - first; calls != reads || sent.dials.Load() > reads/5 || received.Load() > 3*reads*length {
		t.Errorf("%d reads took %d calls, %d connections and %d bytes", reads, calls, sent.dials.Load(), received.Load())
	}
	must(t, s.Close())
	if open := sent.open.Load(); open != 0 {
		t.Errorf("%d connections were left open", open)
	}
}

func TestReadThroughViewFSAndADeadNameNode(t *testing.T) {
	c := testcluster.Shared(t)
	location, content := written(t, c, 100)
	site := haSite(testcluster.FreeAddr(), c.NameNodeAddr) + " fs.viewfs.mounttable.all.link./m=hdfs://ha/"
	s := storageOf(t, Config{User: testcluster.User}, site)
	wantRange(t, s, "viewfs://all/m"+testcluster.PathOf(location), content, 90, 100)
}

func TestConnectionThatTheDataNodeClosedIsReplaced(t *testing.T) {
	c, s := testcluster.Shared(t), asUser(t, testcluster.User)
	location, content := written(t, c, 100)
	var last net.Conn
	viaDataNodes(s, c, func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		last, err = new(net.Dialer).DialContext(ctx, network, address)
		return last, err
	})
	wantRange(t, s, location, content, 0, 100)
	_ = last.Close()
	wantRange(t, s, location, content, 0, 100)
}

func TestOpenFileIsNotReadAsShort(t *testing.T) {
	c := testcluster.Shared(t)
	location := c.TempDir(t) + "/open"
	writer, err := c.HDFS(t, testcluster.User).CreateFile(testcluster.PathOf(location), 1, fixtureBlock, 0o644)
	must(t, err)
	defer writer.Close()
	_, err = writer.Write([]byte("1\n"))
	must(t, errors.Join(err, writer.Flush()))
	wantUnread(t, asUser(t, testcluster.User), location, "a writer has it open")
}

// One DataNode cannot hold an erasure-coded file's bytes, so this one is empty.
func TestErasureCodedFileIsNotRead(t *testing.T) {
	const policy = 2
	s, dir := asUser(t, testcluster.User), testcluster.Shared(t).TempDir(t)
	c, path := clusterOf(t, s, dir)
	_, err := c.call(t.Context(), "setErasureCodingPolicy", pathRequest(path).text(policy, "RS-6-3-1024k"))
	must(t, err)
	must(t, s.CreateEmpty(t.Context(), dir+"/f"))
	wantUnread(t, s, dir+"/f", "erasure-coded")
}

func firstBlock(t *testing.T, s *Storage, location string) (*cluster, block) {
	c, path := clusterOf(t, s, location)
	file, err := c.locate(t.Context(), path, 0, 1)
	must(t, err)
	return c, file.blocks[0]
}

func TestDamagedReplicaGivesNoBytes(t *testing.T) {
	const number = 2
	c, s := testcluster.Shared(t), asUser(t, testcluster.User)
	location, content := written(t, c, 100)
	_, b := firstBlock(t, s, location)
	stored, err := filepath.Glob(fmt.Sprint(c.Dir, "/datanode/data/current/*/current/finalized/*/*/blk_", find(b.id, number).number))
	if len(stored) != 1 {
		t.Fatalf("the block is at %v, %v", stored, err)
	}
	content[50]++
	must(t, os.WriteFile(stored[0], content, 0o644))
	wantUnread(t, s, location, "run hdfs fsck")
	must(t, os.Remove(stored[0]))
	wantUnread(t, s, location, "run hdfs fsck")

	sound, content := written(t, c, 100)
	wantRange(t, s, sound, content, 0, 100)
}

func TestDeadDataNodeIsPassedOver(t *testing.T) {
	shared, s := testcluster.Shared(t), asUser(t, testcluster.User)
	location, content := written(t, shared, 100)
	c, b := firstBlock(t, s, location)
	for range cutOffAfter {
		b.replicas = slices.Insert(b.replicas, 0, replicaAt(t, testcluster.FreeAddr()))
	}
	got := make([]byte, len(content))
	if err := c.readBlock(t.Context(), b, 0, got); err != nil || !slices.Equal(got, content) {
		t.Errorf("got %q, %v", got, err)
	}
	wantRange(t, s, location, content, 0, 100)
}

func TestDataNodesOutOfReachStopNothingElse(t *testing.T) {
	c, s := testcluster.Shared(t), asUser(t, testcluster.User)
	location, _ := written(t, c, 100)
	dead := testcluster.FreeAddr()
	viaDataNodes(s, c, func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, dead)
	})
	for range 10 {
		wantUnread(t, s, location, "connection refused): open their ports")
	}
	dir := strings.TrimSuffix(location, "/part-0")
	must(t, s.CreateEmpty(t.Context(), dir+"/_SUCCESS"))
	if found, err := names(t.Context(), s, dir); len(found) != 2 || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestBadProtectionFailsOnlyWhenAsked(t *testing.T) {
	const key = "dfs.data.transfer.protection="
	for value, want := range map[string]string{"": "", "PRIVACY": "privacy", "privacy,integrity": "integrity"} {
		if got, err := storageOf(t, Config{}, key+value).dialer.transferProtection(); got != want || err != nil {
			t.Errorf("%s gave %s, %v", value, got, err)
		}
	}
	_, err := storageOf(t, Config{}, key+"secret").dialer.transferProtection()
	if !strings.Contains(fmt.Sprint(err), `has "secret": write authentication`) {
		t.Errorf("got %v", err)
	}
}
