package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const (
	patternProperty = "partition.time-extractor.timestamp-pattern"
	policyProperty  = "sink.partition-commit.policy.kind"
	delayProperty   = "sink.partition-commit.delay"
	zoneProperty    = "sink.partition-commit.watermark-time-zone"
	triggerProperty = "sink.partition-commit.trigger"
)

// soundCommit are settings with which Flink commits each hour once it is complete.
var soundCommit = map[string]string{
	patternProperty: "$dt $hour:00:00", triggerProperty: "partition-time", delayProperty: "1 h", policyProperty: "metastore,success-file",
}

// hour is a directory that Flink filled and marked at the given time. It is registered at its own place.
func (s scene) hour(table testcluster.Table, dt, hour string, written time.Time) string {
	location := fmt.Sprintf("%s/dt=%s/hour=%s", table.Location, dt, hour)
	s.WriteFile(s.t, location+"/part-0", []byte("1\n"), written)
	s.WriteFile(s.t, location+"/_SUCCESS", nil, written)
	s.AddPartition(s.t, table, location, dt, hour)
	return location
}

func (s scene) hourly(changed map[string]string) testcluster.Table {
	properties := maps.Clone(soundCommit)
	maps.Copy(properties, changed)
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return s.CreateTable(s.t, testcluster.Table{DB: s.db, Keys: []string{"dt string", "hour string"}, Properties: properties})
}

// diagnose returns the checks that found a problem in DB.t, and the text for a person. Neither run may change anything.
func (s scene) diagnose(exit int, table testcluster.Table) (checks []string, text string) {
	s.t.Helper()
	state := func() []any { return []any{s.Partitions(s.t, table), s.Snapshot(s.t, table.Location)} }
	before := state()
	var document struct {
		Tables []struct {
			Diagnoses []struct {
				Check   string
				Problem bool
			}
		}
	}
	result := s.run(exit, "doctor --table DB.t --output json")
	if err := json.Unmarshal([]byte(result.Stdout), &document); err != nil || len(document.Tables) != 1 {
		s.t.Fatalf("no diagnosis of one table (%v): %s", err, result)
	}
	for _, d := range document.Tables[0].Diagnoses {
		if d.Problem {
			checks = append(checks, d.Check)
		}
	}
	text = s.run(exit, "doctor --table DB.t").Stdout
	s.t.Log(text)
	if diff := cmp.Diff(before, state()); diff != "" {
		s.t.Errorf("doctor changed the table:\n%s", diff)
	}
	return checks, unwrapped(text)
}

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestDoctorReadsCommitSettings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		changed map[string]string
		dt      string
		// early is how long before its partition's start each file was written.
		early       time.Duration
		check, says string
	}{
		"sound":               {says: "Found nothing wrong"},
		"no metastore policy": {changed: map[string]string{policyProperty: "success-file"}, check: "no_metastore_policy", says: "'metastore,success-file'"},
		"no policy at all":    {changed: map[string]string{policyProperty: ""}, check: "no_metastore_policy", says: "='metastore'"},
		"unreadable delay":    {changed: map[string]string{delayProperty: "1 fortnight"}, check: "bad_property", says: delayProperty},
		"pattern of no key":   {changed: map[string]string{patternProperty: "$day $hr:00:00"}, check: "pattern_names_no_key", says: "'$dt $hour:00:00'"},
		"values of no time":   {dt: "20200829", check: "pattern_does_not_parse", says: "'yyyyMMdd H:m:s'"},
		"pattern of the day":  {changed: map[string]string{patternProperty: "$dt 00:00:00"}, check: "trigger_ignores_key", says: "ignores the key hour"},
		"no pattern":          {changed: map[string]string{patternProperty: ""}, check: "trigger_ignores_key", says: "'$dt $hour:00:00'"},
		"short delay":         {changed: map[string]string{delayProperty: "1 min"}, check: "short_delay", says: "_SUCCESS does not mean that it is complete"},
		"short delay by the clock": {
			changed: map[string]string{triggerProperty: "process-time", delayProperty: ""}, check: "short_delay", says: "'1 h'",
		},
		"wrong zone":       {changed: map[string]string{zoneProperty: "UTC"}, early: 8 * time.Hour, check: "time_ahead_of_files", says: "8h ahead"},
		"right zone":       {changed: map[string]string{zoneProperty: "Asia/Shanghai"}, early: 8 * time.Hour, says: "Found nothing wrong"},
		"local throughout": {early: 8 * time.Hour, says: "--time-zone"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			table := s.hourly(c.changed)
			if c.dt == "" {
				c.dt = "2020-08-29"
			}
			for hour := 10; hour < 13; hour++ {
				s.hour(table, c.dt, fmt.Sprint(hour), time.Date(2020, 8, 29, hour, 0, 0, 0, time.UTC).Add(-c.early))
			}
			exit := 4
			if c.check == "" {
				exit = 0
			}
			checks, text := s.diagnose(exit, table)
			if strings.Join(checks, " ") != c.check {
				t.Errorf("problems %q, want %q", checks, c.check)
			}
			wantText(t, text, c.says)
		})
	}
}

