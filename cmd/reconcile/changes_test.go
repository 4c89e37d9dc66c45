package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func (s *stage) setProperty(name, value string) {
	s.Alter(stageTable, func(table *reconcile.Table) { table.Properties = map[string]string{name: value} })
}

func TestFixLeavesAPartitionThatIsBeingOverwritten(t *testing.T) {
	for name, sign := range map[string]string{
		"staging above it":     "../live/_temporary/0/f @1m",
		"a working copy of it": "../live/_temp_h=1_20300302_101500_00395_nv6ng/f @1m",
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, "h int", func(s *stage) {
				s.write("h=1/old", sign)
				s.register("h=1@../live/h=1")
				for _, line := range []string{"fix --table db.t --dry-run", "fix --table db.t"} {
					left := s.run(0, line)
					s.same("findings", left.reasons(), []string{"moved h=1"})
					s.same("it names the writer's directory", strings.Contains(left.text, "/live/_temp"), true)
				}
				s.wantPartitions("h=1@../live/h=1")

				s.run(0, "fix --table db.t --force")
				s.wantPartitions("h=1")
			})
		})
	}
}

func TestEveryFixGetsASecondLookAtStorage(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(s *stage)
		exit      int
		reason    string
	}{
		"the old location came back": {func(s *stage) { s.write("../old/h=1/f") }, 0, "not_allowed h=1"},
		"an overwrite began there":   {func(s *stage) { s.write("../old/_temporary/ @0s") }, 0, "writing h=1"},
		"the target went":            {func(s *stage) { s.Storage.Remove(at("h=1")) }, 0, "gone h=1"},
		"the target was emptied":     {func(s *stage) { s.Storage.Remove(at("h=1/f")) }, 0, "empty h=1"},
		"the target got a hold":      {func(s *stage) { s.write("h=1/_NO_RECONCILE") }, 0, "held h=1"},
		"the table got a hold":       {func(s *stage) { s.write("_NO_RECONCILE") }, 0, "held"},
		"a writer began":             {func(s *stage) { s.write("h=1/g._COPYING_ @0s") }, 0, "writing h=1"},
		"the target was locked":      {func(s *stage) { s.Storage.Lock(at("h=1")) }, 3, "unreadable h=1"},
		"the table was disabled":     {func(s *stage) { s.setProperty("reconcile.enabled", "false") }, 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, "h int", func(s *stage) {
				s.write("h=1/f")
				s.register("h=1@../old/h=1")
				s.before("table", 2, func() { c.meanwhile(s) })
				left := s.run(c.exit, "fix --table db.t")
				s.wantPartitions("h=1@../old/h=1")
				s.same("edits", left.Edited, []printedEdit{})
				s.same(fmt.Sprint(left.reasons(), " has ", c.reason), strings.Contains(strings.Join(left.reasons(), ","), c.reason), true)
			})
		})
	}
}

func TestAHoldThatComesLateStopsARespelling(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("h=08/f")
		s.register("h=08")
		s.before("table", 2, func() { s.write("h=08/_NO_RECONCILE") })
		s.same("findings", s.run(0, "fix --table db.t").reasons(), []string{"held h=08"})
		s.wantPartitions("h=08")
	})
}

func TestAFixBesideItsUndoLeavesOneName(t *testing.T) {
	for _, first := range []string{"fix", "undo"} {
		onStage(t, "h int", func(s *stage) {
			s.write("h=08/f")
			s.register("h=08")
			lines := map[string]string{"fix": "fix --table db.t", "undo": "undo " + s.save(s.run(0, "fix --table db.t"))}
			s.register("h=08")
			// The other command runs whole, between the first one's last look and its drop.
			s.before("drop", 1, func() { s.run(0, lines[map[string]string{"fix": "undo", "undo": "fix"}[first]]) })
			late := s.run(0, lines[first])
			s.wantPartitions("h=08")
			s.same(first+" reports a change only if it stands", len(late.Edited)+len(late.Reverted) > 0, first == "undo")
		})
	}
}

