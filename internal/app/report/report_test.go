package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/golden"
)

func outcome(table string, change func(*runner.Outcome)) runner.Outcome {
	o := runner.Outcome{Job: settings.DefaultJob, Result: reconcile.Result{
		Table: table, Location: "hdfs://ns/t", Status: reconcile.StatusOK, Registered: 4,
		Added: []reconcile.Change{}, Marked: []string{}, Dropped: []reconcile.Change{}, Findings: []reconcile.Finding{},
	}}
	change(&o)
	return o
}

func at(name string) reconcile.Change {
	return reconcile.Change{Partition: name, Location: "hdfs://ns/t/" + name}
}

func unchanged(*runner.Outcome) {}

func incident(o *runner.Outcome) {
	o.Added = []reconcile.Change{at("dt=2020-08-29/hour=02"), at("dt=2020-08-29/hour=03")}
	o.Marked = []string{"hdfs://ns/t/dt=2020-08-29/hour=02/_SUCCESS"}
	o.Findings = []reconcile.Finding{
		{Reason: reconcile.ReasonSettling, Class: reconcile.ClassWaiting, Path: "dt=2020-08-29/hour=06", Partition: "dt=2020-08-29/hour=06",
			Detail: "it was written to 5m ago; --force registers it now", ReadyAt: time.Date(2020, 8, 29, 7, 55, 0, 0, time.UTC)},
		{Reason: reconcile.ReasonDangling, Class: reconcile.ClassProblem, Path: "dt=2020-08-29/hour=05", Partition: "dt=2020-08-29/hour=05",
			Detail: "its directory does not exist; --drop-dangling unregisters it"},
	}
}

func longLists(o *runner.Outcome) {
	o.DryRun = true
	for i := range 12 {
		o.Added = append(o.Added, reconcile.Change{Partition: fmt.Sprintf("n=%d", i), Location: fmt.Sprintf("hdfs://ns/t/%d", i)})
		o.Findings = append(o.Findings, reconcile.Finding{Reason: reconcile.ReasonStray, Class: reconcile.ClassNote, Path: fmt.Sprintf("tmp%d", i), Detail: "expected n=..."})
	}
	for i := range 6 {
		o.Findings = append(o.Findings, reconcile.Finding{Reason: reconcile.ReasonUnmarked, Class: reconcile.ClassNote, Path: fmt.Sprint(i), Detail: fmt.Sprint("mark it with watermark ", i)})
	}
	o.Dropped = []reconcile.Change{at("n=99")}
}

func failed(o *runner.Outcome) {
	o.Status, o.Error, o.Err = reconcile.StatusFailed, "the metastore is unreachable", errors.New("unreachable")
}

func view(o *runner.Outcome) {
	o.Status, o.Refused, o.Error = reconcile.StatusRefused, reconcile.RefusedView, "this is a view"
}

// everyClass has one reason in two classes.
func everyClass(o *runner.Outcome) {
	o.Findings = []reconcile.Finding{
		{Reason: reconcile.ReasonStale, Class: reconcile.ClassNote, Path: ".", Series: "region=ap", Detail: "it is retired"},
		{Reason: reconcile.ReasonEmpty, Class: reconcile.ClassNote, Path: "dt=1", Detail: "it has long had no data"},
		{Reason: reconcile.ReasonNoMarker, Class: reconcile.ClassWaiting, Path: "dt=2", Detail: "it has no marker",
			ProblemAt: time.Date(2020, 8, 30, 7, 55, 0, 0, time.UTC)},
		{Reason: reconcile.ReasonStale, Class: reconcile.ClassProblem, Path: ".", Series: "region=eu", Detail: "check its writer"},
	}
}

func rootGone(o *runner.Outcome) {
	o.Status, o.Refused, o.Error = reconcile.StatusRefused, reconcile.RefusedRootMissing, "its root does not exist"
	o.Findings = []reconcile.Finding{{Reason: reconcile.ReasonDangling, Class: reconcile.ClassProblem, Path: ".", Detail: "restore it"}}
}

