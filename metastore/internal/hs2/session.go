// Package hs2 runs statements on HiveServer2 and on servers that imitate it.
package hs2

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"

	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
)

// cleanupTimeout bounds the calls that tidy up, which outlive a cancelled context.
const cleanupTimeout = 5 * time.Second

// Login says who opens a session, and with what configuration.
type Login struct {
	User, Password string
	// SendPassword is for transports that have not carried it already.
	SendPassword  bool
	Configuration map[string]string
}

// mask hides the password, which a message holds with its blanks run together.
func (l Login) mask(message string) string {
	password := strings.Join(strings.Fields(l.Password), " ")
	if password == "" {
		return message
	}
	return strings.ReplaceAll(message, password, "***")
}

// Session is an open session. It is not safe for concurrent use.
type Session struct {
	dial      func(context.Context) (*wire.Conn, error)
	conn      *wire.Conn
	api       *hiveserver.TCLIServiceClient
	handle    *hiveserver.TSessionHandle
	timeout   time.Duration
	maxResult int
	// abandoned is an operation that may still run; Close cancels it.
	abandoned *hiveserver.TOperationHandle
	spent     bool
}

// Open dials and opens a session. timeout bounds each statement, and maxResult
// the bytes of all its rows.
func Open(ctx context.Context, login Login, timeout time.Duration, maxResult int, dial func(context.Context) (*wire.Conn, error)) (*Session, error) {
	session := &Session{dial: dial, timeout: timeout, maxResult: maxResult}
	if err := session.connect(ctx); err != nil {
		return nil, err
	}
	if err := session.open(ctx, login); err != nil {
		session.conn.Close()
		return nil, err
	}
	return session, nil
}

func (s *Session) connect(ctx context.Context) error {
	conn, err := s.dial(ctx)
	if err == nil {
		s.conn, s.api = conn, hiveserver.NewTCLIServiceClient(conn)
	}
	return err
}

func (s *Session) open(ctx context.Context, login Login) error {
	request := hiveserver.NewTOpenSessionReq()
	// The first version with compact results; a server rejects one newer than its own.
	request.ClientProtocol = hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V6
	request.Username, request.Configuration = &login.User, login.Configuration
	if login.SendPassword {
		request.Password = &login.Password
	}
	response, err := s.api.OpenSession(ctx, request)
	if exception, ok := errors.AsType[thrift.TApplicationException](err); ok && exception.TypeId() == thrift.UNKNOWN_METHOD {
		return fmt.Errorf("%w: it is not a HiveServer2 (give a metastore with --metastore)", wire.ErrMismatch)
	}
	if err := check(response, err); err != nil {
		if refusal, ok := errors.AsType[*Error](err); ok {
			return fmt.Errorf("it refused a session: %w", &Error{Message: login.mask(refusal.Message)})
		}
		return err
	}
	if s.handle = response.SessionHandle; s.handle == nil {
		return errors.New("it opened no session")
	}
	return nil
}

// Version returns the engine's version, or "" if it will not say.
func (s *Session) Version(ctx context.Context) (string, error) {
	response, err := s.api.GetInfo(ctx, &hiveserver.TGetInfoReq{SessionHandle: s.handle, InfoType: hiveserver.TGetInfoType_CLI_DBMS_VER})
	if err != nil || response == nil || response.InfoValue == nil {
		return "", err
	}
	return response.InfoValue.GetStringValue(), nil
}

// Usable reports, without blocking, whether the session could take a statement.
func (s *Session) Usable() bool { return !s.spent && s.conn.Usable() }

// Close cancels what still runs and ends the session, on a new connection if
// the old one is gone. Errors are dropped: the server expires what we cannot close.
func (s *Session) Close() {
	ctx, cancel := wire.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	s.spent = true
	if !s.conn.Usable() {
		if s.conn.Close(); s.connect(ctx) != nil {
			return
		}
	}
	defer s.conn.Close()
	if s.abandoned != nil {
		_, _ = s.api.CancelOperation(ctx, &hiveserver.TCancelOperationReq{OperationHandle: s.abandoned})
		_, _ = s.api.CloseOperation(ctx, &hiveserver.TCloseOperationReq{OperationHandle: s.abandoned})
	}
	_, _ = s.api.CloseSession(ctx, &hiveserver.TCloseSessionReq{SessionHandle: s.handle})
}
