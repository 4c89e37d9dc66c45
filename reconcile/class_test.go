package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// classes gives each finding as "class reason place".
func classes(result reconcile.Result) (lines []string) {
	for _, f := range result.Findings {
		lines = append(lines, strings.TrimSpace(string(f.Class)+" "+string(f.Reason)+" "+f.Path+" "+f.Series))
	}
	return lines
}

// In these tables it is noon on the 29th, and the 27th is registered and sound.
func TestEachFindingHasTheClassOfItsHarm(t *testing.T) {
	const past, today, tomorrow = "dt=2020-08-20", "dt=2020-08-29", "dt=2020-08-30"
	marked, stale := reconcile.Options{RequireMarker: true}, reconcile.Options{StaleAfter: time.Hour}
	for name, c := range map[string]struct {
		files, registered []string
		options           reconcile.Options
		objects           bool
		want              []string
	}{
		"a new empty directory":  {files: []string{past + "/ @2h"}, want: []string{"waiting empty " + past}},
		"an old empty directory": {files: []string{past + "/ @25h"}, want: []string{"note empty " + past}},
		"a young wait":           {files: []string{past + "/f @23h"}, options: marked, want: []string{"waiting no_marker " + past}},
		"a wait that stood":      {files: []string{past + "/f @25h"}, options: marked, want: []string{"problem no_marker " + past}},
		"a wait of months":       {files: []string{past + "/f @2000h"}, options: marked, want: []string{"problem no_marker " + past}},
		"a wait on hold":         {files: []string{past + "/f @25h", past + "/_NO_RECONCILE"}, options: marked, want: []string{"note held " + past}},
		"a restore under way":    {files: []string{past + "/f @200h", past + "/g._COPYING_ @1m"}, want: []string{"waiting writing " + past}},
		"a writer that never pauses": {
			files: []string{past + "/f @200h", past + "/g @1m", past + "/.h.inprogress.1 @1m"}, want: []string{"problem writing " + past}},
		"a stream into its own day": {
			files: []string{today + "/f @12h", today + "/g @1m", today + "/.h.inprogress.1 @1m"}, want: []string{"waiting writing " + today}},
		"a stream that died in mid-write": {
			files: []string{past + "/f @5h", past + "/.g.inprogress.1 @4h"}, registered: []string{past}, want: []string{"problem abandoned " + past}},
		"a stream that was restarted": {files: []string{past + "/f @3h", past + "/.g.inprogress.1 @4h"}, registered: []string{past}},
		"a stream that died long ago": {files: []string{past + "/f @201h", past + "/.g.inprogress.1 @200h"}, registered: []string{past}},

		"new data under another key": {files: []string{"date=2020-08-29/f @1h"}, want: []string{"problem stray date=2020-08-29"}},
		"old data under another key": {files: []string{"date=2020-08-01/f @200h"}, want: []string{"note stray date=2020-08-01"}},
		"new data further down":      {files: []string{"v/dt=2020-08-01/f @600h", "v/dt=2020-08-29/f @1h"}, want: []string{"problem stray v"}},
		"new data on hold":           {files: []string{"date=1/f @1h", "date=1/_NO_RECONCILE"}, want: []string{"note stray date=1"}},
		"a checkpoint":               {files: []string{"checkpoint/state/0/1.delta @1m"}, want: []string{"note stray checkpoint"}},
		"rows at the root":           {files: []string{"part-0.parquet @1h"}, want: []string{"problem stray part-0.parquet"}},
		"a schema at the root":       {files: []string{"schema.avsc @1h"}, want: []string{"note stray schema.avsc"}},
		"a writer's working copy":    {files: []string{today + "-luigi-tmp-7/f @1m"}, want: []string{"note stray " + today + "-luigi-tmp-7"}},
		"a backup among the days":    {files: []string{past + "_bak/f @900h"}, want: []string{"problem bad_value " + past + "_bak"}},
		"dangling":                   {registered: []string{past}, want: []string{"problem dangling " + past}},
		"dangling today":             {registered: []string{today}, want: []string{"problem dangling " + today}},
		"dangling tomorrow":          {registered: []string{tomorrow}, want: []string{"note dangling " + tomorrow}},
		"made ahead on objects":      {registered: []string{today}, objects: true, want: []string{"waiting dangling " + today}},
		"expired on objects":         {registered: []string{past}, objects: true, want: []string{"note dangling " + past}},
		"emptied":                    {files: []string{past + "/ @1m"}, registered: []string{past}, want: []string{"problem empty " + past}},
		"emptied, and on hold":       {files: []string{past + "/_NO_RECONCILE"}, registered: []string{past}, want: []string{"note empty " + past}},
		"made ahead": {files: []string{today + "/ @30h", tomorrow + "/ @30h"}, registered: []string{today, tomorrow},
			want: []string{"waiting empty " + today, "note empty " + tomorrow}},
		"made ahead, and long skipped": {files: []string{past + "/ @400h"}, registered: []string{past}},
		"a result with no rows":        {files: []string{past + "/000000_0 !0"}, registered: []string{past}},
		"stale":                        {options: stale, want: []string{"problem stale ."}},
		"stale, and on hold":           {files: []string{"_NO_RECONCILE"}, options: stale, want: []string{"note held .", "note stale ."}},
		"stale behind an empty day": {
			files: []string{today + "/ @30h"}, registered: []string{today}, options: stale, want: []string{"problem stale .", "waiting empty " + today}},
		"lost between others on objects": {
			files: []string{"dt=2020-08-01/f"}, registered: []string{"dt=2020-08-01", past}, objects: true, want: []string{"problem dangling " + past}},
		"lost at the start of a window": {
			files: []string{"dt=2020-08-01/f"}, registered: []string{"dt=2020-08-01", past}, objects: true,
			options: reconcile.Options{Since: "2020-08-20"}, want: []string{"problem dangling " + past}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, daily, nil).commitPartitions("dt=2020-08-27").write("dt=2020-08-27/_SUCCESS").write(c.files...).register(c.registered...)
			if c.objects {
				w.onObjects(nil)
			}
			same(t, "findings", classes(w.run(c.options)), c.want)
		})
	}
}

