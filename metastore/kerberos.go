package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/hivereconcile/hive-reconcile/internal/client/kerberos"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
)

// credentials is the Kerberos identity that both services share.
type credentials struct {
	login       *kerberos.Login
	description string
	// aliases has the name by which the KDC knows a host, where that differs. With it a valid ticket is found without the KDC.
	aliases *sync.Map
}

func newCredentials(config Config) credentials {
	description := cmp.Or(config.Principal, "the principal") + " in the ticket cache"
	if config.Keytab != "" {
		description = cmp.Or(config.Principal, "the principal") + " in " + config.Keytab
	}
	login := kerberos.New(kerberos.Config{Keytab: config.Keytab, Principal: config.Principal, Timeout: config.Timeout})
	return credentials{login, description, new(sync.Map)}
}

// to prepares to authenticate to the server at address, whose principal may hold _HOST.
func (c credentials) to(principal, address string, minimum kerberos.Protection) *gssapi {
	host, _, _ := net.SplitHostPort(address)
	return &gssapi{credentials: c, pattern: principal, host: host, minimum: minimum}
}

// gssapi is Kerberos to one server, as a wire.Mechanism or as an HTTP header.
type gssapi struct {
	credentials
	// pattern is the server's principal, in which _HOST stands for host.
	pattern, host string
	minimum       kerberos.Protection
	mechanism     *kerberos.Mechanism
}

func (*gssapi) Name() string { return "GSSAPI" }

func (g *gssapi) Step(ctx context.Context, challenge []byte) (response []byte, done bool, err error) {
	if g.mechanism == nil {
		err = g.withService(ctx, func(service string) (err error) {
			g.mechanism, response, err = g.login.StartSASL(ctx, service, g.minimum)
			return err
		})
	} else {
		response, done, err = g.mechanism.Step(challenge)
	}
	return response, done, loginError(err)
}

func (g *gssapi) Layer() wire.Layer {
	if g.mechanism.Protection() == kerberos.Auth {
		return nil
	}
	return g.mechanism
}

func (g *gssapi) Declined(message string) error { return g.login.Rejected(g.service(), message) }

func (*gssapi) IfHungUp() string { return kerberos.HangUpHint }

func (g *gssapi) authorization(ctx context.Context) (header string, err error) {
	err = g.withService(ctx, func(service string) (err error) {
		header, err = g.login.Negotiate(ctx, service)
		return err
	})
	return header, loginError(err)
}

func (g *gssapi) service() string {
	stored, _ := g.aliases.Load(g.host)
	alias, _ := stored.(string)
	return kerberos.ServicePrincipal(g.pattern, cmp.Or(alias, g.host))
}

// withService falls back on the host's name in DNS, as beeline does, so that a server may be given
// by address or alias. It tries the name as given first, because that needs no trust in DNS.
func (g *gssapi) withService(ctx context.Context, use func(service string) error) error {
	err := use(g.service())
	if !errors.Is(err, kerberos.ErrUnknownServer) || g.service() == g.pattern {
		return err
	}
	name := kerberos.CanonicalHost(ctx, g.host)
	if use(kerberos.ServicePrincipal(g.pattern, name)) != nil {
		return err
	}
	g.aliases.Store(g.host, name)
	return nil
}

// loginError marks the failures that another try cannot mend. A silent KDC is not one.
func loginError(err error) error {
	if errors.Is(err, kerberos.ErrCredentials) {
		return fmt.Errorf("%w: %w", wire.ErrLogin, err)
	}
	return err
}
