package kerberos

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Protection is what SASL does to messages after the handshake. The values are RFC 4752's bits.
type Protection byte

// The protection levels, weakest first.
const (
	Auth      Protection = 1
	Integrity Protection = 2
	Privacy   Protection = 4
)

// String gives SASL's name for the level.
func (p Protection) String() string {
	switch p {
	case Privacy:
		return "auth-conf"
	case Integrity:
		return "auth-int"
	default:
		return "auth"
	}
}

// ParseProtection reads SASL's or Hadoop's names. Of a list it returns the weakest.
func ParseProtection(text string) (Protection, error) {
	weakest := Privacy
	for name := range strings.SplitSeq(text, ",") {
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "", "auth", "authentication":
			weakest = Auth
		case "auth-int", "integrity":
			weakest = min(weakest, Integrity)
		case "auth-conf", "privacy":
		default:
			return 0, fmt.Errorf("unknown protection level %q: use authentication, integrity or privacy (auth, auth-int or auth-conf)", name)
		}
	}
	return weakest, nil
}

// Mechanism is the client's side of SASL's GSSAPI mechanism (RFC 4752) on one
// connection. One goroutine may wrap while another unwraps.
type Mechanism struct {
	session *session
	minimum Protection
	agreed  Protection
}

// StartSASL returns a mechanism for the service, and its initial response.
func (l *Login) StartSASL(ctx context.Context, service string, minimum Protection) (*Mechanism, []byte, error) {
	t, err := l.serviceTicket(ctx, service)
	if err != nil {
		return nil, nil, err
	}
	token, s, err := initialToken(t)
	if err != nil {
		return nil, nil, fmt.Errorf("kerberos: %w", err)
	}
	return &Mechanism{session: s, minimum: minimum}, token, nil
}

// Step answers a challenge. The server's signed offer proves that it could read
// our ticket, so the server is authenticated once done is true.
func (m *Mechanism) Step(challenge []byte) (reply []byte, done bool, err error) {
	if len(challenge) == 0 {
		return nil, false, nil
	}
	offer, err := m.session.unwrap(challenge, false)
	if err != nil {
		return nil, false, err
	}
	if len(offer) != 4 {
		return nil, false, errDamaged
	}
	var strongest Protection
	for _, level := range []Protection{Auth, Integrity, Privacy} {
		if Protection(offer[0])&level != 0 {
			strongest = level
		}
	}
	if strongest < max(m.minimum, Auth) {
		return nil, false, refusal("kerberos: the settings ask for protection %s, but the server offers only %s", m.minimum, strongest)
	}
	m.agreed = strongest
	choice := []byte{byte(strongest), 0xff, 0xff, 0xff} // the largest buffer that can be stated
	if strongest == Auth {
		clear(choice[1:])
	}
	reply, err = m.session.wrap(choice, false)
	return reply, true, err
}

// Protection returns the agreed level, or 0 before Step is done.
func (m *Mechanism) Protection() Protection { return m.agreed }

var errUnfinished = errors.New("kerberos: the server ended the handshake without proving who it is")

// Wrap protects one outgoing message.
func (m *Mechanism) Wrap(message []byte) ([]byte, error) {
	return m.apply(m.session.wrap, message)
}

// Unwrap checks and opens one incoming message. The result may share the token's memory.
func (m *Mechanism) Unwrap(token []byte) ([]byte, error) {
	return m.apply(m.session.unwrap, token)
}

func (m *Mechanism) apply(change func([]byte, bool) ([]byte, error), data []byte) ([]byte, error) {
	switch m.agreed {
	case 0:
		return nil, errUnfinished
	case Auth:
		return data, nil
	default:
		return change(data, m.agreed == Privacy)
	}
}
