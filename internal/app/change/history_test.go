package change

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// at reads "name@location".
func at(text string) reconcile.Change {
	name, location, _ := strings.Cut(text, "@")
	return reconcile.Change{Partition: name, Location: location}
}

func of(result reconcile.Result) saved.Report {
	result.Table = "db.t"
	return saved.Report{Tables: []report.Table{{Result: result}}}
}

func added(place string) saved.Report {
	return of(reconcile.Result{Added: []reconcile.Change{at(place)}})
}

func edited(from, to string, twin bool) saved.Report {
	return of(reconcile.Result{Edited: []reconcile.Edit{{From: at(from), To: at(to), Merged: twin}}})
}

func dropped(place string) saved.Report {
	return of(reconcile.Result{Dropped: []reconcile.Change{at(place)}})
}

func startedAt(second int64, r saved.Report) saved.Report {
	r.Started = time.Unix(second, 0)
	return r
}

func newUndo(t *testing.T, reports []saved.Report) *Undo {
	t.Helper()
	undo, err := NewUndo(reports, &settings.Config{Jobs: []settings.Job{{}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return undo
}

func TestReportsAddUpToOneWayBack(t *testing.T) {
	dry := added("h=9@a")
	dry.Tables[0].DryRun = true
	twin := edited("h=08@a", "h=8@a", true)
	halfDone := edited("h=08@a", "h=8@a", false)
	halfDone.Tables[0].Edited[0].Keep = true
	for name, c := range map[string]struct {
		reports []saved.Report
		want    string
	}{
		"the last add counts":          {[]saved.Report{added("h=8@a"), added("h=8@b")}, "h=8@b>@"},
		"by their time":                {[]saved.Report{startedAt(2, added("h=8@a")), startedAt(1, added("h=8@b"))}, "h=8@a>@"},
		"beside a dry run and an undo": {[]saved.Report{added("h=8@a"), dry, {ByUndo: true}}, "h=8@a>@"},
		"added, then moved":            {[]saved.Report{added("h=8@a"), edited("h=8@a", "h=8@b", false)}, "h=8@b>@"},
		"moved twice":                  {[]saved.Report{edited("h=8@a", "h=8@b", false), edited("h=8@b", "h=8@c", false)}, "h=8@c>h=8@a"},
		"moved there and back":         {[]saved.Report{edited("h=8@a", "h=8@b", false), edited("h=8@b", "h=8@a", false)}, ""},
		"moved by another in between":  {[]saved.Report{added("h=8@a"), edited("h=8@b", "h=8@c", false)}, "h=8@c>h=8@b"},
		"moved, then respelled": {
			[]saved.Report{edited("h=08@a", "h=08@b", false), edited("h=08@b", "h=8@b", false)}, "h=8@b>h=08@b h=08@b>h=08@a",
		},
		"added, then half respelled": {[]saved.Report{added("h=08@a"), halfDone}, "h=8@a>h=08@a h=08@a>@"},
		"a twin, named twice":        {[]saved.Report{twin, twin}, "h=8@a+h=08@a"},
		"a twin that was added":      {[]saved.Report{added("h=08@a"), twin}, ""},
		"the twin of one added":      {[]saved.Report{added("h=8@a"), twin}, "h=8@a+h=08@a h=8@a>@"},
		"dropped":                    {[]saved.Report{dropped("h=8@a")}, "@>h=8@a"},
		"added, then dropped":        {[]saved.Report{added("h=8@a"), dropped("h=8@a")}, ""},
		"dropped, then added":        {[]saved.Report{dropped("h=8@a"), added("h=8@a")}, "h=8@a>@ @>h=8@a"},
		"moved, then dropped":        {[]saved.Report{edited("h=8@a", "h=8@b", false), dropped("h=8@b")}, "@>h=8@a"},
	} {
		undo := newUndo(t, c.reports)
		var got []string
		for _, e := range undo.tables[0].edits() {
			sign := map[bool]string{false: ">", true: "+"}[e.Keep]
			got = append(got, fmt.Sprintf("%s@%s%s%s@%s", e.From.Partition, e.From.Location, sign, e.To.Partition, e.To.Location))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
