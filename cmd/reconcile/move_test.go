package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
)

const (
	oldRoot  = memory.FileSystem + "/old"
	fixFrom  = "fix --table db.t --from " + oldRoot
	atSource = "h=1@../old/h=1"
)

// copied registers each partition under the old root, with two files there and in the tree.
func (s *stage) copied(names ...string) {
	for _, name := range names {
		s.write("../old/"+name+"/a @72h", "../old/"+name+"/sub/b @72h", name+"/a @48h", name+"/sub/b @48h")
		s.Storage.SetModified(at("../old/"+name), time.Now().Add(-72*time.Hour))
		s.register(name + "@../old/" + name)
	}
}

func (s *stage) says(p printed, words ...string) {
	s.t.Helper()
	for _, word := range words {
		if !strings.Contains(p.text+p.stderr, word) {
			s.t.Errorf("no %q in %s%s", word, p.text, p.stderr)
		}
	}
}

func writing(files ...string) func(*stage) { return func(s *stage) { s.write(files...) } }

func removing(path string) func(*stage) { return func(s *stage) { s.Storage.Remove(at(path)) } }

func locking(path string) func(*stage) { return func(s *stage) { s.Storage.Lock(at(path)) } }

func resizing(path string, size int64) func(*stage) {
	return func(s *stage) { s.Storage.Write(at(path), size, time.Now().Add(-48*time.Hour)) }
}

// obstaclesToAMove each keep h=1 at its source.
var obstaclesToAMove = map[string]struct {
	spoil        func(*stage)
	exit         int
	reason, says string
	forced       bool
}{
	"no copy":                      {removing("h=1"), 0, "bad_copy h=1", "no copy", false},
	"a file is missing":            {removing("h=1/a"), 0, "bad_copy h=1", "1 of the source's 2 data files, and lacks a", false},
	"a nested file is missing":     {removing("h=1/sub/b"), 0, "bad_copy h=1", "lacks sub/b", false},
	"a file is cut off":            {resizing("h=1/a", 1), 0, "bad_copy h=1", "a at another size", false},
	"a file is longer":             {resizing("h=1/a", 3), 0, "bad_copy h=1", "a at another size", false},
	"the source got a file":        {writing("../old/h=1/c @2h"), 0, "bad_copy h=1", "lacks c", false},
	"the source was written again": {writing("../old/h=1/a @2h"), 0, "bad_copy h=1", "newer version of a", true},
	"a file of an earlier copy":    {writing("h=1/c @96h"), 0, "bad_copy h=1", "c, which the source may have replaced", true},
	"it was copied into itself":    {writing("h=1/h=1/a @2h"), 0, "bad_copy h=1", "rows would count twice", true},
	"a writer in the source":       {writing("../old/h=1/.c.inprogress.1 @0s"), 0, "writing h=1", "its source", true},
	"a job above the source":       {writing("../old/_temporary/0/f @0s", "../old/h=1/_x @0s"), 0, "writing h=1", "its source", true},
	"a writer in the copy":         {writing("h=1/.c.inprogress.1 @0s"), 0, "writing h=1", "not ready", true},
	"a hold in the copy":           {writing("h=1/_NO_RECONCILE"), 0, "held h=1", "", false},
	"a hold in the source":         {writing("../old/h=1/_NO_RECONCILE"), 0, "held h=1", "", false},
	"a hold on the table":          {writing("_NO_RECONCILE"), 0, "held", "", false},
	"the source is locked":         {locking("../old/h=1"), 3, "unreadable h=1", "", false},
	"a part of it is locked":       {locking("../old/h=1/sub"), 3, "unreadable h=1", "", false},
	"a part of the copy is locked": {locking("h=1/sub"), 3, "unreadable h=1", "", false},
}

func TestAMoveNeedsAWholeCopyAtBothLooks(t *testing.T) {
	for name, c := range obstaclesToAMove {
		for _, look := range []string{"first", "second"} {
			t.Run(name+" at the "+look, func(t *testing.T) {
				onStage(t, "h int", func(s *stage) {
					s.copied("h=1")
					if look == "first" {
						c.spoil(s)
					} else {
						s.before("table", 2, func() { c.spoil(s) })
					}
					left := s.run(c.exit, fixFrom)
					s.same("findings", left.reasons(), []string{c.reason})
					s.says(left, c.says)
					s.wantPartitions(atSource)
					s.same("--force moves it", len(s.run(c.exit, fixFrom+" --force").Edited) == 1, c.forced)
				})
			})
		}
	}
}

