package report

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	// progressDelay keeps a short run from flickering.
	progressDelay = 500 * time.Millisecond
	progressEvery = 200 * time.Millisecond
	clearLine     = "\r\x1b[K"
)

// Progress keeps one line on a terminal up to date. Elsewhere it shows nothing.
type Progress struct {
	out    io.Writer
	style  func() terminal.Style
	cancel func()

	mu               sync.Mutex
	drawn            bool
	tables, finished int
	// listed has the directories of the running tables, and listedBefore those of the others.
	listed                      map[string]int
	listedBefore, planned, made int
}

// StartProgress begins to draw, if show is set and style says that out is a terminal. Close ends it.
func StartProgress(out io.Writer, style func() terminal.Style, show bool, stop <-chan struct{}) *Progress {
	p := &Progress{out: out, style: style, cancel: func() {}, listed: map[string]int{}}
	if !show || !style().Interactive {
		return p
	}
	closed := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { p.animate(stop, closed) })
	p.cancel = func() {
		close(closed)
		drawing.Wait()
	}
	return p
}

func (p *Progress) animate(stop, closed <-chan struct{}) {
	started, stopping := time.Now(), false
	for pause := progressDelay; ; pause = progressEvery {
		select {
		case <-closed:
			return
		case <-stop:
			stop, stopping = nil, true
		case <-time.After(pause):
		}
		p.draw(time.Since(started), stopping)
	}
}

func (p *Progress) draw(elapsed time.Duration, stopping bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The width is asked for each time, and the last column left free, since a wrapped line cannot be cleared.
	fmt.Fprint(p.out, clearLine+terminal.Truncate(p.status(elapsed, stopping), p.style().Width()-1))
	p.drawn = true
}

func (p *Progress) status(elapsed time.Duration, stopping bool) string {
	if stopping {
		return "Stopping after the batch in flight; interrupt again to stop at once"
	}
	line := fmt.Sprintf("[%s] ", elapsed.Truncate(time.Second))
	if p.tables > 1 {
		line += fmt.Sprintf("%s of %s tables, ", terminal.Number(p.finished), terminal.Number(p.tables))
	}
	listed := p.listedBefore
	for _, n := range p.listed {
		listed += n
	}
	if listed == 0 && p.planned == 0 && p.finished == 0 {
		return line + "waiting for the servers"
	}
	line += terminal.Count(listed, "directory", "directories") + " listed"
	if p.made > 0 {
		line += fmt.Sprintf(", %s of %s changes made", terminal.Number(p.made), terminal.Number(p.planned))
	} else if p.planned > 0 {
		line += ", " + terminal.Count(p.planned, "change", "changes") + " planned"
	}
	return line
}

// AddTables announces more tables.
func (p *Progress) AddTables(selection runner.Selection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tables += len(selection.Targets)
}

// Event counts a step of a table's run.
func (p *Progress) Event(table string, event reconcile.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Kind {
	case reconcile.EventListed:
		p.listed[table] = event.Count
	case reconcile.EventPlanned:
		p.planned += event.Count
	case reconcile.EventAdded, reconcile.EventMarked, reconcile.EventDropped:
		p.made++
	}
}

// Finish counts a table as done.
func (p *Progress) Finish(o runner.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished++
	p.listedBefore += p.listed[o.Table]
	delete(p.listed, o.Table)
}

// Write lets a log share the terminal: its lines go where the progress was.
func (p *Progress) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	return p.out.Write(line)
}

// Close takes the line away.
func (p *Progress) Close() {
	p.cancel()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *Progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, clearLine)
		p.drawn = false
	}
}
