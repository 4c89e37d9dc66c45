// Package throttle keeps us kind to shared servers: a rate limit and back-off.
package throttle

import (
	"context"
	"math/rand/v2"
	"time"

	"golang.org/x/time/rate"
)

// Limiter spaces out calls. A nil Limiter never waits.
type Limiter struct{ limiter *rate.Limiter }

// NewLimiter allows perSecond calls a second, or any number if that is not positive.
func NewLimiter(perSecond float64) *Limiter {
	if perSecond <= 0 {
		return nil
	}
	return &Limiter{rate.NewLimiter(rate.Limit(perSecond), 1)}
}

// Wait returns when the next call may start, or with the context's error.
func (l *Limiter) Wait(ctx context.Context) error {
	if l == nil {
		return ctx.Err()
	}
	// rate.Limiter.Wait fails early, with an error of its own, when a deadline is near.
	reservation := l.limiter.Reserve()
	err := Sleep(ctx, reservation.Delay())
	if err != nil {
		reservation.Cancel()
	}
	return err
}

// Backoff gives pauses that double from First up to Max.
type Backoff struct{ First, Max time.Duration }

// Delay is the pause after the given failed attempt, counted from 0. It is
// random in the upper half of its range, so that clients do not retry in step.
func (b Backoff) Delay(attempt int) time.Duration {
	limit := b.First
	for ; attempt > 0 && limit < b.Max; attempt-- {
		limit *= 2
	}
	limit = max(min(limit, b.Max), 0)
	return limit - rand.N(limit/2+1) // Jitter is no secret.
}

// Wait pauses for Delay(attempt), or returns the context's error.
func (b Backoff) Wait(ctx context.Context, attempt int) error {
	return Sleep(ctx, b.Delay(attempt))
}

// Sleep pauses for d, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
