//go:build unix

package wire

import (
	"errors"
	"net"
	"syscall"
)

// readable reports whether a read would return at once. Servers never speak
// unasked, so on an idle connection that means a close, a reset or a TLS alert.
func readable(conn net.Conn) bool {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return true
	}
	var peekErr error
	err = raw.Read(func(fd uintptr) bool {
		_, _, peekErr = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) // A descriptor fits an int.
		return true
	})
	return err != nil || !errors.Is(peekErr, syscall.EAGAIN)
}
