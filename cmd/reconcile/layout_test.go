package main

import (
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

var threeDays = []string{"dt=1999-03-02@1999/03/02", "dt=1999-03-04@1999/03/04", "dt=1999-03-05@1999/03/05"}

// onLearnableStage has four days, and none registered.
func onLearnableStage(t *testing.T, test func(s *stage)) {
	onStage(t, "dt string", func(s *stage) {
		s.write("1999/03/02/f", "1999/03/04/f", "1999/03/05/f", "1999/03/06/f")
		test(s)
	})
}

// show runs a command line with its own --output.
func (s *stage) show(line string) testcluster.Result {
	servers := connect.Servers{Catalog: stagedCatalog{s}, Storage: s.Storage, Close: func() error { return nil }}
	args := append(strings.Fields(line), "--conf-dir", s.t.TempDir(), "--state-dir", s.stateDir)
	return executeOn(s.ctx, func(settings.Connection) (connect.Servers, error) { return servers, nil }, args)
}

func (s *stage) wantText(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestAPlanUnderALearntLayoutIsAppliedAndUndone(t *testing.T) {
	onLearnableStage(t, func(s *stage) {
		s.register(threeDays...)
		s.wantText(s.show("-t db.t -n").Stdout, "Layout learnt from the registered partitions: --layout '{y}/{m}/{d}' --value 'dt={y}-{m}-{d}'")
		plan := s.run(0, "-t db.t -n")
		s.wantText(plan.text, `"layout":{"template":"{y}/{m}/{d}","values":["dt={y}-{m}-{d}"],"source":"learnt"}`)
		s.wantText(s.run(0, "-t db.t -n --layout {y}/{m}/{dt}").text, `"source":"given"`)
		applied := s.run(0, "apply "+s.save(plan))
		s.wantPartitions(append(threeDays, "dt=1999-03-06@1999/03/06")...)

		s.run(0, "undo "+s.save(applied))
		s.run(0, "-t db.t")
		s.wantPartitions(threeDays...)
	})
}

func TestHoldLearnsTheLayout(t *testing.T) {
	onLearnableStage(t, func(s *stage) {
		s.register(threeDays...)
		s.wantHeld(s.run(0, "hold -t db.t --partition dt=1999-03-06"), "1999/03/06")
		s.run(0, "-t db.t")
		s.wantPartitions(threeDays...)
	})
}

func TestHoldLearnsValuesThatDifferFromTheNames(t *testing.T) {
	onStage(t, "dt string", func(s *stage) {
		s.write("dt=19990302/f", "dt=19990304/f", "dt=19990305/f", "dt=19990306/f")
		s.register("dt=1999-03-02@dt=19990302", "dt=1999-03-04@dt=19990304", "dt=1999-03-05@dt=19990305")
		s.wantHeld(s.run(0, "hold -t db.t --partition dt=1999-03-06"), "dt=19990306")
	})
}

func TestFixLearnsTheLayoutOfAMovedTable(t *testing.T) {
	onLearnableStage(t, func(s *stage) {
		for _, day := range threeDays {
			s.register(strings.Replace(day, "@", "@../old/t/", 1))
		}
		s.run(0, "fix -t db.t")
		s.wantPartitions(threeDays...)
	})
}

func TestAMoveLearnsTheLayoutUnderTheOldRoot(t *testing.T) {
	onStage(t, "n int", func(s *stage) {
		s.write("../old/11/f", "../old/12/f", "../old/13/f", "12/f")
		s.register("n=11@../old/11", "n=12@../old/12", "n=13@../old/13")
		s.run(0, "fix -t db.t --where n=12 --from "+at("../old"))
		s.wantPartitions("n=11@../old/11", "n=12@12", "n=13@../old/13")
	})
}

func TestAGlobTakesAProjectionOnlyOfATableWithPartitions(t *testing.T) {
	onStage(t, "dt string", func(s *stage) {
		s.Alter(stageTable, func(table *reconcile.Table) {
			table.Properties = map[string]string{"projection.enabled": "true", "projection.dt.type": "date", "projection.dt.format": "yyyy/MM"}
		})
		s.write("dt=1999/03/f", "dt=1999/04/f")
		s.run(0, "-t db.*")
		s.wantPartitions()
		s.run(0, "-t db.t --where dt=1999/03")
		s.wantText(s.run(0, "-t db.*").text, `"time_pattern":"$dt","time_format":"yyyy/MM","source":"projection"`)
		s.wantPartitions("dt=1999%2F03@dt=1999/03", "dt=1999%2F04@dt=1999/04")
	})
}

func TestASuggestionComesWithItsStatement(t *testing.T) {
	onStage(t, "dt string", func(s *stage) {
		s.write("it's;$x/1999/03/02/f", "it's;$x/1999/03/04/f")
		const statement = "ALTER TABLE `db`.`t` SET TBLPROPERTIES " +
			`('reconcile.layout'='it\047s\073\044x/{y}/{m}/{d}', 'reconcile.value'='dt={y}-{m}-{d}');` + "\n"
		const example = "dt=1999-03-02 for it's;$x/1999/03/02 and dt=1999-03-04 for"
		s.wantText(s.show("-t db.t").Stdout, statement, example, `--layout 'it'\''s;$x/{y}/{m}/{d}'`)
		s.wantText(s.run(0, "-t db.t").text, `"suggested_layout":{"template":`, `"suggested_sql":"ALTER TABLE`)
	})
}
