package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/metrics"
	"github.com/hivereconcile/hive-reconcile/internal/app/record"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

// records are a one-shot command's journal and hooks.
type records struct {
	*record.Keeper
	// undelivered counts the reports that did not arrive.
	undelivered *metrics.Store
}

// withRecords checks the connections' settings, the hooks and the journal before the work can change anything.
func (a *app) withRecords(ctx context.Context, config *settings.Config, work func(*connect.Shared, records) error) error {
	shared := connect.Shared{Build: a.connect}
	defer shared.Close()
	if err := shared.Check(config.Jobs); err != nil {
		return usageError(err)
	}
	log, store := newLog(a.stderr, config.Process), new(metrics.Store)
	keeper := record.New(func() *slog.Logger { return log }, store)
	if err := keeper.Configure(config); err != nil {
		return usageError(err)
	}
	r := records{keeper, store}
	return a.closeRecords(ctx, config, r, work(&shared, r))
}

// closeRecords waits for the hooks, once the report is out. It returns how the
// command ends, which a journal that failed makes worse, and a hook never does.
func (a *app) closeRecords(ctx context.Context, config *settings.Config, r records, end error) error {
	r.Close(ctx, a.stop)
	if config.MetricsFile != "" {
		if err := metrics.AddToFile(config.MetricsFile, r.undelivered); err != nil {
			a.complain(config, []report.Note{{Level: slog.LevelWarn, Message: err.Error()}})
		}
	}
	exit, hasCode := errors.AsType[exitError](end)
	if r.LostReport() && (end == nil || hasCode) {
		return exitError{runner.Worsen(exit.code), exit.cause}
	}
	return end
}
