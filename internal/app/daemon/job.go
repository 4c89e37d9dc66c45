package daemon

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hivereconcile/hive-reconcile/internal/app/record"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

// recordWithin is how long a table's outcome waits for the rest of its turn, to share a report with it.
const recordWithin = 10 * time.Second

// job is a scheduled job. It lasts until a reload changes or removes it.
type job struct {
	entry cron.EntryID
	// retire stops its turns as a signal would, so that nothing starts under old settings.
	retire   func()
	retired  <-chan struct{}
	settings atomic.Pointer[settings.Job]
	nextTurn atomic.Pointer[time.Time]
	// addresses are the catalog's at the first run. They stay, so that a run that cannot connect has the same memory.
	addresses atomic.Pointer[[]string]

	mu sync.Mutex
	// unrecorded are the outcomes that the journal and the hooks have yet to get.
	unrecorded []runner.Outcome
	overdue    *time.Timer
	// recording keeps reports in order.
	recording sync.Mutex
}

// collect keeps an outcome for the next report, which goes out within recordWithin even if another table hangs.
func (d *daemon) collect(j *job, o runner.Outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.unrecorded) == 0 {
		j.overdue = time.AfterFunc(recordWithin, func() { d.record(j) })
	}
	j.unrecorded = append(j.unrecorded, o)
}

func (d *daemon) record(j *job) {
	j.recording.Lock()
	defer j.recording.Unlock()
	j.mu.Lock()
	outcomes, overdue := j.unrecorded, j.overdue
	j.unrecorded = nil
	j.mu.Unlock()
	if len(outcomes) == 0 {
		return
	}
	overdue.Stop()
	slices.SortStableFunc(outcomes, func(a, b runner.Outcome) int { return strings.Compare(a.Table, b.Table) })
	d.keeper.Write(record.Changes(outcomes), outcomes, j.settings.Load().Name)
	d.tell(j, outcomes, nil)
}

// tell gives the hooks and the log some outcomes, or the tables that the job has now.
func (d *daemon) tell(j *job, outcomes []runner.Outcome, selection *runner.Selection) {
	current := *j.settings.Load()
	told := d.current.Load().memory.Told(current, *j.addresses.Load())
	run := record.Run{Job: current, Told: told, Outcomes: outcomes, Selection: selection}
	d.keeper.Tell(run)
	logProblems(d.log(), run)
}
