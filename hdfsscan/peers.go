package hdfsscan

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxPeerIdle is under the 4 s after which a DataNode hangs up (dfs.datanode.socket.reuse.keepalive).
	maxPeerIdle = 3 * time.Second
	// maxIdlePeers bounds the DataNodes' threads that wait for us.
	maxIdlePeers = 32
)

// peers keeps connections to DataNodes from one read to the next.
type peers struct {
	mu     sync.Mutex
	idle   []idlePeer
	closed bool
}

type idlePeer struct {
	*peer
	address string
	expiry  *time.Timer
}

// take returns the latest connection to an address, or nil.
func (ps *peers) take(address string) *peer {
	return ps.remove(func(idle idlePeer) bool { return idle.address == address })
}

func (ps *peers) remove(match func(idlePeer) bool) *peer {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for i, idle := range slices.Backward(ps.idle) {
		if match(idle) {
			idle.expiry.Stop()
			ps.idle = slices.Delete(ps.idle, i, i+1)
			return idle.peer
		}
	}
	return nil
}

func (ps *peers) put(address string, p *peer) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.closed || len(ps.idle) == maxIdlePeers {
		p.close()
		return
	}
	expiry := time.AfterFunc(maxPeerIdle, func() {
		if ps.remove(func(idle idlePeer) bool { return idle.peer == p }) != nil {
			p.close()
		}
	})
	ps.idle = append(ps.idle, idlePeer{p, address, expiry})
}

// close closes the idle connections now, and the others as they come back.
func (ps *peers) close() {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, idle := range ps.idle {
		idle.expiry.Stop()
		idle.close()
	}
	ps.idle, ps.closed = nil, true
}
