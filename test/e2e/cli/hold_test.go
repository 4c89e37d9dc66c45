package cli_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestAHoldKeepsADroppedDayOutAndIsRecorded(t *testing.T) {
	s := newScene(t)
	table := s.CreateTable(t, testcluster.Table{DB: s.db, Keys: []string{"dt string", "hour int"}})
	write := func(directory string) {
		s.WriteFile(t, table.Location+"/"+directory+"/part-0", []byte("1\n"), time.Now().Add(-3*time.Hour))
	}
	write("dt=a/hour=1")
	write("dt=b/hour=1")
	journal, hook := t.TempDir(), s.file("hook", "#!/bin/sh\ncat >> \"$0.got\"\n")
	if err := os.Chmod(hook, 0o700); err != nil {
		t.Fatal(err)
	}
	s.run(0, "--table DB.t --report-dir "+journal)

	line := "hold --table DB.t --partition dt=a --log-level info --report-dir " + journal + " --on-change " + hook
	files := s.Snapshot(t, table.Location)
	wantText(t, s.run(0, line+" --dry-run").Stdout, "Would place 1 hold")
	wantText(t, s.run(1, "hold --table DB.t --partition dt=c").Stderr, "no directory in", "is dt=c")
	if diff := cmp.Diff(files, s.Snapshot(t, table.Location)); diff != "" {
		t.Errorf("files changed:\n%s", diff)
	}
	placed := s.run(0, line)
	t.Log(placed.Stdout)
	file := strings.ReplaceAll(table.Location, s.db, "DB") + "/dt=a/_NO_RECONCILE"
	wantText(t, placed.Stdout, "Placed 1 hold", "1 partition is still registered", "hdfs dfs -rm "+file)
	wantText(t, placed.Stderr, "hold placed", file)
	wantText(t, s.run(0, line).Stdout, "Found 1 hold in place already", "hdfs dfs -rm "+file)
	heard, _ := os.ReadFile(hook + ".got")
	reports, _ := filepath.Glob(journal + "/*.json")
	if strings.Count(string(heard), `"held":[`) != 1 || len(reports) != 2 {
		t.Errorf("the journal has %v, and the hook heard %s", reports, heard)
	}

	// An undo of the journal takes back the adds and leaves the hold, which also covers a later hour.
	s.run(0, "undo "+strings.Join(reports, " "))
	write("dt=a/hour=2")
	s.run(0, "--table DB.t --force")
	s.wantPartitions(table, "dt=b/hour=1")
}

func TestTheCommandThatLiftsALocalHoldRemovesOnlyThat(t *testing.T) {
	s, root := newScene(t), t.TempDir()
	s.CreateTable(t, testcluster.Table{DB: s.db, Keys: []string{"dt string"}, Location: "file:" + root})
	const stray = "it's $(a) *\n"
	for _, name := range []string{stray, "other"} {
		if err := os.Mkdir(filepath.Join(root, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	s.run(0, "hold --table DB.t --partition other")
	text := s.Run(t, "hold", "--table", s.db+".t", "--partition", stray+"/").Stdout
	_, lift, _ := strings.Cut(text, "To lift it:\n")
	if out, err := exec.Command("bash", "-ec", lift).CombinedOutput(); err != nil || lift == "" {
		t.Fatalf("%v: %s, from:\n%s", err, out, text)
	}
	left, _ := filepath.Glob(root + "/*/*")
	if diff := cmp.Diff([]string{root + "/other/_NO_RECONCILE"}, left); diff != "" {
		t.Error(diff)
	}
}

func TestAnExpectOnTheCommandLineReachesPastTheJobsWindow(t *testing.T) {
	s := newScene(t)
	table := s.CreateTable(t, testcluster.Table{DB: s.db, Keys: []string{"dt string"}})
	for _, day := range []string{"2020-08-29", "2020-08-30"} {
		s.WriteFile(t, table.Location+"/dt="+day+"/part-0", []byte("1\n"), time.Now().Add(-3*time.Hour))
	}
	job := "--job recent --config " + s.file("jobs.yaml", "jobs: [{name: recent, table: DB.t, since: 3d}]")
	s.run(0, job+" --expect dt=2020-08-29")
	s.wantPartitions(table, "dt=2020-08-29")
	wantText(t, s.run(0, "status "+job+" --partition dt=2020-08-30 --output json").Stdout, `"missing":1`)
}

func TestHadoopsShellLiftsOnlyTheHoldThatWasNamed(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "[ab]* {c}", "a c")
	s.Run(t, "hold", "--table", table.String(), "--partition", "dt=a c")
	files := s.Snapshot(t, table.Location)
	text := s.Run(t, "hold", "--table", table.String(), "--partition", "dt=[ab]* {c}").Stdout
	_, lift, _ := strings.Cut(text, "hdfs dfs ")
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+lift).Output()
	if err != nil || lift == "" {
		t.Fatalf("%v, from:\n%s", err, text)
	}
	if _, err := s.RunJava(t.Context(), testcluster.Java{
		Name: "shell-" + s.db, Distribution: testcluster.Hadoop3, User: testcluster.Superuser,
		Main: "org.apache.hadoop.fs.FsShell", Args: strings.Split(strings.TrimSpace(string(words)), "\n"),
	}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(s.Snapshot(t, table.Location)))); diff != "" {
		t.Error(diff)
	}
}
