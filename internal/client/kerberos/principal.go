package kerberos

import (
	"cmp"
	"context"
	"net"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"
)

type principal struct{ name, realm string }

func parsePrincipal(text string) principal {
	// The name of an Active Directory user may hold an @ too.
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		return principal{text[:at], text[at+1:]}
	}
	return principal{name: text}
}

func (p principal) String() string { return strings.TrimSuffix(p.name+"@"+p.realm, "@") }

// matches treats an empty part of want as a wildcard.
func (p principal) matches(want principal) bool {
	return cmp.Or(want.name, p.name) == p.name && cmp.Or(want.realm, p.realm) == p.realm
}

func (p principal) grantsTickets() bool { return strings.HasPrefix(p.name, "krbtgt/") }

func (p principal) wire() types.PrincipalName {
	if p.grantsTickets() {
		return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, p.name)
	}
	return types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, p.name)
}

// ServicePrincipal replaces _HOST in a principal, as Hadoop does.
func ServicePrincipal(pattern, host string) string {
	return strings.Replace(pattern, "/_HOST", "/"+strings.ToLower(strings.TrimSuffix(host, ".")), 1)
}

// CanonicalHost returns the name of the host's address, as Java does, or the host itself if that has none.
func CanonicalHost(ctx context.Context, host string) string {
	addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
	for _, address := range addresses {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, address); len(names) > 0 {
			return names[0]
		}
	}
	return host
}

// ownPrincipals lists what a pattern may mean on this host: _HOST is its canonical name, or else its own.
func ownPrincipals(ctx context.Context, pattern, host string) []principal {
	plain := ServicePrincipal(pattern, host)
	if plain == pattern {
		return []principal{parsePrincipal(pattern)}
	}
	return []principal{parsePrincipal(ServicePrincipal(pattern, CanonicalHost(ctx, host))), parsePrincipal(plain)}
}
