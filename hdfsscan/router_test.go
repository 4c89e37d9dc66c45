//go:build slow

package hdfsscan

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// federated is a Router over the shared cluster and a second one, which tests stop.
type federated struct{ router, healthy, frail *testcluster.Cluster }

func TestRouter(t *testing.T) {
	f := federated{healthy: testcluster.Shared(t), frail: testcluster.PrivateNameNode(t, testcluster.HDFSOptions{})}
	f.router = testcluster.PrivateRouter(t,
		map[string]string{"healthy": f.healthy.NameNodeAddr, "frail": f.frail.NameNodeAddr},
		map[string][]string{"/one": {"healthy"}, "/both": {"healthy", "frail"}})
	t.Cleanup(func() { f.healthy.Remove(t, f.router.MountTarget("")) })
	f.write(t, f.healthy, "/both/t/dt=1")
	f.write(t, f.frail, "/both/t/dt=2")

	t.Run("with every subcluster up", f.testWhole)
	t.Run("IDs", f.testIDs)
	t.Run("with a subcluster that hangs", f.testHung)
	t.Run("with a subcluster down", f.testDown)
	t.Run("with a subcluster that comes back", f.testReturn)
}

// write puts a finished partition on one subcluster. The frail one has no DataNode, so its file is empty.
func (f federated) write(t *testing.T, on *testcluster.Cluster, dir string) {
	old, content := time.Now().Add(-2*time.Hour), []byte("1\n")
	if on == f.frail {
		content = nil
	}
	on.WriteFile(t, f.router.MountTarget(dir)+"/part-0", content, old)
	on.SetModTime(t, f.router.MountTarget(dir), old)
	on.SetModTime(t, f.router.MountTarget(dir[:strings.LastIndexByte(dir, '/')]), old)
}

func (f federated) testWhole(t *testing.T) {
	s, table, gone := asUser(t, testcluster.User), f.router.URI("/both/t"), f.router.URI("/both/t/dt=3")
	found, failed := listAll(t, s.Walk, table, gone, f.router.URI("/unmounted"))
	_, statErr := s.Stat(t.Context(), gone)
	if len(found[table]) != 2 || !errors.Is(failed[gone], fs.ErrNotExist) || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("got %v, %v and %v", found, failed, statErr)
	}
	if err := failed[f.router.URI("/unmounted")]; err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a path with no mount gave %v", err)
	}

	wantRange(t, s, table+"/dt=1/part-0", []byte("1\n"), 0, 2)
	if _, _, err := s.ReadRange(t.Context(), gone+"/part-0", 0, 2); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a missing file gave %v", err)
	}

	hours := append(slices.Repeat([]int{1}, 31), 1100)
	makeDays(t, f.healthy.URI(f.router.MountTarget("/one/wide")), hours...)
	days := makeDays(t, f.router.URI("/one/wide"), make([]int, len(hours))...)
	s = storageOf(t, Config{User: testcluster.User, Connections: 1}, "")
	sent := watch(s)
	wantHours(t, s.Walk, days, hours...)
	if sent.calls.Load() != 1+3*33 || sent.rounds.Load() != 1+3*3 {
		t.Errorf("%d calls in %d rounds", sent.calls.Load(), sent.rounds.Load())
	}

	writer, err := f.healthy.HDFS(t, testcluster.User).Create(f.router.MountTarget("/one/ready/open"))
	must(t, err)
	defer writer.Close()
	ready := f.router.URI("/one/ready")
	must(t, s.CreateEmpty(t.Context(), ready+"/_SUCCESS"))
	if found, _ := listAll(t, s.WalkContents, ready); len(found[ready]) != 2 || found[ready][0].Open || !found[ready][1].Open {
		t.Errorf("got %v", found)
	}
}

