// Package released_test checks that today's build reads what earlier releases stored. Each folder of
// testdata has files as that release shipped them, or wrote them for newScene: never edit them.
package released_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// release is a folder of testdata, and the database and directory that its scene had.
type release struct{ commit, database, root string }

var (
	first  = release{"a971c9b", "db_mk5vzmkoxk", "hdfs://127.0.0.1:29179/data/dir_eltv3ukwf4"}
	second = release{"466d814", "db_ij73au6bnp", "hdfs://127.0.0.1:26421/data/dir_6ygncldrz3"}
)

func (r release) path(name string) string { return filepath.Join("testdata", r.commit, name) }

// scene has a table that needs adds, a marker and a drop and has findings, and one that is refused.
type scene struct {
	*testcluster.Cluster
	plays testcluster.Table
	root  string
}

var written = time.Date(2020, 8, 30, 0, 0, 0, 0, time.UTC)

// The scene's partitions before and after they are repaired, with their locations below its root.
var (
	playsAfter  = playsAt("00", "01", "05", "06")
	hoursBefore = map[string]string{"h=2": "old/h=2", "h=4": "hours/h=4", "h=04": "hours/h=4", "h=05": "hours/h=05"}
	hoursAfter  = map[string]string{"h=2": "hours/h=2", "h=4": "hours/h=4", "h=5": "hours/h=05"}
)

func playsAt(hours ...string) map[string]string {
	places := map[string]string{}
	for _, hour := range hours {
		name := "dt=2020-08-29/hour=" + hour
		places[name] = "plays/" + name
	}
	return places
}

func newScene(t *testing.T) scene {
	t.Parallel()
	c := testcluster.Shared(t)
	db, root := c.Database(t), c.TempDir(t)
	c.CreateTable(t, testcluster.Table{DB: db, Name: "flat", Location: root + "/flat"})
	plays := c.CreateTable(t, testcluster.Table{
		DB: db, Name: "plays", Location: root + "/plays", Keys: []string{"dt string", "hour string"},
		Properties: map[string]string{
			"partition.time-extractor.timestamp-pattern": "$dt $hour:00:00",
			"sink.partition-commit.trigger":              "partition-time",
			"sink.partition-commit.delay":                "1 h",
			"sink.partition-commit.policy.kind":          "metastore,success-file",
		},
	})
	day := plays.Location + "/dt=2020-08-29"
	for _, file := range []string{
		"hour=00/part-0", "hour=00/_SUCCESS", "hour=01/part-0", "hour=02/part-0", "hour=02/_NO_RECONCILE",
		"hour=05/part-0", "hour=05/_SUCCESS", "hour=06/part-0", "backup/part-0",
	} {
		c.WriteFile(t, day+"/"+file, []byte("1\n"), written)
	}
	for _, hour := range []string{"00", "01", "02", "05", "06"} {
		c.SetModTime(t, day+"/hour="+hour, written)
	}
	c.AddPartition(t, plays, day+"/hour=05", "2020-08-29", "05")
	c.AddPartition(t, plays, day+"/hour=03", "2020-08-29", "03")
	c.Remove(t, day+"/hour=03")
	c.SetModTime(t, day, written)
	return scene{c, plays, root}
}

// addHours makes a table for fix: h=2 has moved, h=04 is a twin of h=4, and h=05 is misspelt.
func (s scene) addHours(t *testing.T) testcluster.Table {
	t.Helper()
	hours := s.CreateTable(t, testcluster.Table{
		DB: s.plays.DB, Name: "hours", Location: s.root + "/hours", Keys: []string{"h int"},
	})
	for _, directory := range []string{"h=2", "h=4", "h=05"} {
		s.WriteFile(t, hours.Location+"/"+directory+"/part-0", []byte("1\n"), written)
		s.SetModTime(t, hours.Location+"/"+directory, written)
	}
	for name, place := range hoursBefore {
		s.AddPartition(t, hours, s.root+"/"+place, strings.TrimPrefix(name, "h="))
	}
	s.Remove(t, s.root+"/old")
	return hours
}

// jobs writes the settings file from which 466d814 made its plan.
func (s scene) jobs(t *testing.T) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "jobs.yaml"), `
jobs:
  - name: nightly
    table: `+s.plays.String()+`
    drop-dangling: true
    max-add: 10
    watermark: "2020-08-29T03:00:00Z"
`)
}

// repair is the command that wrote the report and the metrics file.
func (s scene) repair(metricsFile string) []string {
	return []string{
		"--table", s.plays.String(), "--table", s.plays.DB + ".flat", "--drop-dangling", "--watermark", "2020-08-29T03:00:00Z",
		"--output", "json", "--metrics-file", metricsFile,
	}
}

func (s scene) run(t *testing.T, exit int, args ...string) string {
	t.Helper()
	result := s.Run(t, args...)
	if result.Exit != exit {
		t.Fatalf("reconcile %q: want exit %d, got %s", args, exit, result)
	}
	return result.Stdout
}

func (s scene) wantPartitions(t *testing.T, table testcluster.Table, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, partition := range s.Partitions(t, table) {
		got[partition.Name] = strings.TrimPrefix(partition.Location, s.root+"/")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", table, diff)
	}
}

// fixture copies a release's file, with the scene's database and directory for the recorded ones.
func (s scene) fixture(t *testing.T, r release, name string) string {
	t.Helper()
	return s.copy(t, r, r.path(name), t.TempDir())
}

func (s scene) copy(t *testing.T, r release, path, dir string) string {
	t.Helper()
	text := strings.NewReplacer(r.root, s.root, r.database, s.plays.DB).Replace(read(t, path))
	return write(t, filepath.Join(dir, filepath.Base(path)), text)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
