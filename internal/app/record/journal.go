package record

import (
	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/state"
)

// maxUnwritten bounds the reports that wait in this process for a journal that fails. Older ones wait in the state directory.
const maxUnwritten = 1000

// entry is a report on its way to the journal.
type entry struct {
	report   Report
	jobs     []string
	receipts receipts
	failed   bool
}

// receipts are those of one report, for one recipient.
type receipts []*state.Receipt

func receiptsOf(outcomes []runner.Outcome, to state.Recipient) (all receipts) {
	for _, o := range outcomes {
		if receipt := o.Receipts[to]; receipt != nil {
			all = append(all, receipt)
		}
	}
	return all
}

func (all receipts) writing(file string) {
	for _, receipt := range all {
		receipt.Writing(file)
	}
}

func (all receipts) close(done bool) {
	for _, receipt := range all {
		receipt.Close(done)
	}
}

// recoveredFor returns what the outcomes found that earlier runs owe a recipient.
func recoveredFor(outcomes []runner.Outcome, to state.Recipient) (earlier []runner.Outcome) {
	for _, o := range outcomes {
		for _, recovered := range o.Recovered {
			if recovered.To == to {
				earlier = append(earlier, recovered.Outcome)
			}
		}
	}
	return earlier
}

// Write keeps a report of any number of jobs in the journal, if it has a change. Those of earlier runs go first.
func (k *Keeper) Write(changes Report, outcomes []runner.Outcome, jobs ...string) {
	k.writing.Lock()
	defer k.writing.Unlock()
	for _, earlier := range recoveredFor(outcomes, state.Journal) {
		one := []runner.Outcome{earlier}
		k.queue(entry{report: report.NewDocument(one, false), jobs: jobs, receipts: receiptsOf(one, state.Journal)})
	}
	k.queue(entry{report: changes, jobs: jobs, receipts: receiptsOf(outcomes, state.Journal)})
	k.writeQueued()
}

func (k *Keeper) queue(e entry) {
	if !e.report.Changed() {
		e.receipts.close(true)
		return
	}
	k.unwritten = append(k.unwritten, e)
	if len(k.unwritten) > maxUnwritten {
		k.unwritten[0].receipts.close(false)
		k.unwritten = k.unwritten[1:]
	}
}

// writeQueued stops at a report that fails, which is tried again after the next run.
func (k *Keeper) writeQueued() {
	for ; len(k.unwritten) > 0; k.unwritten = k.unwritten[1:] {
		e, opened := k.unwritten[0], k.journal.Load()
		if opened != nil {
			if err := opened.Write(e.report, e.receipts.writing); err != nil {
				k.noteUnwritten(err)
				return
			}
		}
		e.receipts.close(opened != nil)
	}
}

// noteUnwritten tells of each report once.
func (k *Keeper) noteUnwritten(err error) {
	for i := range k.unwritten {
		if e := &k.unwritten[i]; !e.failed {
			e.failed = true
			k.log().Error("report not kept", "error", err.Error())
			for _, job := range e.jobs {
				k.metrics.Undelivered(job, toJournal, 1)
			}
		}
	}
}

// closeJournal leaves what it still cannot write to the next process.
func (k *Keeper) closeJournal() {
	k.writing.Lock()
	defer k.writing.Unlock()
	k.writeQueued()
	for _, e := range k.unwritten {
		k.lostReport.Store(true)
		e.receipts.close(false)
	}
	k.unwritten = nil
}