// testIDs has a directory appear on a second subcluster, which replaces nothing.
func (f federated) testIDs(t *testing.T) {
	s, table := asUser(t, testcluster.User), f.router.URI("/both/ids")
	var ids []uint64
	for _, on := range []*testcluster.Cluster{f.healthy, f.frail} {
		f.write(t, on, "/both/ids/dt=1")
		found, _ := listAll(t, s.Walk, table)
		stat, err := s.Stat(t.Context(), table+"/dt=1")
		must(t, err)
		ids = append(ids, found[table][0].ID, stat.ID)
	}
	if slices.Min(ids) != slices.Max(ids) {
		t.Errorf("one directory had the IDs %d", ids)
	}
}

func (f federated) testHung(t *testing.T) {
	must(t, f.frail.NameNode.Signal(syscall.SIGSTOP))
	defer func() { must(t, f.frail.NameNode.Signal(syscall.SIGCONT)) }()
	s := storageOf(t, Config{User: testcluster.User, Timeout: 8 * time.Second}, "")
	if _, err := names(t.Context(), s, f.router.URI("/both/t")); !errors.Is(err, reconcile.ErrUnavailable) || !errors.Is(err, errSubclusterSilent) {
		t.Errorf("got %v", err)
	}
	if _, err := names(t.Context(), s, f.router.URI("/one/ready")); err != nil {
		t.Errorf("on the healthy subcluster: %v", err)
	}
}

func (f federated) testDown(t *testing.T) {
	metastore := f.healthy
	split := metastore.CreateTable(t, testcluster.Table{Keys: []string{"dt string"}, Location: f.router.URI("/both/t")})
	for _, day := range []string{"1", "2"} {
		metastore.AddPartition(t, split, split.Location+"/dt="+day, day)
	}
	f.write(t, f.healthy, "/one/t/dt=1")
	sound := metastore.CreateTable(t, testcluster.Table{Keys: []string{"dt string"}, Location: f.router.URI("/one/t")})
	metastore.AddPartition(t, sound, split.Location+"/dt=2", "elsewhere")
	f.frail.NameNode.Stop()

	// This is the trap: the Router itself leaves the partition out, and says that it does not exist.
	library := f.router.HDFS(t, testcluster.User)
	entries, _ := library.ReadDir("/both/t")
	if _, err := library.Stat("/both/t/dt=2"); len(entries) != 1 || !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the Router lists %d entries, and says %v", len(entries), err)
	}
	s := asUser(t, testcluster.User)
	c, _ := clusterOf(t, s, split.Location)
	c.outage.last = time.Now() // The outage is an old one. Only the run below waits for a failover.
	found, failed := listAll(t, s.Walk, split.Location, split.Location+"/dt=2", sound.Location)
	_, statErr := s.Stat(t.Context(), split.Location+"/dt=2")
	_, _, readErr := s.ReadRange(t.Context(), split.Location+"/dt=2/part-0", 0, 1)
	for _, err := range []error{failed[split.Location], failed[split.Location+"/dt=2"], statErr, readErr} {
		if !errors.Is(err, errSubcluster) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, reconcile.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	}
	if len(found) != 1 || len(found[sound.Location]) != 1 {
		t.Errorf("found %v", found)
	}

	result := metastore.Run(t, "--table", split.String(), "--table", sound.String(), "--drop-dangling")
	if result.Exit == 0 || !strings.Contains(result.Stdout+result.Stderr, errSubcluster.Error()) {
		t.Errorf("got %s", result)
	}
	for table, want := range map[*testcluster.Table][]string{&split: {"dt=1", "dt=2"}, &sound: {"dt=1", "dt=elsewhere"}} {
		if got := metastore.PartitionNames(t, *table); !slices.Equal(got, want) {
			t.Errorf("%s has %v, want %v\n%s", table.Location, got, want, result)
		}
	}
}

// testReturn lists all through the restart, since a listing and its probe could fall on different sides of it.
func (f federated) testReturn(t *testing.T) {
	s, table := asUser(t, testcluster.User), f.router.URI("/both/t")
	started := make(chan error, 1)
	go func() { started <- f.frail.NameNode.Start(t.Context()) }()
	must(t, f.router.NameNode.Await(t.Context(), func(ctx context.Context) error {
		found, err := names(ctx, s, table)
		if err == nil && len(found) != 2 || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v, %v", found, err)
		}
		return err
	}))
	must(t, <-started)
}
