package kerberos

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"
)

// ErrCredentials marks the failures that trying again at once cannot mend.
var ErrCredentials = errors.New("the Kerberos set-up is wrong")

// ErrUnknownServer marks the ErrCredentials in which the KDC does not know the server's principal.
var ErrUnknownServer = errors.New("the KDC does not know the server")

// ErrNoKDC marks the failure to get a ticket because no KDC answers. Tickets for other servers may still be valid.
var ErrNoKDC = errors.New("no KDC")

// HangUpHint follows the words that a server hung up. Hadoop's and Hive's do so, with no message, on a user whom they have no name for.
const HangUpHint = "after the Kerberos login (if its log says \"No rules applied\", add a rule for our principal to its hadoop.security.auth_to_local)"

type refusalError string

func (e refusalError) Error() string        { return string(e) }
func (e refusalError) Is(target error) bool { return target == ErrCredentials }

func refusal(format string, args ...any) error {
	return refusalError(fmt.Sprintf(format, args...))
}

func (k keys) wrongKey() error {
	return refusal("keytab %s has the wrong key for %s: the key has been changed since, so export the keytab again (this key is set aside, as more tries would lock the account)", k.path, k.client)
}

func (k keys) explain(err error) error {
	var refused messages.KRBError
	if !errors.As(err, &refused) {
		return err
	}
	switch refused.ErrorCode {
	case errorcode.KDC_ERR_PREAUTH_FAILED, errorcode.KRB_AP_ERR_BAD_INTEGRITY:
		return k.wrongKey()
	case errorcode.KDC_ERR_C_PRINCIPAL_UNKNOWN:
		return refusal("the KDC does not know %s, the principal of keytab %s", k.client, k.path)
	case errorcode.KDC_ERR_CLIENT_REVOKED, errorcode.KDC_ERR_NAME_EXP, errorcode.KDC_ERR_KEY_EXPIRED:
		return refusal("the account %s is locked or has expired: ask the KDC's administrator", k.client)
	case errorcode.KDC_ERR_ETYPE_NOSUPP:
		return refusal("the KDC has no AES key for %s that keytab %s has too, and RC4 is not supported: give the account AES keys and export it again", k.client, k.path)
	}
	return explainCode(refused, k.client)
}

func explainForService(err error, server principal) error {
	var refused messages.KRBError
	if !errors.As(err, &refused) {
		return err
	}
	switch refused.ErrorCode {
	case errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN:
		if server.grantsTickets() {
			return refusal("the KDC does not know %s", server)
		}
		return fmt.Errorf("%w %s: %w", ErrUnknownServer, server, refusal("check its principal, and name the server by the host name that the principal has"))
	case errorcode.KDC_ERR_ETYPE_NOSUPP:
		return oldServiceKeys(server)
	case errorcode.KRB_AP_ERR_TKT_EXPIRED:
		return refusal("the KDC says that our ticket has expired: run kinit again, and check this machine's clock")
	}
	return explainCode(refused, server)
}

func explainCode(refused messages.KRBError, subject principal) error {
	switch refused.ErrorCode {
	case errorcode.KRB_AP_ERR_SKEW, errorcode.KRB_AP_ERR_TKT_NYV:
		return clockSkew(refused.STime)
	case errorcode.KDC_ERR_NEVER_VALID:
		if time.Since(refused.STime).Abs() > maxSkew {
			return clockSkew(refused.STime)
		}
	}
	return refusal("the KDC refused a ticket for %s: %s", subject, strings.TrimSpace(errorcode.Lookup(refused.ErrorCode)+" "+refused.EText))
}

func clockSkew(kdcTime time.Time) error {
	return refusal("clock skew: this machine's clock and the KDC's are %s apart: synchronise them", time.Since(kdcTime).Abs().Round(time.Second))
}

func oldServiceKeys(server principal) error {
	return refusal("the KDC offers only RC4 or other old keys for the server %s: give its account AES keys", server)
}

// explainRejection reads the words of Java's GSS library, where the server passes them on.
func explainRejection(service, message string) error {
	message, _, _ = strings.Cut(message, "\n")
	cause := "check that this is the server's principal, that its keytab is current, and that the clocks agree"
	switch lower := strings.ToLower(message); {
	case strings.Contains(lower, "clock skew"):
		cause = "clock skew: synchronise this machine's clock and the server's"
	case strings.Contains(lower, "replay"):
		return fmt.Errorf("kerberos: the server took our ticket for %s as a replay", service)
	case strings.Contains(lower, "expired"):
		cause = "the ticket has expired: run kinit again, or give --keytab"
	}
	return refusal("kerberos: the server refused our ticket for %s (%s): %s", service, message, cause)
}
