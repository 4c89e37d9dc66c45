//go:build slow

package engines

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// threeDays selects the ids 0, 1 and 2, each with its own day as k.
const threeDays = "SELECT int(id) AS id, concat('2020-03-0', id + 1) AS k FROM range(0, 3, 1, 2)"

const (
	parquetSource = "USING parquet"
	inBuckets     = " CLUSTERED BY (id) INTO 4 BUCKETS"
)

// sparkWriter writes threeDays to a table.
type sparkWriter struct {
	name, definition string
	// eachDay is set if each day has a job of its own. Or else one job writes all.
	eachDay dailyJob
	session []string
	// killedFirst has a job for the second day die before it.
	killedFirst bool
	// stagingLast dates that job's staging after the data, as a copy of the tree may.
	stagingLast bool
}

// dailyJob returns the statements that write a query's rows to one day.
type dailyJob func(table testcluster.Table, day, query string) []string

func savedAs(format string) dailyJob {
	return func(table testcluster.Table, day, query string) []string {
		return []string{saveTo(table.Location+"/k="+day, format, query)}
	}
}

// appended leaves no marker, though through a Hive serde the files are named as if it did.
func appended(table testcluster.Table, day, query string) []string {
	return []string{
		fmt.Sprintf("ALTER TABLE %s ADD PARTITION (k = '%s')", table, day),
		fmt.Sprintf("INSERT INTO %s PARTITION (k = '%s') %s", table, day, query),
	}
}

var (
	dynamic     = []string{dynamicOverwrite}
	throughHive = []string{anyPartitions}
)

var sparkWriters = []sparkWriter{
	{name: "directory_parquet", definition: parquetSource, eachDay: savedAs("parquet")},
	{name: "directory_orc", definition: "STORED AS orc", eachDay: savedAs("orc")},
	{name: "directory_csv", definition: "USING csv", eachDay: savedAs("csv")},
	{name: "static_parquet", definition: parquetSource},
	{name: "static_csv_gzip", definition: "USING csv OPTIONS (compression 'gzip', header 'true')"},
	{name: "dynamic_parquet", definition: parquetSource, session: dynamic},
	{name: "dynamic_orc", definition: "USING orc", session: dynamic},
	{name: "hive_text", definition: "STORED AS textfile", session: throughHive},
	{name: "hive_text_appended", definition: "STORED AS textfile", eachDay: appended},
	{name: "spark_buckets", definition: parquetSource + inBuckets},
	{name: "hive_buckets", definition: "STORED AS parquet" + inBuckets, session: throughHive},
	{name: "killed_directory", definition: parquetSource, eachDay: savedAs("parquet"), killedFirst: true},
	{name: "killed_static", definition: parquetSource, session: []string{algorithm2}, killedFirst: true},
	{name: "killed_dynamic", definition: parquetSource, session: dynamic, killedFirst: true},
	{name: "killed_dynamic_2", definition: parquetSource, session: []string{dynamicOverwrite, algorithm2}, killedFirst: true},
	{name: "killed_and_copied", definition: parquetSource, session: dynamic, killedFirst: true, stagingLast: true},
}

func (w sparkWriter) write(t *testing.T, spark engine, db, root string) testcluster.Table {
	table := testcluster.Table{DB: db, Name: w.name, Location: root + "/" + w.name}
	spark.execute(t, "CREATE TABLE %s (id int, k string) %s PARTITIONED BY (k) LOCATION '%s'",
		table, w.definition, table.Location)
	doomed := []string{fmt.Sprintf("INSERT OVERWRITE %s %s", table, twoTasksByDay)}
	jobs := []string{fmt.Sprintf("INSERT OVERWRITE %s %s", table, threeDays)}
	if w.eachDay != nil {
		doomed, jobs = w.eachDay(table, day(2), twoTasks), nil
		for id := range 3 {
			jobs = append(jobs, w.eachDay(table, day(id+1), fmt.Sprintf("SELECT %d AS id", id))...)
		}
	}
	if w.killedFirst {
		spark.failedJob(t, slices.Concat(w.session, []string{killed}, doomed)...)
	}
	spark.job(t, slices.Concat(w.session, jobs)...)
	if w.stagingLast {
		for path := range spark.Snapshot(t, table.Location) {
			if strings.HasPrefix(path, ".spark-staging-") {
				spark.SetModTime(t, table.Location+"/"+path, time.Now().Add(time.Second))
			}
		}
	}
	return table
}

