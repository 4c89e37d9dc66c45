package hdfsscan

import (
	"cmp"
	"context"
	"errors"
	"net"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

// client is the library's client on one connection to one NameNode, for one caller at a time.
type client struct {
	library *hdfs.Client
	rpc     executor
	wire    *wire
	address string
	kind    serverKind
	timeout time.Duration
	limiter *throttle.Limiter
	closed  atomic.Bool
}

type executor interface {
	Execute(method string, request, response proto.Message) error
}

// attach puts the library on the wire. It gets one address, which it will not dial
// again at once after a failure: moving to another NameNode is the pool's job.
func (c *client) attach(user string) (err error) {
	c.library, err = hdfs.NewClient(hdfs.ClientOptions{
		Addresses:        []string{c.address},
		User:             user,
		NamenodeDialFunc: dialOnce(c.wire),
	})
	if err != nil {
		return err
	}
	// The wire ignores Close, so this only stops the library from renewing, every second, leases that we do not hold.
	_ = c.library.Close()
	c.rpc, err = executorOf(c.library)
	return err
}

func dialOnce(conn net.Conn) connectFunc {
	used := false
	return func(context.Context, string, string) (net.Conn, error) {
		if used {
			return nil, net.ErrClosed
		}
		used = true
		return conn, nil
	}
}

// executorOf reaches the library's unexported RPC connection. Its exported calls will not do:
// ReadDir asks twice for each directory, and Create deletes the file in an encryption zone if no key server answers.
func executorOf(library *hdfs.Client) (executor, error) {
	if rpc, ok := unexported[executor](library, "namenode"); ok {
		return rpc, nil
	}
	return nil, unavailable{errors.New("this program was built with an unsupported version of github.com/colinmarc/hdfs")}
}

// unexported follows a path of fields from a pointer to one of the library's structs.
func unexported[T any](from any, path ...string) (found T, ok bool) {
	value := reflect.ValueOf(from)
	for _, name := range path {
		field := value.Elem().FieldByName(name)
		if !field.IsValid() || field.IsZero() {
			return found, false
		}
		value = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
	}
	return reflect.TypeAssert[T](value)
}

// do makes one call or one pipeline of calls, within the rate limit.
func (c *client) do(ctx context.Context, work func(*client) error) error {
	if err := c.limiter.Wait(ctx); err != nil {
		return err
	}
	return c.bounded(ctx, work)
}

// bounded ends some work on the connection by the time-out and the context.
func (c *client) bounded(ctx context.Context, work func(*client) error) error {
	if err := c.wire.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return err
	}
	c.wire.failure = nil
	stop := context.AfterFunc(ctx, c.Close)
	err := work(c)
	if !stop() {
		return ctx.Err()
	}
	err = cmp.Or(c.wire.failure, err)
	if !leavesUsable(err) {
		c.Close()
	}
	return err
}

func leavesUsable(err error) bool {
	if e, ok := errors.AsType[*exception](err); ok {
		return !e.fatal
	}
	return err == nil || classify(err) == pool.Answered
}

func (c *client) ask(ctx context.Context, method string, request message) (response []byte, err error) {
	err = c.do(ctx, func(c *client) (err error) {
		response, err = c.call(method, request)
		return err
	})
	return response, err
}

func (c *client) stat(ctx context.Context, path string) (status *hdfs.FileStatus, err error) {
	err = c.do(ctx, func(c *client) error {
		info, err := c.library.Stat(path)
		if err == nil {
			status, _ = info.Sys().(*hdfs.FileStatus)
		}
		return errors.Unwrap(err)
	})
	return status, err
}

func (c *client) serverDefaults(ctx context.Context) (defaults hdfs.ServerDefaults, err error) {
	err = c.do(ctx, func(c *client) (err error) {
		defaults, err = c.library.ServerDefaults()
		return err
	})
	return defaults, err
}

// call sends an encoded request and returns the encoded response.
func (c *client) call(method string, request message) ([]byte, error) {
	var in, out emptypb.Empty // To an empty message every field is unknown, and is kept as it is.
	in.ProtoReflect().SetUnknown([]byte(request))
	err := c.rpc.Execute(method, &in, &out)
	return out.ProtoReflect().GetUnknown(), err
}

func (c *client) Usable() bool { return !c.closed.Load() }

func (c *client) Close() {
	c.closed.Store(true)
	_ = c.wire.Conn.Close()
}
