//go:build slow

package production

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/datafile"
	tc "github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestFilesAreReadAtEachTransferProtection(t *testing.T) {
	const key = "dfs.data.transfer.protection"
	file, content := cluster.TempDir(t)+"/part-0", conformance.Noise(70_000)
	cluster.WriteFile(t, file, content, time.Time{})
	wantRefusal := func(t *testing.T, level string) {
		t.Helper()
		n := newNode(t, "auth")
		n.site[tc.HDFSSite][key] = level
		data, _, err := n.storage().ReadRange(t.Context(), file, 0, 8)
		if data != nil || !strings.Contains(fmt.Sprint(err), "check that "+key) {
			t.Errorf("with %q in the site files: got %q, %v", level, data, err)
		}
		t.Log(err)
	}
	wantRefusal(t, "")
	// The last is how the other tests want the DataNode.
	for _, level := range []string{"authentication", "integrity", "privacy"} {
		t.Run(level, func(t *testing.T) {
			cluster.ProtectTransfer(t, level)
			n := newNode(t, "auth")
			n.set(key, level)
			conformance.ReadsRanges(t, n.storage(), file, content, 64<<10)
			if level != "privacy" {
				wantRefusal(t, "privacy")
			}
		})
	}
}

func TestCutFileIsHeldBackUnderKerberos(t *testing.T) {
	dir, old := cluster.TempDir(t), time.Now().Add(-2*time.Hour)
	location := "viewfs://" + tc.MountTable + "/live" + strings.TrimPrefix(tc.PathOf(dir), "/data")
	tb := &table{Table: cluster.CreateTable(t, tc.Table{Keys: []string{"d string"}, Location: location, Format: tc.Parquet})}
	whole := datafile.Parquet(1, 2, 3)
	for partition, content := range map[string][]byte{"d=1": whole, "d=2": datafile.Cut(whole)} {
		cluster.WriteFile(t, dir+"/"+partition+"/part-0", content, old)
		cluster.SetModTime(t, dir+"/"+partition, old)
	}
	tb.want = []string{"d=1"}
	result := newNode(t, "auth-conf").run(tb, "--output", "json")
	if result.Exit != 0 || !tb.registered(t) || !strings.Contains(result.Stdout, `"reason":"corrupt"`) {
		t.Errorf("the metastore has %v\n%s", cluster.PartitionNames(t, tb.Table), result)
	}
}