func TestDoctorAndARunSeeRowsThatCountTwiceOrNever(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil       func(s scene, table testcluster.Table, first string)
		check, says string
	}{
		"data whose partition points elsewhere": {func(s scene, table testcluster.Table, _ string) {
			s.WriteFile(s.t, table.Location+"/dt=2020-08-29/hour=03/part-0", []byte("1\n"), time.Time{})
			elsewhere := s.TempDir(s.t)
			s.WriteFile(s.t, elsewhere+"/part-1", []byte("2\n"), time.Time{})
			s.AddPartition(s.t, table, elsewhere, "2020-08-29", "03")
		}, "registered_elsewhere", "dt=2020-08-29/hour=03 is registered at hdfs://"},
		"two partitions on one location": {func(s scene, table testcluster.Table, first string) {
			s.Mkdir(s.t, table.Location+"/dt=2020-08-29/hour=03")
			s.AddPartition(s.t, table, first, "2020-08-29", "03")
		}, "shared_location", "dt=2020-08-29/hour=02 and dt=2020-08-29/hour=03 are at"},
		"twins": {func(s scene, table testcluster.Table, _ string) {
			s.hour(table, "2020-08-29", "2", time.Time{})
		}, "twins", "dt=2020-08-29/hour=02 and dt=2020-08-29/hour=2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			table := s.CreateTable(t, testcluster.Table{DB: s.db, Keys: []string{"dt string", "hour string"}})
			c.spoil(s, table, s.hour(table, "2020-08-29", "02", time.Time{}))
			if findings := decode(t, s.run(4, "--table DB.t --check --output json")).Tables[0].Findings; len(findings) != 1 {
				t.Errorf("a run finds %v", findings)
			}
			checks, text := s.diagnose(4, table)
			if !slices.Equal(checks, []string{c.check}) {
				t.Errorf("problems %q, want %q", checks, c.check)
			}
			wantText(t, text, c.says)
		})
	}
}

func TestDoctorFindsTwinsOfANumber(t *testing.T) {
	s := newScene(t)
	table := s.CreateTable(t, testcluster.Table{DB: s.db, Keys: []string{"shop int"}})
	for _, value := range []string{"7", "07"} {
		s.AddPartition(t, table, "", value)
	}
	checks, text := s.diagnose(4, table)
	if !slices.Contains(checks, "twins") {
		t.Errorf("problems %q, want twins", checks)
	}
	wantText(t, text, "shop=07 and shop=7")
}

func TestDoctorTellsWhatARunFinds(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1", "\x1bc")
	s.AddPartition(t, table, "", "gone")
	s.Remove(t, table.Location+"/dt=gone")
	checks, text := s.diagnose(4, table)
	if !slices.Equal(checks, []string{"dangling", "missing"}) || strings.Contains(text, "\x1b") {
		t.Errorf("problems %q in %q", checks, text)
	}
	wantText(t, unwrapped(s.run(4, "doctor --table DB.tt").Stdout), "no such table")
}

func TestDoctorNamesAGenericTable(t *testing.T) {
	s := newScene(t)
	table := s.CreateTable(t, testcluster.Table{DB: s.db, Columns: []string{}, Properties: map[string]string{
		"flink.connector": "jdbc", "flink.password": "hunter2", "flink.schema.0.name": "id", "flink.schema.0.data-type": "INT",
	}})
	checks, text := s.diagnose(4, table)
	if !slices.Equal(checks, []string{"flink_generic"}) || strings.Contains(text, "hunter2") {
		t.Errorf("problems %q in %q", checks, text)
	}
	wantText(t, text, "TOK_ALLCOLREF", "'connector'='hive'", "CREATE EXTERNAL TABLE `DB`.`t_hive` ( `id` int )")
	// A glob is bound to match tables that are meant for Flink alone.
	s.run(0, "doctor --table DB.*")
}

func TestDoctorChecksTheSetUp(t *testing.T) {
	s := newScene(t)
	wantText(t, unwrapped(s.run(0, "doctor --timeout 45s").Stdout),
		"timeout: 45s (from --timeout)", s.ConfDir()+"/hive-site.xml", "ok metastore "+s.MetastoreAddr+", as etl", "ok hdfs hdfs://", "Found nothing wrong")

	closed := testcluster.FreeAddr()
	wantText(t, unwrapped(s.run(4, "doctor --timeout 2s --metastore "+closed+","+s.MetastoreAddr).Stdout),
		"problem metastore "+closed, "ok metastore "+s.MetastoreAddr, "Found 1 problem")

	result := s.run(4, "doctor --timeout 2s --table DB.t --hiveserver jdbc:hive2://"+closed+"/;user=etl;password=hunter2")
	wantText(t, unwrapped(result.Stdout), "problem hiveserver", "No table is examined")
	if strings.Contains(result.String(), "hunter2") {
		t.Errorf("the password is printed: %s", result)
	}

	broken := strings.TrimSuffix(s.file("core-site.xml", "<configuration><property>"), "/core-site.xml")
	wantText(t, unwrapped(s.run(4, "doctor --conf-dir "+broken).Stdout), "core-site.xml", "fix: Correct the file")
}
