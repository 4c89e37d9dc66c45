package kerberos

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, ErrCredentials) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

const stockConf = `# Snippets go in a directory.
includedir conf.d/
includedir absent.d/
include extra.conf

[logging]
 default = FILE:/var/log/krb5libs.log
[libdefaults]
 dns_lookup_kdc = false
 ticket_lifetime = 24h
 default_realm = A.TEST  # ours
 default_ccache_name = KEYRING:persistent:%{uid}
; default_realm = OLD.TEST
[realms]
 A.TEST = {
  kdc = one.a.test
  kdc* = tcp/two.a.test:750
  auth_to_local = RULE:[1:$1@$0](.*@B.TEST)s/@.*//
  auth_to_local_names = {
    kdc = not-a-server
  }
  kdc = https://proxy.a.test/KdcProxy
  kdc = [::1]
 }
 B.TEST =
 {
  kdc = "one.b.test"
 }
[domain_realm]
 .a.test = A.TEST
 odd.a.test = B.TEST
 b.test = B.TEST
`

func TestStockConf(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "krb5.conf", strings.ReplaceAll(stockConf, "\n", "\r\n"))
	write(t, "extra.conf", "[realms]\nD.TEST = {\nkdc = d.test\n}")
	for _, name := range []string{"c.conf", "plain_name", "old.conf.rpmsave", ".hidden.conf"} {
		write(t, "conf.d/"+name, "[realms]\nC.TEST = {\nkdc = "+name+"\n}")
	}
	c, err := readConf("missing.conf:krb5.conf")
	if err != nil {
		t.Fatal(err)
	}
	if got := c.first("libdefaults/default_realm"); got != "A.TEST" || c.looksUpKDCs() {
		t.Fatalf("the default realm is %q, and DNS look-ups are %v", got, c.looksUpKDCs())
	}
	for realm, want := range map[string]string{
		"A.TEST": "one.a.test:88 two.a.test:750 [::1]:88", "B.TEST": "one.b.test:88", "C.TEST": "c.conf:88 plain_name:88", "D.TEST": "d.test:88",
	} {
		if got, err := findKDCs(t.Context(), c, realm); err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("the KDCs of %s: got %v, %v", realm, got, err)
		}
	}
	_, err = findKDCs(t.Context(), c, "E.TEST")
	wantRefusal(t, err, "no KDC is known for realm E.TEST")
	for host, want := range map[string]string{"x.y.a.test": "A.TEST", "odd.a.test": "B.TEST", "x.b.test": "B.TEST", "a.test": "", "": ""} {
		if got := c.realmOf(host); got != want {
			t.Errorf("the realm of %q: got %q, want %q", host, got, want)
		}
	}
}

func TestBadConf(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := readConf("krb5.conf")
	wantRefusal(t, err, "set KRB5_CONFIG")
	for text, want := range map[string]string{
		"include krb5.conf":         "cycle",
		"include gone.conf":         "gone.conf",
		"[libdefaults]\n\nnonsense": "krb5.conf, line 3",
	} {
		_, err := readConf(write(t, "krb5.conf", text))
		wantRefusal(t, err, want)
	}
}
