package hdfsscan

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hivereconcile/hive-reconcile/internal/client/kerberos"
)

const (
	// maxReplyBytes is far above any real reply: a page of 1,000 entries has about 100 kB.
	maxReplyBytes = 64 << 20
	lengthBytes   = 4
	readBuffer    = 16 << 10
)

// wire is the connection as the library sees it. Beneath the library it bounds
// and checks each reply, and applies SASL's protection in both directions.
type wire struct {
	net.Conn
	in        *bufio.Reader
	mechanism *kerberos.Mechanism // nil unless messages are wrapped
	skip      int                 // bytes of the library's greeting that we have already sent ourselves
	routed    bool                // the peer is a Router
	buffer    []byte
	unread    []byte
	// failure is the current call's error, which the library would flatten or drop.
	failure error
}

func newWire(conn net.Conn) *wire {
	return &wire{Conn: conn, in: bufio.NewReaderSize(conn, readBuffer)}
}

// Close does nothing, because the socket is the client's to close and not the library's.
func (w *wire) Close() error { return nil }

func (w *wire) Write(p []byte) (int, error) {
	skipped := min(w.skip, len(p))
	w.skip -= skipped
	if skipped == len(p) {
		return len(p), nil
	}
	w.failure = w.send(p[skipped:])
	if w.failure != nil {
		return 0, w.failure
	}
	return len(p), nil
}

// send writes the packets at once.
func (w *wire) send(packets ...[]byte) error {
	var all []byte
	for _, packet := range packets {
		if w.mechanism != nil {
			token, err := w.mechanism.Wrap(packet)
			if err != nil {
				return err
			}
			packet = requestPacket(saslCall, saslMessage(saslWrap, token))
		}
		all = append(all, packet...)
	}
	_, err := w.Conn.Write(all)
	return err
}

func (w *wire) Read(p []byte) (int, error) {
	if len(w.unread) == 0 {
		next, err := w.receive()
		w.unread, w.failure = next.packet, err
	}
	if len(w.unread) == 0 {
		return 0, w.failure
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

// reply is a packet, and what it holds. It is valid until the next is read.
type reply struct {
	packet, body []byte
	call         uint32
}

// receive returns the next reply, unwrapped. If that reports an exception, it returns both.
func (w *wire) receive() (reply, error) {
	packet, err := w.readPacket()
	if err == nil && w.mechanism != nil {
		packet, err = w.unwrap(packet)
	}
	if err != nil {
		return reply{}, err
	}
	opened, err := openPacket(packet)
	if e, ok := errors.AsType[*exception](err); ok {
		e.routed = w.routed
	}
	return opened, err
}

func (w *wire) unwrap(packet []byte) ([]byte, error) {
	opened, err := openPacket(packet)
	if isException(err) {
		// Anyone on the path could have written it, so it must not count as "not found".
		return nil, fmt.Errorf("an unprotected error on a protected connection: %s", err.Error())
	} else if err != nil {
		return nil, err
	}
	return w.mechanism.Unwrap(find(opened.body, saslToken).bytes)
}

// readPacket returns a packet with its length in front. It is valid until the next call.
func (w *wire) readPacket() ([]byte, error) {
	prefix, err := w.in.Peek(lengthBytes)
	if err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix)
	if size > maxReplyBytes {
		return nil, unavailable{fmt.Errorf("a reply of %d bytes is over the limit of %d MiB: is this the NameNode's RPC port?", size, maxReplyBytes>>20)}
	}
	total := lengthBytes + int(size)
	w.buffer = slices.Grow(w.buffer[:0], total)[:total]
	_, err = io.ReadFull(w.in, w.buffer)
	return w.buffer, err
}

// openPacket checks a reply (length, RpcResponseHeaderProto, body) and returns it with its exception, if any.
func openPacket(packet []byte) (reply, error) {
	const (
		callField, statusField, classField, textField = 1, 2, 4, 5
		success, fatal                                = 0, 2
	)
	if len(packet) < lengthBytes || int64(binary.BigEndian.Uint32(packet)) != int64(len(packet)-lengthBytes) {
		return reply{}, errMalformed
	}
	header, n := protowire.ConsumeBytes(packet[lengthBytes:])
	status := find(header, statusField)
	if status.field == 0 {
		return reply{}, errMalformed
	}
	rest := packet[lengthBytes+n:]
	body, n := protowire.ConsumeBytes(rest)
	if n != len(rest) && (len(rest) > 0 || status.number == success) {
		return reply{}, errMalformed
	}
	opened := reply{packet, body, uint32(find(header, callField).number)}
	if status.number != success {
		return opened, newException(string(find(header, classField).bytes), string(find(header, textField).bytes), status.number == fatal)
	}
	return opened, nil
}
