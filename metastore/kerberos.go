package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/hivereconcile/hive-reconcile/internal/kerberos"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
)

// credentials is the Kerberos identity that both services share.
type credentials struct {
	login       *kerberos.Login
	description string
}

func newCredentials(config Config) credentials {
	description := cmp.Or(config.Principal, "the principal") + " in the ticket cache"
	if config.Keytab != "" {
		description = cmp.Or(config.Principal, "the principal") + " in " + config.Keytab
	}
	login := kerberos.New(kerberos.Config{Keytab: config.Keytab, Principal: config.Principal, Timeout: config.Timeout})
	return credentials{login, description}
}

// to prepares to authenticate to the server at address, whose principal may hold _HOST.
func (c credentials) to(principal, address string, minimum kerberos.Protection) *gssapi {
	host, _, _ := net.SplitHostPort(address)
	return &gssapi{login: c.login, service: kerberos.ServicePrincipal(principal, host), minimum: minimum}
}

// gssapi is Kerberos to one server, as a wire.Mechanism or as an HTTP header.
type gssapi struct {
	login     *kerberos.Login
	service   string
	minimum   kerberos.Protection
	mechanism *kerberos.Mechanism
}

func (*gssapi) Name() string { return "GSSAPI" }

func (g *gssapi) Step(ctx context.Context, challenge []byte) (response []byte, done bool, err error) {
	if g.mechanism == nil {
		g.mechanism, response, err = g.login.StartSASL(ctx, g.service, g.minimum)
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

func (g *gssapi) Declined(message string) error { return g.login.Rejected(g.service, message) }

func (g *gssapi) authorization(ctx context.Context) (string, error) {
	header, err := g.login.Negotiate(ctx, g.service)
	return header, loginError(err)
}

// loginError marks the failures that another try cannot mend. A silent KDC is not one.
func loginError(err error) error {
	if errors.Is(err, kerberos.ErrCredentials) {
		return fmt.Errorf("%w: %w", wire.ErrLogin, err)
	}
	return err
}
