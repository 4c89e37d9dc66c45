package cli_test

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestSiteFilesAndATableAreEnough(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1", "2")
	s.Mkdir(t, table.Location+"/odd\x1b[2J")
	wantText(t, s.run(0, "--table DB.T --dry-run").Stdout, "Would add 2 partitions")
	wantText(t, s.run(0, "--table DB.t --output sql").Stdout, "ALTER TABLE `DB`.`t` ADD IF NOT EXISTS", "PARTITION (`dt`='2') LOCATION")
	s.wantPartitions(table, "")

	result := s.run(0, "--table DB.t")
	wantText(t, result.Stdout, "Added 2 partitions\n    dt=1\n    dt=2\n", `odd\x1b[2J`)
	if result.Stderr != "" || strings.Contains(result.Stdout, "\x1b") {
		t.Errorf("a pipe got colour or progress: %q", result)
	}
	s.wantPartitions(table, "dt=1 dt=2")
	wantText(t, s.run(0, "--table DB.t --check").Stdout, "Nothing was changed.")
}

func TestExitCodesAndTheirPrecedence(t *testing.T) {
	s := newScene(t)
	work, locked := s.table("work", "1", "2"), s.table("locked", "1", "2")
	s.Chmod(t, locked.Location+"/dt=2", 0)
	s.table("bare")
	s.CreateTable(t, testcluster.Table{DB: s.db, Name: "view", Type: testcluster.View})
	for line, exit := range map[string]int{
		"-t DB.bare":                               0,
		"-t DB.v*":                                 0,
		"-t DB.work":                               4,
		"-t DB.* --exclude DB.locked":              4,
		"-t DB.work -t DB.bare --expect dt=1":      6,
		"-t DB.view":                               5,
		"-t DB.w* --max-add 1":                     5,
		"-t DB.work,DB.bare,DB.view --expect dt=1": 5,
		"-t DB.locked":                             3,
		"-t DB.work,DB.bare,DB.view,DB.x --expect dt=1": 3,
		"-t DB.work -t DB.x*":                           3,
		"-t DB.x":                                       1,
		"-t DB.x*":                                      1,
		"-t DB.x -t DB.y":                               1,
		"-t DB.work --where hour=1":                     64,
	} {
		if document := decode(t, s.run(exit, line+" --check --output json")); !document.DryRun || len(document.Tables) == 0 {
			t.Errorf("%s: %+v", line, document)
		}
	}
	s.wantPartitions(work, "")
	s.run(3, "-t DB.*")
	s.wantPartitions(work, "dt=1 dt=2")
	s.wantPartitions(locked, "dt=1")
}

func TestEachMistakeGetsOneMessage(t *testing.T) {
	s := newScene(t)
	orders, secret := s.table("orders", "1"), s.table("secret", "1")
	s.Chmod(t, secret.Location, 0)
	nowhere := testcluster.FreeAddr()
	for _, test := range []struct {
		line string
		exit int
		want string
	}{
		{"-t DB.ordrs", 1, "DB.ordrs: no such table; did you mean DB.orders?"},
		{"-t DBx.orders", 1, "there is no database DBx; did you mean DB.orders"},
		{"-t DB.secret", 1, "ask for that permission"},
		{"-t DB.orders -t DB.secret --timeout 2s --metastore thrift://" + nowhere, 1, nowhere},
		{"-t DB.orders --where hour=1", 64, "hour"},
		{"-t DB.orders --dry-rn", 64, "did you mean --dry-run?"},
	} {
		result := s.run(test.exit, test.line)
		wantText(t, result.Stderr, test.want)
		if strings.Count(result.Stderr, "\n") != 1 {
			t.Errorf("%s: want one line, got %s", test.line, result)
		}
	}
	s.wantPartitions(orders, "")
}

func TestShardsCoverEveryTableExactlyOnce(t *testing.T) {
	s := newScene(t)
	const tables, shards = 8, 3
	for i := range tables {
		s.table(fmt.Sprint("t", i), "1")
	}
	added := 0
	for shard := range uint32(shards) {
		for _, table := range decode(t, s.run(0, fmt.Sprintf("-t DB.* -t DB.T0 --shard %d/%d -o json", shard, shards))).Tables {
			hash := fnv.New32a()
			hash.Write([]byte(strings.Replace(table.Table, "DB", s.db, 1)))
			if added++; hash.Sum32()%shards != shard || len(table.Added) != 1 {
				t.Errorf("shard %d took %+v", shard, table)
			}
		}
	}
	if added != tables {
		t.Errorf("the shards took %d of %d tables", added, tables)
	}

	relay := watch.NewRelay(t, s.MetastoreAddr, "")
	s.run(0, "-t DB.* --connections 2 --metastore thrift://"+relay.Addr)
	if n := relay.Connections.Load(); n < 1 || n > 2 {
		t.Errorf("%d tables took %d connections", tables, n)
	}
}

