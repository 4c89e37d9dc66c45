package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// oneRecord is the Memory of a single table.
type oneRecord struct{ seen.Record }

func (m *oneRecord) Recall(reconcile.Table, string) *seen.Record { return m.Clone() }

func (m *oneRecord) Update(_ reconcile.Table, _ string, change func(*seen.Record)) { change(&m.Record) }

// remembering is a world whose runs share a memory, and each take a minute.
type remembering struct {
	*world
	memory *oneRecord
}

func remember(w *world) remembering { return remembering{w, &oneRecord{}} }

func (w remembering) run(options reconcile.Options) reconcile.Result {
	w.t.Helper()
	options.Memory, w.now = w.memory, w.now.Add(time.Minute)
	defer func() { w.now = w.now.Add(time.Minute) }()
	return w.world.run(options)
}

// told gives each finding with whether it is a problem.
func told(result reconcile.Result) (lines []string) {
	for _, f := range result.Findings {
		line := string(f.Reason) + " " + f.Path
		if f.Class == reconcile.ClassProblem {
			line += " problem"
		}
		lines = append(lines, line)
	}
	return lines
}

var daily = []string{"dt string"}

func day(n int) string { return fmt.Sprintf("dt=2020-08-%02d", n) }

// days has the days up to the last registered, each written on its own evening.
func days(t *testing.T, last int) remembering {
	w := newWorld(t, daily, nil)
	for n := 1; n <= last; n++ {
		w.register(day(n)).files.Write(root+"/"+day(n)+"/f", 1, time.Date(2020, 8, n, 23, 0, 0, 0, time.UTC))
	}
	return remember(w)
}

var plain reconcile.Options

func TestADropIsToldOnceAndStays(t *testing.T) {
	w := days(t, 3)
	w.run(plain)
	w.drop(day(2))
	same(t, "a dry run", told(w.run(reconcile.Options{DryRun: true})), []string{"dropped " + day(2) + " problem"})
	result := w.run(plain)
	same(t, "the first run", told(result), []string{"dropped " + day(2) + " problem"})
	if command := "reconcile --table db.t --expect " + day(2) + " --force"; !strings.Contains(result.Findings[0].Detail, command) {
		t.Errorf("no %q in %q", command, result.Findings[0].Detail)
	}
	w.now = w.now.AddDate(3, 0, 0)
	same(t, "years later", told(w.run(reconcile.Options{Grace: new(time.Duration(0))})), []string{"dropped " + day(2)})
	same(t, "forced", names(w.run(reconcile.Options{Expect: day(2), Force: true}).Added), []string{day(2)})
	w.drop(day(2))
	same(t, "dropped again", told(w.run(plain)), []string{"dropped " + day(2) + " problem"})
}

func TestWhatEndsADrop(t *testing.T) {
	directory := root + "/" + day(2)
	for name, c := range map[string]struct {
		then func(w remembering)
		back bool
	}{
		"a new file":   {func(w remembering) { w.write(day(2) + "/g @0s") }, true},
		"a new marker": {func(w remembering) { w.write(day(2) + "/_SUCCESS @0s") }, true},
		"a directory with the old times": {func(w remembering) {
			w.files.Remove(directory)
			w.write(day(2) + "/f @999h")
		}, true},
		"a file removed":         {func(w remembering) { w.files.SetModified(directory, w.now) }, false},
		"a file from the future": {func(w remembering) { w.write(day(2) + "/g @-999h") }, false},
		"a write that died": {func(w remembering) {
			w.write(day(2) + "/_temporary/ @0s")
			same(t, "meanwhile", findings(w.run(plain)), []string{"writing " + day(2)})
			w.now = w.now.Add(2 * time.Hour)
		}, false},
	} {
		for _, runBetween := range []bool{false, true} {
			w := days(t, 3)
			w.run(plain)
			if w.drop(day(2)); runBetween {
				w.run(plain)
			}
			c.then(w)
			same(t, fmt.Sprint("after ", name, " it is back"), len(w.run(plain).Added) == 1, c.back)
		}
	}
}

