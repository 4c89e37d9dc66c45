package main

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// onHourlyStage has the keys dt and hour.
func onHourlyStage(t *testing.T, test func(s *stage)) {
	onStage(t, "dt string", func(s *stage) {
		s.Alter(stageTable, func(table *reconcile.Table) {
			table.Keys = append(table.Keys, reconcile.Key{Name: "hour", Type: "int"})
		})
		test(s)
	})
}

func (s *stage) wantHeld(p printed, paths ...string) {
	s.t.Helper()
	var files []string
	for _, path := range paths {
		files = append(files, at(path)+"/_NO_RECONCILE")
	}
	s.same("holds", p.Held, files)
}

func TestHoldFindsTheDirectories(t *testing.T) {
	const daily = " --layout {y}/{m}/{d}/{hour} --value dt={y}-{m}-{d}"
	for _, c := range []struct{ target, held, says string }{
		{"dt=a/hour=1", "dt=a/hour=01", `"still_registered":["dt=a/hour=1"]`},
		{"HOUR=001/dt=a/", "dt=a/hour=01", `"later_uncovered":false`},
		{"dt=a/hour=2", "dt=a/hour=02 dt=a/hour=2", `"still_registered":[]`},
		{"./dt=a/hour=02", "dt=a/hour=02", ""},
		{"dt=a", "dt=a", `"still_registered":["dt=a/hour=1"],"later_uncovered":false`},
		{"dt=b:c", "dt=b%3Ac", ""},
		{"hour=1", "dt=a/hour=01 dt=b%3Ac/hour=1", `"later_uncovered":true`},
		{"hour=2", "hour=2", ""},
		{"dt=a/hour=x", "dt=a/hour=x", ""},
		{"dt=c/hour=5", "moved/here", `"still_registered":["dt=c/hour=5"]`},
		{"moved", "moved", `"still_registered":["dt=c/hour=5"]`},
		{at("dt=a"), "dt=a", `"still_registered":["dt=a/hour=1"]`},
		{"dt=a/hour=01/sub", "dt=a/hour=01/sub", `"within":"dt=a/hour=01"`},
		{"2024/03", "2024/03", ""},
		{"dt=2024-03-01" + daily, "2024/03/01", `"later_uncovered":false`},
		{"dt=2024-03-01/hour=7" + daily, "2024/03/01/07", ""},
		{"hour=7 --layout by/{hour}/{dt}", "by/7", `"later_uncovered":false`},
		{"dt=d --layout flat/{dt}.{hour}", "flat/d.1 flat/d.2", `"later_uncovered":true`},
	} {
		t.Run(c.target, func(t *testing.T) {
			onHourlyStage(t, func(s *stage) {
				s.write("dt=a/hour=01/sub/f", "dt=a/hour=02/f", "dt=a/hour=2/f", "dt=a/hour=x/f", "dt=b%3Ac/hour=1/f", "hour=2/f",
					"moved/here/f", "2024/03/01/07/f", "2024/03/02/07/f", "by/7/a/f", "flat/d.1/f", "flat/d.2/f", "flat/e.1/f")
				s.register("dt=a/hour=1@dt=a/hour=01", "dt=c/hour=5@moved/here")
				line := "hold -t db.t --partition " + c.target
				s.wantHeld(s.run(0, line+" --dry-run"), strings.Fields(c.held)...)
				placed := s.run(0, line)
				s.wantHeld(placed, strings.Fields(c.held)...)
				again := s.run(0, line)
				s.wantHeld(again)
				if !strings.Contains(placed.text, c.says) || strings.Count(again.text, `"lift"`) != len(placed.Held) {
					t.Errorf("want %s and a way to lift each hold in:\n%s%s", c.says, placed.text, again.text)
				}
				s.wantPartitions("dt=a/hour=1@dt=a/hour=01", "dt=c/hour=5@moved/here")
			})
		})
	}
}

