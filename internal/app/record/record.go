// Package record decides what the journal keeps of a run, and what its hooks and other listeners are told.
package record

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/journal"
	"github.com/hivereconcile/hive-reconcile/internal/app/metrics"
	"github.com/hivereconcile/hive-reconcile/internal/app/notify"
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/stop"
	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

// The places that a report goes to, by the names of their settings.
const (
	toJournal = "report-dir"
	onChange  = "on-change"
	onFailure = "on-failure"
)

// patienceAfterStop is how long a process that was told to stop waits for its hooks.
const patienceAfterStop = 10 * time.Second

// Report is the JSON object that a command prints.
type Report interface {
	// Changed reports whether anything was changed.
	Changed() bool
	// Summary is a message for a chat, with each name in report.Code.
	Summary() string
}

// Keeper is safe for concurrent use.
type Keeper struct {
	log     func() *slog.Logger
	metrics *metrics.Store
	sender  *notify.Sender
	journal atomic.Pointer[journal.Journal]
	// lostReport says that the journal lacks one.
	lostReport atomic.Bool

	// writing keeps reports in order. unwritten are those that the journal has yet to take.
	writing   sync.Mutex
	unwritten []entry
}

// New returns a keeper that logs and counts what it cannot deliver. Configure it first, and close it last.
func New(log func() *slog.Logger, store *metrics.Store) *Keeper {
	return &Keeper{log: log, metrics: store, sender: notify.NewSender()}
}

// Configure refuses a hook that cannot be called and a journal that cannot be written, and then changes nothing.
func (k *Keeper) Configure(config *settings.Config) error {
	for _, job := range config.Jobs {
		if err := checkHooks(job); err != nil {
			return err
		}
	}
	var opened *journal.Journal
	if config.ReportDir != "" && !config.DryRun() {
		var err error
		opened, err = journal.Open(config.ReportDir, config.ReportKeep)
		if err != nil {
			return err
		}
	}
	k.journal.Store(opened)
	for _, job := range config.Jobs {
		for hook := range hooksOf(job) {
			k.metrics.Undelivered(job.Name, hook, 0)
		}
		if opened != nil {
			k.metrics.Undelivered(job.Name, toJournal, 0)
		}
	}
	return nil
}

// Changes is the report of the tables that were changed.
func Changes(outcomes []runner.Outcome) report.Document {
	unchanged := func(o runner.Outcome) bool { return o.DryRun || o.Changes() == 0 }
	return report.NewDocument(slices.DeleteFunc(slices.Clone(outcomes), unchanged), false)
}

// LostReport reports, after Close, whether the journal failed to keep one.
func (k *Keeper) LostReport() bool { return k.lostReport.Load() }

// Close waits for the hooks: only briefly once stopped is closed, and no longer once ctx ends.
func (k *Keeper) Close(ctx context.Context, stopped <-chan struct{}) {
	k.closeJournal()
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	stopping, release := stop.Context(ctx, stopped)
	defer release()
	go func() {
		<-stopping.Done()
		_ = throttle.Sleep(ctx, patienceAfterStop)
		giveUp()
	}()
	k.sender.Close(ctx)
}
