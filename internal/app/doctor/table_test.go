package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

const (
	root  = memory.FileSystem + "/db.t/"
	first = "dt=2020-08-29/hour=10"
	next  = "dt=2020-08-29/hour=11"
)

var written = time.Date(2020, 8, 29, 12, 0, 0, 0, time.UTC)

// scene has the table db.t, by dt and hour, with no partitions.
type scene struct{ *runnertest.Servers }

func newScene() scene {
	s := scene{runnertest.New("db.t")}
	s.Storage.Remove(root + "dt=1")
	s.Alter("db.t", func(t *reconcile.Table) { t.Keys = append(t.Keys, reconcile.Key{Name: "hour", Type: "string"}) })
	return s
}

func (s scene) write(paths ...string) {
	for _, path := range paths {
		s.Storage.Write(root+path, 1, written)
	}
}

func (s scene) commit(name string) {
	s.write(name + "/data")
	s.Register("db.t", name, "")
}

func (s scene) registerElsewhere(name string) {
	s.Storage.Write(memory.FileSystem+"/other/rows", 1, written)
	s.Register("db.t", name, memory.FileSystem+"/other")
}

func (s scene) setProperties(properties map[string]string) {
	s.Alter("db.t", func(t *reconcile.Table) { t.Properties = properties })
}

// examine returns the checks, with a ? after each note, and all that they say.
func (s scene) examine(t *testing.T, job settings.Job) (checks, text string) {
	t.Helper()
	tables, err := ExamineTables(t.Context(), runner.Runner{Connect: s.Connect, Log: slog.New(slog.DiscardHandler)}, job)
	if err != nil || len(tables) != 1 {
		t.Fatalf("got %v, %v", tables, err)
	}
	for _, d := range tables[0].Diagnoses {
		checks += " " + d.Check
		if d.Class != reconcile.ClassProblem {
			checks += "?"
		}
	}
	return strings.TrimSpace(checks), fmt.Sprint(tables[0].Diagnoses)
}

func (s scene) want(t *testing.T, glob, wantChecks, says string) {
	t.Helper()
	checks, text := s.examine(t, settings.Job{Tables: []string{glob}})
	if checks != wantChecks || !strings.Contains(text, says) {
		t.Errorf("got %q, want %q and the words %q in:\n%s", checks, wantChecks, says, text)
	}
}

func TestDirectoriesAndLocations(t *testing.T) {
	for name, c := range map[string]struct {
		spoil        func(scene)
		checks, says string
	}{
		"sound":                {func(scene) {}, "", ""},
		"missing":              {func(s scene) { s.write(next + "/data") }, "missing", "reconcile --table db.t"},
		"dangling":             {func(s scene) { s.Register("db.t", next, "") }, "dangling", "Trino fails"},
		"empty":                {func(s scene) { s.Storage.Remove(root + first + "/data") }, "empty", first},
		"moved":                {func(s scene) { s.Register("db.t", first, memory.FileSystem+"/old") }, "moved", "reconcile fix --table db.t --dry-run"},
		"being overwritten":    {func(s scene) { s.Storage.Write(root+first+"/_temporary/0/f", 1, time.Now()) }, "waiting?", first},
		"one partition locked": {func(s scene) { s.Storage.Lock(root + first) }, "unreadable", first},
		"stale":                {func(s scene) { s.setProperties(map[string]string{"reconcile.stale-after": "2h"}) }, "stale", "2020-08-29 11:00"},
		"bad property":         {func(s scene) { s.setProperties(map[string]string{"reconcile.settle": "soon"}) }, "bad_property", "reconcile.settle"},
		"stray":                {func(s scene) { s.write("backup/data") }, "stray?", "backup"},
		"held":                 {func(s scene) { s.write(next+"/data", next+"/_NO_RECONCILE") }, "held?", next},
		"locked":               {func(s scene) { s.Storage.Lock(root + "dt=2020-08-29") }, "unreadable", "dt=2020-08-29"},
		"twins":                {func(s scene) { s.commit("dt=2020-08-29/hour=2"); s.commit("dt=2020-08-29/hour=02") }, "twins", "hour=02 and dt=2020-08-29/hour=2"},
		"shared":               {func(s scene) { s.Register("db.t", next, root+first) }, "shared_location", first + " and " + next},
		"data whose partition is elsewhere": {
			func(s scene) { s.write(next + "/data"); s.registerElsewhere(next) }, "registered_elsewhere", next + " is registered at mem://fs/other",
		},
		"a working file is no data, as for a run": {
			func(s scene) { s.write(next + "/part-0.tmp"); s.registerElsewhere(next) }, "", "",
		},
		"the catalog fails": {func(s scene) {
			s.Before = func(context.Context, string, string) error { return errors.New("on fire") }
		}, "failed", "on fire"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			s.commit(first)
			c.spoil(s)
			s.want(t, "db.t", c.checks, c.says)
		})
	}
}

