// Package wire carries Thrift calls to Hive's servers: sockets, TLS, SASL, HTTP,
// time-outs, limits on replies, and a pool that fails over.
package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

// connectTimeout bounds the first exchanges with a server, which cost it nothing,
// so that a long time-out for calls does not delay a failover.
const connectTimeout = 20 * time.Second

// Options say how to reach one server.
type Options struct {
	Address string
	// TLS is nil for plain text.
	TLS *tls.Config
	// SASL is nil for none. It serves one connection, and brings its own frames.
	SASL Mechanism
	// HTTP, if set, replaces the socket transport, and SASL and Framed with it.
	HTTP            *HTTPOptions
	Framed, Compact bool
	// Timeout bounds each call, and MaxReply the bytes of its reply.
	Timeout  time.Duration
	MaxReply int
}

// ConnectTimeout is how long a connection may take to be ready for calls.
func (o Options) ConnectTimeout() time.Duration { return min(o.Timeout, connectTimeout) }

// link moves the bytes of one call at a time.
type link interface {
	// exchange sends a request and passes the reply to read. It ends when ctx does.
	exchange(ctx context.Context, request []byte, read func(io.Reader) error) error
	// stale reports whether the server has hung up since the last exchange.
	stale() bool
	close()
}

// Conn is a thrift.TClient. It is not safe for concurrent use.
type Conn struct {
	options  Options
	link     link
	sequence int32
	broken   bool
	codec    *codec
}

// Dial connects and authenticates.
func Dial(ctx context.Context, options Options) (*Conn, error) {
	conn := &Conn{options: options, codec: newCodec(options.Compact, options.MaxReply)}
	if options.HTTP != nil {
		conn.link = newHTTPLink(options)
		return conn, nil
	}
	ctx, cancel := WithTimeout(ctx, options.ConnectTimeout())
	defer cancel()
	socket, err := dialSocket(ctx, options)
	if err != nil {
		return nil, explain(ctx, err)
	}
	conn.link = socket
	return conn, nil
}

// Call implements thrift.TClient.
func (c *Conn) Call(ctx context.Context, method string, args, result thrift.TStruct) (thrift.ResponseMeta, error) {
	return thrift.ResponseMeta{}, c.call(ctx, method, args, result)
}

func (c *Conn) call(ctx context.Context, method string, args, result thrift.TStruct) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if c.broken {
		return fmt.Errorf("%w: it had failed before", ErrConnection)
	}
	ctx, cancel := WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	c.sequence++
	request, err := c.codec.encode(ctx, c.sequence, method, args)
	if err != nil {
		return fmt.Errorf("cannot encode %s: %w", method, err)
	}
	var exception error
	err = c.link.exchange(ctx, request, func(reply io.Reader) error {
		err := c.codec.decode(ctx, reply, c.sequence, method, result)
		if isServerException(err) {
			exception, err = err, nil
		}
		return err
	})
	if err != nil {
		// Each HTTP request stands alone, so a session there can still be closed.
		c.broken = c.options.HTTP == nil
		return explain(ctx, err)
	}
	return exception
}

// isServerException tells a whole reply that reports a failure from a garbled one.
func isServerException(err error) bool {
	exception, ok := errors.AsType[thrift.TApplicationException](err)
	if !ok {
		return false
	}
	switch exception.TypeId() {
	case thrift.WRONG_METHOD_NAME, thrift.BAD_SEQUENCE_ID, thrift.INVALID_MESSAGE_TYPE_EXCEPTION, thrift.PROTOCOL_ERROR:
		return false
	default:
		return true
	}
}

// Usable reports whether a call could go out on the connection. It does not block.
func (c *Conn) Usable() bool { return !c.broken && !c.link.stale() }

// Close hangs up.
func (c *Conn) Close() {
	c.broken = true
	c.link.close()
}
