//go:build slow

package versions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// A full batch goes as two calls at once, and Hive 4 on Derby can fail a call for its size alone.
func TestMoreThanAFullBatchGoesIn(t *testing.T) {
	const count = 1100
	versions := []testcluster.Distribution{testcluster.Hive4}
	if testcluster.WholeMatrix() {
		versions = append(versions, testcluster.Hive2)
	}
	for _, hive := range versions {
		t.Run(hive.Name, func(t *testing.T) {
			c := onSharedHDFS(t, hive, nil)
			table := c.CreateTable(t, testcluster.Table{Keys: []string{"dt string"}})
			for i := range count {
				c.Mkdir(t, fmt.Sprintf("%s/dt=%04d", table.Location, i))
			}
			result := c.Run(t, "--table", table.String(), "--allow-empty")
			if registered := len(c.PartitionNames(t, table)); result.Exit != 0 || registered != count || !strings.Contains(result.Stdout, "Added 1,100 partitions") {
				t.Errorf("%d of %d are registered: %s", registered, count, result)
			}
		})
	}
}
