// Package walk lists a tree with several workers, for any reconcile.Storage.
package walk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"slices"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Listing is a directory of a batch.
type Listing struct {
	Directory string
	Entries   []reconcile.Entry
	Err       error
	// Done says that Entries is whole, or that Err is final.
	Done bool
}

// BatchFunc lists as many of the directories as it likes. Those that are not Done are asked for again.
type BatchFunc func(ctx context.Context, batch []Listing)

const (
	// smallBatch is the size below which sharing directories among workers costs more calls than it saves time.
	smallBatch = 16
	// keptEntries bounds the slices that a batch keeps for reuse, except its first.
	keptEntries = 128
)

// batch goes to a worker and comes back filled. It is used again and again.
type batch struct {
	listings []Listing
	crash    string // a worker's panic
}

type walker struct {
	list       BatchFunc
	todo       []string // a stack, which stays as small as the tree's widest directories
	asked      chan *batch
	answered   chan *batch
	spare      []*batch
	pending    int
	workers    int
	maxWorkers int
	maxBatch   int
}

// Batches is reconcile.Storage's Walk, with up to workers batches of up to size directories at once. It calls
// visit on the caller's goroutine. An error that wraps reconcile.ErrUnavailable ends the walk.
func Batches(ctx context.Context, list BatchFunc, workers, size int, directories []string, visit reconcile.Visitor) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Two batches for each worker keep the connections busy while visit runs. No send
	// can block, so a worker that is stuck in the kernel does not hold up the return.
	w := walker{list: list, maxWorkers: workers, maxBatch: size, asked: make(chan *batch, 2*workers), answered: make(chan *batch, 2*workers)}
	defer close(w.asked)
	w.push(directories)
	for len(w.todo) > 0 || w.pending > 0 {
		w.dispatch(ctx)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case b := <-w.answered:
			if err := w.deliver(ctx, b, visit); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (w *walker) push(directories []string) {
	w.todo = append(w.todo, directories...)
	slices.Reverse(w.todo[len(w.todo)-len(directories):])
}

func (w *walker) dispatch(ctx context.Context) {
	for len(w.todo) > 0 && w.pending < cap(w.asked) {
		if len(w.spare) == 0 {
			w.spare = append(w.spare, new(batch))
		}
		b := pop(&w.spare)
		size := min(max(len(w.todo)/w.maxWorkers, smallBatch), w.maxBatch, len(w.todo))
		b.listings = slices.Grow(b.listings[:0], size)[:size]
		for i, used := range b.listings {
			b.listings[i] = Listing{Directory: pop(&w.todo)}
			if i == 0 || cap(used.Entries) <= keptEntries {
				b.listings[i].Entries = used.Entries[:0]
			}
		}
		w.asked <- b
		w.pending++
		if w.workers < min(w.pending, w.maxWorkers) {
			w.workers++
			go w.work(ctx)
		}
	}
}

func (w *walker) work(ctx context.Context) {
	for b := range w.asked {
		b.fill(ctx, w.list)
		w.answered <- b
	}
}

func (b *batch) fill(ctx context.Context, list BatchFunc) {
	defer func() {
		if cause := recover(); cause != nil {
			b.crash = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	list(ctx, b.listings)
}

func (w *walker) deliver(ctx context.Context, b *batch, visit reconcile.Visitor) error {
	if b.crash != "" {
		panic(b.crash) // Here the caller can recover from it.
	}
	for _, l := range slices.Backward(b.listings) {
		if !l.Done {
			w.todo = append(w.todo, l.Directory)
		}
	}
	for _, l := range b.listings {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !l.Done:
		case errors.Is(l.Err, reconcile.ErrUnavailable):
			return withoutPath(l.Err)
		case l.Err != nil:
			w.push(visit(l.Directory, nil, l.Err)) // Part of a listing must not pass for the whole.
		default:
			w.push(visit(l.Directory, l.Entries, nil))
		}
	}
	w.pending--
	w.spare = append(w.spare, b)
	return nil
}

// withoutPath drops the directory that happened to meet an outage.
func withoutPath(err error) error {
	if about, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(about.Err, reconcile.ErrUnavailable) {
		return about.Err
	}
	return err
}

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	clear((*stack)[last:])
	*stack = (*stack)[:last]
	return top
}