func TestHoldSaysWhyItHoldsNothing(t *testing.T) {
	for _, c := range []struct {
		target string
		exit   int
		says   string
	}{
		{"dt=z", 1, "no directory in " + stageRoot + " is dt=z"},
		{"dt=*", 1, "is dt=*"},
		{"dt=out/hour=1", 1, "dt=out/hour=1 is registered at " + at("../other")},
		{"dt=a/nope", 1, `dt=a has no directory "nope"`},
		{"dt=a/hour=1/f", 1, `has no directory "f"`},
		{"day=a", 64, "day"},
		{"../other", 64, "not a plain path"},
		{"dt=a/../../other", 64, "not a plain path"},
		{at("../other"), 64, "not below the table's root"},
		{stageRoot + "2/dt=a", 64, "not below the table's root"},
		{".", 64, "reconcile.enabled"},
		{stageRoot + "/", 64, "reconcile.enabled"},
	} {
		onHourlyStage(t, func(s *stage) {
			s.write("dt=a/hour=1/f", "../other/f", "../db.t2/dt=a/f")
			s.register("dt=out/hour=1@../other")
			s.before("create", 1, func() { t.Errorf("%s: a file was made", c.target) })
			if p := s.run(c.exit, "hold -t db.t --partition "+c.target); !strings.Contains(p.Error, c.says) {
				t.Errorf("%s: got %q, want %q", c.target, p.Error, c.says)
			}
		})
	}
}

func TestHoldTakesOneTableAndOneTarget(t *testing.T) {
	for line, want := range map[string]string{
		"hold -t db.* --partition dt=1":                  "no glob",
		"hold -t db.a,db.b --partition dt=1":             "one table",
		"hold -t db.t":                                   "say what to hold",
		"hold -t db.t --partition dt=1 --partition dt=2": "takes it once",
	} {
		if code, _, stderr := run(line); code != 64 || !strings.Contains(stderr, want) {
			t.Errorf("%s: want 64 and %q, got %d %q", line, want, code, stderr)
		}
	}
}

func TestHoldFollowsTheTablesOwnLayoutAlsoWhileItIsDisabled(t *testing.T) {
	onStage(t, "dt string", func(s *stage) {
		properties := map[string]string{"reconcile.layout": "d/{dt}", "reconcile.enabled": "false"}
		s.Alter(stageTable, func(table *reconcile.Table) { table.Properties = properties })
		s.write("d/1/f", "d/2/f")
		held := s.run(0, "hold -t db.t --partition dt=1")
		s.wantHeld(held, "d/1")

		s.run(0, "undo "+s.save(held))
		delete(properties, "reconcile.enabled")
		s.Alter(stageTable, func(table *reconcile.Table) { table.Properties = properties })
		s.run(0, "-t db.t --force")
		s.wantPartitions("dt=2@d/2")

		s.Alter(stageTable, func(table *reconcile.Table) { table.Type = "VIRTUAL_VIEW" })
		s.run(5, "hold -t db.t --partition dt=2")
	})
}

func TestAHoldThatDoesNotStandFailsTheCommand(t *testing.T) {
	const line = "hold -t db.t --partition hour=1"
	for name, c := range map[string]struct {
		trouble func(s *stage)
		exit    int
		says    string
	}{
		"directory removed": {func(s *stage) {
			s.before("create", 2, func() { s.Storage.Remove(at("dt=b")) })
		}, 3, "1 hold of 2 could not be placed: " + at("dt=b/hour=1") + " was removed"},
		"not writable": {func(s *stage) { s.refuse("create") }, 1, "2 holds of 2 could not be placed: permission denied"},
		"not readable": {func(s *stage) { s.refuse("read " + at("dt=b")) }, 1, "cannot be listed, so no hold was placed"},
	} {
		onHourlyStage(t, func(s *stage) {
			s.write("dt=a/hour=1/f", "dt=b/hour=1/f")
			c.trouble(s)
			if p := s.run(c.exit, line); !strings.Contains(p.Error, c.says) {
				t.Errorf("%s: got %q, want %q", name, p.Error, c.says)
			}
		})
	}
}

// refuse denies each call of that name.
func (s *stage) refuse(call string) {
	s.around = func(name string, items int, proceed func(int) error) error {
		if name == call {
			return fs.ErrPermission
		}
		return proceed(items)
	}
}
