package main

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
)

const (
	// linePatience is how long a line waits to be written. While the reader keeps up, a kill loses none.
	linePatience = 250 * time.Millisecond
	// flushPatience is how long the end of a command waits for a reader that is behind.
	flushPatience  = 5 * time.Second
	maxQueuedLines = 30_000
)

// queuedWriter keeps a reader of stderr that has stopped from stopping the work.
// It queues lines for that reader, and counts those for which there is no room.
type queuedWriter struct {
	out   io.Writer
	lines chan queuedLine
	// behind says that a line was late, so that none waits until the queue is empty.
	behind atomic.Bool
	lost   atomic.Int64
}

type queuedLine struct {
	text    []byte
	written chan struct{}
}

func newQueuedWriter(out io.Writer) *queuedWriter {
	w := &queuedWriter{out: out, lines: make(chan queuedLine, maxQueuedLines)}
	go w.drain()
	return w
}

// Write never fails, since there is nowhere else to say so.
func (w *queuedWriter) Write(text []byte) (int, error) {
	line := queuedLine{bytes.Clone(text), make(chan struct{})}
	select {
	case w.lines <- line:
	default:
		w.lost.Add(1)
		return len(text), nil
	}
	if !w.behind.Load() {
		select {
		case <-line.written:
		case <-time.After(linePatience):
			w.behind.Store(true)
		}
	}
	return len(text), nil
}

func (w *queuedWriter) drain() {
	// The notice of lost lines takes the form of those around it.
	var format settings.Process
	for line := range w.lines {
		if len(line.text) > 0 {
			_, _ = w.out.Write(line.text)
			format.LogFormat = settings.FormatText
		}
		if bytes.HasPrefix(line.text, []byte("{")) {
			format.LogFormat = settings.FormatJSON
		}
		if len(w.lines) == 0 {
			w.behind.Store(false)
			if lost := w.lost.Swap(0); lost > 0 {
				newLog(w.out, format).Warn("log lines were lost while nobody read them", "lines", lost)
			}
		}
		close(line.written)
	}
}

// flush waits a short while for the queue to be written.
func (w *queuedWriter) flush() {
	end, patience := queuedLine{written: make(chan struct{})}, time.After(flushPatience)
	select {
	case w.lines <- end:
	case <-patience:
		return
	}
	select {
	case <-end.written:
	case <-patience:
	}
}

// style is what the output behind the queue can show.
func (w *queuedWriter) style() terminal.Style { return terminal.Detect(w.out) }
