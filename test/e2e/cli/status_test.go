package cli_test

import (
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestStatusDrawsTheTableAndChangesNothing(t *testing.T) {
	s := newScene(t)
	table := s.hourly(nil)
	s.WriteFile(t, table.Location+"/dt=2020-08-29/hour=02/part-0", []byte("1\n"), time.Now().Add(-time.Hour))
	for _, hour := range []string{"00", "03"} {
		s.hour(table, "2020-08-29", hour, time.Time{})
	}
	s.Remove(t, s.hour(table, "2020-08-29", "04", time.Time{}))
	s.table("other")

	wantText(t, s.run(0, "status --table DB.t").Stdout, "\n08-29 Sa  #  .  +  #  x\n", "reconcile --table DB.t\n")
	wantText(t, s.run(0, "status --table DB.*").Stdout, "problem  DB.t      1 dangling, 1 missing; ends 2020-08-29\nok       DB.other  no partitions\n")
	wantText(t, s.run(0, "status --table DB.t --output json").Stdout, `{"from":"2020-08-29T01:00","until":"2020-08-29T02:00","state":"gap","class":"note","partitions":0}`)
	wantText(t, s.run(1, "status --table DB.tt").Stderr, "no such table")
	s.wantPartitions(table, "dt=2020-08-29/hour=00 dt=2020-08-29/hour=03 dt=2020-08-29/hour=04")
	if s.Exists(t, table.Location+"/dt=2020-08-29/hour=02/_SUCCESS") {
		t.Error("status wrote a marker")
	}
}

func TestStatusAndDoctorLookIntoRegisteredPartitions(t *testing.T) {
	s := newScene(t)
	table := s.CreateTable(t, testcluster.Table{DB: s.db, Keys: []string{"dt string", "hour string"}})
	written := time.Date(2020, 8, 29, 5, 0, 0, 0, time.UTC)
	s.hour(table, "2020-08-29", "00", written)
	emptied := s.hour(table, "2020-08-29", "01", written)
	s.Remove(t, emptied+"/part-0")
	s.Remove(t, emptied+"/_SUCCESS")
	old := s.TempDir(t) + "/hour=02"
	s.AddPartition(t, table, old, "2020-08-29", "02")
	s.Remove(t, old)
	s.WriteFile(t, table.Location+"/dt=2020-08-29/hour=02/part-0", []byte("1\n"), written)
	s.WriteFile(t, table.Location+"/dt=2020-08-29/hour=02/_SUCCESS", nil, written)

	wantText(t, s.run(0, "status --table DB.t --grace 0").Stdout, "\n08-29 Sa  #  o  >\n", "reconcile fix --table DB.t ")
	wantText(t, s.run(0, "status --table DB.* --stale-after 2h").Stdout, "problem  DB.t  1 moved, stale, 1 empty")
	wantText(t, s.run(4, "status --table DB.t --check").Stdout, "Found 2 problems.")
	wantText(t, unwrapped(s.run(0, "status --table DB.t --partition dt=2020-08-29/hour=00").Stdout),
		"verdict registered: queries see it location hdfs://", "files 1 bytes 2", "marker 2020-08-29 05:00:00 UTC")
	wantText(t, s.run(64, "status --table DB.t --partition 2020-08-29").Stderr, "--partition: ")
	wantText(t, s.run(64, "status --table DB.t --partition day=1").Stderr, `--partition "day=1"`)
	wantText(t, s.run(0, "status --table DB.t --output html").Stdout, "<!DOCTYPE html>", "hour=02\nmoved (problem): ")

	file := s.file("jobs.yaml", "jobs:\n- name: pay\n  table: "+s.db+".t\n  require-marker: true\n")
	wantText(t, s.run(0, "status --config "+file).Stdout, "DB.t (pay)")
	wantText(t, unwrapped(s.run(4, "doctor --config "+file).Stdout), "holds no data", "--job pay --table DB.t --dry-run")
}
