package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

// change gives fix, apply and undo their runner, journal and hooks.
func (a *app) change(ctx context.Context, config *settings.Config, work func(runner.Runner, records) error) error {
	return a.withRecords(ctx, config, func(shared *connect.Shared, records records) error {
		return work(runner.Runner{Connect: shared.Open, Log: newLog(a.stderr, config.Process), Stop: a.stop}, records)
	})
}

// readReports heeds a signal even while it waits for a pipe or a keyboard.
func (a *app) readReports(names []string, stdin io.Reader) ([]saved.Report, error) {
	var all []saved.Report
	done := make(chan error, 1)
	go func() {
		for _, name := range names {
			reports, err := readFile(name, stdin)
			if err != nil {
				done <- err
				return
			}
			all = append(all, reports...)
		}
		done <- nil
	}()
	select {
	case err := <-done:
		return all, err
	case <-a.stop:
		return nil, errors.New("interrupted while reading the report")
	}
}

func readFile(name string, stdin io.Reader) ([]saved.Report, error) {
	if name == "-" {
		return saved.Read(stdin, "stdin")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the report: %w", err)
	}
	defer file.Close()
	return saved.Read(file, name)
}
