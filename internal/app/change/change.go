// Package change has the commands fix, apply and undo. Each is a source of steps for the core's applier,
// which takes the same second look at all of them.
package change

import (
	"context"
	"io"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/record"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Command is fix, apply or undo, ready to run.
type Command interface {
	// Run works through the command's tables, one job after another.
	Run(ctx context.Context, r runner.Runner) []runner.Outcome
	// Record is what the journal and the hooks get of some outcomes.
	Record(outcomes []runner.Outcome) record.Report
	JSON(out io.Writer, outcomes []runner.Outcome) error
	// Text leaves the errors that ended a table to stderr.
	Text(out io.Writer, style terminal.Style, outcomes []runner.Outcome) error
}

// Jobs returns the names that the reports give the jobs of their tables. No globs means every table.
func Jobs(reports []saved.Report, globs []string) (names []string) {
	for _, r := range reports {
		for _, table := range r.Tables {
			if matches(globs, table.Table) && !slices.Contains(names, table.Job) {
				names = append(names, table.Job)
			}
		}
	}
	return names
}

// task is the work on one table that a report names.
type task struct {
	job   settings.Job
	table string
	work  work
}

type work func(ctx context.Context, servers connect.Servers, options reconcile.Options) (reconcile.Result, error)

// runTasks runs each task through its job's servers, and returns the outcomes in the order of the tasks.
// Two tasks for one table never run at once.
func runTasks(ctx context.Context, r runner.Runner, tasks []task) []runner.Outcome {
	outcomes := make([]runner.Outcome, 0, len(tasks))
	for len(tasks) > 0 {
		var tables []string
		byTable := map[string]task{}
		for _, t := range tasks {
			if _, again := byTable[t.table]; again || t.job.Name != tasks[0].job.Name {
				break
			}
			tables, byTable[t.table] = append(tables, t.table), t
		}
		r.Work = func(ctx context.Context, servers connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
			return byTable[table].work(ctx, servers, options)
		}
		outcomes = append(outcomes, r.RunTables(ctx, tasks[0].job, tables).Outcomes...)
		tasks = tasks[len(tables):]
	}
	return outcomes
}

func partitions(n int) string { return terminal.Count(n, "partition", "partitions") }