// ordinaryWriters has what real writers leave go in on the first run: all of it into a table with no partitions,
// and the second day alone between two that are registered and marked.
func (l *lab) ordinaryWriters(t *testing.T) {
	spark := l.spark(t)
	db, root := spark.Database(t), spark.TempDir(t)
	var tables []testcluster.Table
	days := sample{Name: "days", Hive: "string", Arrow: "string", Values: []string{day(1), day(2), day(3)}}
	for _, w := range writeWithPython(t, spark.Cluster, root, days) {
		w.table.DB = db
		tables = append(tables, spark.CreateTable(t, w.table))
	}
	for _, w := range sparkWriters {
		tables = append(tables, w.write(t, spark, db, root))
	}

	for _, neighbours := range [][]string{nil, {day(1), day(3)}} {
		copies := spark.Database(t)
		for _, table := range tables {
			table = spark.redefine(t, table, copies)
			for _, value := range neighbours {
				directory := table.Location + "/k=" + value
				if !spark.Exists(t, directory+"/_SUCCESS") {
					spark.Chmod(t, directory, 0o777)
					spark.WriteFile(t, directory+"/_SUCCESS", nil, time.Time{})
				}
				spark.AddPartition(t, table, directory, value)
			}
		}
		findings := spark.reconcileEach(t, 0, copies+".*")
		for _, table := range tables {
			table.DB = copies
			t.Run(fmt.Sprintf("%s beside %d", table.Name, len(neighbours)), func(t *testing.T) {
				reports(t, findings[table.String()])
				spark.scans(t, table, "0 1 2")
			})
		}
	}
}

// redefine creates the same table, over the same files and with no partitions, in another database.
func (e engine) redefine(t *testing.T, table testcluster.Table, db string) testcluster.Table {
	stored := e.GetTable(t, table)
	stored.DbName, table.DB = db, db
	e.WithMetastore(t, func(ctx context.Context, client *testcluster.MetastoreClient) error {
		return client.CreateTable(ctx, stored)
	})
	return table
}

// ordinaryGaps has the directories that a repair is for go in on the first run. Spark has just written each.
func (l *lab) ordinaryGaps(t *testing.T) {
	trino, spark := l.bothOnHive2(t)
	cases := map[string]struct {
		keys string
		// Each is a partition's values, between slashes.
		registered, missing []string
		// wider is the one whose files have the column that was added to the table.
		wider string
		// restored copies the tree as an uploader does: in the order of the names, so with each marker first.
		restored bool
	}{
		"backfill": {keys: "dt", registered: []string{day(8), day(9)}, missing: []string{"2019-12-31", day(1)}},
		"lost_hour": {
			keys: "dt hour", registered: []string{day(1) + "/09", day(1) + "/11"}, missing: []string{day(1) + "/10"},
		},
		"new_region": {
			keys: "region dt", registered: []string{"eu/" + day(1), "us/" + day(1)}, missing: []string{"ap-south-1/" + day(1)},
		},
		"added_column":  {keys: "dt", registered: []string{day(2)}, missing: []string{day(1), day(3)}, wider: day(3)},
		"restored":      {keys: "dt", missing: []string{day(1), day(2)}, restored: true},
		"half_restored": {keys: "dt", registered: []string{day(1), day(3)}, missing: []string{day(2)}, restored: true},
	}
	db := spark.Database(t)
	for name, c := range cases {
		keys := strings.Fields(c.keys)
		table := spark.CreateTable(t, testcluster.Table{
			DB: db, Name: name, Keys: keys, Format: testcluster.Parquet, Columns: twoColumns,
		})
		root := table.Location
		if c.restored {
			root = spark.TempDir(t)
		}
		for id, partition := range slices.Concat(c.registered, c.missing) {
			values, directory := strings.Split(partition, "/"), root
			for i, value := range values {
				directory += "/" + keys[i] + "=" + value
			}
			query := fmt.Sprintf("SELECT %d AS id", id)
			if c.wider == "" || c.wider == partition {
				query += ", 100 AS amount"
			}
			spark.job(t, saveTo(directory, "parquet", query))
			if id < len(c.registered) {
				spark.AddPartition(t, table, "", values...)
			}
		}
		if c.restored {
			spark.copyTree(t, root, table.Location)
		}
	}

	findings := spark.reconcileEach(t, 0, db+".*")
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			table := testcluster.Table{DB: db, Name: name}
			reports(t, findings[table.String()])
			ids := []string{"0", "1", "2", "3"}[:len(c.registered)+len(c.missing)]
			trino.scans(t, table, strings.Join(ids, " "))
		})
	}
}

func (e engine) copyTree(t *testing.T, from, to string) {
	tree := e.Snapshot(t, from)
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		if !tree[path].Dir {
			e.WriteFile(t, to+"/"+path, []byte(tree[path].Content), time.Time{})
		}
	}
}
