package watch

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Relay passes bytes to a real server, but holds back the requests that contain certain words.
type Relay struct {
	Addr string
	// Connections counts those accepted, and Held the requests held back.
	Connections, Held atomic.Int32
	// Release lets those requests through, from now on.
	Release func()
}

// NewRelay listens on loopback until the test ends. It holds back a request that has all the words,
// and none if a word is empty.
func NewRelay(t *testing.T, server string, words ...string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	released := make(chan struct{})
	r := &Relay{Addr: listener.Addr().String(), Release: sync.OnceFunc(func() { close(released) })}
	passes := func(request []byte) bool {
		for _, word := range words {
			if word == "" || !bytes.Contains(request, []byte(word)) {
				return true
			}
		}
		r.Held.Add(1)
		select {
		case <-released:
			return true
		case <-t.Context().Done():
			return false
		}
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.Connections.Add(1)
			go pass(client, server, passes)
		}
	}()
	return r
}

func pass(client net.Conn, address string, passes func([]byte) bool) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server) // either side may close
		client.Close()
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if err != nil || !passes(buffer[:n]) {
			return
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}
