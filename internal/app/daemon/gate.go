package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
)

// slowAfter is how long a table runs before it gives up its slot to another.
const slowAfter = 10 * time.Second

// gate lets a table be worked on by one job at a time, and bounds each job's tables.
//
// A job has two sets of slots of the same size. A table starts in the first and,
// once slow, moves to the second, so that one that hangs delays no other while
// the load on the servers stays bounded. One that hung last time starts in the
// second, so that however many do, the first stays free for the others.
type gate struct {
	mu    sync.Mutex
	busy  map[string]bool
	lanes map[string]*lane
	// queued has the lanes with a queue.
	queued map[*lane]bool
	// hung has the tables whose last run was slow and failed. retrying counts
	// those that are running, in all lanes, since jobs share connections.
	hung     map[string]bool
	retrying int
}

// lane is one job's side of the gate. It outlives reloads.
type lane struct {
	limit     int
	selecting bool
	// claimed has the tables that are queued or whose work has not ceased.
	claimed       map[string]bool
	queue         []*ticket
	running, slow int
}

func newGate() *gate {
	return &gate{busy: map[string]bool{}, lanes: map[string]*lane{}, queued: map[*lane]bool{}, hung: map[string]bool{}}
}

// begin starts a job's turn, or returns nil if the last one is still selecting its tables or
// has some that wait for a slot. That keeps turns from piling up.
func (g *gate) begin(job string, limit int, onSkip func(table string)) *turn {
	g.mu.Lock()
	defer g.mu.Unlock()
	l := g.lanes[job]
	if l == nil {
		l = &lane{claimed: map[string]bool{}}
		g.lanes[job] = l
	}
	if l.selecting || slices.ContainsFunc(l.queue, func(t *ticket) bool { return !g.busy[t.table] && !g.hung[t.table] }) {
		return nil
	}
	l.limit, l.selecting = limit, true
	return &turn{gate: g, lane: l, onSkip: onSkip}
}

// between is the gate for a revisit, which runs between a job's turns. The job must have had one.
func (g *gate) between(job string) *turn {
	g.mu.Lock()
	defer g.mu.Unlock()
	return &turn{gate: g, lane: g.lanes[job], onSkip: func(string) {}}
}

// learn notes whether a table hung.
func (g *gate) learn(o runner.Outcome) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case o.Interrupted():
	case o.Err != nil && o.Duration >= slowAfter:
		g.hung[o.Table] = true
	default:
		delete(g.hung, o.Table)
	}
}

// dispatch starts whatever can start. The caller has the lock.
func (g *gate) dispatch() {
	for l := range g.queued {
		for i := 0; i < len(l.queue) && l.running-min(l.slow, l.limit) < l.limit; {
			t := l.queue[i]
			if g.busy[t.table] || g.hung[t.table] && max(l.slow, g.retrying) >= l.limit {
				i++
				continue
			}
			l.queue = slices.Delete(l.queue, i, i+1)
			t.start()
		}
		if len(l.queue) == 0 {
			delete(g.queued, l)
		}
	}
}

// turn is one run of a job, and its runner.Gate.
type turn struct {
	*gate
	lane         *lane
	onSkip       func(table string)
	selectedOnce sync.Once
}

// selected says that the turn knows its tables.
func (t *turn) selected() {
	t.selectedOnce.Do(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.lane.selecting = false
	})
}

// Enter leaves out a table that the job's earlier turn still has.
func (t *turn) Enter(_ context.Context, table string) runner.Ticket {
	t.mu.Lock()
	if t.lane.claimed[table] {
		t.mu.Unlock()
		t.onSkip(table)
		return nil
	}
	defer t.mu.Unlock()
	entry := &ticket{gate: t.gate, lane: t.lane, table: table, admitted: make(chan struct{})}
	t.lane.claimed[table] = true
	t.lane.queue = append(t.lane.queue, entry)
	t.queued[t.lane] = true
	t.dispatch()
	return entry
}

type ticket struct {
	*gate
	lane     *lane
	table    string
	admitted chan struct{}
	// aging is set from the start of the table's run to its outcome.
	aging           *time.Timer
	isSlow, isRetry bool
}

func (t *ticket) start() {
	t.busy[t.table] = true
	t.lane.running++
	if t.hung[t.table] {
		t.isSlow, t.isRetry = true, true
		t.lane.slow++
		t.retrying++
	}
	t.aging = time.AfterFunc(slowAfter, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.aging != nil && !t.isSlow {
			t.isSlow = true
			t.lane.slow++
			t.dispatch()
		}
	})
	close(t.admitted)
}

// Wait implements runner.Ticket.
func (t *ticket) Wait(ctx context.Context) error {
	select {
	case <-t.admitted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Leave frees the slot at once, and the table when its work has ceased.
func (t *ticket) Leave(ended <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.aging == nil {
		t.lane.queue = slices.DeleteFunc(t.lane.queue, func(other *ticket) bool { return other == t })
		delete(t.lane.claimed, t.table)
		return
	}
	t.aging.Stop()
	t.aging = nil
	t.lane.running--
	if t.isSlow {
		t.lane.slow--
	}
	if t.isRetry {
		t.retrying--
	}
	select {
	case <-ended:
		t.release()
	default:
		t.dispatch()
		go func() {
			<-ended
			t.mu.Lock()
			defer t.mu.Unlock()
			t.release()
		}()
	}
}

func (t *ticket) release() {
	delete(t.busy, t.table)
	delete(t.lane.claimed, t.table)
	t.dispatch()
}
