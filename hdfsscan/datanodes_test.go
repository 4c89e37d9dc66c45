package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// The tests here run on a simulated clock and network, and reach no server.

func replicaAt(t testing.TB, address string) replica {
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	const form = `ipAddr: %q hostName: "" datanodeUuid: "" xferPort: %s infoPort: 0 ipcPort: 0`
	return encoded(t, "hdfs.DatanodeIDProto", fmt.Sprintf(form, host, port))
}

// walled is a cluster whose DataNodes all fail in one way.
type walled struct {
	*cluster
	dials atomic.Int32
}

func newWalled(t *testing.T, connect func(context.Context) (net.Conn, error)) *walled {
	s := asUser(t, "u")
	w := &walled{cluster: s.cluster("127.0.0.1:0")}
	w.security.Store(&transferSecurity{fetched: time.Now().Add(24 * time.Hour)})
	s.dialer.connect = func(ctx context.Context, _, _ string) (net.Conn, error) {
		w.dials.Add(1)
		return connect(ctx)
	}
	return w
}

func dropPackets(ctx context.Context) (net.Conn, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func acceptAndSayNothing(context.Context) (net.Conn, error) {
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	return ours, nil
}

// read is readRange for a file that the NameNode has on the numbered DataNodes.
func (w *walled) read(ctx context.Context, t *testing.T, nodes ...int) error {
	if err := w.dataNodes.cutOff(); err != nil {
		return err
	}
	b := block{
		id:    encoded(t, "hdfs.ExtendedBlockProto", `poolId: "p" blockId: 1 generationStamp: 1`),
		token: encoded(t, "common.TokenProto", `identifier: "" password: "" kind: "" service: ""`),
	}
	for _, node := range nodes {
		b.replicas = append(b.replicas, replicaAt(t, fmt.Sprint("127.0.0.1:", 1+node)))
	}
	return w.readBlock(ctx, b, 0, make([]byte, 1))
}

func TestAFirewallCostsItsTimeOnce(t *testing.T) {
	for _, test := range []struct {
		connect func(context.Context) (net.Conn, error)
		cost    time.Duration
	}{{dropPackets, 6 * time.Second}, {acceptAndSayNothing, 30 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			w, begun := newWalled(t, test.connect), time.Now()
			var readers sync.WaitGroup
			for first := range 8 {
				readers.Go(func() {
					for file := first; file < 1000; file += 8 {
						err := w.read(t.Context(), t, 3*file, 3*file+1, 3*file+2)
						if !errors.Is(err, reconcile.ErrUnavailable) || !strings.Contains(err.Error(), "timed out") {
							t.Errorf("got %v", err)
						}
					}
				})
			}
			readers.Wait()
			time.Sleep(time.Minute)
			_ = w.read(t.Context(), t, 5000)
			if lost := time.Since(begun) - time.Minute; lost != test.cost || w.dials.Swap(0) != 3*8 {
				t.Errorf("%v were lost", lost)
			}
			time.Sleep(maxDataNodeRest)
			if err := w.read(t.Context(), t, 0); w.dials.Load() != 1 || errors.Is(err, reconcile.ErrUnavailable) {
				t.Errorf("after the rest: %d dials, %v", w.dials.Load(), err)
			}
		})
	}
}

func TestDataNodesThatFailWhileOthersAnswerCutNothingOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWalled(t, dropPackets)
		for node := range 10 {
			for range 5 {
				if err := w.read(t.Context(), t, node); err == nil || errors.Is(err, reconcile.ErrUnavailable) {
					t.Fatalf("got %v", err)
				}
			}
			time.Sleep(time.Millisecond)
			must(t, w.dataNodes.try(t.Context(), "another", func() error { return nil }))
		}
		if w.dials.Load() != 10 {
			t.Errorf("10 DataNodes were dialled %d times", w.dials.Load())
		}
	})
}

func TestReadEndsWithItsContextAndBlamesNoDataNode(t *testing.T) {
	for _, connect := range []func(context.Context) (net.Conn, error){dropPackets, acceptAndSayNothing} {
		synctest.Test(t, func(t *testing.T) {
			w, begun := newWalled(t, connect), time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			err := w.read(ctx, t, 0, 1, 2)
			if !errors.Is(err, context.DeadlineExceeded) || time.Since(begun) != time.Second || len(w.dataNodes.down) > 0 {
				t.Errorf("got %v after %v, with %v down", err, time.Since(begun), w.dataNodes.down)
			}
		})
	}
}

func TestIdlePeersAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var idle peers
		sent := new(traffic)
		for range 2 * maxIdlePeers {
			sent.open.Add(1)
			idle.put("a", &peer{socket: &countedConn{Conn: &tape{}, traffic: sent}})
		}
		kept := sent.open.Load()
		time.Sleep(2 * maxPeerIdle)
		if kept != maxIdlePeers || sent.open.Load() != 0 || idle.take("a") != nil {
			t.Errorf("%d were kept, and %d stayed open", kept, sent.open.Load())
		}
	})
}
