package reconcile_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func shop(n int) string { return fmt.Sprintf("shop=%04d", n) }

func shops(t *testing.T, n int) remembering {
	w := newWorld(t, []string{"shop string"}, nil)
	for i := range n {
		w.commitPartitions(shop(i))
	}
	return remember(w)
}

func TestAnyScheduleFindsAHarmedPartitionWithinAWeekAndGoesOnTellingIt(t *testing.T) {
	harms := map[string]func(w remembering){
		"problem empty " + shop(701): func(w remembering) { w.files.Remove(root + "/" + shop(701) + "/f") },
		"problem moved " + shop(701): func(w remembering) {
			w.drop(shop(701))
			w.tables.Register(tableName, shop(701), root+"_old/"+shop(701))
		},
		"problem conflict " + shop(701): func(w remembering) {
			w.drop(shop(701))
			w.files.Write(root+"_old/other", 1, w.now)
			w.tables.Register(tableName, shop(701), root+"_old")
		},
	}
	for want, harm := range harms {
		for _, interval := range []time.Duration{3 * time.Hour, aDay} {
			w, options := shops(t, 900), reconcile.Options{Where: []string{"shop>=0100"}}
			w.run(options)
			harm(w)
			var found []string
			for harmed := w.now; found == nil && w.now.Sub(harmed) < 7*aDay; {
				w.now = w.now.Add(interval)
				found = classes(w.run(options))
			}
			same(t, fmt.Sprint("every ", interval), found, []string{want})
			for _, next := range []reconcile.Options{options, {Where: []string{"shop<0100"}}, {DryRun: true}, plain, options} {
				if got := classes(w.run(next)); len(next.Where) == 0 || next.Where[0] == options.Where[0] {
					same(t, "a later run", got, []string{want})
				}
			}
		}
	}
}

func TestAProblemEndsWhenItsPartitionIsSoundAgain(t *testing.T) {
	w := shops(t, 20)
	w.files.Remove(root + "/" + shop(7) + "/f")
	for range 5 {
		w.run(plain)
	}
	same(t, "suspects", w.memory.Suspects(), []string{shop(7)})
	w.write(shop(7) + "/f")
	same(t, "findings", classes(w.run(plain)), nil)
	same(t, "suspects afterwards", w.memory.Suspects(), nil)
}

func TestTwoSpellingsOfADayStayInSight(t *testing.T) {
	w := days(t, 28)
	w.commitPartitions("dt=2020-8-14")
	w.run(plain)
	w.now = w.now.Add(7 * aDay)
	for range 3 {
		same(t, "findings", classes(w.run(plain)), []string{"problem twin " + day(14)})
	}
}

func TestRunsWithNoMemoryStillGetEverywhere(t *testing.T) {
	w := shops(t, 40).world
	w.files.Remove(root + "/" + shop(21) + "/f")
	for range 100 {
		if w.now = w.now.Add(5 * time.Minute); len(w.run(reconcile.Options{DryRun: true}).Findings) > 0 {
			return
		}
	}
	t.Error("no run found the empty partition")
}

func TestVeryManyProblemsDoNotComeAndGo(t *testing.T) {
	w := shops(t, 400)
	for i := range 400 {
		w.files.Remove(root + "/" + shop(i) + "/f")
	}
	for range 30 {
		w.run(plain)
	}
	settled := classes(w.run(plain))
	same(t, "problems", len(settled), 100)
	same(t, "the next run", classes(w.run(plain)), settled)
}

func TestAPartitionThatMayNotBeReadDoesNotFailTheRun(t *testing.T) {
	w := shops(t, 2).write(shop(2) + "/f")
	w.files.Lock(root + "/" + shop(0))
	result := w.run(plain)
	same(t, "status", result.Status, reconcile.StatusOK)
	same(t, "findings", classes(result), []string{"note unchecked " + shop(0)})
	same(t, "added", names(result.Added), []string{shop(2)})
}

func TestARestoredCopyIsFoundUnderAFilter(t *testing.T) {
	w := newWorld(t, daily, nil)
	for n := 1; n <= 29; n++ {
		w.write(day(n)+"/f").tables.Register(tableName, day(n), root+"_old/"+day(n))
	}
	same(t, "findings", classes(w.run(reconcile.Options{Since: "24h"})), []string{"problem moved " + day(28), "problem moved " + day(29)})
}
