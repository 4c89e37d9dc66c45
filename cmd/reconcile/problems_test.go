package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const (
	withHook = " --on-failure http://hook.invalid/"
	cronLine = "--table db.t --quiet" + withHook
)

// onCall is a stage whose table has the sound partition k=a, and k=b with no directory.
type onCall struct {
	*stage
	hook *runnertest.Webhook
}

func withAProblem(t *testing.T, test func(s onCall)) {
	onStage(t, "k string", func(s *stage) {
		s.write("k=a/f")
		s.register("k=a", "k=b")
		test(onCall{s, runnertest.NewWebhook(s.t)})
	})
}

func (s onCall) execute(line string) testcluster.Result {
	time.Sleep(time.Second)
	servers := connect.Servers{Catalog: s.Servers, Storage: stagedStorage{s.Storage, s.stage}, Close: func() error { return nil }}
	args := append(strings.Fields(line), "--conf-dir", s.t.TempDir(), "--state-dir", s.stateDir)
	return executeOn(s.ctx, func(settings.Connection) (connect.Servers, error) { return servers, nil }, args)
}

// tells checks that a run prints these words, or for "" nothing, and what the hook hears of it.
func (s onCall) tells(line, words string, reports ...string) {
	s.t.Helper()
	result := s.execute(line)
	if printed := result.Stdout + result.Stderr; !strings.Contains(printed, words) || words == "" && printed != "" {
		s.t.Errorf("reconcile %s: want %q, got %s", line, words, result)
	}
	s.hook.Want(reports...)
}

