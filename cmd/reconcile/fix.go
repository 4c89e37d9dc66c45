package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hivereconcile/hive-reconcile/internal/app/fix"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

func newFixCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Mend partitions that are moved, registered twice or misspelled",
		Long: "Point moved partitions at their directories, remove the second name of a twin\n" +
			"that shares a location, and respell names that filters cannot find.\n" +
			"It keeps their parameters, and touches no file.",
		Example: `  reconcile fix --table db.t --dry-run                  see what would change
  reconcile fix --table db.t --output json > fix.json   keep a report for undo
  reconcile fix --table db.t --output sql               print the statements`,
		Args: noArguments,
	}
	bindRun(cmd, settings.ForFix, func(config *settings.Config, _ []string) error {
		return a.change(cmd.Context(), config, func(r runner.Runner, records records) error {
			result := fix.Report{DryRun: config.DryRun()}
			for _, job := range config.Jobs {
				r.Work = fix.Fixer{Max: job.MaxFix, Scripted: config.Output == settings.FormatSQL}.Work
				outcomes := r.Run(cmd.Context(), job).Outcomes
				records.Keep(job, outcomes, nil)
				result.Outcomes = append(result.Outcomes, outcomes...)
			}
			if config.Output == settings.FormatSQL {
				return a.showFixScript(config, result)
			}
			return a.showOutcomes(config, result, result.Outcomes)
		})
	})
	return cmd
}

func (a *app) showFixScript(config *settings.Config, result fix.Report) error {
	a.complain(config, append(result.BeyondSQL(), report.Troubles(result.Outcomes)...))
	if err := result.SQL(a.stdout); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return exitWith(runner.ExitCode(result.Outcomes, false))
}
