package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
)

var (
	// ErrConnection means that a connection failed, so another one may do better.
	ErrConnection = errors.New("the connection failed")
	// ErrShunned is the ErrConnection of a new connection, whose usual cause is a wrong setting.
	ErrShunned = fmt.Errorf("%w: the server hung up without an answer", ErrConnection)
	// ErrTimeout means that the server did not answer in time.
	ErrTimeout = errors.New("no answer")
	// ErrLogin means that the credentials are wrong. Trying them again could lock the account.
	ErrLogin = errors.New("authentication failed")
	// ErrMismatch means that the two sides do not speak the same way.
	ErrMismatch = errors.New("the connection settings do not match the server's")
	// ErrTooLarge means that a reply is over the limit.
	ErrTooLarge = errors.New("the reply is too large")
)

// Classify tells a pool what this package's errors say about a session.
func Classify(err error) pool.Fault {
	switch {
	case errors.Is(err, ErrLogin):
		return pool.Refused
	case errors.Is(err, ErrTimeout):
		return pool.Silent
	case errors.Is(err, ErrConnection):
		return pool.Lost
	case errors.Is(err, ErrMismatch):
		return pool.Broken
	}
	return pool.Answered
}

// WithTimeout is context.WithTimeout with ErrTimeout as the cause.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	cause := fmt.Errorf("%w within %v (check the server, or raise --timeout)", ErrTimeout, timeout)
	return context.WithTimeoutCause(ctx, timeout, cause)
}

// TooLarge returns an ErrTooLarge that states the limit.
func TooLarge(limit int) error {
	return fmt.Errorf("%w: the limit is %d bytes (narrow the run with --since or --where, or raise the limit)", ErrTooLarge, limit)
}

// explain sorts a transport's error into one of this package's kinds.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, ErrLogin) || errors.Is(err, ErrMismatch) || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrConnection) {
		return err
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("its TLS certificate is not trusted: %w (give the issuer's certificate with --ca-file, and use a host name that the certificate lists)", bad.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%w: it does not use TLS", ErrMismatch)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("%w: %w (check the address, and that the server is running)", ErrConnection, failed.Err)
	}
	if hungUp(err) {
		return fmt.Errorf("%w: the server hung up", ErrConnection)
	}
	return fmt.Errorf("%w: %w", ErrConnection, err)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// explainFirst is for the first exchange on a connection.
func explainFirst(err error) error {
	if !hungUp(err) {
		return err
	}
	return ErrShunned
}
