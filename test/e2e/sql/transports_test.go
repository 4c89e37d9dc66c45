//go:build slow

package sql

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/metastore"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

//go:embed testdata/Stall.java
var stallSource string

// The engines' own suites go by the binary transport with NONE.
func TestTransportsAndLogins(t *testing.T) {
	c := testcluster.Shared(t)
	start := func(t *testing.T, options testcluster.SQLOptions) engine { return engine{c, c.SQL(t, options), false} }
	t.Run("NOSASL", func(t *testing.T) {
		e := start(t, testcluster.SQLOptions{Auth: "NOSASL"})
		e.repairs(t, e.server.URL())
		says(t, e.fails(t, strings.TrimSuffix(e.server.URL(), ";auth=noSasl")), "auth=noSasl")
		says(t, e.fails(t, "jdbc:hive2://"+c.MetastoreAddr+"/;auth=noSasl"), "--metastore")
	})
	t.Run("CUSTOM", func(t *testing.T) {
		e := start(t, testcluster.SQLOptions{Auth: "CUSTOM"})
		e.checksPasswords(t)
		says(t, e.fails(t, e.server.URL()+";auth=noSasl"), "auth=noSasl")
		says(t, e.fails(t, e.server.URL()+";transportMode=http"), "transportMode")
		e.cancels(t)
	})
	t.Run("CUSTOM over HTTP", func(t *testing.T) {
		e := start(t, testcluster.SQLOptions{Auth: "CUSTOM", HTTP: true})
		e.checksPasswords(t)
		says(t, e.fails(t, "jdbc:hive2://"+e.server.Addr), "transportMode=http")
		says(t, e.fails(t, e.server.URL()+"x"), "httpPath")
		// Here no closed socket ends the session, so only our own calls can stop the statement.
		e.cancels(t)
	})
	if testcluster.WholeMatrix() {
		t.Run("NONE over HTTP on Spark", sparkOverHTTP)
	}
}

func sparkOverHTTP(t *testing.T) {
	c := testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{Distribution: testcluster.Hive2})
	e := engine{c, c.SQL(t, testcluster.SQLOptions{Distribution: testcluster.Spark3, HTTP: true}), true}
	e.repairs(t, e.server.URL())
	e.repairs(t, strings.Replace(e.server.URL(), "://", "://"+testcluster.FreeAddr()+",", 1))
}

func (e engine) repairs(t *testing.T, url string, env ...string) {
	t.Helper()
	table := e.table(t, testcluster.Table{}, "v=1")
	result := testcluster.RunBinary(t, append(e.withoutMetastore(t), env...), "--table", table.String(), "--hiveserver", url, "--log-level", "debug")
	if result.Exit != 0 || strings.Contains(result.String(), testcluster.Password) {
		t.Errorf("%s: %s", url, result)
	}
	same(t, "partitions", e.PartitionNames(t, table), []string{"v=1"})
}

// fails returns all that a run printed.
func (e engine) fails(t *testing.T, url string, env ...string) string {
	t.Helper()
	result := testcluster.RunBinary(t, append(e.withoutMetastore(t), env...), "--table", "db.t", "--hiveserver", url, "--log-level", "debug")
	same(t, "exit", result.Exit, 1)
	return result.String()
}

func (e engine) checksPasswords(t *testing.T) {
	const wrong = "not-the-Word-9"
	url := e.server.URL()
	e.repairs(t, url+";user="+testcluster.User+";password="+testcluster.Password)
	e.repairs(t, url+";password="+wrong, "RECONCILE_PASSWORD="+testcluster.Password)
	for _, output := range []string{e.fails(t, url), e.fails(t, url+";password="+wrong), e.fails(t, url, "RECONCILE_PASSWORD="+wrong)} {
		says(t, output, "check the user and password")
		if strings.Contains(output, wrong) {
			t.Errorf("the password shows: %s", output)
		}
	}
}

// cancels stalls an ALTER TABLE inside the server, and sees a time-out and a signal each stop it there.
func (e engine) cancels(t *testing.T) {
	classes, err := testcluster.Hive40.Compile(t.Context(), "Stall", stallSource)
	must(t, err)
	class, err := os.ReadFile(filepath.Join(classes, "Stall.class"))
	must(t, err)
	folder := filepath.Join(e.Dir, e.server.Name)
	must(t, os.WriteFile(filepath.Join(folder, "conf", "Stall.class"), class, 0o644))
	url := e.server.URL() + ";password=" + testcluster.Password + "?hive.exec.pre.hooks=Stall"
	table := e.table(t, testcluster.Table{}, "v=1")

	// The time-out also bounds the steps before the stall, so a slow machine needs a longer one.
	for timeout := 2 * time.Second; !take(folder, "stalled"); timeout *= 2 {
		catalog, err := metastore.New(metastore.Config{HiveServer: url, User: testcluster.User, Timeout: timeout})
		must(t, err)
		read := reconcile.Table{Name: table.String(), Keys: []reconcile.Key{{Name: "v", Type: "string"}}}
		_, err = catalog.Add(t.Context(), read, []reconcile.NewPartition{{Name: "v=1", Values: []string{"1"}, Location: table.Location + "/v=1"}})
		if catalog.Close(); err == nil || errors.Is(err, reconcile.ErrRejected) || !strings.Contains(err.Error(), "no answer") || timeout > time.Minute {
			t.Fatalf("with a time-out of %v, Add gave %v", timeout, err)
		}
	}
	await(t, "the time-out to stop the statement", func() bool { return take(folder, "interrupted") })

	cmd := testcluster.BinaryCommand(t, e.Env(), "--table", table.String(), "--hiveserver", url)
	must(t, cmd.Start())
	await(t, "the statement to start", func() bool { return take(folder, "stalled") })
	// The first signal lets the batch finish. Two different ones cannot merge.
	must(t, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Process.Signal(os.Interrupt)))
	await(t, "the signals to stop the statement", func() bool { return take(folder, "interrupted") })
	if cmd.Wait() == nil {
		t.Error("an interrupted run reported success")
	}
	same(t, "partitions", e.PartitionNames(t, table), []string{})
}

// take removes a file, and reports whether it was there.
func take(folder, name string) bool { return os.Remove(filepath.Join(folder, name)) == nil }

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
