package reconcile

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// concurrently calls work for 0 to n-1, at most limit at a time, and cancels the rest at the first error.
// It raises a panic again in this goroutine, where the caller of Run can keep it from ending the process.
func concurrently(ctx context.Context, n, limit int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = workerPanic{fmt.Errorf("%v\n%s", cause, debug.Stack())}
				}
			}()
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, i)
		})
	}
	err := group.Wait()
	if p, panicked := errors.AsType[workerPanic](err); panicked {
		panic(p.error)
	}
	return err
}

type workerPanic struct{ error }
