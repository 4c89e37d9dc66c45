//go:build slow

package faults

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// The calls that a proxy can tell apart. Thrift and Hadoop RPC both send a call's name after its length.
const (
	greet          = "set_ugi"
	getTable       = "get_table_req"
	getNames       = "get_partition_names"
	getLocations   = "get_partitions_by_names"
	addPartitions  = "add_partitions_req"
	dropPartitions = "drop_partitions_req"
	list           = "getListing"
	stat           = "getFileInfo"
	locate         = "getBlockLocations"
	create         = "create"
	complete       = "complete"
)

var calls = []string{greet, getTable, getNames, getLocations, addPartitions, dropPartitions, list, stat, locate, create, complete}

// A point is one half of a call.
type point struct {
	call  string
	reply bool
}

func request(call string) point { return point{call, false} }
func reply(call string) point   { return point{call, true} }

func (p point) String() string {
	if p.reply {
		return "reply to " + p.call
	}
	return "request " + p.call
}

// A fate is what a proxy does with a request or reply.
type fate int

const (
	deliver fate = iota
	swallow      // and leave the connection open
	reset        // before the first byte
	cutOff       // deliver half, then reset
)

// A trap holds one request or reply until the test decides its fate.
type trap struct {
	point
	skip   int
	sprung chan struct{}
	fate   chan fate
	// noted is closed once a change that was let through counts among the proxy's writes.
	noted chan struct{}
}

func (t *trap) release(f fate) {
	t.fate <- f
	select {
	case <-t.sprung:
		<-t.noted
	default:
	}
}

// proxy is a toxiproxy in front of one server, which strikes at chosen calls.
type proxy struct {
	addr string
	over <-chan struct{}

	mu       sync.Mutex
	traps    []*trap
	standing fate // of every request that no trap takes
	struck   int  // requests that met the standing fate
	newest   *connection
	// writes counts the changes that the server has got and not yet answered.
	writes sync.WaitGroup
}

func init() { toxics.Register("tap", new(tap)) }

func newProxy(t *testing.T, upstream string) *proxy {
	t.Helper()
	p := &proxy{over: t.Context().Done()}
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	inner := toxiproxy.NewProxy(server, t.Name(), "127.0.0.1:0", upstream)
	add := func(kind, direction string, toxicity int) toxics.Toxic {
		added, err := inner.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":%q,"stream":%q,"toxicity":%d}`, kind, direction, toxicity)))
		must(t, err)
		return added.Toxic
	}
	*add("tap", "upstream", 1).(*tap) = tap{proxy: p}
	*add("tap", "downstream", 1).(*tap) = tap{proxy: p, replies: true}
	// It never fires, but its presence makes every close a TCP reset.
	add("reset_peer", "downstream", 0)
	must(t, inner.Start())
	t.Cleanup(inner.Stop)
	p.addr = inner.Listen
	return p
}

// trap catches the nth passing of the point from now on.
func (p *proxy) trap(at point, nth int) *trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &trap{point: at, skip: nth - 1, sprung: make(chan struct{}), fate: make(chan fate, 1), noted: make(chan struct{})}
	p.traps = append(p.traps, t)
	return t
}

// fromNowOn sets the fate of all requests, and returns how many met the one before.
func (p *proxy) fromNowOn(f fate) (struck int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	struck, p.standing, p.struck = p.struck, f, 0
	return struck
}

// decide calls note if the fate is to deliver, and before a trap's release returns.
func (p *proxy) decide(at point, note func()) fate {
	caught, f := p.catch(at)
	if caught != nil {
		defer close(caught.noted)
		close(caught.sprung)
		select {
		case f = <-caught.fate:
		case <-p.over:
			f = reset
		}
	}
	if f == deliver {
		note()
	}
	return f
}

func (p *proxy) catch(at point) (caught *trap, standing fate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.traps {
		if t.point == at {
			if t.skip--; t.skip == -1 {
				caught = t
			}
		}
	}
	if caught != nil || at.reply || p.standing == deliver {
		return caught, deliver
	}
	p.struck++
	return nil, p.standing
}

// connection is what the two directions of one connection share. It carries one call at a time.
type connection struct {
	mu   sync.Mutex
	call string
	// answered is closed once the server has answered the change in flight, or has gone.
	answered chan struct{}
	gone     bool
}

// tap is the toxic that watches one direction.
type tap struct {
	proxy   *proxy
	replies bool
}

// NewState pairs the directions, which toxiproxy starts one connection at a time, requests first.
func (t *tap) NewState() any {
	if !t.replies {
		t.proxy.newest = &connection{}
	}
	return t.proxy.newest
}

func (t *tap) Pipe(stub *toxics.ToxicStub) {
	c := stub.State.(*connection)
	if t.replies {
		t.pipeReplies(stub, c)
	} else {
		t.pipeRequests(stub, c)
	}
	stub.Close()
	for range stub.Input {
	}
}

func (t *tap) pipeRequests(stub *toxics.ToxicStub, c *connection) {
	var answered chan struct{}
	for chunk := range stub.Input {
		call := callIn(chunk.Data)
		f := t.proxy.decide(request(call), func() {
			if call != "" {
				answered = t.sent(c, call)
			}
		})
		if !pass(stub, chunk, f) {
			return
		}
	}
	// A server finishes the change of a client that died. Stay to learn when it has.
	if answered != nil {
		<-answered
	}
}

func (t *tap) pipeReplies(stub *toxics.ToxicStub, c *connection) {
	defer t.received(c, true)
	for chunk := range stub.Input {
		if !pass(stub, chunk, t.proxy.decide(reply(t.received(c, false)), func() {})) {
			return
		}
	}
}

func (t *tap) sent(c *connection, call string) chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.call = call
	if !c.gone && (call == addPartitions || call == dropPartitions || call == create || call == complete) {
		c.answered = make(chan struct{})
		t.proxy.writes.Add(1)
	}
	return c.answered
}

// received returns the call that was waiting for its answer, if any.
func (t *tap) received(c *connection, gone bool) (call string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answered != nil {
		close(c.answered)
		t.proxy.writes.Done()
	}
	call, c.call, c.answered, c.gone = c.call, "", nil, gone
	return call
}

// pass reports whether the connection lives on.
func pass(stub *toxics.ToxicStub, chunk *stream.StreamChunk, f fate) bool {
	switch f {
	case deliver:
		stub.Output <- chunk
	case cutOff:
		stub.Output <- &stream.StreamChunk{Data: chunk.Data[:len(chunk.Data)/2], Timestamp: chunk.Timestamp}
	}
	return f == deliver || f == swallow
}

func callIn(data []byte) string {
	for _, call := range calls {
		if bytes.Contains(data, append([]byte{byte(len(call))}, call...)) {
			return call
		}
	}
	return ""
}
