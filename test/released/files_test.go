package released_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const exitRefused = 5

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

func TestARunReportsTheSameAndTheReportUndoesIt(t *testing.T) {
	s := newScene(t)
	released := s.fixture(t, first, "report.json")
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

// wantSamples allows series that the release did not have.
func wantSamples(t *testing.T, released, today map[string]string) {
	t.Helper()
	maps.DeleteFunc(today, func(series, _ string) bool { return released[series] == "" })
	if diff := cmp.Diff(released, today); diff != "" {
		t.Error(diff)
	}
}

func TestTheMetricsOfAJobThatDidNotRunAreAllKept(t *testing.T) {
	for _, r := range []release{first, second} {
		t.Run(r.commit, func(t *testing.T) {
			s := newScene(t)
			path, jobs := s.fixture(t, r, "reconcile.prom"), filepath.Join(t.TempDir(), "jobs.yaml")
			write(t, jobs, "table: "+s.plays.String()+"\njobs: [{name: default}, {name: other}]")
			released := samples(t, path)
			s.run(t, 0, "--config", jobs, "--job", "other", "--metrics-file", path)
			today := samples(t, path)
			if len(today) <= len(released) {
				t.Fatal("the run did not write the file")
			}
			wantSamples(t, released, today)
		})
	}
}

func TestCountersGoOnFromTheMetricsFile(t *testing.T) {
	for _, r := range []release{first, second} {
		t.Run(r.commit, func(t *testing.T) {
			s := newScene(t)
			path := s.fixture(t, r, "reconcile.prom")
			s.run(t, exitRefused, append(s.repair(path), "--report-dir", t.TempDir())...)
			const job = `{reconcile_job="default",`
			table := `table="` + s.plays.String() + `"}`
			want := map[string]string{
				"reconcile_partitions_added_total" + job + table:      "6",
				"reconcile_partitions_marked_total" + job + table:     "2",
				"reconcile_partitions_dropped_total" + job + table:    "2",
				"reconcile_runs_total" + job + `status="ok",` + table: "2",
			}
			if r == second {
				want["reconcile_undelivered_reports_total"+job+`to="on-change"}`] = "1"
			}
			wantSamples(t, want, samples(t, path))
		})
	}
}

func TestTheSettingsFileGivesTheSameJobs(t *testing.T) {
	path := first.path("reconcile.yaml")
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