func TestARefusalIsAProblemIfTheTableWasNamedOrHasNoRoot(t *testing.T) {
	s := newScene()
	s.commit(first)
	s.Storage.Remove(memory.FileSystem + "/db.t")
	s.want(t, "db.*", "refused", "root_missing")
	s.Alter("db.t", func(t *reconcile.Table) { t.Type = "VIRTUAL_VIEW" })
	s.want(t, "db.*", "refused?", "view")
	s.want(t, "db.t", "refused", "view")
}

func TestCommitSettings(t *testing.T) {
	for name, c := range map[string]struct {
		changed      map[string]string
		empty        bool
		early        time.Duration
		checks, says string
	}{
		"sound":                   {},
		"no metastore policy":     {changed: map[string]string{flink.PolicyProperty: "success-file"}, checks: "no_metastore_policy", says: "'metastore,success-file'"},
		"unreadable delay":        {changed: map[string]string{flink.DelayProperty: "soon"}, checks: "bad_property", says: flink.DelayProperty},
		"pattern of no key":       {changed: map[string]string{flink.PatternProperty: "$day"}, checks: "pattern_names_no_key", says: "'$dt $hour:00:00'"},
		"format of other values":  {changed: map[string]string{flink.FormatterProperty: "yyyyMMdd H:m:s"}, checks: "pattern_does_not_parse", says: "unset"},
		"pattern of the day":      {changed: map[string]string{flink.PatternProperty: "$dt"}, checks: "trigger_ignores_key", says: "at least 1 h"},
		"short delay":             {changed: map[string]string{flink.DelayProperty: "1 min"}, checks: "short_delay", says: "'1 h'"},
		"short delay, no rows":    {changed: map[string]string{flink.DelayProperty: "1 min"}, empty: true, checks: "short_delay", says: "'1 h'"},
		"custom extractor":        {changed: map[string]string{flink.ExtractorProperty: "custom"}, checks: "custom_extractor?"},
		"wrong zone":              {changed: map[string]string{flink.ZoneProperty: "Europe/London"}, early: 8 * time.Hour, checks: "time_ahead_of_files", says: "7h ahead"},
		"local times, throughout": {early: 8 * time.Hour, checks: "time_ahead_of_files?", says: "--time-zone"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			properties := map[string]string{
				flink.PatternProperty: "$dt $hour:00:00", flink.TriggerProperty: "partition-time",
				flink.DelayProperty: "1 h", flink.PolicyProperty: "metastore,success-file",
			}
			maps.Copy(properties, c.changed)
			s.setProperties(properties)
			for hour := 0; hour < 2*zoneSamples && !c.empty; hour++ {
				start := written.Add(time.Duration(hour) * time.Hour)
				name := start.Format("dt=2006-01-02/hour=15")
				s.Storage.Write(root+name+"/data", 1, start.Add(-c.early))
				s.Storage.Write(root+name+"/_SUCCESS", 0, start.Add(-c.early))
				s.Register("db.t", name, "")
			}
			s.want(t, "db.t", c.checks, c.says)
		})
	}
}

