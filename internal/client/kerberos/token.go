package kerberos

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// Negotiate returns an HTTP Authorization header for the service. It is good for one request.
func (l *Login) Negotiate(ctx context.Context, service string) (string, error) {
	t, err := l.serviceTicket(ctx, service)
	if err != nil {
		return "", err
	}
	token, _, err := initialToken(t)
	if err != nil {
		return "", err
	}
	offer := spnego.SPNEGOToken{Init: true, NegTokenInit: spnego.NegTokenInit{
		MechTypes:      []asn1.ObjectIdentifier{gssapi.OIDKRB5.OID()},
		MechTokenBytes: token,
	}}
	encoded, err := offer.Marshal()
	return "Negotiate " + base64.StdEncoding.EncodeToString(encoded), err
}

// initialToken opens a GSS context (RFC 4121, 4.1). Each context gets a key of its
// own, so that nothing recorded on one connection is valid on another.
func initialToken(t ticket) ([]byte, *session, error) {
	authenticator, err := types.NewAuthenticator(t.client.realm, t.client.wire())
	if err != nil {
		return nil, nil, err
	}
	authenticator.SubKey = types.EncryptionKey{KeyType: t.key.KeyType, KeyValue: make([]byte, len(t.key.KeyValue))}
	_, _ = rand.Read(authenticator.SubKey.KeyValue) // It never fails.
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: contextFlags()}
	request, err := messages.NewAPReq(t.ticket, t.key, authenticator)
	if err != nil {
		return nil, nil, err
	}
	body, err := request.Marshal()
	if err != nil {
		return nil, nil, err
	}
	mechanism, err := asn1.Marshal(gssapi.OIDKRB5.OID())
	if err != nil {
		return nil, nil, err
	}
	s, err := newSession(authenticator.SubKey, uint64(authenticator.SeqNumber), initiator)
	return asn1tools.AddASNAppTag(slices.Concat(mechanism, []byte{1, 0}, body), 0), s, err
}

// contextFlags is the authenticator's "checksum": no channel bindings, and the services that we want.
func contextFlags() []byte {
	const bindingsSize = 16
	field := append(binary.LittleEndian.AppendUint32(nil, bindingsSize), make([]byte, bindingsSize)...)
	return binary.LittleEndian.AppendUint32(field, gssapi.ContextFlagSequence|gssapi.ContextFlagReplay|gssapi.ContextFlagConf|gssapi.ContextFlagInteg)
}
