package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/metrics"
	"github.com/hivereconcile/hive-reconcile/internal/app/record"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/stop"
)

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Register the missing partitions, once",
		Long: "Register the Hive partitions that are on HDFS or S3 but not in the metastore.\n" +
			"It waits for writers to finish, and never deletes, moves or overwrites a file.",
		Example: `  reconcile --table db.t --dry-run         see what would change
  reconcile --table db.t                   repair the table
  reconcile --table 'logs.*' --since 3d    the last three days of many tables
  reconcile --config reconcile.yaml        every job in the file, once`,
		Args: noArguments,
	}
	bindRun(cmd, settings.ForRun, func(config *settings.Config, _ []string) error {
		return a.runOnce(cmd.Context(), config)
	})
	return cmd
}

func (a *app) runOnce(ctx context.Context, config *settings.Config) error {
	return a.withRecords(ctx, config, func(shared *connect.Shared, records records) error {
		return a.finishRun(config, a.runJobs(ctx, config, shared, records), records)
	})
}

func (a *app) newRunner(config *settings.Config, open func(settings.Connection) (connect.Servers, error), log *slog.Logger) runner.Runner {
	memory := state.Open(config.StateDir, func() *slog.Logger { return log })
	return runner.Runner{Connect: open, Log: log, Stop: a.stop, State: memory, ReportDir: config.ReportDir}
}

func (a *app) runJobs(ctx context.Context, config *settings.Config, shared *connect.Shared, records records) []runner.JobResult {
	progress := report.StartProgress(a.stderr, a.stderr.style, !config.Quiet, a.stop)
	defer progress.Close()
	r := a.newRunner(config, shared.Open, newLog(progress, config.Process))
	r.OnTargets, r.OnEvent, r.OnOutcome = progress.AddTables, progress.Event, progress.Finish
	if config.Output == settings.FormatSQL {
		r.Work = runner.PlanForSQL
	}
	stopping, cancel := stop.Context(ctx, a.stop)
	defer cancel()
	defer context.AfterFunc(stopping, func() { r.Log.Info("stopping after the batches in flight") })()
	var results []runner.JobResult
	for _, job := range config.Jobs {
		result := r.Run(ctx, job)
		result.Incomplete = result.Incomplete || job.Narrowed // its other tables keep their metrics
		records.Tell(job, result.Outcomes, record.Changes(result.Outcomes))
		results = append(results, result)
	}
	return results
}

// finishRun writes the files before the report, whose reader may never come.
func (a *app) finishRun(config *settings.Config, results []runner.JobResult, records records) error {
	var outcomes []runner.Outcome
	var jobs []string
	for _, result := range results {
		outcomes = append(outcomes, result.Outcomes...)
		jobs = append(jobs, result.Job)
	}
	records.Write(record.Changes(outcomes), outcomes, jobs...)
	code := runner.ExitCode(outcomes, config.Check)
	if config.MetricsFile != "" {
		if err := metrics.UpdateFile(config.MetricsFile, config.JobNames, results); err != nil {
			a.complain(config, []report.Note{{Level: slog.LevelError, Message: err.Error()}})
			code = runner.Worsen(code)
		}
	}
	if err := a.report(config, outcomes); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return exitWith(code)
}

// report puts last what is read first: the errors for a person, the result for a program.
func (a *app) report(config *settings.Config, outcomes []runner.Outcome) error {
	out := a.stdout
	if config.Quiet && !report.Noteworthy(outcomes) {
		out = io.Discard
	}
	switch config.Output {
	case settings.FormatJSON:
		a.complain(config, report.Troubles(outcomes))
		return report.JSON(out, outcomes, config.DryRun())
	case settings.FormatSQL:
		a.complain(config, report.Troubles(outcomes))
		if !config.Quiet {
			a.complain(config, report.BeyondSQL(outcomes))
		}
		return report.SQL(out, outcomes)
	default:
		defer a.complain(config, report.Failures(outcomes))
		return report.Text{Style: terminal.Detect(out), Quiet: config.Quiet}.Write(out, outcomes)
	}
}

// complain writes to stderr, which stays all JSON if the log is.
func (a *app) complain(config *settings.Config, notes []report.Note) {
	style, log := a.stderr.style(), newLog(a.stderr, config.Process)
	defer a.stderr.flush()
	for _, note := range notes {
		if config.LogFormat == settings.FormatJSON {
			log.Log(context.Background(), note.Level, note.Message, "tables", note.Tables)
		} else {
			fmt.Fprintln(a.stderr, note.Line(style))
		}
	}
}
