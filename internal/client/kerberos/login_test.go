package kerberos

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	tc "github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const (
	testRealm = "A.TEST"
	service   = "hdfs/localhost"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startKDC runs MIT's, with the user etl and the service.
func startKDC(t *testing.T) *tc.KDC {
	if os.Getenv(tc.SharedVariable) == "" {
		t.Skip("needs MIT Kerberos, which is downloaded: run `make test`")
	}
	cluster, err := tc.New()
	must(t, err)
	t.Cleanup(cluster.Close)
	kdc, err := cluster.StartKDC(t.Context(), testRealm)
	must(t, err)
	must(t, errors.Join(kdc.AddPrincipal(t.Context(), "etl", "-maxlife", "10h"), kdc.AddPrincipal(t.Context(), service)))
	useKDCs(t, kdc.Address)
	return kdc
}

func useKDCs(t *testing.T, addresses ...string) {
	text := fmt.Sprintf("[libdefaults]\ndns_lookup_kdc = false\n[realms]\n%s = {\nkdc = %s\n}\n", testRealm, strings.Join(addresses, "\nkdc = "))
	t.Setenv("KRB5_CONFIG", write(t, filepath.Join(t.TempDir(), "krb5.conf"), text))
}

// silentKDC takes connections, counts them and never answers.
func silentKDC(t *testing.T) (string, *atomic.Int32) {
	listener, err := net.Listen("tcp", tc.FreeAddr())
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	calls := new(atomic.Int32)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			calls.Add(1)
			go func() {
				<-t.Context().Done()
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String(), calls
}

// connect does what a new connection to a NameNode does.
func connect(t *testing.T, l *Login) error {
	if _, err := l.Principal(t.Context()); err != nil {
		return err
	}
	_, _, err := l.StartSASL(t.Context(), service, Auth)
	return err
}

func (l *Login) skip(d time.Duration) { l.now = func() time.Time { return time.Now().Add(d) } }

func TestWrongKeyIsTriedOnceAndOnceMoreAnHourLater(t *testing.T) {
	kdc := startKDC(t)
	must(t, kdc.Admin(t.Context(), "cpw", "-randkey", "etl"))
	for _, step := range []struct {
		after time.Duration
		tries int
	}{{0, 1}, {50 * time.Minute, 1}, {61 * time.Minute, 2}, {1000 * time.Hour, 2}} {
		var all sync.WaitGroup
		for range 8 {
			l := New(Config{Keytab: kdc.Keytab("etl")})
			l.skip(step.after)
			all.Go(func() { wantRefusal(t, connect(t, l), "has the wrong key") })
		}
		all.Wait()
		if got, err := kdc.FailedLogins(t.Context(), "etl"); err != nil || got != step.tries {
			t.Errorf("after %v the KDC has seen %d failures, want %d (%v)", step.after, got, step.tries, err)
		}
	}
	must(t, kdc.Admin(t.Context(), "ktadd", "-k", kdc.Keytab("etl"), "etl"))
	must(t, connect(t, New(Config{Keytab: kdc.Keytab("etl")})))
}

func TestValidTicketsOutlastTheKDC(t *testing.T) {
	kdc := startKDC(t)
	l := New(Config{Keytab: kdc.Keytab("etl")})
	must(t, connect(t, l))
	silent, calls := silentKDC(t)
	useKDCs(t, silent)

	l.skip(9 * time.Hour) // The tickets are due for renewal.
	for range 3 {
		must(t, connect(t, l))
	}
	if calls.Load() != 1 {
		t.Errorf("the silent KDC was asked %d times", calls.Load())
	}

	useKDCs(t, tc.FreeAddr())
	if _, _, err := l.StartSASL(t.Context(), "other/localhost", Auth); !errors.Is(err, ErrNoKDC) {
		t.Errorf("for a server that we have no ticket for: got %v", err)
	}
	must(t, connect(t, l))
	l.skip(11 * time.Hour)
	if err := connect(t, l); !errors.Is(err, ErrNoKDC) {
		t.Errorf("with expired tickets: got %v", err)
	}
}

func TestServiceTicketInTheCacheOutlastsTheKDC(t *testing.T) {
	kdc, cache := startKDC(t), filepath.Join(t.TempDir(), "cache")
	t.Setenv("KRB5CCNAME", cache)
	must(t, kdc.Kinit(t.Context(), "etl", cache, time.Hour))
	must(t, exec.CommandContext(t.Context(), filepath.Join(kdc.Prefix, "bin", "kvno"), service+"@"+testRealm).Run())
	kdc.Stop()
	must(t, connect(t, New(Config{})))
}

func TestSilentKDCIsWaitedForOnce(t *testing.T) {
	kdc := startKDC(t)
	silent, calls := silentKDC(t)
	for _, addresses := range [][]string{{silent, kdc.Address}, {silent, kdc.Address}, {silent}} {
		useKDCs(t, addresses...)
		err := connect(t, New(Config{Keytab: kdc.Keytab("etl")}))
		if alone := len(addresses) == 1; alone != (err != nil) || alone && !strings.Contains(err.Error(), silent+" is silent") {
			t.Errorf("with the KDCs %v: got %v", addresses, err)
		}
	}
	if calls.Load() != 1 {
		t.Errorf("the silent KDC was asked %d times", calls.Load())
	}
}

// Each of these files leads MIT's kinit to the KDC, so it must lead us there too.
func TestConfsThatMITAccepts(t *testing.T) {
	kdc := startKDC(t)
	t.Chdir(t.TempDir())
	realms := "[realms]\nA.TEST = {\nkdc = " + kdc.Address + "\n}\n"
	dir, err := os.Getwd()
	must(t, err)
	included := write(t, dir+"/a=b c/realms.conf", realms)
	lists := map[string]string{"a directory": filepath.Dir(included), "a list with a gap": dir + "/absent:" + included}
	for name, text := range map[string]string{
		"a brace on the next line": "[appdefaults]\npam =\n{\ndebug = false\nA.TEST =\n\t{ what follows is ignored\nx = y\n}\n}\n" + realms,
		"braces in a value":        strings.Replace(realms, "kdc =", "x = {y}\nz = {y\nkdc =", 1),
		"final marks":              "[realms]*\nA.TEST* = {\nkdc* = " + kdc.Address + "\n}*\n",
		"quotes":                   "[realms]\nA.TEST={\nx = \"\"\ny = \"{\"\nkdc=\"" + kdc.Address + "\" ours\n} ignored\n",
		"text before any section":  "Managed by Puppet\nx = {\n" + realms,
		"a key named include":      "[libdefaults]\n include = x\n" + realms,
		"an odd path":              "include " + included + "\n",
		"a block left open":        strings.TrimSuffix(realms, "}\n"),
	} {
		lists[name] = write(t, filepath.Join(dir, name), text)
	}
	noDNS := write(t, dir+"/no-dns", "[libdefaults]\ndns_lookup_kdc = false\n")
	for name, list := range lists {
		t.Setenv("KRB5_CONFIG", noDNS+":"+list)
		kinit := exec.CommandContext(t.Context(), filepath.Join(kdc.Prefix, "bin", "kinit"), "-c", "MEMORY:", "-kt", kdc.Keytab("etl"), "etl@"+testRealm)
		if out, err := kinit.CombinedOutput(); err != nil {
			t.Errorf("%s: MIT says %s", name, out)
		}
		if err := connect(t, New(Config{Keytab: kdc.Keytab("etl")})); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
