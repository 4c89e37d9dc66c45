package memory_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
)

// A half is one of the two parts of a call that adds partitions.
type half string

const (
	request half = "request"
	reply   half = "reply"
)

// A trap holds a request before the metastore has it, or a reply after the metastore has acted.
type trap struct {
	half
	skip   int
	sprung chan struct{}
	// passes takes the test's decision. False closes the connection.
	passes chan bool
}

// relay stands before the metastore. Memory is kept by the address, so all runs of a test go through it.
type relay struct {
	addr string
	over <-chan struct{}

	// turn gives the metastore one call at a time, since Derby deadlocks on adds that race, and fails others' calls.
	turn sync.Mutex

	mu    sync.Mutex
	armed *trap
}

func newRelay(t *testing.T, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	r := &relay{addr: listener.Addr().String(), over: t.Context().Done()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			metastore, err := net.Dial("tcp", server)
			if err != nil {
				client.Close()
				continue
			}
			go r.serve(client, metastore)
		}
	}()
	return r
}

// trap catches the nth request or reply from now.
func (r *relay) trap(h half, nth int) *trap {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.armed = &trap{half: h, skip: nth - 1, sprung: make(chan struct{}), passes: make(chan bool, 1)}
	return r.armed
}

func (r *relay) serve(client, metastore net.Conn) {
	defer client.Close()
	defer metastore.Close()
	for {
		call, err := readMessage(client)
		adds := bytes.Contains(call, []byte("add_partitions_req"))
		if err != nil || adds && !r.lets(request) {
			return
		}
		answer, err := r.ask(metastore, call)
		if err != nil || adds && !r.lets(reply) {
			return
		}
		if _, err := client.Write(answer); err != nil {
			return
		}
	}
}

func (r *relay) ask(metastore net.Conn, call []byte) ([]byte, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if _, err := metastore.Write(call); err != nil {
		return nil, err
	}
	return readMessage(metastore)
}

// readMessage returns one whole Thrift message. No other follows it until it is answered.
func readMessage(from net.Conn) ([]byte, error) {
	var message bytes.Buffer
	ctx := context.Background()
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(io.TeeReader(from, &message)), nil)
	if _, _, _, err := protocol.ReadMessageBegin(ctx); err != nil {
		return nil, err
	}
	err := protocol.Skip(ctx, thrift.STRUCT)
	return message.Bytes(), err
}

func (r *relay) lets(h half) bool {
	caught := r.catch(h)
	if caught == nil {
		return true
	}
	close(caught.sprung)
	select {
	case passes := <-caught.passes:
		return passes
	case <-r.over:
		return false
	}
}

func (r *relay) catch(h half) *trap {
	r.mu.Lock()
	defer r.mu.Unlock()
	armed := r.armed
	if armed == nil || armed.half != h {
		return nil
	}
	if armed.skip > 0 {
		armed.skip--
		return nil
	}
	r.armed = nil
	return armed
}
