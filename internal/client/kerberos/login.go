// Package kerberos logs in to Kerberos and authenticates to servers, in pure Go.
// It takes messages and ciphers from gokrb5, and adds what that lacks: sealing,
// cancellation, includedir, and errors that name the cause and hold no key.
package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

const (
	defaultTimeout = 30 * time.Second
	// A ticket that still works is worth only a short wait for a new one, and not on every connection.
	renewalPatience = 2 * time.Second
	renewalPause    = time.Minute
)

// Config says who we are. Every field is optional.
type Config struct {
	// Keytab is a keytab's path. Without one, tickets come from the cache.
	Keytab string
	// Principal chooses among the keytab's principals, or must own the cache.
	Principal string
	// Timeout bounds getting one ticket.
	Timeout time.Duration
}

// Login hands out tickets for as long as the program runs. It reads its files
// again whenever it needs a new ticket, so they may be replaced at any time.
// It is safe for concurrent use.
type Login struct {
	config Config
	host   string
	now    func() time.Time

	lock     mutex  // guards the rest
	granting ticket // from the keytab
	services map[string]ticket
}

// New returns a Login that does nothing until it is used.
func New(config Config) *Login {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	host, _ := os.Hostname() // Without it, a principal with _HOST is reported as not found.
	return &Login{config: config, host: host, now: time.Now, lock: newMutex(), services: map[string]ticket{}}
}

// Principal returns our own name, such as alice@EXAMPLE.COM. It needs no KDC while our ticket is valid.
func (l *Login) Principal(ctx context.Context) (string, error) {
	granting, err := l.exclusively(ctx, func(ctx context.Context) (ticket, error) {
		if l.granting.valid(l.now()) {
			return l.granting, nil
		}
		conf, err := readConf(os.Getenv("KRB5_CONFIG"))
		if err != nil {
			return ticket{}, err
		}
		granting, err := l.grantingTicket(ctx, conf)
		if err == nil {
			// After a kinit as someone else, servers must not be shown the last user's tickets.
			maps.DeleteFunc(l.services, func(_ string, held ticket) bool { return held.client != granting.client })
		}
		return granting, err
	})
	return granting.client.String(), err
}

// Rejected explains why a server refused our ticket, and forgets the ticket.
func (l *Login) Rejected(service, serverMessage string) error {
	select {
	case l.lock <- struct{}{}:
		delete(l.services, service)
		l.lock.release()
	default: // Tickets are being fetched; the next refusal will forget this one.
	}
	return explainRejection(service, serverMessage)
}

func (l *Login) exclusively(ctx context.Context, fetch func(context.Context) (ticket, error)) (ticket, error) {
	if err := l.lock.acquire(ctx); err != nil {
		return ticket{}, err
	}
	defer l.lock.release()
	bounded, cancel := context.WithTimeout(ctx, l.config.Timeout)
	defer cancel()
	fetched, err := fetch(bounded)
	if err != nil {
		return ticket{}, cmp.Or(ctx.Err(), fmt.Errorf("kerberos: %w", err))
	}
	return fetched, nil
}

func (l *Login) serviceTicket(ctx context.Context, service string) (ticket, error) {
	return l.exclusively(ctx, func(ctx context.Context) (ticket, error) {
		held := l.services[service]
		if held.fresh(l.now()) {
			return held, nil
		}
		if !held.valid(l.now()) {
			held = l.cachedTicket(ctx, service)
		}
		if held.valid(l.now()) {
			l.services[service] = l.renew(ctx, service, held)
			return l.services[service], nil
		}
		fetched, err := l.fetchServiceTicket(ctx, service)
		l.services[service] = fetched
		if errors.Is(err, ErrCredentials) && !errors.Is(err, ErrUnknownServer) {
			l.granting = ticket{} // The KDC may have stopped taking it.
		}
		return fetched, err
	})
}

// renew returns a new ticket, or else the one held: the KDC may be back before that ends.
func (l *Login) renew(ctx context.Context, service string, held ticket) ticket {
	ctx, cancel := context.WithTimeout(ctx, min(renewalPatience, l.config.Timeout/2))
	defer cancel()
	fetched, err := l.fetchServiceTicket(ctx, service)
	if err != nil {
		held.renewAt = l.now().Add(renewalPause)
		return held
	}
	return fetched
}

// cachedTicket returns the ticket for the service that another program has left in the cache, if any.
// It is due for renewal at once, since the server's key may have changed.
func (l *Login) cachedTicket(ctx context.Context, service string) ticket {
	if l.config.Keytab != "" {
		return ticket{}
	}
	conf, err := readConf(os.Getenv("KRB5_CONFIG"))
	if err != nil {
		return ticket{}
	}
	cache, _ := readCache(l.wanted(ctx), conf) // Fetching a ticket will report it.
	found := cache.newest(conf.server(service, cache.client.realm))
	if !slices.Contains(aesTypes, found.key.KeyType) {
		return ticket{}
	}
	return found
}

func (l *Login) fetchServiceTicket(ctx context.Context, service string) (ticket, error) {
	conf, err := readConf(os.Getenv("KRB5_CONFIG"))
	if err != nil {
		return ticket{}, err
	}
	granting, err := l.grantingTicket(ctx, conf)
	if err != nil {
		return ticket{}, err
	}
	home := granting.client.realm
	server := conf.server(service, home)
	if server.realm != home {
		if granting, err = requestTicket(ctx, conf, granting, principal{"krbtgt/" + server.realm, home}); err != nil {
			return ticket{}, fmt.Errorf("crossing from realm %s to %s, which must trust it directly: %w", home, server.realm, err)
		}
	}
	return requestTicket(ctx, conf, granting, server)
}

// server gives a realm to a service's principal that has none.
func (c *conf) server(service, home string) principal {
	server := parsePrincipal(service)
	_, host, _ := strings.Cut(server.name, "/")
	server.realm = cmp.Or(server.realm, c.realmOf(host), c.first("libdefaults/default_realm"), home)
	return server
}

func (l *Login) wanted(ctx context.Context) []principal {
	return ownPrincipals(ctx, l.config.Principal, l.host)
}

func (l *Login) grantingTicket(ctx context.Context, conf *conf) (ticket, error) {
	if l.config.Keytab == "" {
		cache, err := readCache(l.wanted(ctx), conf)
		if err != nil {
			return ticket{}, err
		}
		return cache.grantingTicket(l.now())
	}
	if l.granting.fresh(l.now()) {
		return l.granting, nil
	}
	var granting ticket
	keys, err := readKeytab(l.config.Keytab, l.wanted(ctx), conf)
	if err == nil {
		granting, err = logInSparingly(ctx, conf, keys, l.now())
	}
	if err != nil && l.granting.valid(l.now()) {
		return l.granting, nil
	}
	l.granting = granting
	return granting, err
}

type ticket struct {
	client       principal
	ticket       messages.Ticket
	key          types.EncryptionKey
	renewAt, end time.Time
}

func (t ticket) valid(now time.Time) bool { return now.Before(t.end) }

func (t ticket) fresh(now time.Time) bool { return t.valid(now) && now.Before(t.renewAt) }
