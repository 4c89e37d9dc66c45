package reconcile

import (
	"context"
	"time"
)

type pauseKey struct{}

// OnPause has RunAt call a function in place of each wait.
func OnPause(ctx context.Context, during func(time.Duration)) context.Context {
	return context.WithValue(ctx, pauseKey{}, during)
}

func testClock(ctx context.Context, now func() time.Time) clock {
	return clock{now, func(length time.Duration) <-chan time.Time {
		if during, watched := ctx.Value(pauseKey{}).(func(time.Duration)); watched {
			during(length)
		}
		return time.After(0)
	}}
}

// RunAt is Run on a clock of the test's own.
func RunAt(ctx context.Context, catalog Catalog, storage Storage, table string, options Options, now func() time.Time) (Result, error) {
	return request{catalog, storage, testClock(ctx, now), table, options, source{goal: repairing}}.carryOut(ctx)
}
