package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/undo"
)

func newUndoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo REPORT...",
		Short: "Take back what a run added, or what fix changed",
		Long: "Take back the adds and fixes of reports, unless a location has changed since.\n" +
			"REPORT is the saved output of --output json, a log of several, or - for stdin.\n" +
			"No file is deleted, also on a managed table.",
		Example: `  reconcile --table db.t --output json > report.json
  reconcile undo report.json --dry-run        see what would go
  reconcile undo report.json --hold           and keep it from coming back
  reconcile undo reports/*0829T* -t db.t      one table's changes of one day
  tail -n 1 runs.log | reconcile undo -       only the last run of a log`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a report: a file saved from `reconcile --output json`, or - for stdin")
			}
			return nil
		},
	}
	bindRun(cmd, settings.ForUndo, func(config *settings.Config, args []string) error {
		reports, err := a.readReports(args, cmd.InOrStdin())
		if err == nil {
			err = saved.NeedRun(reports)
		}
		if err != nil {
			return usageError(err)
		}
		job := config.Jobs[0]
		history := undo.Sum(reports, job.Tables)
		history.Hold = config.Hold
		job.Tables, job.Exclude, job.Shard, job.TableTimeout = history.Tables(), nil, settings.Shard{}, 0
		return a.change(cmd.Context(), config, func(r runner.Runner, records records) error {
			r.Work = history.Undo
			result := &undo.Report{History: history, DryRun: job.Options.DryRun, Outcomes: r.Run(cmd.Context(), job).Outcomes}
			records.Keep(job, result.Outcomes, result)
			return a.showOutcomes(config, result, result.Outcomes)
		})
	})
	return cmd
}
