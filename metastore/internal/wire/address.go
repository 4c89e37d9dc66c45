package wire

import (
	"errors"
	"net"
	"regexp"
	"strconv"
)

var addressPattern = regexp.MustCompile(`^(?:([\w.-]+)|\[([\w:.%]+)\])(?::(\d+))?$`)

// ParseAddress turns "host" or "host:port" into an address to dial. Its errors
// do not quote the text, in which a password may have ended up.
func ParseAddress(text string, defaultPort int) (string, error) {
	parts := addressPattern.FindStringSubmatch(text)
	if parts == nil {
		return "", errors.New("expected a host name and an optional port")
	}
	port := parts[3]
	if port == "" {
		port = strconv.Itoa(defaultPort)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", errors.New("the port must be from 1 to 65535")
	}
	return net.JoinHostPort(parts[1]+parts[2], port), nil
}