func TestTwoWrongSpellingsBecomeOneAndComeBack(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("h=08/f")
		s.register("h=08", "h=008@h=08")
		planned := s.run(0, "fix --table db.t --dry-run")
		fixed := s.run(0, "fix --table db.t")
		s.same("the edits", fixed.Edited, planned.Edited)
		s.wantPartitions("h=8@h=08")
		s.run(0, "undo "+s.save(fixed))
		s.wantPartitions("h=08", "h=008@h=08")
	})
}

func TestWhatCannotBeReadIsNotDangling(t *testing.T) {
	for _, failure := range []error{fs.ErrPermission, reconcile.ErrUnavailable} {
		onStage(t, "h int", func(s *stage) {
			s.write("h=08/f")
			s.register("h=08")
			fail := func(call string, items int, proceed func(int) error) error {
				if call == "read "+at("h=08") {
					return failure
				}
				return proceed(items)
			}
			s.around = fail
			s.same("fix", s.run(3, "fix --table db.t").reasons(), []string{"unreadable h=08"})

			s.around = nil
			report := s.save(s.run(0, "fix --table db.t"))
			s.around = fail
			s.same("undo", s.run(3, "undo "+report).reasons(), []string{"unreadable h=8"})
			s.wantPartitions("h=8@h=08")
		})
	}
}

func TestAPartitionIsNotDroppedWhileItsPlaceInTheTreeCannotBeRead(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.register("h=1@../old/h=1")
		s.around = func(call string, items int, proceed func(int) error) error {
			if call == "read "+at("h=1") {
				return errors.New("503 Slow Down")
			}
			return proceed(items)
		}
		s.same("findings", s.run(3, "--table db.t --drop-dangling").reasons(), []string{"unreadable h=1"})
		s.wantPartitions("h=1@../old/h=1")
	})
}

func TestTheSecondLookReadsTheDirectorysOwnTime(t *testing.T) {
	for _, others := range []int{0, 1100} { // a large parent is not listed again
		onStage(t, "h int", func(s *stage) {
			s.write("h=1/f")
			for i := range others {
				s.write(fmt.Sprintf("h=%d/f", i+2))
				s.register(fmt.Sprint("h=", i+2))
			}
			// A file that is renamed into place keeps its old time, and moves only that of its directory.
			s.before("table", 2, func() {
				s.write("h=1/g")
				s.Storage.SetModified(at("h=1"), time.Now())
			})
			s.same("findings", s.run(0, "--table db.t --settle 10m").reasons(), []string{"settling h=1"})
		})
	}
}

func TestAPlansWindowCountsBackFromWhenItWasMade(t *testing.T) {
	onStage(t, "dt string", func(s *stage) {
		day := "dt=" + time.Now().UTC().AddDate(0, 0, -2).Format(time.DateOnly)
		s.write(day + "/f")
		plan := s.run(0, "--table db.t --since 3d --dry-run")
		time.Sleep(5 * 24 * time.Hour)

		undated := plan
		undated.text = strings.Replace(plan.text, `"started"`, `"no time"`, 1)
		s.same("with no time to count from", s.run(0, "apply "+s.save(undated)).reasons(), []string{"not_allowed " + day})

		s.same("findings", s.run(0, "apply "+s.save(plan)).reasons(), []string{})
		s.wantPartitions(day)
	})
}

func TestApplyWalksTheTableOnceThoughItLeavesAChange(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("h=1/f")
		plan, listings := s.save(s.run(0, "--table db.t --dry-run")), 0
		s.write("h=1/g._COPYING_ @0s")
		s.around = func(call string, items int, proceed func(int) error) error {
			if call == "read "+stageRoot {
				listings++
			}
			return proceed(items)
		}
		s.same("findings", s.run(0, "apply "+plan).reasons(), []string{"writing h=1"})
		s.same("listings of the root", listings, 1)
	})
}

