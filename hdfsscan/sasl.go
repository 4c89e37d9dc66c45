package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/kerberos"
	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
)

// RpcSaslProto's fields and states, from Hadoop's RpcHeader.proto.
const (
	saslState, saslToken, saslAuths = 2, 3, 4

	saslSuccess, saslNegotiate, saslInitiate, saslResponse, saslWrap = 0, 1, 2, 4, 5

	authMethod, authProtocol, authServer = 1, 3, 4
)

var errNoKerberos = errors.New("the site files ask for Kerberos, but the NameNode does not offer it; if that is intended, set ipc.client.fallback-to-simple-auth-allowed")

var errHungUpOnUser = errors.New("it closed the connection " + kerberos.HangUpHint)

func saslMessage(state uint64, token []byte) message {
	m := message{}.number(saslState, state)
	if token != nil {
		m = m.bytes(saslToken, token)
	}
	return m
}

func (w *wire) exchange(request []byte) ([]byte, error) {
	if _, err := w.Conn.Write(request); err != nil {
		return nil, err
	}
	packet, err := w.readPacket()
	if err != nil {
		return nil, err
	}
	opened, err := openPacket(packet)
	return opened.body, err
}

// authenticate runs Hadoop's SASL handshake. The library has one too, but after it
// sends its requests in the clear, whatever protection was agreed.
func (d *dialer) authenticate(ctx context.Context, w *wire) error {
	offer, err := w.exchange(append([]byte(saslPreamble), requestPacket(saslCall, saslMessage(saslNegotiate, nil))...))
	if err != nil {
		return err
	}
	auth := kerberosAuth(offer)
	if auth == nil {
		return unavailable{errNoKerberos}
	}
	server, err := d.serverPrincipal(string(find(auth, authProtocol).bytes), string(find(auth, authServer).bytes))
	if err != nil {
		return unavailable{err}
	}
	mechanism, token, err := d.login.StartSASL(ctx, server, d.protection)
	if err != nil {
		return unavailable{err}
	}
	err = w.negotiate(mechanism, saslMessage(saslInitiate, token).bytes(saslAuths, auth))
	if refused, ok := errors.AsType[*exception](err); ok && refused.fault() != pool.Standby && refused.fault() != pool.Busy {
		return d.login.Rejected(server, refused.text)
	}
	if errors.Is(err, io.EOF) && mechanism.Protection() != 0 {
		return errHungUpOnUser
	}
	return err
}

func (w *wire) negotiate(mechanism *kerberos.Mechanism, request message) error {
	// The connection's deadline ends a server that never stops challenging.
	for {
		reply, err := w.exchange(requestPacket(saslCall, request))
		if err != nil {
			return err
		}
		if find(reply, saslState).number == saslSuccess {
			break
		}
		token, _, err := mechanism.Step(find(reply, saslToken).bytes)
		if err != nil {
			return err
		}
		request = saslMessage(saslResponse, append([]byte{}, token...))
	}
	// Unless plain authentication was agreed, all goes through the mechanism, which fails if it is unfinished.
	if mechanism.Protection() != kerberos.Auth {
		w.mechanism = mechanism
	}
	w.skip = len(saslPreamble)
	return nil
}

func kerberosAuth(offer []byte) []byte {
	for f := (fields{rest: offer}); f.next(); {
		if f.field == saslAuths && string(find(f.bytes, authMethod).bytes) == "KERBEROS" {
			return f.bytes
		}
	}
	return nil
}

// serverPrincipal takes the name that the NameNode gives itself, if the site's pattern allows it.
// As in Hadoop, its realm is left to krb5.conf.
func (d *dialer) serverPrincipal(service, host string) (string, error) {
	offered := service + "/" + host
	pattern, err := globToRegexp(d.pattern)
	if err != nil {
		return "", fmt.Errorf("dfs.namenode.kerberos.principal.pattern (%s) is not a glob: %w", d.pattern, err)
	}
	if !pattern.MatchString(offered) {
		return "", fmt.Errorf("it calls itself %s, which dfs.namenode.kerberos.principal.pattern (%s) does not allow", offered, d.pattern)
	}
	return offered, nil
}

var (
	realmInGlob = regexp.MustCompile(`@(\{[^{}]*\}|[^,{}])*`)
	// In Hadoop's globs, '*' matches '/' too.
	globSyntax = strings.NewReplacer(`\*`, `.*`, `\?`, `.`, `\{`, `(?:`, `,`, `|`, `\}`, `)`, `\[!`, `[^`, `\[`, `[`, `\]`, `]`)
)

// globToRegexp leaves out realms, which the NameNode does not name.
func globToRegexp(glob string) (*regexp.Regexp, error) {
	return regexp.Compile("^(?:" + globSyntax.Replace(regexp.QuoteMeta(realmInGlob.ReplaceAllString(glob, ""))) + ")$")
}
