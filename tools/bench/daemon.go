package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const (
	asOneJob   = "one job"
	asManyJobs = "a job a table"

	daemonTurns = 2
	turnEvery   = 20 * time.Second
)

var countedRuns = regexp.MustCompile(`(?m)^reconcile_runs_total\{.*\} (\d+)$`)

// daemon is our binary as a daemon with a metrics file. Its time is the CPU time of a turn, with a share of the start.
type daemon struct {
	product
	manyJobs bool
}

func (d daemon) repair(ctx context.Context, j job) (s sample, err error) {
	dir, err := os.MkdirTemp("", "reconcile-bench-")
	if err != nil {
		return s, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	settings, metrics := filepath.Join(dir, "reconcile.yaml"), filepath.Join(dir, "reconcile.prom")
	if err := os.WriteFile(settings, []byte(d.settings(j)), 0o644); err != nil {
		return s, err
	}
	var log strings.Builder
	cmd := exec.CommandContext(ctx, d.path, "daemon", "--config", settings, "--metrics-file", metrics)
	cmd.Env, cmd.Stderr = d.environment(), &log
	if err := cmd.Start(); err != nil {
		return s, err
	}
	// A schedule counts from the whole second before the start.
	time.Sleep((daemonTurns+1)*turnEvery - 1500*time.Millisecond)
	s.memory = peakMemory(cmd.Process.Pid)
	_ = cmd.Process.Signal(syscall.SIGTERM) // Wait tells of a process that has ended
	if err := cmd.Wait(); err != nil {
		return s, fmt.Errorf("the daemon: %w\n%s", err, &log)
	}
	// On a slow machine the last turn is cut short, so the runs are counted.
	runs, err := countRuns(metrics)
	if err != nil {
		return s, err
	}
	total := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	s.cpu = total / time.Duration(runs) * time.Duration(len(j.tables))
	s.elapsed = s.cpu
	return s, nil
}

func (d daemon) settings(j job) string {
	text := fmt.Sprintf("schedule: '@every %s'\njobs:\n", turnEvery)
	if !d.manyJobs {
		return text + "  - {name: all, table: " + j.pattern() + "}\n"
	}
	for _, t := range j.tables {
		text += fmt.Sprintf("  - {name: %s, table: %s}\n", t.name, t)
	}
	return text
}

func countRuns(metricsFile string) (runs int, err error) {
	text, err := os.ReadFile(metricsFile)
	for _, match := range countedRuns.FindAllSubmatch(text, -1) {
		var n int
		_, _ = fmt.Sscan(string(match[1]), &n) // it is all digits
		runs += n
	}
	if err == nil && runs == 0 {
		return 0, errors.New("the daemon finished no run")
	}
	return runs, err
}
