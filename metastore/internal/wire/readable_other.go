//go:build !unix

package wire

import (
	"errors"
	"net"
	"os"
	"time"
)

// readable reports whether a read would return at once. Servers never speak
// unasked, so on an idle connection that means a close, a reset or a TLS alert.
func readable(conn net.Conn) bool {
	if conn.SetReadDeadline(time.Now().Add(time.Millisecond)) != nil {
		return true
	}
	_, err := conn.Read(make([]byte, 1))
	return !errors.Is(err, os.ErrDeadlineExceeded) || conn.SetReadDeadline(time.Time{}) != nil
}
