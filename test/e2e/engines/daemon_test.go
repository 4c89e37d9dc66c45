//go:build slow

package engines

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// daemonBesideAWriter has Trino insert into new partitions, and drop every second one.
// Trino renames a directory into place and then adds it, and gives up if that was done for it.
func (l *lab) daemonBesideAWriter(t *testing.T) {
	const writers = 4
	inserts := 40
	if testcluster.WholeMatrix() {
		inserts = 200
	}
	trino := l.trino(t)
	table := trino.CreateTable(t, testcluster.Table{Type: testcluster.Managed, Keys: []string{"k int"}})
	daemon := watch.Start(t, trino.Env(), "daemon", "--table", table.String(), "--schedule", "@every 1s")
	// Each of these is left for the daemon, which shows that it is at work before and after the writer.
	leaveOne := func(k int) {
		trino.WriteFile(t, fmt.Sprintf("%s/k=%d/rows", table.Location, k), fmt.Appendln(nil, k), longAgo())
		daemon.Until("an add", func() bool { return slices.Contains(trino.PartitionNames(t, table), fmt.Sprintf("k=%d", k)) })
	}
	leaveOne(-1)

	want := []string{"-1", "-2"}
	for first := 0; first < inserts; first += writers {
		var group errgroup.Group
		for k := first; k < first+writers; k++ {
			group.Go(func() error {
				_, err := trino.query(t.Context(), fmt.Sprintf("INSERT INTO %s VALUES (%d, %[2]d)", table, k))
				return err
			})
		}
		must(t, group.Wait())
		// One at a time, since the test metastore's Derby deadlocks on a drop beside another change.
		for k := first; k < first+writers; k += 2 {
			trino.execute(t, "DELETE FROM %s WHERE k = %d", table, k)
			want = append(want, fmt.Sprint(k+1))
		}
	}
	leaveOne(-2)
	daemon.Signal(syscall.SIGTERM)
	daemon.Wait()

	slices.Sort(want)
	if got := strings.Join(trino.PartitionNames(t, table), " "); got != "k="+strings.Join(want, " k=") {
		t.Errorf("the partitions are %s\n%s", got, daemon.Log())
	}
	trino.scans(t, table, strings.Join(want, " "))
}
