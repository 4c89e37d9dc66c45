//go:build slow

package packages_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// secureMetastore takes only Kerberos, and has a broken table for each release.
type secureMetastore struct {
	addr, krb5Conf string
	kdc            *testcluster.KDC
	tables         map[string]testcluster.Table
}

// startSecureMetastore makes the tables before it turns Kerberos on, since the fixtures do not log in.
func startSecureMetastore(t *testing.T, shared *testcluster.Cluster) secureMetastore {
	t.Helper()
	c := shared.WithOwnMetastore(t, testcluster.MetastoreOptions{})
	s := secureMetastore{tables: map[string]testcluster.Table{}}
	for i, release := range releases() {
		// A database of the test's own would want to be dropped, with no login.
		table := c.CreateTable(t, testcluster.Table{DB: "default", Name: fmt.Sprint("t", i), Location: shared.TempDir(t), Keys: []string{"dt string"}})
		for _, file := range []string{"dt=2025-05-31/part-0", "dt=2025-05-31/_SUCCESS"} {
			c.WriteFile(t, table.Location+"/"+file, []byte("1\n"), time.Time{})
		}
		s.tables[release] = table
	}
	c.Metastore.Stop()

	var err error
	s.kdc, err = c.StartKDC(t.Context(), testcluster.Realm)
	must(t, err)
	must(t, s.kdc.AddPrincipal(t.Context(), testcluster.User))
	must(t, s.kdc.AddPrincipal(t.Context(), "hive/localhost"))
	s.krb5Conf = write(t, "krb5.conf", testcluster.Krb5Conf(s.kdc))
	server, err := c.StartMetastore(t.Context(), testcluster.MetastoreOptions{SkipWarmUp: true, Tuning: testcluster.Tuning{
		JVM: []string{"-Djava.security.krb5.conf=" + s.krb5Conf},
		Site: testcluster.Site{
			testcluster.CoreSite: {"hadoop.security.authentication": "kerberos", "ipc.client.fallback-to-simple-auth-allowed": "true"},
			testcluster.HiveSite: {
				"hive.metastore.sasl.enabled":         "true",
				"hive.metastore.kerberos.principal":   "hive/localhost@" + testcluster.Realm,
				"hive.metastore.kerberos.keytab.file": s.kdc.Keytab("hive/localhost"),
			},
		},
	}})
	must(t, err)
	s.addr = server.Addr
	return s
}

// Only Airflow's own settings ask for Kerberos, and say where the ticket is.
func testKerberos(t *testing.T, c *testcluster.Cluster, s secureMetastore, a *airflow) {
	cache, table := filepath.Join(t.TempDir(), "ccache"), s.tables[a.release]
	must(t, s.kdc.Kinit(t.Context(), testcluster.User, cache, time.Hour))
	a.useMetastore(t, s.addr)
	defer a.useMetastore(t, c.MetastoreAddr)
	result := a.test(t, dagRun{
		dag: "wait_for_partition", date: "2025-06-01", params: map[string]any{"table": table.String()},
		env: append(worker(t, c), "AIRFLOW__CORE__SECURITY=kerberos", "AIRFLOW__KERBEROS__CCACHE="+cache, "KRB5_CONFIG="+s.krb5Conf),
	})
	if result.exit != 0 || result.tasks["build_report"].State != "success" {
		t.Fatalf("exit %d, tasks %s", result.exit, toJSON(t, result.tasks))
	}
	if got, want := result.tasks["wait"].summary(t).Added, []string{table.String() + "/dt=2025-05-31"}; !slices.Equal(got, want) {
		t.Errorf("the sensor added %q, want %q", got, want)
	}
}
