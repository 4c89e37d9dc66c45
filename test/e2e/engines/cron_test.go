//go:build slow

package engines

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// warehouse is a database under the cron line and the settings file of the manual, with a hook added.
type warehouse struct {
	engine
	t    *testing.T
	db   string
	line []string
	hook *watch.Webhook
	// posted is how much of the hook's text has been read.
	posted int
	// now stays as it is, so that a test that passes midnight keeps its names.
	now time.Time
}

func newWarehouse(t *testing.T, e engine) *warehouse {
	w := &warehouse{engine: e, t: t, db: e.Database(t), hook: watch.NewWebhook(t), now: time.Now().UTC()}
	manual, err := os.ReadFile("../../../docs/scheduling.md")
	must(t, err)
	line := regexp.MustCompile(`(?m)^\*/5 \* \* \* \* \S+/reconcile (.*)$`).FindSubmatch(manual)
	settings := regexp.MustCompile("(?s)```yaml\ntable: logs(.*?)```").FindSubmatch(manual)
	if line == nil || settings == nil {
		t.Fatal("the manual has no cron line, or no settings file")
	}
	dir := t.TempDir()
	text := fmt.Sprintf("on-failure: %s\ntable: %s%s", w.hook.URL, w.db, settings[1])
	must(t, os.WriteFile(filepath.Join(dir, "reconcile.yaml"), []byte(text), 0o600))
	w.line = strings.Fields(strings.NewReplacer("/etc/reconcile", dir, "/var/lib/reconcile", dir).Replace(string(line[1])))
	return w
}

// cron runs the line with more flags, checks its exit code, and returns what cron would mail.
func (w *warehouse) cron(exit int, more ...string) string {
	w.t.Helper()
	result := w.Run(w.t, slices.Concat(w.line, more)...)
	if result.Exit != exit {
		w.t.Errorf("the cron line with %q: want exit %d, got %s", more, exit, result)
	}
	return result.Stdout + result.Stderr
}

func (w *warehouse) isSilent(when string, more ...string) {
	w.t.Helper()
	if mail, heard := w.cron(0, more...), w.heard(); mail != "" || len(heard) > 0 {
		w.t.Errorf("%s the hook hears %v, and cron mails:\n%s", when, heard, mail)
	}
}

// heard returns, by table, each event since the last call with the reasons that it is about.
func (w *warehouse) heard() map[string][]string {
	w.t.Helper()
	posted, events := w.hook.Posted(), map[string][]string{}
	for line := range strings.Lines(posted[w.posted:]) {
		var body struct {
			Event, Text string
			Tables      []struct {
				Table   string
				Started []struct{ Reason string } `json:"problems_started"`
				Ended   []struct{ Reason string } `json:"problems_ended"`
			}
		}
		must(w.t, json.Unmarshal([]byte(line), &body))
		w.t.Log(body.Text)
		for _, table := range body.Tables {
			name, event := strings.TrimPrefix(table.Table, w.db+"."), body.Event
			for _, problem := range slices.Concat(table.Started, table.Ended) {
				event += " " + problem.Reason
			}
			events[name] = append(events[name], event)
		}
	}
	w.posted = len(posted)
	return events
}

func (w *warehouse) date(daysAgo int) string {
	return w.now.AddDate(0, 0, -daysAgo).Format(time.DateOnly)
}

func (w *warehouse) day(daysAgo int) string { return "dt=" + w.date(daysAgo) }

func (w *warehouse) hour(ago time.Duration) string {
	return w.now.Add(-ago).Format("dt=2006-01-02/hour=15")
}

// site is one table of a warehouse. Paths are relative to its root.
type site struct {
	*warehouse
	table testcluster.Table
}

// create takes keys of the type string, unless they give one.
func (w *warehouse) create(name, keys string, properties map[string]string) site {
	table := testcluster.Table{DB: w.db, Name: name, Properties: properties}
	for key := range strings.SplitSeq(keys, ",") {
		if !strings.Contains(key, " ") {
			key += " string"
		}
		table.Keys = append(table.Keys, key)
	}
	return site{w, w.CreateTable(w.t, table)}
}

func (s site) at(path string) string { return s.table.Location + "/" + path }

// write gives each file one row with the id, or none if it is a marker. It and its directory are of that age.
func (s site) write(id int, age time.Duration, files ...string) {
	var writes errgroup.Group
	writes.SetLimit(8)
	for _, file := range files {
		writes.Go(func() error {
			var row []byte
			if path.Base(file) != "_SUCCESS" {
				row = fmt.Appendln(nil, id)
			}
			s.WriteFile(s.t, s.at(file), row, time.Now().Add(-age))
			return nil
		})
	}
	_ = writes.Wait()
	for _, file := range files {
		s.SetModTime(s.t, s.at(path.Dir(file)), time.Now().Add(-age))
	}
}

// quiet is an age at which the manual's settings take a directory for finished.
const quiet = 2 * time.Hour

// land writes a row into each directory.
func (s site) land(id int, directories ...string) { s.write(id, quiet, within(directories, "rows")...) }

func within(directories []string, name string) (files []string) {
	for _, directory := range directories {
		files = append(files, directory+"/"+name)
	}
	return files
}

// register adds each partition at its usual place, as its writer would.
func (s site) register(names ...string) {
	var partitions []testcluster.Partition
	for _, name := range names {
		partitions = append(partitions, testcluster.Partition{Values: valuesOf(name), Location: s.at(name)})
	}
	s.AddPartitions(s.t, s.table, partitions)
}

func valuesOf(name string) (values []string) {
	for part := range strings.SplitSeq(name, "/") {
		_, value, _ := strings.Cut(part, "=")
		values = append(values, value)
	}
	return values
}

func (s site) deliver(id int, names ...string) {
	s.land(id, names...)
	s.register(names...)
}

func (s site) move(from, to string) {
	s.rename(s.t, s.at(from), s.at(to))
	s.SetModTime(s.t, s.at(path.Dir(to)), time.Now().Add(-quiet))
}

func (s site) remove(path string) { s.Remove(s.t, s.at(path)) }

// reads checks the distinct ids of a full scan with how often each comes, or the words of its failure.
func (s site) reads(want string) {
	s.t.Helper()
	got := s.rows(s.t, "SELECT id, count(*) FROM "+s.table.String()+" GROUP BY id")
	if words, fails := strings.CutPrefix(want, "error: "); got != want && (!fails || !strings.Contains(got, words)) {
		s.t.Errorf("%s reads %.300q from %s, want %q", s.name, got, s.table.Name, want)
	}
}
