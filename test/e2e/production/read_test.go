//go:build slow

package production

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/conformance"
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
