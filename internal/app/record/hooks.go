package record

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hivereconcile/hive-reconcile/internal/app/notify"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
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
func (k *Keeper) Tell(run Run) {
	k.tellAllChanges(run.Job, run.Outcomes, Changes(run.Outcomes))
	for i, target := range hooksOf(run.Job)[onFailure] {
		claim, outcomes := run.take(run.Told.Listener(state.Never, onFailure, string(target)), true)
		k.tellProblems(run.Job, i, claim, outcomes)
	}
}

// TellCommand is Tell for fix, apply, undo and hold. They do not look for problems, so they tell just their own failures.
func (k *Keeper) TellCommand(job settings.Job, outcomes []runner.Outcome, changes Report) {
	k.tellAllChanges(job, outcomes, changes)
	alert := report.Alert{Event: report.EventFailure}
	for _, o := range outcomes {
		if o.Troubled() && !o.Interrupted() {
			alert.Add(o, state.News{Table: o.Table, Started: []state.Problem{report.FailureOf(o)}})
		}
	}
	if len(alert.News) == 0 {
		return
	}
	for i := range hooksOf(job)[onFailure] {
		k.send(job, onFailure, i, alert.Event, alert.Summary(), alert.Document(), func(error) {})
	}
}

// tellProblems sends one target a message for each event, and closes the claim after the last.
func (k *Keeper) tellProblems(job settings.Job, target int, claim *state.Claim, outcomes map[string]runner.Outcome) {
	alerts := report.Alerts(claim.News(), outcomes)
	var mu sync.Mutex
	var delivered []state.News
	left := len(alerts)
	for _, alert := range alerts {
		k.send(job, onFailure, target, alert.Event, alert.Summary(), alert.Document(), func(err error) {
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				delivered = append(delivered, alert.News...)
			}
			if left--; left == 0 {
				claim.Close(delivered)
			}
		})
	}
}

func (k *Keeper) tellAllChanges(job settings.Job, outcomes []runner.Outcome, changes Report) {
	for _, earlier := range recoveredFor(outcomes, state.Hooks) {
		one := []runner.Outcome{earlier}
		k.tellChanges(job, one, report.NewDocument(one, false))
	}
	k.tellChanges(job, outcomes, changes)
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
	done := func(err error) {
		if errors.Is(err, notify.ErrEnding) {
			cutShort.Store(true)
		}
		if ended.Add(1) == int64(targets) {
			owed.close(!cutShort.Load())
		}
	}
	for i := range targets {
		k.send(job, onChange, i, "change", changes.Summary(), changes, done)
	}
}

// send calls ended once. A target goes by its place in the hook's list, since its name can be a secret.
func (k *Keeper) send(job settings.Job, hook string, target int, event, text string, document any, ended func(error)) {
	done := func(err error) {
		defer ended(err)
		if err == nil {
			return
		}
		k.metrics.Undelivered(job.Name, hook, 1)
		why := settings.HideURLs(settings.Redact(err.Error()))
		k.log().Warn("hook failed", "job", job.Name, "hook", hook, "target", target+1, "error", why)
	}
	body, err := hookBody(event, text, document)
	if err != nil {
		done(err)
		return
	}
	k.sender.Send(notify.Message{Target: notify.Target(hooksOf(job)[hook][target]), Body: body, Done: done})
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
