//go:build slow

package packages_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/datafile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// promtool finds the program on PATH, or unpacks it from the system's apt archive into the cache.
func promtool(t *testing.T) string {
	t.Helper()
	if path, err := exec.LookPath("promtool"); err == nil {
		return path
	}
	dir, err := testcluster.Cached("tools/promtool", func(dir string) error { return unpackPromtool(t.Context(), dir) })
	if err != nil {
		t.Fatalf("promtool is not on PATH (it comes with Prometheus), and apt could not fetch it: %v", err)
	}
	return dir + "/promtool"
}

func unpackPromtool(ctx context.Context, dir string) error {
	// With lists of its own, apt needs no root and changes nothing on the machine.
	// Debian 13 moved the program to a package of its own.
	cmd := exec.CommandContext(ctx, "sh", "-ec", `
		mkdir -p work/lists/partial && cd work
		apt() { apt-get -qq -o Acquire::Retries=3 -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" "$@"; }
		apt update || echo "some sources failed"
		apt download promtool || apt download prometheus
		dpkg-deb --extract ./*.deb .
		mv usr/bin/promtool .. && cd .. && rm -rf work`)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func checkAlertTests(t *testing.T, file string) {
	run(t, "", nil, promtool(t), "test", "rules", file)
}

func checkAlerts(t *testing.T, file string) {
	run(t, "", nil, promtool(t), "check", "rules", file)

	rules, directory := read(t, file), filepath.Dir(file)
	tests := read(t, directory+"/alerts_test.yaml") + read(t, directory+"/alerts_days_test.yaml")
	for _, alert := range matches(`- alert: (\w+)`, rules) {
		if !strings.Contains(tests, "alertname: "+alert+"\n") {
			t.Errorf("%s has no test", alert)
		}
	}
	var wanted []string
	for _, metric := range matches(`\b(reconcile_\w+)`, rules) {
		if metric != "reconcile_job" {
			wanted = append(wanted, "\n# TYPE "+metric+" ")
		}
	}
	for _, label := range matches(`\$labels\.(\w+)`, rules) {
		wanted = append(wanted, label+`="`)
	}
	wanted = append(wanted, matches(`((?:reconcile_job|class)="\w+")`, rules)...)
	// The one rule for a class covers each of these.
	for _, reason := range strings.Fields("conflict bad_value dangling moved bad_property corrupt wrong_format nested stale") {
		wanted = append(wanted, `class="problem",reason="`+reason+`"`)
	}

	metrics := scrapeDaemon(t, wanted)
	for _, text := range wanted {
		if !strings.Contains(metrics, text) {
			t.Errorf("the rules use %q, which the daemon does not serve", strings.TrimSpace(text))
		}
	}
}

// troubledTables have between them many kinds of problem. It returns their database.
func troubledTables(t *testing.T, c *testcluster.Cluster) string {
	t.Helper()
	table := c.CreateTable(t, testcluster.Table{Keys: []string{"n int"}})
	for _, file := range []string{"n=2/part-0", "n=02/part-0", "n=two/part-0", "n=3/.part-0.inprogress.1", "n=5/part-0"} {
		c.WriteFile(t, table.Location+"/"+file, []byte("1\n"), time.Now().Add(-48*time.Hour))
	}
	c.AddPartition(t, table, table.Location+"/n=4", "4")
	c.Remove(t, table.Location+"/n=4")
	elsewhere := c.TempDir(t) + "/n=5"
	c.AddPartition(t, table, elsewhere, "5")
	c.Remove(t, elsewhere)
	c.CreateTable(t, testcluster.Table{DB: table.DB, Name: "misset", Keys: []string{"n int"}, Properties: map[string]string{"reconcile.settle": "soon"}})
	brokenTable(t, c, table.DB, "stale", daysAgo(2))

	unreadable := c.CreateTable(t, testcluster.Table{DB: table.DB, Name: "unreadable", Keys: []string{"n int"}, Format: testcluster.Parquet})
	whole, settled := datafile.Parquet(1), time.Now().Add(-48*time.Hour)
	for file, data := range map[string][]byte{
		"n=1/part-0": whole, "n=2/part-0": datafile.Cut(whole), "n=3/export.csv": []byte("id\n21\n22\n23\n24\n25\n"), "n=4/m=1/part-0": whole,
	} {
		c.WriteFile(t, unreadable.Location+"/"+file, data, settled)
		c.SetModTime(t, unreadable.Location+"/"+filepath.Dir(file), settled)
	}
	return table.DB
}

// scrapeDaemon runs the example settings, and returns /metrics once it has all that is wanted, or time is up.
func scrapeDaemon(t *testing.T, wanted []string) string {
	t.Helper()
	c := testcluster.Shared(t)
	db, address := troubledTables(t, c), testcluster.FreeAddr()
	daemon := testcluster.BinaryCommand(t, c.Env(), "daemon", "--config", settingsFor(t, db, exampleSettings(t)),
		"--listen", address, "--schedule", "@every 1s", "--grace", "0", "--stale-after", "1h", "--report-dir", t.TempDir())
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	daemon.Stderr = log
	must(t, daemon.Start())
	defer func() { _, _ = daemon.Process.Kill(), daemon.Wait() }()

	var body []byte
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var response *http.Response
		if response, err = http.Get("http://" + address + "/metrics"); err != nil {
			continue
		}
		body, err = io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close()))
		if !slices.ContainsFunc(wanted, func(text string) bool { return !strings.Contains(string(body), text) }) {
			return string(body)
		}
	}
	t.Logf("the last scrape: %v\n%s\n%s", err, body, read(t, log.Name()))
	return string(body)
}
