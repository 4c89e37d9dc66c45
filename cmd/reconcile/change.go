package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hivereconcile/hive-reconcile/internal/app/change"
	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
)

// change runs fix, apply or undo, keeps the journal, tells each job's hooks, and prints the report.
func (a *app) change(ctx context.Context, config *settings.Config, command change.Command) error {
	return a.withRecords(ctx, config, func(shared *connect.Shared, records records) error {
		outcomes := command.Run(ctx, a.newRunner(config, shared.Open, newLog(a.stderr, config.Process)))
		var jobs []string
		for _, job := range config.Jobs {
			own := slices.DeleteFunc(slices.Clone(outcomes), func(o runner.Outcome) bool { return o.Job != job.Name })
			records.TellCommand(job, own, command.Record(own))
			jobs = append(jobs, job.Name)
		}
		records.Write(command.Record(outcomes), outcomes, jobs...)
		if err := a.printChanges(config, command, outcomes); err != nil {
			return fmt.Errorf("cannot write the report: %w", err)
		}
		return exitWith(runner.ExitCode(outcomes, false))
	})
}

func (a *app) printChanges(config *settings.Config, command change.Command, outcomes []runner.Outcome) error {
	if fix, is := command.(change.Fix); is && config.Output == settings.FormatSQL {
		a.complain(config, append(fix.BeyondSQL(outcomes), report.Troubles(outcomes)...))
		return fix.SQL(a.stdout, outcomes)
	}
	if config.Output == settings.FormatJSON {
		a.complain(config, report.Troubles(outcomes))
		return command.JSON(a.stdout, outcomes)
	}
	defer a.complain(config, report.Failures(outcomes))
	return command.Text(a.stdout, terminal.Detect(a.stdout), outcomes)
}

// commandFor makes apply or undo from the reports that were read. globs are those of --table.
type commandFor func(reports []saved.Report, config *settings.Config, globs, args []string) (change.Command, error)

// bindReports gives apply or undo its flags, and runs it with the jobs that its reports name.
func (a *app) bindReports(cmd *cobra.Command, use settings.Use, newCommand commandFor) {
	load := bindForReports(cmd, use)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		given, err := load(nil)
		if err != nil {
			return err
		}
		reports, err := a.readReports(args, cmd.InOrStdin())
		if err != nil {
			return usageError(err)
		}
		globs := given.Jobs[0].Tables
		config, err := load(change.Jobs(reports, globs))
		if err != nil {
			return err
		}
		// A report chooses its job's servers and hooks. What may be done on them is for the command line to say.
		for i, job := range config.Jobs {
			config.Jobs[i].Options = given.Jobs[0].Options
			config.Jobs[i].Options.BatchSize = job.Options.BatchSize
		}
		command, err := newCommand(reports, config, globs, args)
		if err != nil {
			return usageError(err)
		}
		return a.change(cmd.Context(), config, command)
	}
}

// readReports stops at a signal even while it waits for a pipe or a keyboard.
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