func TestWhatIsNoObstacleToAMove(t *testing.T) {
	for name, change := range map[string]func(*stage){
		"nothing":                 func(*stage) {},
		"late rows":               writing("h=1/late @2h"),
		"hidden files":            writing("../old/h=1/_SUCCESS @72h", "../old/h=1/.a.crc @72h", "h=1/_other @96h"),
		"an empty file is absent": resizing("../old/h=1/empty", 0),
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, "h int", func(s *stage) {
				s.copied("h=1")
				change(s)
				files := s.Storage.Files()
				moved := s.run(0, fixFrom)
				s.wantPartitions("h=1")
				s.same("findings", moved.reasons(), []string{})
				s.same("a second move", s.run(0, fixFrom).Edited, []printedEdit{})
				s.run(0, "undo "+s.save(moved))
				s.wantPartitions(atSource)
				s.same("files", s.Storage.Files(), files)
			})
		})
	}
}

func TestASourceThatGoesDuringTheMoveIsNotTakenForEqual(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.copied("h=1")
		s.before("table", 2, func() { s.Storage.Remove(at("../old/h=1")) })
		s.same("findings", s.run(0, fixFrom).reasons(), []string{"changed h=1"})
		s.wantPartitions(atSource)
	})
}

func TestWhereTheCopyIs(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("../old/h=1/run=7/a", "h=1/run=7/a", "h=1/run=6/a") // a publisher's
		s.write("../old/2/a", "h=2/a")                              // given another layout
		s.write("../old/3/a", "3/a")                                // outside the layout
		s.write("../old/h=4/a", "h=4/a", "../other/h=5/a", "h=5/a", "../older/h=6/a", "h=6/a", "h=07/a")
		s.register("h=1@../old/h=1/run=7", "h=2@../old/2", "h=3@../old/3", "h=4@../old/h=4", "h=40@h=4")
		s.register("h=5@../other/h=5", "h=6@../older/h=6", "h=07")
		s.same("findings", s.run(0, fixFrom+" --where h<10").reasons(), []string{"conflict h=4"})
		s.wantPartitions("h=1@h=1/run=7", "h=2", "h=3@3", "h=4@../old/h=4", "h=40@h=4", "h=5@../other/h=5", "h=6@../older/h=6", "h=07")
	})
}

func TestFiltersAndTheLimitBindEveryFix(t *testing.T) {
	days := []string{"dt=1999-10-31", "dt=1999-11-01", "dt=1999-11-30", "dt=1999-12-01"}
	for _, line := range []string{fixFrom, "fix --table db.t"} {
		t.Setenv("RECONCILE_SINCE", "1d") // a job's window is for its runs
		onStage(t, "dt string", func(s *stage) {
			s.copied(days...)
			if line != fixFrom {
				s.Storage.Remove(oldRoot)
			}
			s.says(s.run(5, line+" --max-fix 3"), "too_many_fixes")
			s.run(0, line+" --max-fix 3 --since 1999-11-01 --until 1999-12-01")
			s.wantPartitions(days[0]+"@../old/"+days[0], days[1], days[2], days[3]+"@../old/"+days[3])
			s.run(0, line+" --where dt=*-31")
			s.wantPartitions(days[0], days[1], days[2], days[3]+"@../old/"+days[3])
		})
	}
}

func TestAFilterHidesNoOwnerFromFix(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.write("h=1/f")
		s.register(atSource, "h=2@h=1")
		s.run(0, "fix --table db.t --where h=1")
		s.wantPartitions(atSource, "h=2@h=1")
	})
}

func TestHowTheOldRootIsWritten(t *testing.T) {
	for from, c := range map[string]struct {
		exit int
		says string
	}{
		oldRoot + "/":                  {0, `"edited"`},
		"/old//":                       {0, `"edited"`},
		"/":                            {0, `"edited"`},
		"/ol":                          {64, "1 partition under " + oldRoot + ";"},
		stageRoot + "/":                {64, "the table's own root"},
		"gopher://fs/old":              {64, "cannot be read from here"},
		"s3a://KEY:hunter/2@bucket/t":  {64, "has a password in it"},
		"hdfs://me:hunter2@namenode/t": {64, "has a password in it"},
		"KEY:hunter2@bucket/t":         {64, "a user and password"},
		"old":                          {64, "not a full location"},
	} {
		onStage(t, "h int", func(s *stage) {
			s.copied("h=1")
			s.write("h=2/a")
			s.register("h=2")
			result := s.run(c.exit, "fix --table db.t --from "+from)
			s.says(result, c.says)
			s.same("the secret shows", strings.Contains(result.text+result.stderr, "hunter"), false)
		})
	}
}