func TestAGenericTableGetsAStatementOrTheReasonForNone(t *testing.T) {
	s := newScene()
	s.Alter("db.t", func(t *reconcile.Table) { t.Keys = nil })
	s.setProperties(map[string]string{"flink.connector": "kafka"})
	s.want(t, "db.t", "flink_generic", "cannot be rebuilt: its properties hold no schema")
	s.setProperties(map[string]string{"flink.connector": "kafka", "flink.schema.0.name": "id", "flink.schema.0.data-type": "INT"})
	s.want(t, "db.*", "flink_generic?", "CREATE EXTERNAL TABLE `db`.`t_hive`")
}

func TestATableInWhichNothingFitsTheLayoutIsAProblem(t *testing.T) {
	s := newScene()
	s.write("2020/08/29/10/data")
	s.want(t, "db.t", "stray", "--layout")
}

func TestAMarkerThatIsDueIsAProblemAsItIsForCheck(t *testing.T) {
	s := newScene()
	s.setProperties(map[string]string{
		flink.PatternProperty: "$dt $hour:00:00", flink.TriggerProperty: "partition-time",
		flink.DelayProperty: "1 h", flink.PolicyProperty: "metastore,success-file",
	})
	s.commit(first)
	options := reconcile.Options{MarkIdle: time.Hour, MarkWindow: new(100 * 365 * 24 * time.Hour)}
	job := settings.Job{Tables: []string{"db.t"}, Options: options}
	if checks, text := s.examine(t, job); checks != "unmarked" || !strings.Contains(text, "reconcile --table db.t") {
		t.Errorf("got %q in:\n%s", checks, text)
	}
}

func TestTheTextSaysARunsWordAndTheJSONKeepsItsOwn(t *testing.T) {
	s := newScene()
	s.commit("dt=2020-08-29/hour=2")
	s.commit("dt=2020-08-29/hour=02")
	s.write(first+"/data", next+"/data")
	s.wantReport(t, "table: db.t\n", "", 3, "problem twin: 1 partition", "problem missing: 2 partitions", "Found 3 problems.",
		"Checked the location and files of 2 of 2 registered partitions.")
	run := runner.Runner{Connect: s.Connect, Log: slog.New(slog.DiscardHandler)}
	tables, err := ExamineTables(t.Context(), run, settings.Job{Tables: []string{"db.t"}})
	encoded, _ := json.Marshal(tables)
	for _, want := range []string{`"verdict":"problem"`, `"check":"twins","class":"problem","reason":"twin"`, `"problem":true`} {
		if err != nil || !strings.Contains(string(encoded), want) {
			t.Errorf("%v, or no %s in %s", err, want, encoded)
		}
	}
}

func TestTheScriptHasAStatementOnlyWhereALayoutFits(t *testing.T) {
	const statement = "ALTER TABLE `db`.`t` SET TBLPROPERTIES ('reconcile.layout'='{dt}/{hour}');\n"
	for _, c := range []struct{ files, script, says string }{
		{"2020-08-29/10/data", statement, "its statement gives dt=2020-08-29/hour=10 for 2020-08-29/10"},
		{"2020-08-29/data", "", "no layout is suggested"},
	} {
		s := newScene()
		s.write(c.files)
		run := runner.Runner{Connect: s.Connect, Log: slog.New(slog.DiscardHandler)}
		tables, err := ExamineTables(t.Context(), run, settings.Job{Tables: []string{"db.*"}})
		r, script := Report{Tables: tables}, new(strings.Builder)
		if err = errors.Join(err, r.SQL(script)); err != nil || script.String() != c.script || !strings.Contains(fmt.Sprint(r.BesideSQL()), c.says) {
			t.Errorf("for %s: %q, %v, %v", c.files, script, r.BesideSQL(), err)
		}
	}
}

func TestLateRowsInACopyLeadToTheMove(t *testing.T) {
	s := newScene()
	s.write(first+"/data", first+"/late")
	s.Storage.Write(memory.FileSystem+"/old/"+first+"/data", 1, written)
	s.Register("db.t", first, memory.FileSystem+"/old/"+first)
	s.want(t, "db.t", "registered_elsewhere", "--from "+memory.FileSystem+"/old")
}
