package released_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const (
	recordedDatabase = "db_mk5vzmkoxk"
	recordedRoot     = "hdfs://127.0.0.1:29179/data/dir_eltv3ukwf4"
	exitRefused      = 5
)

// wantFields asks for every field of released JSON with the same value. Sentences for people may change.
func wantFields(t *testing.T, path string, released, today any) {
	t.Helper()
	switch released := released.(type) {
	case map[string]any:
		fields, _ := today.(map[string]any)
		for name, value := range released {
			if _, isText := fields[name].(string); !isText || name != "detail" && name != "error" {
				wantFields(t, path+"."+name, value, fields[name])
			}
		}
	case []any:
		items, isList := today.([]any)
		if !isList || len(items) != len(released) {
			t.Errorf("%s = %v, want %v", path, today, released)
			return
		}
		for i := range released {
			wantFields(t, path+"[]", released[i], items[i])
		}
	default:
		if today != released {
			t.Errorf("%s = %v, want %v", path, today, released)
		}
	}
}

func decode(t *testing.T, text string) (document any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func TestTheReportIsReadWithoutLoss(t *testing.T) {
	released := read(t, "testdata/report.json")
	decoder := json.NewDecoder(strings.NewReader(released))
	decoder.DisallowUnknownFields()
	var document report.Document
	if err := decoder.Decode(&document); err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(document)
	if err != nil {
		t.Fatal(err)
	}
	wantFields(t, "report", decode(t, released), decode(t, string(again)))
}

func TestARunReportsTheSameAndTheReportUndoesIt(t *testing.T) {
	s := newScene(t)
	released := s.fixture(t, "report.json")
	today := s.run(t, exitRefused, s.repair(filepath.Join(t.TempDir(), "reconcile.prom"))...)
	wantFields(t, "report", decode(t, read(t, released)), decode(t, today))

	s.run(t, 0, "undo", released)
	if got := s.PartitionNames(t, s.plays); !slices.Equal(got, []string{"dt=2020-08-29/hour=05"}) {
		t.Errorf("undo left %q, want only the partition that the run did not add", got)
	}
}

// samples gives the value of each series of a metrics file.
func samples(t *testing.T, path string) map[string]string {
	t.Helper()
	values := map[string]string{}
	for line := range strings.Lines(read(t, path)) {
		if !strings.HasPrefix(line, "#") {
			end := strings.LastIndex(line, " ")
			values[line[:end]] = strings.TrimSpace(line[end:])
		}
	}
	return values
}

func TestTheMetricsOfAJobThatDidNotRunAreAllKept(t *testing.T) {
	s := newScene(t)
	path, jobs := s.fixture(t, "reconcile.prom"), filepath.Join(t.TempDir(), "jobs.yaml")
	if err := os.WriteFile(jobs, []byte("table: "+s.plays.String()+"\njobs: [{name: default}, {name: other}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	released := samples(t, path)
	s.run(t, 0, "--config", jobs, "--job", "other", "--metrics-file", path)
	today := samples(t, path)
	if len(today) <= len(released) {
		t.Fatal("the run did not write the file")
	}
	maps.DeleteFunc(today, func(series, _ string) bool { return released[series] == "" })
	if diff := cmp.Diff(released, today); diff != "" {
		t.Error(diff)
	}
}

func TestCountersGoOnFromTheMetricsFile(t *testing.T) {
	s := newScene(t)
	path := s.fixture(t, "reconcile.prom")
	s.run(t, exitRefused, s.repair(path)...)
	labels := `{reconcile_job="default",table="` + s.plays.String() + `"}`
	today := samples(t, path)
	for name, want := range map[string]string{"added": "6", "marked": "2", "dropped": "2"} {
		if got := today["reconcile_partitions_"+name+"_total"+labels]; got != want {
			t.Errorf("%s: got %q after the same run twice, want %s", name, got, want)
		}
	}
}

func TestTheSettingsFileGivesTheSameJobs(t *testing.T) {
	const path = "testdata/reconcile.yaml"
	result := testcluster.RunBinary(t, nil, "daemon", "--validate", "--config", path)
	if result.Exit != 0 || !strings.HasPrefix(result.Stdout, "recent: next at ") || !strings.Contains(result.Stdout, "T02:32:00Z\n") {
		t.Errorf("--validate: %s", result)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	loader := settings.Bind(flags, settings.Use{Groups: []settings.Group{
		settings.Tables, settings.Filters, settings.Readiness, settings.Limits, settings.Load, settings.Daemon,
	}})
	if err := flags.Set("config", path); err != nil {
		t.Fatal(err)
	}
	config, err := loader.Load()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, job := range config.Jobs {
		got = append(got, fmt.Sprintln(job.Name, job.Tables, job.Exclude, job.Options.Settle, job.Options.Since, job.TableTimeout, job.Connection.RateLimit))
	}
	want := []string{"recent [logs.*] [logs.tmp_*] 5m0s 3d 10m0s 0\n", "nightly [logs.*] [logs.tmp_*] 5m0s  1h0m0s 500\n"}
	if !slices.Equal(got, want) || *config.Jobs[1].Options.MaxAdd != 1000 {
		t.Errorf("got %q and %+v, want %q and a limit of 1000 adds", got, config.Jobs[1].Options, want)
	}
}
