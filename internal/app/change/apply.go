package change

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/record"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/domain/calendar"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/shell"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Apply takes those steps of a saved plan that the rules still call for.
// A plan only ever narrows: what is changed, and where, is what the rules find today.
type Apply struct {
	dryRun bool
	// planned has the plan's table for each task.
	planned []report.Table
	tasks   []task
}

// NewApply refuses a plan that is bolder than the settings of the one who applies it.
func NewApply(reports []saved.Report, config *settings.Config) (*Apply, error) {
	if err := saved.NeedRun(reports); err != nil {
		return nil, err
	}
	if n := saved.Count(reports); n > 1 {
		return nil, fmt.Errorf("it holds %d reports, and a plan is one: pick it out", n)
	}
	a := &Apply{dryRun: config.DryRun(), planned: reports[0].Tables}
	for _, planned := range a.planned {
		job := config.JobFor(planned.Job)
		options, err := optionsOf(planned, job.Options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; nothing was changed", planned.Table, err)
		}
		options.Since = sinceAsPlanned(options.Since, reports[0].Started)
		a.tasks = append(a.tasks, task{job, planned.Table, applyTo(planned, options)})
	}
	return a, nil
}

func applyTo(planned report.Table, options reconcile.Options) work {
	return func(ctx context.Context, servers connect.Servers, given reconcile.Options) (reconcile.Result, error) {
		options.Only, options.Stop, options.Command = &planned.Result, given.Stop, given.Command
		options.OnEvent, options.OnApply = given.OnEvent, given.OnApply
		if len(planned.Edited) > 0 {
			return reconcile.Fix(ctx, servers.Catalog, servers.Storage, planned.Table, options)
		}
		return reconcile.Run(ctx, servers.Catalog, servers.Storage, planned.Table, options)
	}
}

// sinceAsPlanned counts a length of time back from when the plan was made, so that its oldest directories stay in scope.
// The other settings that count back only take in more as time passes.
func sinceAsPlanned(since string, started time.Time) string {
	length, err := duration.Parse(since)
	if err != nil || started.IsZero() || started.After(time.Now()) {
		return since
	}
	// The table may state no zone. Only the plan's changes are made, so a window that is too wide does no harm.
	return calendar.Zone{}.OpenEarly(started.Add(-length), started).UTC().Format(time.RFC3339)
}

func optionsOf(planned report.Table, own reconcile.Options) (reconcile.Options, error) {
	options, err := planned.Settings.Options()
	if err != nil {
		return options, err
	}
	if flags := bolder(planned.Result, options, own); len(flags) > 0 {
		return options, fmt.Errorf(
			"the plan was made with %s, which only you can allow: if you agree, give apply the same", strings.Join(flags, " "))
	}
	options.DryRun, options.BatchSize, options.Root, options.MaxFix = own.DryRun, own.BatchSize, own.Root, own.MaxFix
	if options.From != "" {
		options.From = own.From
	}
	options.DropDangling = options.DropDangling && own.DropDangling
	options.MaxDrop = new(min(valueOr(options.MaxDrop, reconcile.DefaultMaxDrop), valueOr(own.MaxDrop, reconcile.DefaultMaxDrop)))
	if own.MaxAdd != nil {
		options.MaxAdd = new(min(valueOr(options.MaxAdd, *own.MaxAdd), *own.MaxAdd))
	}
	return options, nil
}

// bolder names the plan's settings that would drop, leave a location that exists, or ignore a writer whom no reviewer could have seen.
func bolder(planned reconcile.Result, plan, own reconcile.Options) (flags []string) {
	if plan.DropDangling && !own.DropDangling && len(planned.Dropped) > 0 {
		flags = append(flags, "--drop-dangling")
	}
	if plan.From != "" && own.From == "" && len(planned.Edited) > 0 {
		flags = append(flags, "--from "+shell.Quote(plan.From))
	}
	if own.Force {
		return flags
	}
	if plan.Force {
		flags = append(flags, "--force")
	} else if plan.Grace != nil && *plan.Grace < min(reconcile.DefaultGrace, valueOr(own.Grace, reconcile.DefaultGrace)) {
		flags = append(flags, "--grace "+duration.Format(*plan.Grace))
	}
	return flags
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// Run implements Command. The findings of its outcomes are the changes that were left.
func (a *Apply) Run(ctx context.Context, r runner.Runner) []runner.Outcome {
	outcomes := runTasks(ctx, r, a.tasks)
	for i := range outcomes {
		outcomes[i].Settings = a.planned[i].Settings
	}
	return outcomes
}

// Record implements Command.
func (*Apply) Record(outcomes []runner.Outcome) record.Report { return record.Changes(outcomes) }

// JSON writes a report that undo takes.
func (a *Apply) JSON(out io.Writer, outcomes []runner.Outcome) error {
	return report.JSON(out, outcomes, a.dryRun)
}

// Text says what was made and what was left.
func (a *Apply) Text(out io.Writer, style terminal.Style, outcomes []runner.Outcome) error {
	made, planned := 0, 0
	for i, o := range outcomes {
		made, planned = made+o.Changes(), planned+a.planned[i].Changes()
	}
	share := fmt.Sprintf("%s of the plan's %s, and no others.", terminal.Number(made), terminal.Count(planned, "change", "changes"))
	closing := "Made " + share
	if planned == 0 {
		closing = "The plan has no changes."
	} else if a.dryRun {
		closing = "Would make " + share
	}
	return report.Account{
		Style: style, Remarks: writeSettings, Closing: func(page *terminal.Page) { page.Paragraph(0, closing) },
	}.Write(out, outcomes)
}

func writeSettings(page *terminal.Page, o runner.Outcome) {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(o.Settings)) {
		all = append(all, name+": "+strings.Join(o.Settings[name].Values, ", "))
	}
	if len(all) > 0 {
		page.Text(2, terminal.Dim, "Planned with "+strings.Join(all, "; "))
	}
}
