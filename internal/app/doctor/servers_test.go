package doctor

import (
	"path/filepath"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
)

// With no site files there is no NameNode, and with no keytab file no KDC is asked.
func TestAKeytabAloneMeansKerberosAsItDoesForARun(t *testing.T) {
	empty := t.TempDir()
	site, err := sitefiles.Load([]string{empty})
	if err != nil {
		t.Fatal(err)
	}
	for keytab, want := range map[string]string{"": "no authentication", filepath.Join(empty, "etl.keytab"): "Kerberos"} {
		got := probeStorage(t.Context(), settings.Connection{ConfDirs: []string{empty}, Keytab: keytab}, site)
		if got.Security != want {
			t.Errorf("keytab %q: got %+v, want %s", keytab, got, want)
		}
	}
}