func TestOnlyARunThatSawAPartitionDatesIt(t *testing.T) {
	w := days(t, 4)
	w.run(plain)
	w.write(day(1)+"/late @0s", day(3)+"/late @0s").drop(day(1))
	w.run(reconcile.Options{Since: "2020-08-03"})
	w.drop(day(3))
	result := w.run(plain)
	same(t, "written after it was last seen", names(result.Added), []string{day(1)})
	same(t, "seen after it was last written", findings(result), []string{"dropped " + day(3)})
}

func TestADirectoryThatWentIsForgotten(t *testing.T) {
	w := days(t, 3)
	w.storage = altered{Storage: w.files, entry: func(_ string, entry *reconcile.Entry) { entry.ID = 0 }}
	w.run(plain)
	w.drop(day(1))
	w.files.Remove(root + "/" + day(1))
	w.files.Remove(root + "/" + day(2))
	same(t, "dropped", names(w.run(reconcile.Options{DropDangling: true}).Dropped), []string{day(2)})
	w.write(day(1)+"/f @999h", day(2)+"/f @999h")
	same(t, "restored", names(w.run(plain).Added), []string{day(1), day(2)})
}

func TestOurOwnAddAndMarkerAreRemembered(t *testing.T) {
	w := remember(newWorld(t, oneKey, byProcessTime).write("d=1/f"))
	later := func(event reconcile.Event) {
		if event.Kind == reconcile.EventAdded {
			w.now = w.now.Add(time.Second)
		}
	}
	same(t, "marked", len(w.run(reconcile.Options{OnEvent: later}).Marked), 1)
	w.drop("d=1")
	same(t, "findings", findings(w.run(plain)), []string{"dropped d=1"})
}

func TestTheNewestPartitionsStayAProblemUntilTheyAreHeldOrBack(t *testing.T) {
	for _, first := range []reconcile.Options{plain, {Since: "2020-08-04"}, {Expect: day(4)}} {
		w := days(t, 5)
		w.run(plain)
		w.drop(day(2), day(4), day(5))
		w.write(day(6) + "/f @0s").register(day(6)) // the writer goes on
		w.run(first)
		w.run(plain)
		same(t, "later", told(w.run(plain)), []string{"dropped " + day(2), "dropped " + day(4) + " problem", "dropped " + day(5) + " problem"})
		w.write(day(4) + "/_NO_RECONCILE @0s").register(day(5))
		same(t, "at last", told(w.run(plain)), []string{"dropped " + day(2), "held " + day(4)})
	}
}

func TestAFilterMakesNoOldDropTheNewest(t *testing.T) {
	w := days(t, 3)
	w.run(plain)
	w.drop(day(2))
	w.run(reconcile.Options{Expect: day(2)})
	same(t, "findings", told(w.run(plain)), []string{"dropped " + day(2)})
}

func TestAPartitionThatAnotherRunSawWhileWeLookedIsLeftForTheNextRun(t *testing.T) {
	w := days(t, 1)
	w.write(day(2) + "/f")
	w.memory.Set(map[seen.Key]seen.Partition{seen.KeyOf(day(2)): {At: w.now.Add(time.Minute + time.Second)}})
	w.storage = altered{Storage: w.files, entry: func(directory string, _ *reconcile.Entry) {
		if directory != root {
			w.now = w.now.Add(2 * time.Second)
		}
	}}
	result := w.run(plain)
	same(t, "changes and findings", result.Changes()+len(result.Findings), 0)
	same(t, "the next run's findings", findings(w.run(plain)), []string{"dropped " + day(2)})
}

// trimmedTo drops the days before one, from a table that was created then.
func trimmedTo(t *testing.T, oldest int, created time.Time) remembering {
	w := days(t, 20)
	w.tables.Alter(tableName, func(t *reconcile.Table) { t.CreatedAt = created })
	for n := 1; n < oldest; n++ {
		w.drop(day(n))
	}
	return w
}

var july = time.Date(2020, 7, 1, 0, 0, 0, 0, time.UTC)