func TestAWaitSaysWhenItBecomesAProblem(t *testing.T) {
	w := newWorld(t, daily, nil).write(day(20) + "/f @1h")
	options := reconcile.Options{RequireMarker: true}
	stated := w.run(options).Findings[0].ProblemAt
	same(t, "the stated time", stated, w.now.Add(23*time.Hour))
	w.now = stated.Add(time.Second)
	same(t, "after it", classes(w.run(options)), []string{"problem no_marker " + day(20)})
}

func TestAFileThatStaysOpenBecomesAProblem(t *testing.T) {
	w := newWorld(t, daily, nil).write(day(28) + "/f @20h")
	w.storage = altered{Storage: w.files, entry: func(_ string, entry *reconcile.Entry) { entry.Open = !entry.IsDir }}
	same(t, "soon after its day", classes(w.run(plain)), []string{"waiting writing " + day(28)})
	w.now = w.now.Add(13 * time.Hour)
	same(t, "a day after", classes(w.run(plain)), []string{"problem writing " + day(28)})
}

func TestADirectoryThatAnOverwriteHasRemovedWaits(t *testing.T) {
	w := days(t, 28)
	w.files.Remove(root + "/" + day(20))
	w.write("_temporary/0/ @1m")
	same(t, "while the job runs", classes(w.run(plain)), []string{"waiting dangling " + day(20)})
	w.now = w.now.Add(aDay)
	same(t, "a day after it died", classes(w.run(plain)), []string{"problem dangling " + day(20)})
	w.write(".spark-staging-1/ @0s")
	same(t, "while another runs", classes(w.run(plain)), []string{"problem dangling " + day(20)})
}