func (s onCall) settingsFile(text string) string {
	path := filepath.Join(s.stateDir, "settings.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return "--config " + path
}

func (s onCall) toldFiles() map[string]fs.FileInfo {
	paths, _ := filepath.Glob(filepath.Join(s.stateDir, "told", "*.*"))
	files := map[string]fs.FileInfo{}
	for _, path := range paths {
		files[path], _ = os.Stat(path)
	}
	return files
}

func TestAProblemIsPrintedWhenItStartsAndThenDaily(t *testing.T) {
	for _, output := range []string{"text", "json"} {
		withAProblem(t, func(s onCall) {
			line := cronLine + " --output " + output
			s.tells(line, "dangling", "failure: db.t +dangling")
			before := s.toldFiles()
			time.Sleep(23 * time.Hour)
			s.tells(line, "")
			for path, file := range s.toldFiles() {
				s.same("whether a silent run leaves "+path, os.SameFile(file, before[path]), true)
			}
			time.Sleep(time.Hour)
			s.tells(line, "dangling")
			s.tells(line, "")

			s.register("k=c")
			s.tells(line, "k=c", "failure: db.t +dangling")
			s.write("k=b/f")
			s.tells(line, "", "improvement: db.t -dangling:ok")
			s.write("k=c/f")
			s.tells(line, "", "recovery: db.t -dangling:ok")
			s.tells(line, "")
			s.Storage.Remove(at("k=c"))
			s.tells(line, "k=c", "failure: db.t +dangling")
		})
	}
}

func TestADryRunPrintsAProblemEachTimeAndUsesNothingUp(t *testing.T) {
	withAProblem(t, func(s onCall) {
		for _, flag := range []string{"--check", "--check", "--dry-run", "--output sql", "--output sql"} {
			s.tells(cronLine+" "+flag, "dangling")
		}
		kept, _ := os.ReadDir(s.stateDir)
		s.same("entries of the state directory", len(kept), 0)
		s.tells(cronLine, "dangling", "failure: db.t +dangling")
		s.tells(cronLine+" --check", "dangling")
	})
}

func TestAHealthyTableLeavesNoFile(t *testing.T) {
	withAProblem(t, func(s onCall) {
		s.write("k=b/f")
		s.tells(cronLine, "")
		s.same("files", len(s.toldFiles()), 0)
	})
}

func TestOtherRunsNeitherEndNorSwallowAJobsProblem(t *testing.T) {
	withAProblem(t, func(s onCall) {
		s.tells("--table db.t", "dangling")
		s.tells("--table db.t --quiet", "dangling")
		s.tells(cronLine+" --where k=b", "dangling", "failure: db.t +dangling")
		s.tells(cronLine, "dangling", "failure: db.t +dangling")

		s.CreateTable("db.other")
		for _, line := range []string{
			cronLine + " --where k=a", cronLine + " --expect k=a", "--table db.other" + withHook,
			"--table db.* --exclude db.t" + withHook, "--table db.* --shard 0/2" + withHook, "--table db.* --shard 1/2" + withHook,
			"fix --table db.t" + withHook, "hold --table db.t --partition k=a" + withHook,
		} {
			s.same("the exit code of "+line, s.execute(line).Exit, 0)
			s.tells(cronLine, "")
		}
		s.tells(cronLine+" --drop-dangling", "Dropped", "recovery: db.t -dangling:ok")
	})
}

func TestEachJobOfAFileHasItsOwnProblemsThroughAnEdit(t *testing.T) {
	withAProblem(t, func(s onCall) {
		const jobs = "table: db.*\njobs: [{name: some, table: db.t, where: k=a}, {name: all%s}]"
		s.CreateTable("db.other")
		s.execute("--table db.other")
		line := s.settingsFile(fmt.Sprintf(jobs, "")) + " --quiet" + withHook
		s.tells(line, "dangling", "failure: db.t +dangling")
		s.tells(line+" --job all --table db.other", "")
		s.tells(line+" --job all --table db.t", "")
		s.settingsFile(fmt.Sprintf(jobs, ", settle: 1m"))
		s.tells(line, "")
		s.settingsFile(fmt.Sprintf(jobs, ", exclude: db.t"))
		s.tells(line, "", "recovery: db.t -dangling:removed")
		s.tells(line, "")
	})
}

func TestARunThatFailsEndsNoProblem(t *testing.T) {
	for _, call := range []string{"names", "list"} {
		withAProblem(t, func(s onCall) {
			line, failing := "--table db.* --quiet"+withHook, map[string]string{"names": "db.t", "list": "db.*"}[call]
			s.tells(line, "dangling", "failure: db.t +dangling")
			var fault error
			s.Before = func(_ context.Context, name, _ string) error { return map[string]error{call: fault}[name] }
			fault = context.Canceled
			s.tells(line, "interrupted")
			fault = errors.New("down")
			s.tells(line, "down", "failure: "+failing+" +failed")
			s.tells(line, "down")
			fault = nil
			s.tells(line, "", map[string]string{"names": "improvement", "list": "recovery"}[call]+": "+failing+" -failed:ok")
		})
	}
}

func TestADirectoryThatCannotBeReadKeepsItsProblem(t *testing.T) {
	withAProblem(t, func(s onCall) {
		s.write("k=c/f", "k=c/deeper/f")
		s.tells(cronLine, "nested", "failure: db.t +dangling +nested")
		s.write("k=b/f")
		s.around = func(call string, items int, proceed func(int) error) error {
			if call == "read "+at("k=c") {
				return fs.ErrPermission
			}
			return proceed(items)
		}
		s.tells(cronLine, "unreadable", "failure: db.t +unreadable +failed -dangling:ok")
		s.around = nil
		s.tells(cronLine, "", "improvement: db.t -unreadable:ok -failed:ok")
	})
}

func TestAHookThatIsDownHearsLaterAndTheOtherOnce(t *testing.T) {
	withAProblem(t, func(s onCall) {
		line, up := cronLine+" --on-failure http://hook.invalid/second", s.hook.Answer
		down := func(path string) int {
			if path == "/second" {
				return http.StatusServiceUnavailable
			}
			return http.StatusOK
		}
		s.hook.Answer = down
		s.tells(line, "dangling", "failure: db.t +dangling")
		s.write("k=b/f")
		s.tells(line, "hook failed", "recovery: db.t -dangling:ok")
		s.hook.Answer = up
		s.tells(line, "", "failure: db.t +dangling")
		s.hook.Answer = down
		s.tells(line, "hook failed")
		s.hook.Answer = up
		s.tells(line, "", "recovery: db.t -dangling:ok")
		s.tells(line, "")
	})
}

func TestRunsThatOverlapTellOnce(t *testing.T) {
	withAProblem(t, func(s onCall) {
		release := make(chan struct{})
		s.hook.Answer = func(string) int {
			<-release
			return http.StatusOK
		}
		var first sync.WaitGroup
		first.Go(func() { s.execute(cronLine) })
		time.Sleep(time.Second)
		synctest.Wait()
		s.tells(cronLine, "")
		close(release)
		first.Wait()
		s.tells(cronLine, "", "failure: db.t +dangling")
	})
}

func TestADamagedFileIsSetAsideAndItsProblemsAreToldAgain(t *testing.T) {
	withAProblem(t, func(s onCall) {
		s.tells(cronLine, "dangling", "failure: db.t +dangling")
		for path := range s.toldFiles() {
			if err := os.Truncate(path, 20); err != nil {
				t.Fatal(err)
			}
		}
		s.tells(cronLine, "told again", "failure: db.t +dangling")
		s.tells(cronLine, "")
		s.same("files, with those set aside", len(s.toldFiles()), 4)
	})
}

func TestWithNoStateDirectoryEachRunTells(t *testing.T) {
	withAProblem(t, func(s onCall) {
		s.stateDir = filepath.Join(s.save(printed{}), "state")
		for range 2 {
			s.tells(cronLine, "dangling", "failure: db.t +dangling")
		}
	})
}

func TestACommandTellsEachOfItsFailures(t *testing.T) {
	withAProblem(t, func(s onCall) {
		for range 2 {
			s.tells("fix --table db.unknown"+withHook, "no such table", "failure: db.unknown +failed")
		}
		s.same("files", len(s.toldFiles()), 0)
	})
}
