// Package requests counts the HTTP requests made under a context, since cloud services charge for each.
package requests

import (
	"context"
	"sync/atomic"
)

// Counter counts requests by service, retries included.
type Counter struct{ S3, Glue atomic.Int64 }

type key struct{}

// WithCounter returns a context whose requests raise a new Counter.
func WithCounter(ctx context.Context) (context.Context, *Counter) {
	counter := new(Counter)
	return context.WithValue(ctx, key{}, counter), counter
}

// From returns the context's Counter, or one that nobody reads.
func From(ctx context.Context) *Counter {
	if counter, ok := ctx.Value(key{}).(*Counter); ok {
		return counter
	}
	return new(Counter)
}
