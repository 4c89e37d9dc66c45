package throttle

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestLimiterSpacesCalls(t *testing.T) {
	for perSecond, want := range map[float64]time.Duration{0: 0, 10: time.Second, 0.5: 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			limiter, start := NewLimiter(perSecond), time.Now()
			for range 11 {
				if err := limiter.Wait(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			if got := time.Since(start).Round(time.Millisecond); got != want {
				t.Errorf("11 calls at %v a second took %v, want %v", perSecond, got, want)
			}
		})
	}
}

func TestWaitsEndWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		limiter, start := NewLimiter(0.001), time.Now()
		if err := limiter.Wait(ctx); err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{limiter.Wait(ctx), Backoff{time.Hour, time.Hour}.Wait(ctx, 0), NewLimiter(0).Wait(ctx)} {
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the context's error", err)
			}
		}
		if got := time.Since(start); got != time.Second {
			t.Errorf("waited %v, want 1s", got)
		}
	})
}

func TestDelayDoublesUpToMaxWithJitter(t *testing.T) {
	backoff := Backoff{First: time.Second, Max: 5 * time.Second}
	for attempt, limit := range map[int]time.Duration{0: time.Second, 2: 4 * time.Second, 3: 5 * time.Second, 500: 5 * time.Second} {
		seen := map[time.Duration]bool{}
		for range 100 {
			delay := backoff.Delay(attempt)
			if delay < limit/2 || delay > limit {
				t.Fatalf("attempt %d: %v is outside %v to %v", attempt, delay, limit/2, limit)
			}
			seen[delay] = true
		}
		if len(seen) == 1 {
			t.Errorf("attempt %d has no jitter", attempt)
		}
	}
}
