package runner

import (
	"context"
	"path/filepath"

	"github.com/hivereconcile/hive-reconcile/internal/app/state"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Recovered is what an earlier run of the table changed, and did not get to tell one recipient.
type Recovered struct {
	Outcome
	To state.Recipient
}

func (t *tableRun) recipients() map[state.Recipient]string {
	journal := t.ReportDir
	if journal != "" {
		journal, _ = filepath.Abs(journal) // the journal has been opened, so there is a working directory
	}
	return state.RecipientsOf(journal, t.job.OnChange)
}

// remember gives the run its memory, and the log of its steps.
func (t *tableRun) remember(ctx context.Context, options *reconcile.Options) *state.Table {
	if t.State == nil {
		return nil
	}
	memory := t.State.Table(t.servers.Addresses, t.target.Name, options.DryRun)
	options.Memory = memory
	// What a killed run made may be gone after this one.
	memory.Settle(nil, t.confirm(ctx))
	run := state.Run{Job: t.job.Name, Settings: t.job.RuleSettings(), Started: t.started, Undo: t.Undoes, Recipients: t.recipients()}
	if log := memory.Begin(run); log != nil {
		options.Intents = log
		t.steps.Store(log)
	}
	return memory
}

func (t *tableRun) confirm(ctx context.Context) state.Confirm {
	return func(doubts []reconcile.Intent) ([]reconcile.Intent, error) {
		return reconcile.Confirm(ctx, t.servers.Catalog, t.servers.Storage, t.target.Name, doubts)
	}
}

// recoverEarlier comes after the run's own work, by when a call that a killed run had sent has had time to end.
func (t *tableRun) recoverEarlier(ctx context.Context, memory *state.Table, location string) (recovered []Recovered) {
	if memory == nil {
		return nil
	}
	t.steps.Load().Flush()
	for _, earlier := range memory.Settle(t.recipients(), t.confirm(ctx)) {
		o := Outcome{
			Result: NewResult(t.target.Name), Job: earlier.Run.Job, Settings: earlier.Run.Settings, Earlier: &earlier.Run,
			Started: earlier.Run.Started, Ended: t.started, Receipts: map[state.Recipient]*state.Receipt{earlier.To: earlier.Receipt},
		}
		o.Location, o.Status = location, reconcile.StatusOK
		for _, change := range earlier.Changes {
			o.List(change)
		}
		t.Log.Warn("reporting the changes of an earlier run", "job", o.Job, "table", o.Table, "to", earlier.To, "changes", o.Changes())
		recovered = append(recovered, Recovered{o, earlier.To})
	}
	return recovered
}

// handOver gives the outcome the receipts for its changes. The log stays in use until the work has ceased.
func (t *tableRun) handOver(outcome *Outcome, ended <-chan struct{}) {
	log := t.steps.Load()
	outcome.Receipts = map[state.Recipient]*state.Receipt{}
	for _, to := range []state.Recipient{state.Journal, state.Hooks} {
		outcome.Receipts[to], _ = log.Receipt(to)
	}
	select {
	case <-ended:
		log.Close()
	default:
		go func() {
			<-ended
			log.Close()
		}()
	}
}
