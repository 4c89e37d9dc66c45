// Package apply makes the changes of a saved report that the rules still allow, and no others.
// A plan only ever narrows: what is changed, and where, is what the rules find today.
package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/fix"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// The defaults of the options that a plan may not loosen on its own.
const (
	defaultGrace   = time.Hour
	defaultMaxDrop = 100
)

// Plan is a report whose settings the job allows.
type Plan struct {
	job settings.Job
	// rounds hold each table once. A table comes again if a second job planned for it.
	rounds []map[string]step
}

// step is one table's part of a plan.
type step struct {
	planned report.Table
	options reconcile.Options
}

// New refuses a plan that is bolder than the job of the one who applies it.
func New(reports []saved.Report, job settings.Job) (*Plan, error) {
	if err := saved.NeedRun(reports); err != nil {
		return nil, err
	}
	if len(reports) > 1 {
		return nil, fmt.Errorf("it holds %d reports, and a plan is one: pick it out", len(reports))
	}
	p := &Plan{job: job}
	turns := map[string]int{}
	for _, table := range reports[0].Tables {
		if saved.Changes(table) == 0 {
			continue
		}
		options, err := optionsOf(table, job.Options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; nothing was changed", table.Table, err)
		}
		turn := turns[table.Table]
		turns[table.Table]++
		if turn == len(p.rounds) {
			p.rounds = append(p.rounds, map[string]step{})
		}
		p.rounds[turn][table.Table] = step{table, options}
	}
	return p, nil
}

func optionsOf(planned report.Table, own reconcile.Options) (reconcile.Options, error) {
	options, err := planned.Settings.Options()
	if err != nil {
		return options, err
	}
	if flags := bolder(planned.Result, options, own); len(flags) > 0 {
		return options, fmt.Errorf("the plan was made with %s, which only you can allow: if you agree, give apply the same", strings.Join(flags, " "))
	}
	options.DryRun, options.BatchSize, options.Root = own.DryRun, own.BatchSize, own.Root
	options.DropDangling = options.DropDangling && own.DropDangling
	options.MaxDrop = new(min(valueOr(options.MaxDrop, defaultMaxDrop), valueOr(own.MaxDrop, defaultMaxDrop)))
	if own.MaxAdd != nil {
		options.MaxAdd = new(min(valueOr(options.MaxAdd, *own.MaxAdd), *own.MaxAdd))
	}
	return options, nil
}

// bolder names the plan's settings that would drop, or pass over a writer whom no reviewer could have seen.
func bolder(planned reconcile.Result, plan, own reconcile.Options) (flags []string) {
	if plan.DropDangling && !own.DropDangling && len(planned.Dropped) > 0 {
		flags = append(flags, "--drop-dangling")
	}
	if own.Force {
		return flags
	}
	if plan.Force {
		flags = append(flags, "--force")
	} else if plan.Grace != nil && *plan.Grace < min(defaultGrace, valueOr(own.Grace, defaultGrace)) {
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

// Run gives the runner the plan's tables in place of the job's.
func (p *Plan) Run(ctx context.Context, r runner.Runner) Report {
	result := Report{DryRun: p.job.Options.DryRun}
	for _, round := range p.rounds {
		job := p.job
		job.Tables, job.Exclude, job.Shard = slices.Sorted(maps.Keys(round)), nil, settings.Shard{}
		r.Work = func(ctx context.Context, servers connect.Servers, table string, given reconcile.Options) (reconcile.Result, error) {
			s := round[table]
			s.options.Stop, s.options.OnEvent = given.Stop, given.OnEvent
			return s.apply(ctx, servers, job.MaxFix)
		}
		for _, outcome := range r.Run(ctx, job).Outcomes {
			planned := round[outcome.Table].planned
			outcome.Settings = planned.Settings
			result.Outcomes = append(result.Outcomes, outcome)
			result.Planned += saved.Changes(planned)
		}
	}
	return result
}

// apply returns a result whose findings say what it left of the plan.
func (s step) apply(ctx context.Context, servers connect.Servers, maxFix int) (reconcile.Result, error) {
	result, err := s.change(ctx, servers, maxFix)
	// Whether all that was expected is there is no question for a part of a run.
	result.ExpectUnmet = false
	if err != nil || result.Status == reconcile.StatusRefused {
		result.Findings = []reconcile.Finding{}
		return result, err
	}
	result.Findings, err = s.explain(ctx, servers, result)
	return result, err
}

func (s step) change(ctx context.Context, servers connect.Servers, maxFix int) (reconcile.Result, error) {
	if len(s.planned.Edited) == 0 {
		s.options.Only = &s.planned.Result
		return reconcile.Run(ctx, servers.Catalog, servers.Storage, s.planned.Table, s.options)
	}
	planned := set(s.planned.Edited, editKey)
	fixer := fix.Fixer{Max: maxFix, Only: func(edit reconcile.Edit) bool { return planned[editKey(edit)] }}
	return fixer.Work(ctx, servers, s.planned.Table, s.options)
}
