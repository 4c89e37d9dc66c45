package memory_test

import (
	"fmt"
	"os"
	"regexp"
	"syscall"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
)

// withAProblem has a registered day whose directory is gone.
func withAProblem(t *testing.T) scene {
	s := newScene(t, nil)
	s.write(longAgo, week...)
	s.register(week...)
	s.Remove(t, s.dir(gone))
	return s
}

func eventsIn(posted string) (events []string) {
	for _, match := range regexp.MustCompile(`(?m)^\{"event":"(\w+)"`).FindAllStringSubmatch(posted, -1) {
		events = append(events, match[1])
	}
	return events
}

func TestAKillBeforeTheHookHasAProblemOnlyDelaysIt(t *testing.T) {
	s := withAProblem(t)
	hook := watch.Program(t, t.TempDir(), "hook", `#!/bin/sh
if mkdir "$0.called"; then kill -9 $PPID; else cat >> "$0.got"; fi
`)
	if killed := s.Run(t, "--table", s.table.String(), "--on-failure", hook); killed.Exit != -1 {
		t.Fatalf("the run was not killed: %s", killed)
	}
	s.run("--on-failure", hook)
	s.run("--on-failure", hook)
	posted, err := os.ReadFile(hook + ".got")
	must(t, err)
	same(t, "events", eventsIn(string(posted)), []string{"failure"})
}

func TestCronAndTheDaemonTellAHookOnce(t *testing.T) {
	s, hook := withAProblem(t), watch.NewWebhook(t)
	settings := s.file(fmt.Sprintf("table: %s\non-failure: %s\njobs: [{name: all, schedule: '@every 1s'}]", s.table, hook.URL))
	daemon := watch.Start(t, s.Env(), "daemon", "--config", settings)
	var runs []*watch.Process
	for range 4 {
		runs = append(runs, watch.Start(t, s.Env(), "--config", settings, "--job", "all", "--quiet"))
	}
	mails := 0
	for _, run := range runs {
		if run.Wait().Stdout != "" {
			mails++
		}
	}
	if mails != 1 {
		t.Errorf("%d of the runs printed the problem", mails)
	}
	daemon.UntilLogged("reason=dangling")

	s.write(longAgo, gone)
	daemon.UntilLogged("problem ended")
	daemon.Signal(syscall.SIGTERM)
	daemon.Wait()
	s.run("--config", settings)
	same(t, "events", eventsIn(hook.Posted()), []string{"failure", "recovery"})
}