func TestOnFirstMeetingWhatPrecedesTheOldestPartitionCountsAsDropped(t *testing.T) {
	w := trimmedTo(t, 11, july)
	w.write("dt=2020-07-15/f @1h").drop(day(15))
	dry := w.run(reconcile.Options{DryRun: true})
	same(t, "a dry run adds the backfill and the lost day", names(dry.Added), []string{"dt=2020-07-15", day(15)})
	same(t, "under a filter", findings(w.run(reconcile.Options{Expect: day(3)})), []string{"dropped " + day(3)})
	w.run(reconcile.Options{Since: "2020-08-16"})
	result := w.run(plain)
	same(t, "added", names(result.Added), names(dry.Added))
	same(t, "findings", findings(result), findings(dry))
	same(t, "dropped", len(result.Findings), 10)
	same(t, "the next run", told(w.run(plain))[0], "dropped "+day(1))
	w.write(day(2) + "/g @0s")
	same(t, "written again", names(w.run(plain).Added), []string{day(2)})
}

func TestWhatOurOwnFilterLeftOutIsNotTakenForRetention(t *testing.T) {
	w := trimmedTo(t, 21, july)
	same(t, "under the filter", len(w.run(reconcile.Options{Since: "2020-08-18"}).Added), 3)
	same(t, "with none", len(w.run(plain).Added), 17)
}

func TestWhatIsNotTakenForRetention(t *testing.T) {
	met := trimmedTo(t, 11, july)
	met.memory.Met = true
	for name, c := range map[string]struct {
		w     remembering
		added int
	}{
		"a week":                   {trimmedTo(t, 8, july), 7},
		"files older than a table": {trimmedTo(t, 11, july.AddDate(0, 1, 25)), 10},
		"an unknown creation":      {trimmedTo(t, 11, time.Time{}), 10},
		"an empty table":           {trimmedTo(t, 21, july), 20},
		"a table that we know":     {met, 10},
	} {
		same(t, name, len(c.w.run(plain).Added), c.added)
	}
	same(t, "with no memory", len(trimmedTo(t, 11, july).world.run(plain).Added), 10)
}

func TestExpiredDirectoriesAreNotEvenListed(t *testing.T) {
	w := trimmedTo(t, 20, july).write("dt=latest/f @999h")
	w.tables.Alter(tableName, func(t *reconcile.Table) { t.Properties = map[string]string{"reconcile.retention": "11d"} })
	w.files.Lock(root + "/" + day(1))
	result := w.run(reconcile.Options{Force: true})
	same(t, "added", names(result.Added), []string{"dt=latest", day(18), day(19)})
	same(t, "expired", found(reconcile.ReasonExpired)(result), 17)
}

func TestAMarkerThatWasDueIsWrittenHoweverOld(t *testing.T) {
	w := remember(newWorld(t, oneKey, byProcessTime).write("d=1/f @999h", "d=2/f @999h").register("d=2"))
	killed := func(event reconcile.Event) {
		if event.Kind == reconcile.EventAdded {
			panic("killed")
		}
	}
	func() {
		defer func() { same(t, "the first run", recover(), any("killed")) }()
		w.run(reconcile.Options{OnEvent: killed})
	}()
	same(t, "marked", w.run(plain).Marked, []string{root + "/d=1/_SUCCESS"})
	same(t, "still due", len(w.memory.MarksDue()), 0)
}

// notes keeps the intents as a kill would leave them.
type notes struct{ latest, kept map[string]reconcile.Intent }

func (n *notes) Note(i reconcile.Intent) { n.latest[i.Key()] = i }

func (n *notes) Sync() {
	for key, intent := range n.latest {
		n.kept[key] = intent
	}
}

