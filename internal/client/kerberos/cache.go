package kerberos

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
)

// cache is the file that kinit writes.
type cache struct {
	path    string
	client  principal
	entries []*credentials.Credential
}

// readCache refuses a cache that belongs to none of the wanted principals.
func readCache(wanted []principal, conf *conf) (cache, error) {
	path, err := cachePath(conf)
	if err != nil {
		return cache{}, err
	}
	data, err := os.ReadFile(filepath.Clean(path))
	if errors.Is(err, fs.ErrNotExist) {
		return cache{}, refusal("there is no ticket cache at %s: run kinit, or give --keytab", path)
	} else if err != nil {
		return cache{}, refusal("cannot read the ticket cache: %v", err)
	}
	var file credentials.CCache
	if !decodes(file.Unmarshal, data) {
		return cache{}, refusal("%s is not a ticket cache, or is damaged: run kinit again", path)
	}
	client := principal{file.GetClientPrincipalName().PrincipalNameString(), file.GetClientRealm()}
	if !slices.ContainsFunc(wanted, client.matches) {
		return cache{}, refusal("the ticket cache %s belongs to %s, not %s: run kinit for that principal, or give --keytab", path, client, wanted[0])
	}
	return cache{path, client, file.GetEntries()}, nil
}

func (c cache) grantingTicket(now time.Time) (ticket, error) {
	t := c.newest(principal{"krbtgt/" + c.client.realm, c.client.realm})
	switch {
	case t.end.IsZero():
		return ticket{}, refusal("the ticket cache %s holds no ticket-granting ticket: run kinit again", c.path)
	case !t.valid(now):
		return ticket{}, refusal("the ticket of %s in %s expired at %s: run kinit again, or give --keytab", c.client, c.path, t.end.UTC().Format(time.RFC3339))
	}
	return t, nil
}

// newest returns the ticket for the server that lasts longest, or the zero ticket.
func (c cache) newest(server principal) (newest ticket) {
	for _, entry := range c.entries {
		t := ticket{client: c.client, key: entry.Key, end: entry.EndTime}
		if t.ticket.Unmarshal(entry.Ticket) != nil || entry.Client.PrincipalName.PrincipalNameString() != c.client.name {
			continue
		}
		if (principal{t.ticket.SName.PrincipalNameString(), t.ticket.Realm}) == server && t.end.After(newest.end) {
			newest = t
		}
	}
	return newest
}

// cachePath never puts a file in the place of another type of cache: kinit would not refresh it, and it may be someone else's.
func cachePath(conf *conf) (string, error) {
	uid := strconv.Itoa(os.Getuid())
	standard := "/tmp/krb5cc_" + uid
	name, source := os.Getenv("KRB5CCNAME"), "KRB5CCNAME"
	if name == "" {
		name, source = cmp.Or(conf.first("libdefaults/default_ccache_name"), standard), "default_ccache_name in "+conf.name
	}
	name = strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir(), "%{username}", os.Getenv("USER")).Replace(name)
	kind, path, typed := strings.Cut(name, ":")
	switch {
	case !typed || filepath.IsAbs(name):
		return name, nil
	case kind == "FILE":
		return path, nil
	}
	return "", refusal("%s names a ticket cache of type %s, and only FILE caches can be read: run `export KRB5CCNAME=FILE:%s` and then kinit, or give --keytab", source, kind, standard)
}
