package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/test/acceptance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestCases(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "RECONCILE_") {
			t.Setenv(name, "")
		}
	}
	files, tables := newCaseFiles(), newCaseTables()
	servers := connect.Servers{Catalog: tables.catalog, Storage: files.storage, Close: func() error { return nil }}
	open := func(settings.Connection) (connect.Servers, error) { return servers, nil }
	acceptance.Run(t, nil, acceptance.Route{
		Files: files, Tables: tables, Rehearse: true,
		Args:    []string{"--conf-dir", t.TempDir()},
		Execute: func(t *testing.T, args []string) testcluster.Result { return executeOn(t.Context(), open, args) },
		Serial:  true, // the commands set a global of cobra's
	})
}

// executeOn runs a command line on the given adapters. It watches no signal, so it can run under synctest.
func executeOn(ctx context.Context, open func(settings.Connection) (connect.Servers, error), args []string) testcluster.Result {
	var stdout, stderr strings.Builder
	a := &app{
		stdout: &stdout, stderr: newQueuedWriter(&stderr), signals: &signals{},
		connect: open,
	}
	defer close(a.stderr.lines)
	exit := a.execute(ctx, args)
	return testcluster.Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: exit}
}
