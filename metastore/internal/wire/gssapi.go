package wire

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Protection is a set of SASL's quality-of-protection levels, as RFC 4752 encodes it.
type Protection byte

// The levels, weakest first.
const (
	Auth Protection = 1 << iota
	AuthInt
	AuthConf
)

var protectionNames = []string{"auth", "auth-int", "auth-conf"}

// ParseProtection reads one level's name.
func ParseProtection(name string) (Protection, error) {
	for i, known := range protectionNames {
		if strings.EqualFold(name, known) {
			return 1 << i, nil
		}
	}
	return 0, fmt.Errorf("%q is not a SASL protection level: use auth, auth-int or auth-conf", name)
}

func (p Protection) String() string {
	var names []string
	for i, name := range protectionNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// GSSContext protects the messages of an established Kerberos context.
type GSSContext interface {
	Wrap(message []byte, seal bool) ([]byte, error)
	Unwrap(token []byte) (message []byte, sealed bool, err error)
}

// GSSAPI returns the Kerberos mechanism. It takes the strongest level that the
// server offers, and none below least. start returns the first token and its context.
func GSSAPI(least Protection, start func(context.Context) ([]byte, GSSContext, error)) Mechanism {
	return &gssapi{least: least, start: start}
}

type gssapi struct {
	least, agreed Protection
	start         func(context.Context) ([]byte, GSSContext, error)
	context       GSSContext
	prompted      bool
}

func (*gssapi) Name() string { return "GSSAPI" }

func (*gssapi) Advice() string {
	return "check that it uses Kerberos, that its principal is the one given, and that the clocks agree"
}

func (g *gssapi) Step(ctx context.Context, challenge []byte) (response []byte, done bool, err error) {
	if g.context == nil {
		response, g.context, err = g.start(ctx)
		return response, false, err
	}
	// Some servers acknowledge the ticket with an empty message before their offer.
	if len(challenge) == 0 && !g.prompted {
		g.prompted = true
		return nil, false, nil
	}
	offer, _, err := g.context.Unwrap(challenge)
	if err != nil {
		return nil, false, fmt.Errorf("the server's offer of protection failed its check: %w", err)
	}
	if g.agreed, err = choose(offer, g.least); err != nil {
		return nil, false, err
	}
	// The last three bytes are the largest frame that we take, and 0 with no protection.
	answer := []byte{byte(g.agreed), 0xFF, 0xFF, 0xFF}
	if g.agreed == Auth {
		clear(answer[1:])
	}
	response, err = g.context.Wrap(answer, false)
	return response, true, err
}

func choose(offer []byte, least Protection) (Protection, error) {
	if len(offer) != 4 {
		return 0, errors.New("the server's offer of protection is malformed")
	}
	offered := Protection(offer[0])
	for level := AuthConf; level >= max(least, Auth); level >>= 1 {
		if offered&level != 0 {
			return level, nil
		}
	}
	return 0, fmt.Errorf("the server offers only the protection %q, and at least %q was asked for", offered, max(least, Auth))
}

func (g *gssapi) Layer() Layer {
	if g.agreed == Auth {
		return nil
	}
	return gssLayer{g.context, g.agreed == AuthConf}
}

type gssLayer struct {
	context GSSContext
	seal    bool
}

func (l gssLayer) Wrap(message []byte) ([]byte, error) { return l.context.Wrap(message, l.seal) }

func (l gssLayer) Unwrap(token []byte) ([]byte, error) {
	message, sealed, err := l.context.Unwrap(token)
	if err == nil && l.seal && !sealed {
		return nil, errors.New("it was not encrypted, though auth-conf was agreed")
	}
	return message, err
}