func TestEveryJobRunsOnceAndQuietHidesNoNews(t *testing.T) {
	s := newScene(t)
	a, b := s.table("a", "1", "2"), s.table("b", "1", "2")
	s.Mkdir(t, a.Location+"/stray")
	line := "--quiet --config " + s.file("f.yaml", "\ufeffwhere: dt=1\r\njobs:\r\n- table: DB.a\r\n- {table: DB.b, where: dt=2, schedule: '@daily'}\r\n")
	wantText(t, s.run(0, line).Stdout, "Added 2 partitions.")
	s.wantPartitions(a, "dt=1")
	s.wantPartitions(b, "dt=2")
	for _, output := range []string{"text", "json", "sql"} {
		if result := s.run(0, line+" -o "+output); result.Stdout+result.Stderr != "" {
			t.Errorf("%s is not quiet: %s", output, result)
		}
	}
	s.DropTable(t, b)
	wantText(t, s.run(3, line).Stderr, "DB.b: no such table")
}

func TestABadJobStopsAllBeforeAnyChange(t *testing.T) {
	s := newScene(t)
	a := s.table("a", "1")
	wantText(t, s.run(64, "-c "+s.file("f.yaml", "table: DB.a\njobs:\n- name: good\n- {name: bad, hiveserver: nonsense}")).Stderr, "job bad: ")
	s.wantPartitions(a, "")
}

func TestMetricsFileCarriesTheLastSuccess(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1", "2")
	path := filepath.Join(t.TempDir(), "reconcile.prom")
	value := func(name string) string {
		text, _ := os.ReadFile(path)
		match := regexp.MustCompile(`(?m)^reconcile_` + name + `\{reconcile_job="default",table="` + table.String() + `"\} (.*)`).FindSubmatch(text)
		if match == nil {
			t.Fatalf("no %s in:\n%s", name, text)
		}
		return string(match[1])
	}
	s.run(0, "-t DB.t --metrics-file "+path)
	success := value("last_success_timestamp_seconds")
	wantText(t, s.run(3, "-t DB.t --metrics-file "+path+".d/no/file").Stderr, "cannot write the metrics file")
	s.Chmod(t, table.Location, 0)
	s.run(1, "-t DB.t --metrics-file "+path)
	if success == "0" || value("last_success_timestamp_seconds") != success || value("last_run_success") != "0" || value("partitions_added_total") != "2" {
		text, _ := os.ReadFile(path)
		t.Errorf("the success at %s was lost:\n%s", success, text)
	}
}

func TestNoOutputHoldsAPassword(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1")
	const password = "hunter2"
	nowhere, metrics := testcluster.FreeAddr(), filepath.Join(t.TempDir(), "m.prom")
	url := "jdbc:hive2://" + nowhere + "/default;user=u;password=" + password
	for _, args := range [][]string{
		{"--hiveserver", url}, {"--hiveserver", url, "-o", "json", "--log-format", "json"},
		{"--hiveserver", url, "--metastore", s.MetastoreURI()},
		{"--hiveserver", url + ";transportMode=pigeon"}, {"--hiveserver", "jdbc:mysql://" + nowhere + "?password=" + password},
		{"--hiveserver", "jdbc:hive2://u:" + password + "@" + nowhere}, {"--hiveserver", "jdbc:hive2://" + nowhere, "--password-file", s.file("p", password)},
		{"--metastore", url}, {"--hivserver=" + url}, {url}, {"--password=" + password}, {"-p" + password},
		{"-c", s.file("f.yaml", "password: "+password)}, {"-c", s.file("f.yaml", "hiveserver: ['"+url+"']")}, {"-c", s.file("f.yaml", "hiveserver: '"+url)},
	} {
		args = append(args, "-t", table.String(), "--log-level", "debug", "--timeout", (300 * time.Millisecond).String(), "--metrics-file", metrics)
		result := testcluster.RunBinary(t, append(s.Env(), "RECONCILE_PASSWORD="+password), args...)
		saved, _ := os.ReadFile(metrics)
		if result.Exit == 0 || result.Stderr == "" || strings.Contains(result.String()+string(saved), password) {
			t.Errorf("%q: %s", args, result)
		}
	}
}

func TestAPlanThatMaxDropRefusesListsItsDrops(t *testing.T) {
	s := newScene(t)
	table := s.table("t", "1", "2", "3")
	s.run(0, "-t DB.t")
	s.Remove(t, table.Location+"/dt=1")
	s.Remove(t, table.Location+"/dt=2")
	wantText(t, s.run(5, "-t DB.t --drop-dangling --max-drop 1 --grace 0").Stdout, "too_many_drops", "(dangling): problem\n    dt=1\n    dt=2\n")
	s.wantPartitions(table, "dt=1 dt=2 dt=3")
}
