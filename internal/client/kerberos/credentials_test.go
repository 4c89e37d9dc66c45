package kerberos

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

const aes = etypeID.AES128_CTS_HMAC_SHA1_96

type entry struct {
	principal string
	version   uint8
	cipher    int32
}

// keytabOf gives each entry an earlier time than the one before.
func keytabOf(t *testing.T, entries ...entry) (*keytab.Keytab, []byte) {
	t.Helper()
	table := keytab.New()
	for i, e := range entries {
		p := parsePrincipal(e.principal)
		if err := table.AddEntry(p.name, p.realm, "password"+strconv.Itoa(i), time.Unix(int64(1e9-i), 0), e.version, e.cipher); err != nil {
			t.Fatal(err)
		}
	}
	data, err := table.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return table, data
}

func keysFrom(t *testing.T, data []byte, principal string) (keys, error) {
	path := write(t, filepath.Join(t.TempDir(), "keytab"), string(data))
	// The host is an address, whose canonical name is localhost.
	return readKeytab(path, ownPrincipals(t.Context(), principal, "127.0.0.1"), &conf{values: map[string][]string{"libdefaults/default_realm": {"A"}}})
}

func TestChoiceOfPrincipal(t *testing.T) {
	_, data := keytabOf(t, entry{"etl@B", 1, aes}, entry{"etl@A", 1, aes}, entry{"old@A", 1, etypeID.RC4_HMAC},
		entry{"both/127.0.0.1@B", 1, aes}, entry{"both/localhost@B", 1, aes}, entry{"plain/127.0.0.1@B", 1, aes})
	for asked, want := range map[string]string{"etl": "etl@A", "etl@B": "etl@B", "both/_HOST": "both/localhost@B", "plain/_HOST@B": "plain/127.0.0.1@B"} {
		if k, err := keysFrom(t, data, asked); err != nil || k.client.String() != want {
			t.Errorf("%s: got %v, %v", asked, k.client, err)
		}
	}
	for asked, want := range map[string]string{"": "--principal", "bob": "no key for bob; it holds etl@B, etl@A", "old": "only RC4", "x/_HOST": "no key for x/localhost;"} {
		_, err := keysFrom(t, data, asked)
		wantRefusal(t, err, want)
	}
}

func TestHighestKeyVersionWins(t *testing.T) {
	table, data := keytabOf(t, entry{"etl@A", 1, aes}, entry{"etl@A", 2, aes}, entry{"etl@A", 1, etypeID.AES256_CTS_HMAC_SHA1_96})
	k, err := keysFrom(t, data, "")
	if err != nil {
		t.Fatal(err)
	}
	if key, _, err := k.table.GetEncryptionKey(k.client.wire(), "A", 0, aes); err != nil || !bytes.Equal(key.KeyValue, table.Entries[1].Key.KeyValue) {
		t.Errorf("it chose another key: %v", err)
	}
	if len(k.types) != 1 {
		t.Errorf("it offers the ciphers %v, of which one has only an old key", k.types)
	}
}

func TestDamagedFilesAreRefusedWithoutQuotingThem(t *testing.T) {
	_, data := keytabOf(t, entry{"etl@A", 1, aes})
	for cut := range len(data) - 4 { // The last field is optional.
		_, err := keysFrom(t, data[:cut], "")
		wantRefusal(t, err, "keytab is not a keytab, or is damaged: check it with klist -k")
	}
	for _, text := range []string{"", "\x05\x04\x00", "\x05\x04\x00\x00\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x09a", string(data)} {
		t.Setenv("KRB5CCNAME", write(t, filepath.Join(t.TempDir(), "cache"), text))
		_, err := readCache([]principal{{}}, &conf{})
		wantRefusal(t, err, "run kinit again")
	}
}

func TestCachePath(t *testing.T) {
	c := &conf{values: map[string][]string{"libdefaults/default_ccache_name": {"FILE:/run/cc_%{uid}"}}}
	for variable, want := range map[string]string{"": "/run/cc_" + strconv.Itoa(os.Getuid()), "FILE:/a": "/a", "/a:b": "/a:b", "cc": "cc"} {
		t.Setenv("KRB5CCNAME", variable)
		if got, err := cachePath(c); err != nil || got != want {
			t.Errorf("%q: got %q, %v", variable, got, err)
		}
	}
	for _, kind := range []string{"KEYRING", "KCM", "DIR", "API"} {
		t.Setenv("KRB5CCNAME", kind+":x")
		_, err := cachePath(c)
		wantRefusal(t, err, "KRB5CCNAME names a ticket cache of type "+kind)

		t.Setenv("KRB5CCNAME", "")
		_, err = cachePath(&conf{name: "krb5.conf", values: map[string][]string{"libdefaults/default_ccache_name": {kind + ":"}}})
		wantRefusal(t, err, "default_ccache_name in krb5.conf names a ticket cache of type "+kind)
		wantRefusal(t, err, "`export KRB5CCNAME=FILE:/tmp/krb5cc_"+strconv.Itoa(os.Getuid())+"` and then kinit")
	}
}