func TestEachStepIsNotedBeforeItIsSentAndCanBeConfirmed(t *testing.T) {
	w := newWorld(t, oneKey, byProcessTime).write("d=1/f", "d=2/f").register("d=9")
	n := &notes{map[string]reconcile.Intent{}, map[string]reconcile.Intent{}}
	var doubts []reconcile.Intent
	confirmed := func() (keys []string) {
		made, err := reconcile.Confirm(t.Context(), w.tables, w.files, tableName, doubts)
		if err != nil {
			t.Fatal(err)
		}
		for _, intent := range made {
			keys = append(keys, intent.Step+" "+intent.Partition)
		}
		return keys
	}
	w.catalog = watchedCatalog{Catalog: w.tables, add: func(_ []reconcile.NewPartition, send func() ([]string, error)) ([]string, error) {
		doubts = []reconcile.Intent{n.kept["add d=1 "], n.kept["add d=2 "]}
		w.tables.Register(tableName, "d=2", root+"/elsewhere")
		same(t, "before the call", confirmed(), nil)
		return send()
	}}
	w.run(reconcile.Options{Intents: n, DropDangling: true})
	doubts = append(doubts, n.kept["drop d=9 "])
	same(t, "after the run", confirmed(), []string{"add d=1", "drop d=9"})
	same(t, "the marker", n.kept["mark d=1 "+root+"/d=1/_SUCCESS"].Made != nil, true)
	same(t, "another's add", n.latest["add d=2 "], reconcile.Intent{Step: "add", Partition: "d=2"})
}

func TestARunUnderAnotherLayoutForgetsNothing(t *testing.T) {
	w := remember(newWorld(t, daily, nil).write("2020-08-01/f", "2020-08-02/f", "2020-08-03/f"))
	bare := reconcile.Options{Layout: "{dt}"}
	w.run(bare)
	w.drop(day(1))
	w.run(plain)
	w.drop(day(2))
	same(t, "findings", findings(w.run(bare)), []string{"dropped 2020-08-01", "dropped 2020-08-02"})
}

func TestARunThatJudgedNoOldDirectoryDoesNotUseUpTheFirstMeeting(t *testing.T) {
	for name, first := range map[string]func(w remembering){
		"retention": func(w remembering) { w.run(reconcile.Options{Retention: 24 * time.Hour}) },
		"markers":   func(w remembering) { w.run(reconcile.Options{RequireMarker: true}) },
		"a hold": func(w remembering) {
			w.write("_NO_RECONCILE")
			w.run(plain)
			w.files.Remove(root + "/_NO_RECONCILE")
		},
		"an oldest partition that is empty": func(w remembering) { w.files.Remove(root + "/" + day(11) + "/f") },
	} {
		w := trimmedTo(t, 11, july)
		first(w)
		same(t, "after "+name, names(w.run(plain).Added), nil)
		same(t, "it has met the table", w.memory.Met, true)
	}
}

func TestATimeThatIsAheadEndsNoDrop(t *testing.T) {
	w := remember(newWorld(t, oneKey, byProcessTime).write("d=1/f", "d=2/f @-3h").register("d=2"))
	w.files.Now = func() time.Time { return w.now.Add(2 * time.Second) }
	same(t, "marked", len(w.run(plain).Marked), 1)
	w.drop("d=1", "d=2")
	w.run(plain)
	w.now = w.now.Add(24 * time.Hour)
	same(t, "findings", findings(w.run(plain)), []string{"dropped d=1", "dropped d=2"})
}

func TestPartitionsThatCameLaterDoNotHideARestore(t *testing.T) {
	w := days(t, 4)
	w.now = time.Date(2020, 8, 4, 23, 30, 0, 0, time.UTC)
	w.write("dt=9999-12-31/f").register("dt=9999-12-31")
	w.run(plain)
	w.drop(day(3), day(4))
	w.now = w.now.AddDate(0, 0, 1)
	w.write(day(5) + "/f @0s").register(day(5))
	w.run(reconcile.Options{Since: "2020-08-05"})
	w.run(plain)
	same(t, "findings", told(w.run(plain)), []string{"dropped " + day(3) + " problem", "dropped " + day(4) + " problem"})
}

func TestTheAddsOfAKilledRunAreRemembered(t *testing.T) {
	w := remember(newWorld(t, oneKey, nil).write("d=1/f", "d=2/f"))
	killed := func(event reconcile.Event) {
		if event.Partition == "d=2" {
			panic("killed")
		}
	}
	func() {
		defer func() { same(t, "the first run", recover(), any("killed")) }()
		w.run(reconcile.Options{OnEvent: killed, BatchSize: 1})
	}()
	w.drop("d=1")
	same(t, "findings", findings(w.run(plain)), []string{"dropped d=1"})
}