func TestApplyMovesOnlyWithItsOwnFrom(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.copied("h=1", "h=2")
		planned := s.run(0, fixFrom+" --dry-run")
		s.copied("h=3")
		s.Storage.Remove(at("h=2/a"))
		s.says(s.run(64, "apply "+s.save(planned)), "the plan was made with --from "+oldRoot)
		s.same("another root", s.run(0, "apply --from /other "+s.save(planned)).Edited, []printedEdit{})
		edited := printed{text: strings.Replace(planned.text, `"from":{"values":["`+oldRoot, `"settle":{"values":["0`, 1)}
		s.same("a plan that hides it", s.run(0, "apply "+s.save(edited)).reasons(), []string{"not_allowed h=1", "not_allowed h=2"})

		apply := "apply --from " + oldRoot + " " + s.save(planned)
		applied := s.run(0, apply)
		s.same("findings", applied.reasons(), []string{"bad_copy h=2"})
		s.wantPartitions("h=1", "h=2@../old/h=2", "h=3@../old/h=3")
		s.same("a second time", s.run(0, apply).reasons(), []string{"already_done h=1", "bad_copy h=2"})
		s.run(0, "undo "+s.save(applied))
		s.wantPartitions(atSource, "h=2@../old/h=2", "h=3@../old/h=3")
	})
}

func TestUndoDoesNotGoBackToASourceThatHasLostFiles(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.copied("h=1", "h=2", "h=3")
		report := s.save(s.run(0, fixFrom))
		s.Storage.Remove(at("../old/h=2"))
		s.Storage.Remove(at("../old/h=3/a"))
		s.same("skipped", s.run(0, "undo "+report).reasons(), []string{"bad_copy h=2", "bad_copy h=3"})
		s.wantPartitions(atSource, "h=2", "h=3")
	})
}

// registerCounted registers h=1 under the old root with those statistics.
func (s *stage) registerCounted(files, bytes string) {
	table, err := s.Catalog.Table(s.ctx, stageTable)
	if err == nil {
		_, err = s.Catalog.Add(s.ctx, table, []reconcile.NewPartition{{
			Name: "h=1", Location: at("../old/h=1"),
			Descriptor: &reconcile.Descriptor{Parameters: map[string]string{"numFiles": files, "totalSize": bytes}},
		}})
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestACopyWhoseSourceIsGoneIsHeldAgainstTheStatistics(t *testing.T) {
	for _, line := range []string{fixFrom, "fix --table db.t"} {
		onStage(t, "h int", func(s *stage) {
			s.write("h=1/a")
			s.registerCounted("2", "4")
			left := s.run(0, line)
			s.same("findings", len(left.Findings), 1)
			s.says(left, "1 file of 2 bytes", "numFiles=2 and totalSize=4", "--force")
			s.wantPartitions(atSource)
			s.same("with --force", len(s.run(0, line+" --force --dry-run").Edited), 1)

			s.write("h=1/b")
			s.before("table", 2, func() { s.Storage.Remove(at("h=1/b")) })
			s.says(s.run(0, line), "bad_copy")
			s.write("h=1/b")
			s.run(0, line)
			s.wantPartitions("h=1")
		})
	}
}

func TestOnlyLateRowsAreAProblemInMidMove(t *testing.T) {
	onStage(t, "h int", func(s *stage) {
		s.copied("h=1", "h=2", "h=3")
		s.Storage.Remove(at("h=2/a"))
		s.write("h=3/late @2h")
		run := s.run(0, "--table db.t --settle 5m")
		s.same("a run", run.reasons(), []string{"conflict h=3"})
		s.says(run, "the rows of late are only here", "--settle 5m", "--from "+oldRoot+"`", "`reconcile fix --table db.t ")
		s.same("fix", s.run(0, "fix --table db.t").reasons(), []string{"copied h=1", "copied h=2", "conflict h=3"})
		for h, exit := range map[int]int{1: 0, 2: 0, 3: 6} {
			s.run(exit, fmt.Sprint("--table db.t --expect h=", h))
		}

		s.Storage.Lock(at("../old/h=1/sub"))
		s.says(s.run(0, "fix --table db.t"), "could not be compared")
	})
}