func TestUndoRestoresADropOnceItsDirectoryIsReady(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile  func(s *stage)
		skipped    string
		partitions []string
	}{
		"it is still gone":      {func(*stage) {}, "dangling", nil},
		"it is back":            {func(s *stage) { s.write("../cold/f") }, "", []string{"h=1@../cold"}},
		"it is being copied":    {func(s *stage) { s.write("../cold/f._COPYING_ @0s") }, "writing", nil},
		"it is back on hold":    {func(s *stage) { s.write("../cold/f", "../cold/_NO_RECONCILE") }, "held", nil},
		"the table is disabled": {func(s *stage) { s.write("../cold/f"); s.setProperty("reconcile.enabled", "false") }, "", []string{"h=1@../cold"}},
		"another has its rows":  {func(s *stage) { s.write("../cold/f"); s.register("h=2@../cold") }, "conflict", []string{"h=2@../cold"}},
		"it is respelled":       {func(s *stage) { s.write("../cold/f"); s.register("h=01@../cold") }, "already_done", []string{"h=01@../cold"}},
		"it is elsewhere":       {func(s *stage) { s.write("../cold/f", "h=1/f"); s.register("h=1") }, "conflict", []string{"h=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, "h int", func(s *stage) {
				s.register("h=1@../cold")
				report := s.save(s.run(0, "--table db.t --drop-dangling"))
				c.meanwhile(s)
				var skipped []string
				if c.skipped != "" {
					skipped = []string{c.skipped + " h=1"}
				}
				for _, flag := range []string{" --dry-run", ""} {
					undone := s.run(0, "undo "+report+flag)
					s.same("skipped"+flag, undone.reasons(), skipped)
					s.same("restored"+flag, len(undone.Restored), 1-len(skipped))
				}
				s.wantPartitions(c.partitions...)
			})
		})
	}
}

func TestUndoOfAMoveAndARespellingIsForetoldAndCanBeFinished(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("h=08/f")
		s.register("h=08@../old")
		reports := s.save(s.run(0, "fix --table db.t")) + " " + s.save(s.run(0, "fix --table db.t"))
		s.wantPartitions("h=8@h=08")
		s.same("edits of the dry run", len(s.run(0, "undo --dry-run "+reports).Reverted), 2)

		s.around = func(call string, items int, proceed func(int) error) error {
			if call == "relocate" {
				return fs.ErrPermission
			}
			return proceed(items)
		}
		s.run(3, "undo "+reports)
		s.wantPartitions("h=08")
		s.around = nil
		s.run(0, "undo "+reports)
		s.wantPartitions("h=08@../old")
	})
}

func TestATableNameFromAReportIsNoGlob(t *testing.T) {
	onStage(t, "dt string", func(s *stage) {
		odd := []string{"db.a b", "db.a.b", "db.[t]"}
		for _, name := range odd {
			s.CreateTable(name)
		}
		report := s.save(s.run(0, "--table db.*"))
		s.run(0, "undo "+report)
		for _, name := range odd {
			s.same(name, s.Partitions(name), map[string]string{})
		}
	})
}

func TestAPartitionThatARunAddedAgainIsUnregisteredOnlyToBeRestored(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(s *stage)
		exit      int
		serde     string
	}{
		"it is ready":         {func(*stage) {}, 0, "orc"},
		"a writer is at work": {func(s *stage) { s.write("h=1/g._COPYING_ @0s") }, 0, ""},
		"changes go by SQL": {func(s *stage) {
			s.Alter(stageTable, func(table *reconcile.Table) { *table = hiveql.ChangedBySQL(*table) })
		}, 3, ""},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, "h int", func(s *stage) {
				table := reconcile.Table{Name: stageTable}
				_, _ = s.Catalog.Add(s.ctx, table, []reconcile.NewPartition{{Name: "h=1", Location: at("h=1"), Descriptor: &reconcile.Descriptor{
					Serde: "orc", SerdeProperties: map[string]string{"path": "s3n://KEY:s3cret@bucket/t"},
				}}})
				dropped := s.run(0, repairAll)
				s.same("the report has a password", strings.Contains(dropped.text, "s3cret"), false)
				s.write("h=1/f")
				reports := s.save(dropped) + " " + s.save(s.run(0, repairAll))
				c.meanwhile(s)

				s.same("holds", s.run(c.exit, "undo --hold "+reports).Held, []string{})
				s.wantPartitions("h=1")
				descriptors, _ := s.Descriptors(s.ctx, table, []string{"h=1"})
				s.same("the descriptor", descriptors["h=1"], reconcile.Descriptor{Serde: c.serde})
			})
		})
	}
}

