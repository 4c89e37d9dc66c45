package agreement_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/doctor"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/status"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var worlds = flag.Int("worlds", 300, "how many random tables to try")

// label is how a kind of finding is shown, such as dangling and problem.
type label struct {
	word  string
	class reconcile.Class
}

type subject struct {
	reason                  reconcile.Reason
	path, partition, series string
}

// answer is what one command says of the table.
type answer struct {
	who string
	runner.Outcome
	page string
}

func (a answer) classes() map[subject]reconcile.Class {
	classes := map[subject]reconcile.Class{}
	for _, f := range a.Findings {
		key := subject{f.Reason, f.Path, f.Partition, f.Series}
		classes[key] = f.Class.Worse(classes[key])
	}
	return classes
}

// labels counts the findings, and the partitions that a dry run would add.
func (a answer) labels() map[label]int {
	labels := map[label]int{}
	for _, f := range a.Findings {
		labels[label{string(f.Reason), f.Class}]++
	}
	if a.DryRun && len(a.Added) > 0 {
		labels[label{"missing", reconcile.ClassProblem}] = len(a.Added)
	}
	return labels
}

func (a answer) problems() (count int) {
	for l, n := range a.labels() {
		if l.class == reconcile.ClassProblem {
			count += n
		}
	}
	return count
}

// trial asks each command about one world.
type trial struct {
	*testing.T
	*world
	run runner.Runner
}

func (t trial) fail(format string, values ...any) {
	t.Helper()
	t.Errorf("%s\nat %s, with %s", fmt.Sprintf(format, values...), time.Now().UTC().Format(time.DateTime), strings.Join(t.story, "; "))
}

