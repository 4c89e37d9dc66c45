//go:build slow

package engines

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// laidOut is a table whose writer spells a time's values and directories in Go's notation.
type laidOut struct {
	name, keys, values string
	// before is put before the path as it is.
	before, path string
	registered   int
}

const laidOutRows = 5

// nthTime has a field of one digit and of two, and no two fields that are equal.
func nthTime(n int) time.Time { return time.Date(2020, 3, 8+n, 5+3*n, 0, 0, 0, time.UTC) }

func (c laidOut) create(t *testing.T, e engine, database string, properties map[string]string) testcluster.Table {
	table := testcluster.Table{DB: database, Name: c.name, Keys: strings.Split(c.keys, ","), Location: e.TempDir(t) + "/t"}
	if properties != nil {
		table.Properties, properties["storage.location.template"] = properties, table.Location+"/${datehour}/"
	}
	table = e.CreateTable(t, table)
	for n := range laidOutRows {
		directory := table.Location + "/" + c.before + nthTime(n).Format(c.path)
		e.WriteFile(t, directory+"/rows", fmt.Appendln(nil, n), longAgo())
		if n < c.registered {
			e.AddPartition(t, table, directory, strings.Split(nthTime(n).Format(c.values), ",")...)
		}
	}
	e.age(t, table.Location, time.Hour)
	return table
}

// findsEachRow asks for each partition by its values.
func (c laidOut) findsEachRow(t *testing.T, e engine, database string) {
	t.Helper()
	var queries, want []string
	for n := range laidOutRows {
		var conditions []string
		for i, value := range strings.Split(nthTime(n).Format(c.values), ",") {
			key, kind, _ := strings.Cut(strings.Split(c.keys, ",")[i], " ")
			literal := cmp.Or(map[string]string{"int": "%s", "date": "DATE '%s'"}[kind], "'%s'")
			conditions = append(conditions, fmt.Sprintf(`"%s" = `+literal, key, value))
		}
		queries = append(queries, fmt.Sprintf("SELECT %d, id FROM %s.%s WHERE %s", n, database, c.name, strings.Join(conditions, " AND ")))
		want = append(want, fmt.Sprintf("%d:%[1]d", n))
	}
	if got := e.rows(t, strings.Join(queries, " UNION ALL ")); got != strings.Join(want, " ") {
		t.Errorf("%s: %s reads %.300q, want %q", c.name, e.name, got, want)
	}
}

// layouts takes on a warehouse with one glob: first with no settings, and then with the doctor's script.
func (l *lab) layouts(t *testing.T) {
	trino, spark := l.bothOnHive2(t)
	database := spark.Database(t)
	glob := database + ".*"
	const trail = "AWSLogs/123456789012/CloudTrail/eu-west-1/"
	known := []laidOut{
		{"plain", "dt string", "2006-01-02", "", "dt=2006-01-02", 0},
		{"bare", "dt_ int", "20060102", "", "20060102", 3},
		{"compact", "dt string,hour string", "20060102,15", "", "2006/01/02/15", 3},
		{"unpadded", "dt date", "2006-01-02", "raw/", "2006/1/2", 3},
	}
	projected := laidOut{"projected", "datehour string", "2006/01/02/15", "", "2006/01/02/15", 1}
	remaining := []laidOut{
		{"trail", "year string,month string,day string", "2006,01,02", trail, "2006/01/02", 0},
		{"connect", "dt string,hour int", "2006-01-02,15", "topics/it's;$x/", "year=2006/month=01/day=02/hour=15", 0},
		{"firehose", "stamp string", "2006_01_02_15", "", "2006/01/02/15", 1},
	}
	for _, c := range append(known, remaining...) {
		c.create(t, spark, database, nil)
	}
	projected.create(t, spark, database, map[string]string{
		"projection.enabled": "true", "projection.datehour.type": "date", "projection.datehour.format": "yyyy/MM/dd/HH",
	})

	spark.reconcileEach(t, 0, glob)
	for _, c := range append(known, projected) {
		c.findsEachRow(t, trino, database)
	}
	for _, c := range remaining {
		if names := spark.PartitionNames(t, testcluster.Table{DB: database, Name: c.name}); len(names) != c.registered {
			t.Errorf("%s has %q, though its layout is only suggested", c.name, names)
		}
	}

	doctor := spark.Run(t, "doctor", "--table", glob, "--output", "sql")
	statements := strings.Split(strings.TrimSuffix(doctor.Stdout, ";\n"), ";\n")
	if doctor.Exit != 4 || len(statements) != len(remaining) {
		t.Fatalf("want a statement for each remaining table, got %s", doctor)
	}
	spark.job(t, statements...)

	// Each has the time that its directories spell, so a window takes only the last.
	spark.reconcileEach(t, 0, glob, "--since", nthTime(laidOutRows-1).Format(time.RFC3339))
	for _, c := range remaining {
		if names := spark.PartitionNames(t, testcluster.Table{DB: database, Name: c.name}); len(names) != c.registered+1 {
			t.Errorf("%s has %q after a run with --since", c.name, names)
		}
	}
	spark.reconcileEach(t, 0, glob)
	for _, c := range remaining {
		c.findsEachRow(t, trino, database)
	}
}