func TestAPartitionThatItsWriterSpellsOtherwiseStillGetsItsMarker(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.setProperty("sink.partition-commit.policy.kind", "metastore,success-file")
		s.write("h=02/f")
		s.before("table", 2, func() {
			s.register("h=02")
			time.Sleep(time.Minute)
		})
		s.same("markers", s.run(0, "--table db.t").Marked, []string{at("h=02/_SUCCESS")})
		s.wantPartitions("h=02")
	})
}

func TestAChangeThatIsKnownToHaveFailedIsNotInDoubt(t *testing.T) {
	for line, c := range map[string]struct {
		call    string
		failure error
	}{
		"--table db.t":     {"create", errors.New("the quota is exceeded")},
		"fix --table db.t": {"relocate", reconcile.ErrNotApplied},
	} {
		onStage(t, "h int", func(s *stage) {
			s.setProperty("sink.partition-commit.policy.kind", "metastore,success-file")
			s.write("h=1/f", "h=2/f")
			s.register("h=1", "h=2@../old")
			failed := false
			s.around = func(call string, items int, proceed func(int) error) error {
				if call == c.call || failed && call == "locations" {
					failed = true
					return c.failure
				}
				return proceed(items)
			}
			report := s.try(line)
			s.same(line+" succeeds", report.exit == 0, false)
			s.same(line+": in doubt", report.InDoubt, []printedDoubt{})
		})
	}
}

func TestWhatUndoTookBackStaysUnderAnyRoot(t *testing.T) {
	for root, flag := range map[string]string{"": "", "../other/": " --root " + at("../other")} {
		onStage(t, "h int", func(s *stage) {
			s.write(root + "h=1/f")
			s.run(0, "undo "+s.save(s.run(0, "--table db.t"+flag)))
			s.same("what a quiet run prints", s.try("--table db.t --quiet"+flag).text, "")
			s.wantPartitions()
			s.same("forced", len(s.run(0, "--table db.t --force"+flag).Added), 1)
		})
	}
}

func TestAQuietRunTellsADropOnce(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("h=1/f")
		s.run(0, "--table db.t")
		if err := s.Drop(s.ctx, reconcile.Table{Name: stageTable}, []string{"h=1"}); err != nil {
			t.Fatal(err)
		}
		s.same("the first run's findings", len(s.run(0, "--table db.t --quiet").Findings), 1)
		s.same("what the next prints", s.try("--table db.t --quiet").text, "")
	})
}

func TestTheRecoveredRecordOfAnUndoIsNotTakenForARuns(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("h=1/f")
		journal := filepath.Join(s.t.TempDir(), "journal")
		report := s.save(s.run(0, "--table db.t"))
		s.before("drop", 1, func() {
			if err := errors.Join(os.Remove(journal), os.WriteFile(journal, nil, 0o600)); err != nil {
				t.Fatal(err)
			}
		})
		s.run(3, "undo --report-dir "+journal+" "+report)
		if err := os.Remove(journal); err != nil {
			t.Fatal(err)
		}
		s.run(0, "--table db.t --report-dir "+journal)
		recovered, _ := filepath.Glob(filepath.Join(journal, "*.json"))
		if len(recovered) != 1 {
			t.Fatalf("the journal has %q", recovered)
		}
		s.run(0, "undo "+report+" "+recovered[0])
		s.wantPartitions()
	})
}
