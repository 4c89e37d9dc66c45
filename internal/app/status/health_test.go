package status_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/status"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/golden"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// ask runs status with these flags.
func ask(t *testing.T, s *runnertest.Servers, args ...string) *status.Report {
	t.Helper()
	return askAt(t, s, now, args...)
}

func askAt(t *testing.T, s *runnertest.Servers, now time.Time, args ...string) *status.Report {
	t.Helper()
	flags := pflag.NewFlagSet("status", pflag.ContinueOnError)
	loader := settings.Bind(flags, settings.ForStatus)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	config, err := loader.Load()
	if err != nil {
		t.Fatal(err)
	}
	return status.Take(t.Context(), runner.Runner{Connect: s.Connect, Log: slog.New(slog.DiscardHandler)},
		status.Request{Jobs: config.Jobs, Days: config.Days, Partition: config.Partition, ReportDir: config.ReportDir, Now: now})
}

func wantWords(t *testing.T, report *status.Report, wants ...string) {
	t.Helper()
	got := text(t, report, terminal.Style{})
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func asJSON(t *testing.T, report *status.Report) string {
	t.Helper()
	var out strings.Builder
	if err := report.JSON(&out); err != nil || !json.Valid([]byte(out.String())) {
		t.Fatalf("%v: %s", err, &out)
	}
	return out.String()
}

func asHTML(t *testing.T, report *status.Report) string {
	t.Helper()
	var out strings.Builder
	if err := report.HTML(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// incidents has hour 01 emptied, hour 02 moved and hour 03 with no marker. All are registered.
func incidents() *runnertest.Servers {
	s := runnertest.New()
	t := hourly(s, "db.t")
	t.commit(hours("2020-08-29", 0, 4)...)
	for _, hour := range []string{"00", "02", "04"} {
		s.Storage.Write(t.at("dt=2020-08-29/hour="+hour+"/_SUCCESS"), 0, written.Add(time.Minute))
	}
	s.Storage.Remove(t.at("dt=2020-08-29/hour=01/data"))
	s.Register("db.t", "dt=2020-08-29/hour=02", memory.FileSystem+"/old/dt=2020-08-29/hour=02")
	return s
}

func TestARegisteredPartitionIsGreenOnlyIfQueriesSeeItsData(t *testing.T) {
	wantWords(t, ask(t, incidents(), "-t", "db.t"), "08-29 Sa # o > # #", "reconcile fix --table db.t --dry-run")
	golden.Check(t, "incidents", text(t, ask(t, incidents(), "-t", "db.t", "--require-marker"), terminal.Style{}))
}

func TestWhatIsNotDrawnIsNotLookedIntoAndSaidSo(t *testing.T) {
	s := runnertest.New()
	table := create(s, "db.t", "dt date")
	table.commit(days("2020-08-20", 9)...)
	s.Storage.Remove(table.at("dt=2020-08-21/data"))
	wantWords(t, ask(t, s, "-t", "db.t", "--days", "3"), "Not checked: 6 registered partitions outside the drawing")
	wantWords(t, ask(t, s, "-t", "db.*", "--days", "3"), "Not checked: 6 registered partitions")
	wantWords(t, ask(t, s, "-t", "db.t"), "In all: 1 empty, 8 registered.")
}

func TestOnePartition(t *testing.T) {
	var all strings.Builder
	s := incidents()
	table{s, "db.t"}.lose("dt=2020-08-29/hour=05", "dt=2020-08-30/hour=00")
	s.Storage.Write(memory.FileSystem+"/db.t/dt=2020-08-30/_NO_RECONCILE", 0, written)
	for _, name := range []string{"29/hour=00", "29/hour=01", "29/hour=02", "29/hour=05", "29/hour=09", "30/hour=00"} {
		report := ask(t, s, "-t", "db.t", "--partition", "dt=2020-08-"+name)
		fmt.Fprintf(&all, "$ --partition dt=2020-08-%s\n%s\n", name, text(t, report, terminal.Style{}))
		if code := runner.ExitCode(report.Outcomes, false); code != 0 {
			t.Errorf("%s: exit code %d", name, code)
		}
	}
	all.WriteString(asJSON(t, ask(t, s, "-t", "db.t", "--partition", "dt=2020-08-29/hour=00")))
	golden.Check(t, "partition", all.String())
}

func TestEverySuggestedCommandKeepsTheSafeguards(t *testing.T) {
	s := runnertest.New()
	hourly(s, "db.t").lose(hours("2020-08-29", 0, 2)...)
	wantWords(t, ask(t, s, "-t", "db.t", "--settle", "5m", "--days", "3"), "run: reconcile --table db.t --settle 5m In all")
	wantWords(t, ask(t, s, "-t", "db.t", "--settle", "5m", "--max-add", "1"), "reconcile --table db.t --settle 5m --max-add 3")
	wantWords(t, ask(t, s, "-t", "db.*", "--settle", "5m"), "reconcile status --table db.t --settle 5m")
}

func TestTablesToLookAt(t *testing.T) {
	s := runnertest.New()
	hourly(s, "db.stale").commit(hours("2020-08-28", 0, 11)...)
	s.Alter("db.stale", func(table *reconcile.Table) { table.Properties = map[string]string{"reconcile.stale-after": "2h"} })
	hourly(s, "db.archive").commit(hours("2019-01-01", 0, 11)...)
	hourly(s, "db.shapeless").lose("2020/08/29")
	filling := hourly(s, "db.filling")
	filling.commit(hours("2020-08-29", 0, 6)...)
	s.Storage.Mkdir(filling.at("dt=2020-08-29/hour=07"), written)
	stuck := hourly(s, "db.stuck")
	stuck.commit(hours("2020-08-29", 1, 6)...)
	s.Storage.Mkdir(stuck.at("dt=2020-08-29/hour=00"), written)
	golden.Check(t, "to-look-at", text(t, ask(t, s, "-t", "db.*"), terminal.Style{}))
	wantWords(t, ask(t, s, "-t", "db.archive"), "which ended 19 months ago")
}

func TestTimesAfterTheYear9999(t *testing.T) {
	s := runnertest.New()
	table := create(s, "db.t", "dt date")
	table.commit("dt=2020-08-20", "dt=9999-12-31")
	far := time.Date(52000, 1, 1, 0, 0, 0, 0, time.UTC)
	s.Storage.Write(table.at("dt=2020-08-21/data"), 1, far)
	report := ask(t, s, "-t", "db.t", "--settle", "5m")
	asJSON(t, report)
	asJSON(t, ask(t, s, "-t", "db.t", "--settle", "5m", "--partition", "dt=2020-08-21"))
	wantWords(t, report, "Not drawn: 1 partition whose values spell no time", "The latest day is 2020-08-21")
}

func TestOnlyTheWorstGroupsAreKept(t *testing.T) {
	s := runnertest.New()
	table := create(s, "db.t", "shop int", "till string")
	for shop := range 100 {
		table.commit(fmt.Sprintf("shop=%d/till=a", shop), fmt.Sprintf("shop=%d/till=b", shop))
	}
	table.lose("shop=77/till=c")
	wantWords(t, ask(t, s, "-t", "db.t"), "+ shop=77 1 missing, 2 registered # shop=0 2 registered # shop=1 2 registered # shop=2 ",
		"# shop=28 2 registered ... 140 more partitions, none of them worse")
}

func TestFixIsOfferedOnlyForWhatItMends(t *testing.T) {
	s := runnertest.New()
	table := create(s, "db.t", "shop int")
	s.Alter("db.t", func(t *reconcile.Table) { t.Traits.PlainNumbers = true })
	table.commit("shop=01", "shop=02")
	s.Storage.Remove(table.at("shop=02/data"))
	if got := text(t, ask(t, s, "-t", "db.t"), terminal.Style{}); strings.Count(got, "reconcile fix --table") != 1 {
		t.Errorf("want it for the spellings, and not for the empty partition:\n%s", got)
	}
	wantWords(t, ask(t, s, "-t", "db.t", "--partition", "shop=1"), "# shop=01 verdict registered, but misspelt (note): Hive spells it shop=1")
}

func TestAHoldOnValuesOfNoTimeHidesNoGap(t *testing.T) {
	s := runnertest.New()
	table := hourly(s, "db.t")
	table.commit("dt=2020-08-29/hour=00", "dt=2020-08-29/hour=03")
	s.Storage.Write(table.at("dt=unknown/_NO_RECONCILE"), 0, written)
	wantWords(t, ask(t, s, "-t", "db.t", "--time-pattern", "$dt $hour:00:00"), "08-29 Sa # . . #", "2020-08-29, hours 01 and 02", "1 held")
}

func TestALearntLayoutIsDrawn(t *testing.T) {
	s := runnertest.New()
	table := create(s, "db.t", "dt string")
	for _, day := range []string{"02", "03", "04"} {
		table.lose("2020/08/" + day)
		s.Register("db.t", "dt=2020-08-"+day, table.at("2020/08/"+day))
	}
	table.lose("2020/08/05")
	var text strings.Builder
	if err := ask(t, s, "-t", "db.t").Text(&text, terminal.Style{}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(text.String(), "1 missing, 3 registered") || !strings.Contains(text.String(), "dt=2020-08-05") {
		t.Error(text.String())
	}
}