var scenes = map[string][]runner.Outcome{
	"incident":   {outcome("db.t", incident)},
	"up-to-date": {outcome("db.t", unchanged)},
	"long-lists": {outcome("db.t", longLists)},
	"failed":     {outcome("db.t", failed)},
	"classes": {
		outcome("db.a", func(o *runner.Outcome) { o.Added = []reconcile.Change{at("n=1")} }),
		outcome("db.b", everyClass), outcome("db.c", rootGone),
	},
	"no-tables": {},
	"many": {
		outcome("db.a", unchanged), outcome("db.b", view), outcome("db.c", failed), outcome("db.d", failed),
		outcome("db.e", func(o *runner.Outcome) { view(o); o.Named = true }),
		outcome("db.f", func(o *runner.Outcome) { o.Job, o.ExpectUnmet = "nightly", true }),
		outcome("db.g", func(o *runner.Outcome) {
			failed(o)
			o.Status, o.Added = reconcile.StatusPartial, []reconcile.Change{at("n=1")}
		}),
		outcome("db.h", func(o *runner.Outcome) { o.DryRun, o.Added = true, []reconcile.Change{at("n=it's")} }),
	},
}

func lines(notes []Note) string {
	var text string
	for _, note := range notes {
		text += note.Line(terminal.Style{}) + "\n"
	}
	return text
}

func TestGolden(t *testing.T) {
	for name, outcomes := range scenes {
		var got strings.Builder
		got.WriteString("== text\n")
		textErr := Text{}.Write(&got, outcomes)
		got.WriteString(lines(Failures(outcomes)) + "== json\n" + lines(Troubles(outcomes)))
		jsonErr := JSON(&got, outcomes, name == "long-lists")
		got.WriteString("== sql\n" + lines(Problems(outcomes)) + lines(BeyondSQL(outcomes)))
		if err := errors.Join(textErr, jsonErr, SQL(&got, outcomes)); err != nil {
			t.Fatal(err)
		}
		golden.Check(t, name, got.String())
	}
}

