// Package stop reads the channel that asks for a gentle end: finish the batch in flight, and start no more.
package stop

import "context"

// Asked reports whether the channel is closed. A nil channel never is.
func Asked(stop <-chan struct{}) bool {
	select {
	case <-stop:
		return true
	default:
		return false
	}
}

// Context also ends when stop is closed. It suits work that changes nothing.
func Context(ctx context.Context, stop <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if Asked(stop) {
		cancel()
	}
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
