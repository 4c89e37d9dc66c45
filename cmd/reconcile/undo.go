package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hivereconcile/hive-reconcile/internal/app/change"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

func newUndoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo REPORT...",
		Short: "Take back what a run added or dropped, or what fix changed",
		Long: "Take back the adds and fixes of reports, unless a location has changed since,\n" +
			"and restore the partitions that they dropped, if the directory is there again.\n" +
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
	a.bindReports(cmd, settings.ForUndo, func(reports []saved.Report, config *settings.Config, globs, _ []string) (change.Command, error) {
		return change.NewUndo(reports, config, globs)
	})
	return cmd
}
