package record

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/notify"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// hooksOf has none for a dry run.
func hooksOf(job settings.Job) map[string][]settings.Secret {
	hooks := map[string][]settings.Secret{onChange: job.OnChange, onFailure: job.OnFailure}
	maps.DeleteFunc(hooks, func(_ string, targets []settings.Secret) bool { return len(targets) == 0 || job.Options.DryRun })
	return hooks
}

func checkHooks(job settings.Job) error {
	for hook, targets := range hooksOf(job) {
		for _, target := range targets {
			err := notify.Target(target).Check()
			if err != nil && job.Name != settings.DefaultJob {
				return fmt.Errorf("job %s: %s: %w", job.Name, hook, err)
			}
			if err != nil {
				return fmt.Errorf("--%s: %w", hook, err)
			}
		}
	}
	return nil
}

// Tell hands one run of a job to its hooks. It does not wait for them.
func (k *Keeper) Tell(job settings.Job, outcomes []runner.Outcome, changes Report) {
	for _, earlier := range recoveredFor(outcomes, state.Hooks) {
		one := []runner.Outcome{earlier}
		k.tellChanges(job, one, report.NewDocument(one, false))
	}
	k.tellChanges(job, outcomes, changes)
	started, ended := k.track(job, outcomes)
	if len(started) > 0 {
		k.send(job, onFailure, "failure", report.FailureSummary(started), report.NewDocument(started, false), func(error) {})
	}
	if len(ended) > 0 {
		k.send(job, onFailure, "recovery", report.RecoverySummary(ended), report.NewDocument(ended, false), func(error) {})
	}
}

// tellChanges leaves to the next run a report that the end of the process keeps from some target.
func (k *Keeper) tellChanges(job settings.Job, outcomes []runner.Outcome, changes Report) {
	owed, targets := receiptsOf(outcomes, state.Hooks), len(hooksOf(job)[onChange])
	if !changes.Changed() || targets == 0 {
		owed.close(true)
		return
	}
	var ended atomic.Int64
	var cutShort atomic.Bool
	k.send(job, onChange, "change", changes.Summary(), changes, func(err error) {
		if errors.Is(err, notify.ErrEnding) {
			cutShort.Store(true)
		}
		if ended.Add(1) == int64(targets) {
			owed.close(!cutShort.Load())
		}
	})
}

// track picks the outcomes with which a table's failure starts or ends.
func (k *Keeper) track(job settings.Job, outcomes []runner.Outcome) (started, ended []runner.Outcome) {
	if hooksOf(job)[onFailure] == nil {
		return nil, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.failing[job.Name] == nil {
		k.failing[job.Name] = map[string]bool{}
	}
	failing := k.failing[job.Name]
	for _, o := range outcomes {
		switch {
		case o.Interrupted() || o.Troubled() == failing[o.Table]:
		case o.Troubled():
			failing[o.Table] = true
			started = append(started, o)
		default:
			delete(failing, o.Table)
			ended = append(ended, o)
		}
	}
	return started, ended
}

// Gone gives an outcome that ends the failure of each table that a job no
// longer has. A glob whose listing works again is one of those.
func (k *Keeper) Gone(job settings.Job, selection runner.Selection) (outcomes []runner.Outcome) {
	if selection.Incomplete {
		return nil
	}
	k.mu.Lock()
	gone := maps.Clone(k.failing[job.Name])
	k.mu.Unlock()
	for _, target := range selection.Targets {
		delete(gone, target.Name)
	}
	for _, table := range slices.Sorted(maps.Keys(gone)) {
		o := runner.NewOutcome(job, runner.Target{Name: table})
		o.Status, o.Started, o.Ended = reconcile.StatusOK, time.Now(), time.Now()
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// send calls ended once for each target.
func (k *Keeper) send(job settings.Job, hook, event, text string, document any, ended func(error)) {
	for i, target := range hooksOf(job)[hook] {
		// A target goes by its place in the list, since its name can be a secret.
		done := func(err error) {
			defer ended(err)
			if err == nil {
				return
			}
			k.metrics.Undelivered(job.Name, hook, 1)
			k.log().Warn("hook failed", "job", job.Name, "hook", hook, "target", i+1, "error", settings.HideURLs(settings.Redact(err.Error())))
		}
		body, err := hookBody(event, text, document)
		if err != nil {
			done(err)
			continue
		}
		k.sender.Send(notify.Message{Target: notify.Target(target), Body: body, Done: done})
	}
}

// hookBody puts two fields in front of the report's own.
func hookBody(event, text string, document any) ([]byte, error) {
	var head, rest bytes.Buffer
	if err := terminal.PrintJSON(&head, map[string]string{"event": event, "text": text}); err != nil {
		return nil, err
	}
	if err := terminal.PrintJSON(&rest, document); err != nil {
		return nil, err
	}
	return slices.Concat(bytes.TrimSuffix(head.Bytes(), []byte("}\n")), []byte(","), bytes.TrimPrefix(rest.Bytes(), []byte("{"))), nil
}
