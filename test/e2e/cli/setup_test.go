// Package cli_test runs one-shot commands against the real cluster.
package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// scene is a database of the test's own.
type scene struct {
	*testcluster.Cluster
	t  *testing.T
	db string
}

func newScene(t *testing.T) scene {
	t.Parallel()
	c := testcluster.Shared(t)
	return scene{c, t, c.Database(t)}
}

// table has the key dt, and a finished directory for each value.
func (s scene) table(name string, values ...string) testcluster.Table {
	table := s.CreateTable(s.t, testcluster.Table{DB: s.db, Name: name, Keys: []string{"dt string"}})
	for _, value := range values {
		s.WriteFile(s.t, table.Location+"/dt="+value+"/_SUCCESS", nil, time.Time{})
	}
	return table
}

// run spells the scene's database as DB, in the arguments and in what it returns.
func (s scene) run(exit int, line string) testcluster.Result {
	s.t.Helper()
	result := s.Run(s.t, strings.Fields(strings.ReplaceAll(line, "DB", s.db))...)
	if result.Exit != exit {
		s.t.Errorf("reconcile %s: want exit %d, got %s", line, exit, result)
	}
	result.Stdout, result.Stderr = strings.ReplaceAll(result.Stdout, s.db, "DB"), strings.ReplaceAll(result.Stderr, s.db, "DB")
	return result
}

func (s scene) file(name, text string) string {
	path := filepath.Join(s.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "DB", s.db)), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s scene) wantPartitions(table testcluster.Table, want string) {
	s.t.Helper()
	if got := strings.Join(s.PartitionNames(s.t, table), " "); got != want {
		s.t.Errorf("%s has partitions %q, want %q", table.Name, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func decode(t *testing.T, result testcluster.Result) (document report.Document) {
	t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &document); err != nil || strings.Count(result.Stdout, "\n") != 1 {
		t.Fatalf("stdout is not one line of JSON (%v): %s", err, result)
	}
	return document
}
