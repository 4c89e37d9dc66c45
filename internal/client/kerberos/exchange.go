package kerberos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// maxSkew is the difference between clocks that Kerberos servers allow by default.
const maxSkew = 5 * time.Minute

// requestDefaults shapes requests. The KDC's policy decides the tickets' lifetime.
func requestDefaults(keyTypes []int32) *config.Config {
	defaults := config.New()
	defaults.LibDefaults.DefaultTktEnctypeIDs = keyTypes
	defaults.LibDefaults.DefaultTGSEnctypeIDs = keyTypes
	defaults.LibDefaults.Clockskew = maxSkew
	return defaults
}

// logIn gets a ticket-granting ticket with a keytab (RFC 4120, 3.1).
func logIn(ctx context.Context, conf *conf, k keys) (ticket, error) {
	defaults := requestDefaults(k.offeredTypes())
	request, err := messages.NewASReqForTGT(k.client.realm, defaults, k.client.wire())
	if err != nil {
		return ticket{}, err
	}
	answer, err := askKDC(ctx, conf, k.client.realm, &request)
	if demand := (messages.KRBError{}); errors.As(err, &demand) && demand.ErrorCode == errorcode.KDC_ERR_PREAUTH_REQUIRED {
		if request.PAData, err = k.preauthenticate(demand); err == nil {
			answer, err = askKDC(ctx, conf, k.client.realm, &request)
		}
	}
	if err != nil {
		return ticket{}, k.explain(err)
	}
	var reply messages.ASRep
	if reply.Unmarshal(answer) != nil {
		return ticket{}, errNotKerberos
	}
	// Active Directory names the account's key version, which a keytab made from the password need not have.
	reply.EncPart.KVNO = 0
	owner := credentials.New(k.client.name, k.client.realm).WithKeytab(k.table)
	if _, err := reply.DecryptEncPart(owner); err != nil {
		return ticket{}, k.wrongKey()
	}
	if issued := reply.DecryptedEncPart.AuthTime; time.Since(issued).Abs() > maxSkew {
		return ticket{}, clockSkew(issued)
	}
	if ok, err := reply.Verify(defaults, owner, request); !ok {
		return ticket{}, fmt.Errorf("the KDC's reply does not fit the request: %w", err)
	}
	return issuedTicket(k.client, reply.KDCRepFields), nil
}

// offeredTypes are the keytab's. The session key must be one of them too, and many KDCs make none with SHA-2.
func (k keys) offeredTypes() []int32 {
	if !slices.Contains(sha1Types, k.types[0]) {
		return slices.Concat(k.types, sha1Types)
	}
	return k.types
}

// preauthenticate proves that we hold the key, by encrypting the time.
func (k keys) preauthenticate(demand messages.KRBError) (types.PADataSequence, error) {
	key, _, err := k.table.GetEncryptionKey(k.client.wire(), k.client.realm, 0, k.typeFor(demand))
	if err != nil {
		return nil, err
	}
	now, err := types.GetPAEncTSEncAsnMarshalled()
	if err != nil {
		return nil, err
	}
	encrypted, err := crypto.GetEncryptedData(now, key, keyusage.AS_REQ_PA_ENC_TIMESTAMP, 0)
	if err != nil {
		return nil, err
	}
	proof, err := encrypted.Marshal()
	return types.PADataSequence{{PADataType: patype.PA_ENC_TIMESTAMP, PADataValue: proof}}, err
}

// typeFor picks the first cipher that the KDC asks for and the keytab has.
func (k keys) typeFor(demand messages.KRBError) int32 {
	var hints types.PADataSequence
	_ = hints.Unmarshal(demand.EData) // Without hints, our first choice is as good as any.
	for _, hint := range hints {
		offers, _ := hint.GetETypeInfo2()
		for _, offer := range offers {
			if slices.Contains(k.types, offer.EType) {
				return offer.EType
			}
		}
	}
	return k.types[0]
}

// requestTicket trades a ticket-granting ticket for one to server (RFC 4120, 3.3).
func requestTicket(ctx context.Context, conf *conf, granting ticket, server principal) (ticket, error) {
	defaults := requestDefaults(aesTypes)
	request, err := messages.NewTGSReq(granting.client.wire(), server.realm, defaults, granting.ticket, granting.key, server.wire(), false)
	if err != nil {
		return ticket{}, err
	}
	answer, err := askKDC(ctx, conf, server.realm, &request)
	if err != nil {
		return ticket{}, explainForService(err, server)
	}
	var reply messages.TGSRep
	if reply.Unmarshal(answer) != nil || reply.DecryptEncPart(granting.key) != nil {
		return ticket{}, errNotKerberos
	}
	part := reply.DecryptedEncPart
	switch {
	case part.Nonce != request.ReqBody.Nonce:
		return ticket{}, errNotKerberos
	case !part.SName.Equal(server.wire()):
		return ticket{}, refusal("the KDC refers %s to %s: write the server's principal with its own realm", server, part.SName.PrincipalNameString())
	case !slices.Contains(aesTypes, part.Key.KeyType):
		return ticket{}, oldServiceKeys(server)
	}
	return issuedTicket(granting.client, reply.KDCRepFields), nil
}

func issuedTicket(client principal, reply messages.KDCRepFields) ticket {
	part := reply.DecryptedEncPart
	lastFifth := part.EndTime.Add(-time.Until(part.EndTime) / 5)
	return ticket{client: client, ticket: reply.Ticket, key: part.Key, renewAt: lastFifth, end: part.EndTime}
}
