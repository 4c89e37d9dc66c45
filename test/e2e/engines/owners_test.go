//go:build slow

package engines

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// publisher has a job that writes each day to a subdirectory, and then registers the day there.
func (l *lab) publisher(t *testing.T) {
	trino, spark := l.bothOnHive2(t)
	publish := func(table testcluster.Table, n int) {
		spark.execute(t, "ALTER TABLE %s ADD IF NOT EXISTS PARTITION (k = '%s') LOCATION '%s/k=%[2]s/run=7'",
			table, day(n), table.Location)
	}
	beforeTheThirdDay := func() testcluster.Table {
		table := spark.textTable(t, "k="+day(1)+"/run=7", "k="+day(2)+"/run=7", "k="+day(3)+"/run=7", "k="+day(4))
		publish(table, 1)
		publish(table, 2)
		spark.age(t, table.Location, time.Hour)
		return table
	}

	table := beforeTheThirdDay()
	reports(t, trino.reconcile(t, 0, table), "conflict k="+day(3))
	publish(table, 3)
	trino.scans(t, table, "0 1 2 3")

	forced := beforeTheThirdDay()
	trino.reconcile(t, 0, forced, "--force")
	publish(forced, 3)
	trino.scans(t, forced, "0 1 3")
}

// owners has a partition that points at a directory of another name. Not even --force adds that one,
// so the test does, to show the harm.
func (l *lab) owners(t *testing.T) {
	trino := l.trino(t)
	daysAgo := func(n int) string { return time.Now().UTC().AddDate(0, 0, -n).Format(time.DateOnly) }
	var month []string
	for n := 1; n <= 30; n++ {
		month = append(month, day(n))
	}
	for name, c := range map[string]struct {
		// These are values of k. The owner is registered at owned's directory, and the others at their own.
		owner, owned, sound string
		others              []string
		filter              string
		exit                int
	}{
		"one of thirty":      {owner: day(23), owned: day(31), sound: "2020-04-01", others: month},
		"hidden by --expect": {owner: "2", owned: "02", sound: "03", filter: "--expect k=02", exit: exitUnmet},
		"hidden by --since":  {owner: day(1), owned: daysAgo(2), sound: daysAgo(1), filter: "--since 5d"},
	} {
		t.Run(name, func(t *testing.T) {
			table := trino.textTable(t, "k="+c.owned, "k="+c.sound)
			owned := table.Location + "/k=" + c.owned
			registered := []testcluster.Partition{{Values: []string{c.owner}, Location: owned}}
			for _, value := range c.others {
				trino.WriteFile(t, table.Location+"/k="+value+"/rows", []byte("9\n"), longAgo())
				if value != c.owner {
					registered = append(registered, testcluster.Partition{Values: []string{value}})
				}
			}
			trino.AddPartitions(t, table, registered)
			trino.age(t, table.Location, time.Hour)
			others := strings.Repeat(" 9", len(registered)-1)

			for _, force := range []string{"", "--force"} {
				findings := trino.reconcile(t, c.exit, table, strings.Fields(c.filter+" "+force)...)
				if !slices.Contains(findings, "conflict k="+c.owned) {
					t.Errorf("%s: the findings are %q", force, findings)
				}
			}
			trino.reconcile(t, 0, table)
			trino.scans(t, table, "0 1"+others)

			trino.AddPartition(t, table, owned, c.owned)
			trino.scans(t, table, "0 0 1"+others)
		})
	}
}