func (t trial) written(write func(io.Writer) error) string {
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// daemon runs the job as a daemon does, and checks its page.
func (t trial) daemon(who string, dry bool) answer {
	board, job := status.NewBoard(), t.job
	job.Options.DryRun = dry
	job.Options.OnInspection = func(table reconcile.Inspection) { board.Observe(job, table) }
	a := answer{who: who, Outcome: t.run.Run(t.Context(), job).Outcomes[0]}
	board.Record(job, a.Outcome)
	page := httptest.NewRecorder()
	board.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/status", nil))
	a.page = page.Body.String()
	t.checkPage(a)
	return a
}

func (t trial) status() answer {
	report := status.Take(t.Context(), t.run, status.Request{Jobs: []settings.Job{t.job}, Days: 60, Now: time.Now()})
	a := answer{"status", report.Outcomes[0], t.written(report.HTML)}
	t.checkPage(a)
	var document struct {
		Tables []struct{ Verdict reconcile.Class }
	}
	if err := json.Unmarshal([]byte(t.written(report.JSON)), &document); err != nil || document.Tables[0].Verdict != a.Verdict() {
		t.fail("status gives the verdict %v for %s (%v)", document, a.Verdict(), err)
	}
	text := t.written(func(out io.Writer) error { return report.Text(out, terminal.Style{}) })
	if found := regexp.MustCompile(`Found (\d+) problem`).FindStringSubmatch(text); found != nil && found[1] != strconv.Itoa(a.problems()) {
		t.fail("status counts %s problems in %v", found[1], a.labels())
	}
	return a
}

func (t trial) doctor() answer {
	tables, err := doctor.ExamineTables(t.Context(), t.run, t.job)
	if err != nil {
		t.Fatal(err)
	}
	// A diagnosis names no single finding, so those come from an inspection of the same depth.
	deep, job := t.run, t.job
	job.Options.DryRun = true
	deep.Work = func(ctx context.Context, s connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
		inspection, err := reconcile.Inspect(ctx, s.Catalog, s.Storage, table, options, reconcile.Depth{Files: true})
		return inspection.Result, err
	}
	a := answer{who: "doctor", Outcome: deep.Run(t.Context(), job).Outcomes[0]}
	labels := map[label]int{}
	for _, d := range tables[0].Diagnoses {
		labels[label{cmp.Or(string(d.Reason), d.Check), d.Class}] += max(1, d.Count)
	}
	if tables[0].Verdict != a.Verdict() || a.Refused == "" && !maps.Equal(labels, a.labels()) {
		t.fail("doctor says %s and %v, for %s and %v", tables[0].Verdict, labels, a.Verdict(), a.labels())
	}
	if exits4 := doctor.Problems(tables[0].Diagnoses) > 0; exits4 != (a.Verdict() == reconcile.ClassProblem) {
		t.fail("doctor's exit code is at odds with the verdict %s", a.Verdict())
	}
	return a
}

var (
	pageVerdict = regexp.MustCompile(`<span class="verdict">(\w+)<`)
	pageSection = regexp.MustCompile(`<strong>(\w+) \((\w+)\):</strong> (\d*)`)
	pageCell    = regexp.MustCompile(`<td class="(\w+)" aria-label="(dt=[\d-]+(?:/hour=\d+)?)`)
)

func (t trial) checkPage(a answer) {
	page := a.page
	if got := pageVerdict.FindStringSubmatch(page)[1]; got != string(a.Verdict()) {
		t.fail("the page of %s says %s for %s", a.who, got, a.Verdict())
	}
	labels, want := map[label]int{}, a.labels()
	for _, section := range pageSection.FindAllStringSubmatch(page, -1) {
		if count, err := strconv.Atoi(section[3]); err == nil && section[1] != string(a.Status) {
			labels[label{section[1], reconcile.Class(section[2])}] += count
		}
	}
	// The page also notes the hours of an irregular table, for which the core has no finding.
	delete(labels, label{"gap", reconcile.ClassNote})
	delete(want, label{"gap", reconcile.ClassNote})
	// A dry run answers as if it had been applied, and its page shows what queries see meanwhile.
	if stale := (label{"stale", reconcile.ClassProblem}); a.DryRun && a.Changes() > 0 && labels[stale] == want[stale]+1 {
		want[stale]++
	}
	if !maps.Equal(labels, want) {
		t.fail("the page of %s shows %v for %v", a.who, labels, want)
	}
	if strings.Count(page, "(problem):</strong>") > strings.Count(page, "<pre>") {
		t.fail("the page of %s has a problem with no command", a.who)
	}
	if a.Verdict() != reconcile.ClassProblem && strings.Contains(page, `<td class="problem"`) {
		t.fail("the page of %s draws a problem on a table that has none", a.who)
	}
	if checked := runner.ExitCode([]runner.Outcome{a.Outcome}, true); (checked != 0) != (a.Verdict() == reconcile.ClassProblem) {
		t.fail("%s --check exits %d for %s", a.who, checked, a.Verdict())
	}
}

// compare holds an answer against that of a command which looks further.
func (t trial) compare(near, far answer) {
	t.Helper()
	// A run may have a note on its own changes, which no later command has.
	ownNote := !near.DryRun && near.Changes() > 0 && near.Verdict() == reconcile.ClassNote
	if near.Verdict().Compare(far.Verdict()) > 0 && !ownNote {
		t.fail("%s says %s (%v), and %s only %s (%v)", near.who, near.Verdict(), near.classes(), far.who, far.Verdict(), far.classes())
	}
	styles := map[string]string{}
	for _, cell := range pageCell.FindAllStringSubmatch(near.page, -1) {
		styles[cell[2]] = cell[1]
	}
	for _, cell := range pageCell.FindAllStringSubmatch(far.page, -1) {
		if styles[cell[2]] == "ok" && cell[1] != "ok" && cell[1] != "unlisted" {
			t.fail("the page of %s ticks %s, which is a %s for %s", near.who, cell[2], cell[1], far.who)
		}
	}
	farther := far.classes()
	for s, class := range near.classes() {
		if other, saw := farther[s]; saw && other != class {
			t.fail("%v is a %s for %s, and a %s for %s", s, class, near.who, other, far.who)
		}
	}
}

func TestAllCommandsGiveOneVerdict(t *testing.T) {
	labels, verdicts := map[label]bool{}, map[reconcile.Class]int{}
	for seed := range uint64(*worlds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Duration(seed)*97*time.Minute + 5*time.Second)
				w := newWorld(seed)
				trial := trial{t, w, runner.Runner{Connect: w.Connect, Log: slog.New(slog.DiscardHandler)}}
				check, drawn, examined := trial.daemon("--check", true), trial.status(), trial.doctor()
				trial.compare(check, drawn)
				trial.compare(drawn, examined)
				trial.compare(check, examined)

				ran := trial.daemon("a run", false)
				trial.compare(ran, trial.status())
				trial.compare(ran, trial.doctor())
				// The dry run saw the table before the changes, so only their findings compare.
				trial.compare(ran, answer{who: check.who, Outcome: check.Outcome})
				if check.Changes() == 0 && !maps.Equal(ran.classes(), check.classes()) {
					trial.fail("a run finds %v, and --check %v", ran.classes(), check.classes())
				}
				verdicts[examined.Verdict()]++
				for l := range examined.labels() {
					labels[l] = true
				}
			})
		})
	}
	for class, words := range map[reconcile.Class]string{
		reconcile.ClassOK:      "",
		reconcile.ClassNote:    "held stray empty dangling stale moved",
		reconcile.ClassWaiting: "writing settling empty no_marker gap",
		reconcile.ClassProblem: "missing stale gap stray no_marker corrupt dangling moved empty conflict shared_location " +
			"twin unreadable bad_value bad_property",
	} {
		if verdicts[class] < *worlds/50 {
			t.Errorf("the worlds are too tame: only %d have the verdict %s", verdicts[class], class)
		}
		for word := range strings.FieldsSeq(words) {
			if !labels[label{word, class}] {
				t.Errorf("the worlds are too tame: none has %s as a %s", word, class)
			}
		}
	}
}
