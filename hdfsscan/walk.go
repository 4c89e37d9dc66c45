package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// listFunc appends a directory's entries to the slice. An unavailable error ends the walk.
type listFunc func(ctx context.Context, location string, into []reconcile.Entry) ([]reconcile.Entry, error)

// listing goes to a worker and comes back filled. Its slice is used again and again.
type listing struct {
	directory string
	entries   []reconcile.Entry
	err       error
	crash     string // a worker's panic
}

type walker struct {
	list     listFunc
	todo     []string // a stack, which stays as small as the tree's widest directories
	asked    chan *listing
	answered chan *listing
	spare    []*listing
	pending  int
	workers  int
	limit    int
}

func walk(ctx context.Context, list listFunc, workers int, directories []string, visit reconcile.Visitor) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Two listings for each worker keep the connections busy while visit runs. No send
	// can block, so a worker that is stuck in the kernel does not hold up the return.
	w := walker{list: list, limit: workers, asked: make(chan *listing, 2*workers), answered: make(chan *listing, 2*workers)}
	defer close(w.asked)
	for w.push(directories); w.dispatch(ctx); {
		l, err := w.next(ctx)
		if err != nil {
			return err
		}
		if l.err != nil {
			l.entries = nil // Part of a listing must not pass for the whole.
		}
		w.push(visit(l.directory, l.entries, l.err))
		w.spare = append(w.spare, l)
	}
	return ctx.Err()
}

func (w *walker) push(directories []string) {
	w.todo = append(w.todo, directories...)
	slices.Reverse(w.todo[len(w.todo)-len(directories):])
}

// dispatch hands out work, and reports whether any is under way.
func (w *walker) dispatch(ctx context.Context) bool {
	for len(w.todo) > 0 && w.pending < cap(w.asked) {
		if len(w.spare) == 0 {
			w.spare = append(w.spare, new(listing))
		}
		l := pop(&w.spare)
		l.directory = pop(&w.todo)
		w.asked <- l
		if w.pending++; w.workers < min(w.pending, w.limit) {
			w.workers++
			go w.work(ctx)
		}
	}
	return w.pending > 0
}

func (w *walker) work(ctx context.Context) {
	for l := range w.asked {
		l.fill(ctx, w.list)
		w.answered <- l
	}
}

func (l *listing) fill(ctx context.Context, list listFunc) {
	defer func() {
		if cause := recover(); cause != nil {
			l.crash = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	l.entries, l.err = list(ctx, l.directory, l.entries[:0])
}

func (w *walker) next(ctx context.Context) (*listing, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case l := <-w.answered:
		w.pending--
		if l.crash != "" {
			panic(l.crash) // Here the caller can recover from it.
		}
		if down, ok := errors.AsType[unavailable](l.err); ok && ctx.Err() == nil {
			return nil, down
		}
		return l, ctx.Err()
	}
}

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	clear((*stack)[last:])
	*stack = (*stack)[:last]
	return top
}
