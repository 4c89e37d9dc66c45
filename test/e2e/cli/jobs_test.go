package cli_test

import "testing"

func TestApplyAndUndoReachTheMetastoreOfTheReportsJob(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1")
	// Nothing listens at the top level's address.
	jobs := " --config " + s.file("jobs.yaml", "metastore: thrift://127.0.0.1:0\ntimeout: 5s\njobs:\n"+
		"- {name: second, table: DB.t, dry-run: true, metastore: '"+s.MetastoreURI()+"'}\n")
	plan := s.file("plan.json", s.run(0, "--output json"+jobs).Stdout)
	forced := " --config " + s.file("forced.yaml", "jobs: [{name: second, table: DB.t, dry-run: true, force: true}]")
	wantText(t, s.run(64, "apply "+s.file("forced.json", s.run(0, "--output json"+forced).Stdout)+forced).Stderr, "only you can allow")
	applied := s.file("applied.json", s.run(0, "apply --output json "+plan+jobs).Stdout)
	s.wantPartitions(table, "dt=1")

	others := " --config " + s.file("others.yaml", "jobs: [{name: first, table: DB.t}]")
	wantText(t, s.run(64, "undo "+applied+others).Stderr, `"second"`, "--job")
	s.wantPartitions(table, "dt=1")
	s.run(0, "undo "+applied+jobs)
	s.wantPartitions(table, "")
}
