//go:build slow

package engines

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// startDaemon also returns a function that leaves a partition for it, and waits for the add. That shows it at work.
func (e engine) startDaemon(t *testing.T, table testcluster.Table) (*watch.Process, func(k int)) {
	daemon := watch.Start(t, e.Env(), "daemon", "--table", table.String(), "--schedule", "@every 1s")
	return daemon, func(k int) {
		name := fmt.Sprintf("k=%d", k)
		e.WriteFile(t, table.Location+"/"+name+"/rows", fmt.Appendln(nil, k), longAgo())
		daemon.Until("an add", func() bool { return slices.Contains(e.PartitionNames(t, table), name) })
	}
}

// daemonBesideASlowCommit keeps Trino for a minute between moving its directories into place and adding them.
func (l *lab) daemonBesideASlowCommit(t *testing.T) {
	trino := l.trino(t)
	// No database is dropped afterwards, since Derby deadlocks on a drop beside another test's change.
	table := trino.CreateTable(t, testcluster.Table{
		DB: "default", Name: slowTable, Type: testcluster.Managed, Keys: []string{"k int"}, Location: trino.TempDir(t),
	})
	daemon, leaveOne := trino.startDaemon(t, table)
	leaveOne(-1)

	var insert errgroup.Group
	insert.Go(func() error {
		_, err := trino.query(t.Context(), fmt.Sprintf("INSERT INTO %s VALUES (1, 1), (2, 2), (3, 3)", table))
		return err
	})
	daemon.Until("Trino's commit", func() bool { return l.slowCommits.Held.Load() > 0 })
	time.Sleep(time.Minute)
	leaveOne(-2)
	if !trino.Exists(t, table.Location+"/k=1") {
		t.Error("Trino has not moved its directories into place")
	}
	if got := strings.Join(trino.PartitionNames(t, table), " "); got != "k=-1 k=-2" {
		t.Errorf("during the commit the partitions are %s\n%s", got, daemon.Log())
	}

	l.slowCommits.Release()
	must(t, insert.Wait())
	trino.scans(t, table, "-1 -2 1 2 3")
}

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
	daemon, leaveOne := trino.startDaemon(t, table)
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

// dropByTrino has a day dropped that keeps its files, as for a deletion request.
func (l *lab) dropByTrino(t *testing.T) {
	trino := l.trino(t)
	table := trino.textTable(t, "k=2020-03-01", "k=2020-03-02", "k=2020-03-03")
	trino.reconcile(t, 0, table)
	trino.scans(t, table, "0 1 2")
	trino.execute(t, "CALL system.unregister_partition('%s', '%s', ARRAY['k'], ARRAY['2020-03-02'])", table.DB, table.Name)

	daemon := watch.Start(t, trino.Env(), "daemon", "--table", table.String(), "--schedule", "@every 1s")
	daemon.UntilLogged("reason=dropped")
	daemon.Signal(syscall.SIGTERM)
	daemon.Wait()
	reports(t, trino.reconcile(t, 0, table), "dropped k=2020-03-02")
	reports(t, trino.reconcile(t, 0, table, "--since", "2020-03-02", "--until", "2020-03-04", "--grace", "0"), "dropped k=2020-03-02")
	trino.scans(t, table, "0 2")

	trino.Remove(t, table.Location+"/k=2020-03-02/rows")
	trino.WriteFile(t, table.Location+"/k=2020-03-02/again", []byte("7\n"), time.Time{})
	reports(t, trino.reconcile(t, 0, table))
	trino.scans(t, table, "0 2 7")
}