func TestOldDataIsAProblemWhereNothingFits(t *testing.T) {
	w := newWorld(t, []string{"dt string", "hour string"}, nil).write("dt=2020-01-01/05/f @5000h")
	same(t, "findings", classes(w.run(plain)), []string{"problem stray dt=2020-01-01/05"})
}

func TestAStrayThatQueriesReadIsNoProblem(t *testing.T) {
	w := newWorld(t, daily, nil).commitPartitions(day(29)).write("redone_7/f @1h")
	w.tables.Register(tableName, day(1), root+"/redone_7")
	for _, since := range []string{"", "3d"} {
		same(t, "since "+since, classes(w.run(reconcile.Options{Since: since})), []string{"note stray redone_7"})
	}
}

func TestAHoldQuietsWhatNamesAloneShow(t *testing.T) {
	w := newWorld(t, daily, nil).commitPartitions(day(1)).write(day(2) + "/f")
	w.tables.Register(tableName, day(2), root+"_old/"+day(2))
	w.tables.Register(tableName, day(3), root+"/"+day(1))
	same(t, "before", classes(w.run(plain)), []string{"problem shared_location " + day(1), "problem moved " + day(2)})
	w.write(day(1)+"/_NO_RECONCILE", day(2)+"/_NO_RECONCILE")
	same(t, "after", classes(w.run(plain)), []string{"note shared_location " + day(1), "note moved " + day(2)})
}

func TestASecondNameForTheLatestDayIsANote(t *testing.T) {
	w := newWorld(t, daily, nil).commitPartitions(day(1))
	w.tables.Register(tableName, "dt=latest", root+"/"+day(1))
	same(t, "findings", classes(w.run(plain)), []string{"note shared_location " + day(1)})
}

func TestAPublishersEarlierRunsAreNoProblem(t *testing.T) {
	w := newWorld(t, daily, nil).write(day(1)+"/run=1/f @9h", day(1)+"/run=2/f @8h")
	w.tables.Register(tableName, day(1), root+"/"+day(1)+"/run=2")
	same(t, "an earlier run", classes(w.run(plain)), nil)
	w.write(day(1) + "/run=3/f @7h")
	same(t, "a later one", classes(w.run(plain)), []string{"problem conflict " + day(1)})
}

func TestExpectFailsOnlyForWhatIsInsideIt(t *testing.T) {
	const day, hour = "dt=2020-08-29", "dt=2020-08-29/hour=05"
	for name, c := range map[string]struct {
		files  []string
		expect string
		unmet  bool
	}{
		"a stray beside it":      {[]string{hour + "/f", "date=1/f @1h", day + "/06/f @1h"}, hour, false},
		"a stray inside it":      {[]string{hour + "/f", day + "/06/f @1h"}, day, true},
		"only a subdirectory":    {[]string{hour + "/sub/f"}, hour, true},
		"left in mid-write":      {[]string{hour + "/f @400h", hour + "/.g.inprogress.1 @399h"}, hour, true},
		"committed all the same": {[]string{hour + "/f @5h", hour + "/.g.inprogress.1 @4h", hour + "/_SUCCESS @3h"}, hour, false},
	} {
		w := newWorld(t, hourly, map[string]string{"reconcile.stale-after": "1m"}).write(c.files...)
		for _, dry := range []bool{true, false, false} {
			same(t, name, w.run(reconcile.Options{Expect: c.expect, DryRun: dry}).ExpectUnmet, c.unmet)
		}
	}
}

func TestAShortWindowHasTheNewestHourOfAnyZone(t *testing.T) {
	const west, lost = "dt=2020-08-28/hour=23", "dt=2020-08-28/hour=22"
	w := newWorld(t, hourly, nil).write(west+"/f @5m", "dt=2020-08-28/hour=17/f").register(lost)
	options := reconcile.Options{Since: "6h", DropDangling: true, DryRun: true}
	result := w.run(options)
	same(t, "added", names(result.Added), []string{west})
	same(t, "dropped", names(result.Dropped), nil)
	options.TimeZone = "UTC"
	same(t, "added in a stated zone", names(w.run(options).Added), nil)
}
