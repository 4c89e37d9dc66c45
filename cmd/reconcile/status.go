package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/status"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

func newStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Draw a table, and say why anything is missing",
		Long: "Draw a table's partitions by day and hour, and say why anything is missing.\n" +
			"It judges as a run with the same settings would, and changes nothing.\n" +
			"With --check it exits 4 if a table has a problem.",
		Example: `  reconcile status --table db.t              the latest 14 days with data
  reconcile status --table db.t --days 60    further back
  reconcile status --table 'logs.*'          a line for each table, worst first
  reconcile status -t db.t --partition dt=2020-08-29/hour=13
  reconcile status -t 'logs.*' -o html > status.html`,
		Args: noArguments,
	}
	bindRun(cmd, settings.ForStatus, func(config *settings.Config, _ []string) error {
		if err := cmp.Or(checkPartition(config), connect.Check(config.Jobs)); err != nil {
			return usageError(err)
		}
		log := newLog(a.stderr, config.Process)
		pictures := status.Take(cmd.Context(), a.newRunner(config, connect.Open, log),
			status.Request{Jobs: config.Jobs, Days: config.Days, Partition: config.Partition, ReportDir: config.ReportDir, Now: time.Now()})
		if pictures.JournalError != nil {
			log.Warn("repairs are not shown", "error", pictures.JournalError)
		}
		if config.Output == settings.FormatHTML {
			return a.showOutcomes(config, asPage{pictures}, pictures.Outcomes)
		}
		return a.showOutcomes(config, pictures, pictures.Outcomes)
	})
	return cmd
}

func checkPartition(config *settings.Config) error {
	if config.Partition == "" {
		return nil
	}
	if slices.ContainsFunc(config.Jobs, func(job settings.Job) bool { return job.Options.Expect != "" }) {
		return errors.New("--partition and --expect both pick partitions: give one of them")
	}
	if partition.CheckExpect(config.Partition) != nil {
		return fmt.Errorf("--partition: %q is not a partition: write key=value, as in dt=2020-08-29/hour=13", config.Partition)
	}
	return nil
}

// asPage shows a person the page in place of the text.
type asPage struct{ *status.Report }

func (p asPage) Text(out io.Writer, _ terminal.Style) error { return p.HTML(out) }

// printable is the result of a command that is not a run.
type printable interface {
	Text(io.Writer, terminal.Style) error
	JSON(io.Writer) error
}

func (a *app) show(config *settings.Config, result printable) (err error) {
	if config.Output == settings.FormatJSON {
		err = result.JSON(a.stdout)
	} else {
		err = result.Text(a.stdout, terminal.Detect(a.stdout))
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}

// showOutcomes ends as a run does: with the errors last for a person, and the result last for a program.
func (a *app) showOutcomes(config *settings.Config, result printable, outcomes []runner.Outcome) error {
	if config.Output == settings.FormatJSON {
		a.complain(config, report.Troubles(outcomes))
	} else {
		defer a.complain(config, report.Failures(outcomes))
	}
	if err := a.show(config, result); err != nil {
		return err
	}
	return exitWith(runner.ExitCode(outcomes, config.Check))
}
