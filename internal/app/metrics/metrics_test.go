package metrics

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func success(at int64) runner.Outcome {
	return runner.Outcome{Job: "j", Ended: time.Unix(at, 0), Duration: 1500 * time.Millisecond, Result: reconcile.Result{
		Table: "db.t", Status: reconcile.StatusOK, Added: make([]reconcile.Change, 2), Marked: []string{"m"},
		Findings: []reconcile.Finding{
			{Reason: reconcile.ReasonWriting, Class: reconcile.ClassWaiting, LastWrite: time.Unix(at-60, 0)},
			{Reason: reconcile.ReasonWriting, Class: reconcile.ClassWaiting, LastWrite: time.Unix(at-5, 0)},
			{Reason: reconcile.ReasonUnmarked, Class: reconcile.ClassNote, LastWrite: time.Unix(at-900, 0)},
		},
	}}
}

func failure(at int64, table string, err error) runner.Outcome {
	return runner.Outcome{Job: "j", Ended: time.Unix(at, 0), Err: err, Result: reconcile.Result{Table: table, Status: reconcile.StatusFailed}}
}

func resultOf(o runner.Outcome) runner.JobResult {
	return runner.JobResult{Job: o.Job, Outcomes: []runner.Outcome{o}, Selection: runner.Selection{Targets: []runner.Target{{Name: o.Table}}}}
}

// update returns the file with the usual labels cut out.
func update(t *testing.T, path string, result runner.JobResult) string {
	t.Helper()
	if err := UpdateFile(path, []string{"j", "other"}, []runner.JobResult{result}); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(`{reconcile_job="j",table="db.t"}`, "", `,reconcile_job="j",table="db.t"`, "", `reconcile_job="j",`, "", `,table="db.t"`, "").Replace(string(text))
}

func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(text, "\nreconcile_"+line+"\n") {
			t.Errorf("no line %q in:\n%s", line, text)
		}
	}
}

func TestTheFileCarriesValuesForward(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.prom")
	wantLines(t, update(t, path, resultOf(success(1000))),
		"last_success_timestamp_seconds 1000", "last_run_success 1", "last_run_duration_seconds 1.5", "partitions_added_total 2",
		"partitions_marked_total 1", "partitions_dropped_total 0", `findings{reason="writing"} 2`, "oldest_waiting_age_seconds 60")
	wantLines(t, update(t, path, resultOf(failure(2000, "db.t", errors.New("down")))),
		"last_success_timestamp_seconds 1000", "last_run_timestamp_seconds 2000", "last_run_success 0",
		`runs_total{status="failed"} 1`, `runs_total{status="ok"} 1`, `findings{reason="writing"} 2`)
	wantLines(t, update(t, path, resultOf(failure(2500, "db.t", context.Canceled))), "last_run_timestamp_seconds 2000")

	dry := success(3000)
	dry.DryRun, dry.Findings = true, nil
	text := update(t, path, resultOf(dry))
	wantLines(t, text, "partitions_added_total 2", "partitions_missing 2", "oldest_waiting_age_seconds 0")
	if strings.Contains(text, "reconcile_findings") {
		t.Errorf("findings outlived their run:\n%s", text)
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	if info, _ := os.Stat(path); len(entries) != 1 || info.Mode().Perm() != 0o644 {
		t.Errorf("the directory holds %v, and the mode is %v", entries, info.Mode())
	}
}

func TestTablesAreForgottenOnlyAfterAWholeListing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.prom")
	update(t, path, resultOf(success(1000)))
	outage := resultOf(failure(2000, "db.*", errors.New("down")))
	outage.Incomplete = true
	wantLines(t, update(t, path, outage), "last_success_timestamp_seconds 1000", `last_run_success{table="db.*"} 0`)

	next := success(3000)
	next.Table = "db.u\"\n\xff"
	if text := update(t, path, resultOf(next)); strings.Count(text, "\nreconcile_last_run_success") != 1 {
		t.Errorf("old tables remain:\n%s", text)
	}
}

func TestCommandsCanShareAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.prom")
	var commands sync.WaitGroup
	jobs := []string{"a", "b", "c", "d"}
	for _, job := range jobs {
		commands.Go(func() {
			o := success(1000)
			o.Job = job
			if err := UpdateFile(path, jobs, []runner.JobResult{resultOf(o)}); err != nil {
				t.Error(err)
			}
		})
	}
	commands.Wait()
	text, _ := os.ReadFile(path)
	for _, job := range jobs {
		wantLines(t, string(text), fmt.Sprintf(`last_run_success{reconcile_job=%q,table="db.t"} 1`, job))
	}
}

func TestOnlyAMetricsFileIsReplaced(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"damaged.prom", "settings.yaml"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("table: db.t\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantLines(t, update(t, filepath.Join(dir, "damaged.prom"), resultOf(success(1))), "last_run_success 1")
	for name, want := range map[string]string{"settings.yaml": "holds something else", ".": "not a regular file", "no/m.prom": "its directory must exist"} {
		if err := UpdateFile(filepath.Join(dir, name), nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "settings.yaml")); string(text) != "table: db.t\n" {
		t.Errorf("the settings became %q", text)
	}
}

func TestAFullDiskGetsItsOwnAdvice(t *testing.T) {
	if got := writingAdvice(fmt.Errorf("write: %w", syscall.ENOSPC)); !strings.Contains(got, "free some space") {
		t.Errorf("got %q", got)
	}
}

func TestUndeliveredReportsAddUpInTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.prom")
	var counts Store
	counts.Undelivered("j", "on-change", 2)
	if err := errors.Join(AddToFile(path, &counts), AddToFile(path, &counts)); err != nil {
		t.Fatal(err)
	}
	text := update(t, path, resultOf(success(1000)))
	wantLines(t, text, `undelivered_reports_total{to="on-change"} 4`)
	if strings.Contains(text, `table=""`) {
		t.Errorf("the job became a table:\n%s", text)
	}
}

func TestTheLatestPartitionOutlastsItsScope(t *testing.T) {
	path, o := filepath.Join(t.TempDir(), "m.prom"), success(1000)
	if text := update(t, path, resultOf(o)); strings.Contains(text, "latest_partition") || strings.Contains(text, "gaps") {
		t.Errorf("a table with no time would look dead since 1970:\n%s", text)
	}
	o.LatestPartition, o.Gaps = time.Unix(900, 0), 2
	wantLines(t, update(t, path, resultOf(o)), "latest_partition_timestamp_seconds 900", "gaps 2")
	wantLines(t, update(t, path, resultOf(success(2000))), "latest_partition_timestamp_seconds 900", "gaps 0")
}

func TestFindingsAreCountedByTheirOwnClass(t *testing.T) {
	path, o := filepath.Join(t.TempDir(), "m.prom"), success(1000)
	o.Findings[0].Class = reconcile.ClassProblem
	counts := []string{
		`findings{reason="writing"} 2`, "oldest_waiting_age_seconds 5",
		`findings_by_class{class="problem",reason="writing"} 1`, `findings_by_class{class="waiting",reason="writing"} 1`,
	}
	wantLines(t, update(t, path, resultOf(o)), counts...)
	wantLines(t, update(t, path, resultOf(failure(2000, "db.t", errors.New("down")))), counts...)
	if text := update(t, path, resultOf(success(3000))); strings.Contains(text, `class="problem"`) {
		t.Errorf("the problem has ended:\n%s", text)
	}
}

func TestASkippedTableKeepsItsProblem(t *testing.T) {
	o := runner.Outcome{Job: "j", Result: reconcile.Result{
		Table: "db.t", Status: reconcile.StatusRefused, Refused: reconcile.RefusedRootMissing,
		Findings: []reconcile.Finding{{Reason: reconcile.ReasonDangling, Class: reconcile.ClassProblem, Path: "."}},
	}}
	wantLines(t, update(t, filepath.Join(t.TempDir(), "m.prom"), resultOf(o)), `findings_by_class{class="problem",reason="dangling"} 1`)
}