func text(t *testing.T, form Text, outcomes ...runner.Outcome) string {
	t.Helper()
	var out strings.Builder
	if err := form.Write(&out, outcomes); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNamesCannotDisturbTheText(t *testing.T) {
	const odd = "x\x1b[2J\r\nAdded 9\u202e"
	o := outcome(odd, func(o *runner.Outcome) {
		o.Job, o.Location, o.Error, o.Status = odd, odd, odd, reconcile.StatusPartial
		o.Added, o.Dropped, o.Marked = []reconcile.Change{{Partition: odd, Location: odd + odd}}, []reconcile.Change{at(odd)}, []string{odd}
		o.Findings = []reconcile.Finding{{Reason: odd, Class: reconcile.ClassProblem, Series: odd, Path: odd, Partition: odd + odd, Detail: odd}}
	})
	got := text(t, Text{}, o) + lines(Troubles([]runner.Outcome{o}))
	if strings.ContainsAny(got, "\x1b\r\u202e") || strings.Contains(got, "\nAdded 9") || !strings.Contains(got, `x\x1b[2J\r\n`) {
		t.Errorf("got %q", got)
	}
}

func TestQuietShowsOnlyTablesThatChangedOrFailed(t *testing.T) {
	findingsOnly := outcome("db.old", func(o *runner.Outcome) {
		incident(o)
		o.Added, o.Marked, o.Findings = nil, nil, o.Findings[:1]
	})
	if Noteworthy([]runner.Outcome{findingsOnly, outcome("db.v", view)}) {
		t.Error("findings and skipped tables are no news")
	}
	if got := text(t, Text{Quiet: true}, findingsOnly, outcome("db.new", incident)); strings.Contains(got, "db.old") || !strings.Contains(got, "db.new") {
		t.Errorf("got:\n%s", got)
	}
}

func TestTablesWithOneTroubleShareAMessage(t *testing.T) {
	var outcomes []runner.Outcome
	for i := range 1500 {
		outcomes = append(outcomes, outcome(fmt.Sprintf("db.t%d", i), failed))
	}
	if got, want := lines(Failures(outcomes)), "reconcile: db.t0, db.t1, db.t2 and 1,497 more: the metastore is unreachable\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgress(t *testing.T) {
	var out strings.Builder
	p := StartProgress(&out, func() terminal.Style { return terminal.Style{} }, true, nil)
	p.AddTables(runner.Selection{Targets: make([]runner.Target, 3)})
	p.Event("db.a", reconcile.Event{Kind: reconcile.EventListed, Count: 1000})
	p.Finish(outcome("db.a", unchanged))
	p.Event("db.b", reconcile.Event{Kind: reconcile.EventListed, Count: 5})
	p.Event("db.b", reconcile.Event{Kind: reconcile.EventPlanned, Count: 2})
	p.Event("db.b", reconcile.Event{Kind: reconcile.EventAdded})
	p.draw(3*time.Second, false)
	fmt.Fprintln(p, "a log line")
	p.Close()
	if want := clearLine + "[3s] 1 of 3 tables, 1,005 directories listed, 1 of 2 changes made" + clearLine + "a log line\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestABlankAtTheEndOfANameIsSeen(t *testing.T) {
	got := text(t, Text{}, outcome("db.t", func(o *runner.Outcome) {
		o.Added = []reconcile.Change{at("city=Rome "), at("city=New York")}
		o.Findings = []reconcile.Finding{{Reason: reconcile.ReasonConflict, Class: reconcile.ClassProblem, Path: "n=1\u00a0", Partition: "n=1 ", Detail: "why"}}
	}))
	for _, want := range []string{"    \"city=Rome \"\n    city=New York\n", "    \"n=1\u00a0\"  as \"n=1 \"\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestJSONEscapesWhatATerminalActsOn(t *testing.T) {
	var out strings.Builder
	err := JSON(&out, []runner.Outcome{outcome("db.t", func(o *runner.Outcome) { o.Added = []reconcile.Change{at("n=\u009b\u202e\u2028")} })}, false)
	if err != nil || !strings.Contains(out.String(), `"n=\u009b\u202e\u2028"`) {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestAChatIsToldWhatStartedAndWhatBecameOfTheRest(t *testing.T) {
	o := outcome("db.t", everyClass)
	ended := func(reason reconcile.Reason, path, series string, now state.Ending) []state.Problem {
		return []state.Problem{{Reason: reason, Path: path, Series: series, Now: now}}
	}
	var got strings.Builder
	for _, alert := range Alerts([]state.News{
		{Table: "db.t", Ended: ended("stale", ".", "region=ap", "note")},
		{Table: "db.t", Ended: ended("conflict", "dt=3", "", "note")},
		{Table: "db.t", Ended: ended("dangling", "dt=4", "", state.Removed)},
		{Table: "db.t", Ended: ended("dangling", "dt=<5>", "", "ok"), Left: 1},
		{Table: "db.t", Started: ProblemsOf(o), Ended: ended(ReasonFailed, ".", "", "ok"), Left: 1},
	}, map[string]runner.Outcome{"db.t": o}) {
		fmt.Fprintf(&got, "== %s\n%s\n", alert.Event, alert.Summary())
	}
	golden.Check(t, "alerts", got.String())
}

func TestNamesStayTextInAChat(t *testing.T) {
	outcomes := []runner.Outcome{outcome("db.t", func(o *runner.Outcome) {
		o.Job, o.Marked = "pay", []string{"m"}
		o.Added = []reconcile.Change{at("n=<!channel>&"), at("n=`@all *x*`"), at("n=a\nb"), at("n=4"), at("n=5")}
	})}
	want := "reconcile added 5 partitions, wrote 1 marker (job `pay`)\n" +
		"• `db.t`: added `n=&lt;!channel&gt;&amp;`, `n='@all *x*'`, `n=a\\nb` and 2 more; wrote 1 marker"
	if got := NewDocument(outcomes, false).Summary(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	alert, o := Alert{Event: EventFailure}, outcome("db.t", failed)
	for range 1000 {
		alert.Add(o, state.News{Started: []state.Problem{FailureOf(o)}})
	}
	got := alert.Summary()
	if !strings.HasPrefix(got, "reconcile fails on 1,000 tables\n• `db.t`: `the metastore is unreachable`\n") || !strings.HasSuffix(got, "and 990 more tables") {
		t.Errorf("got\n%s", got)
	}
}
