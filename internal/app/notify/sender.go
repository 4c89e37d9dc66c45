package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

const (
	// timeLimit covers all attempts at one message. So a target that hangs is
	// not called again, which is right, since it may have acted.
	timeLimit = 30 * time.Second
	attempts  = 3
	maxQueued = 1000
)

var (
	backoff = throttle.Backoff{First: 2 * time.Second, Max: 4 * time.Second}

	errTooSlow   = fmt.Errorf("no answer within %s", timeLimit)
	errQueueFull = fmt.Errorf("%d earlier reports still wait for it", maxQueued)
	errNotTried  = fmt.Errorf("not tried, since the target is failing and %w", ErrEnding)
)

// ErrEnding is in the error of a message that the end of the process cut short. Any other error blames the target.
var ErrEnding = errors.New("the process is ending")

// Message is a body for a target.
type Message struct {
	Target Target
	Body   []byte
	// Done is called exactly once: with nil on delivery, or else with why the message was given up.
	Done func(err error)
}

// Sender delivers each target's messages in order. One target never delays another.
type Sender struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// queues has an entry for as long as a target has a worker.
	queues      map[Target][]Message
	pausedUntil map[Target]time.Time
	closing     bool
}

// NewSender returns a sender, which must be closed.
func NewSender() *Sender {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &Sender{ctx: ctx, cancel: cancel, queues: map[Target][]Message{}, pausedUntil: map[Target]time.Time{}}
}

// Send returns at once.
func (s *Sender) Send(message Message) {
	if err := s.enqueue(message); err != nil {
		message.Done(err)
	}
}

func (s *Sender) enqueue(message Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, hasWorker := s.queues[message.Target]
	switch {
	case s.closing:
		return ErrEnding
	case len(queue) >= maxQueued:
		return errQueueFull
	case !hasWorker:
		s.workers.Go(func() { s.work(message.Target) })
	}
	s.queues[message.Target] = append(queue, message)
	return nil
}

func (s *Sender) work(target Target) {
	// failingSince is when the first of the latest failed messages began.
	var failingSince time.Time
	for {
		message, found, closing := s.next(target)
		if !found {
			return
		}
		// The end of the process does not wait long for a target that only fails.
		pause := s.pauseFor(target)
		if closing && !failingSince.IsZero() && time.Since(failingSince)+pause >= timeLimit {
			message.Done(errNotTried)
			continue
		}
		if throttle.Sleep(s.ctx, pause) != nil {
			message.Done(fmt.Errorf("not tried, since %w", ErrEnding))
			continue
		}
		started := time.Now()
		err := deliver(s.ctx, message)
		s.notePause(target, askedPause(err))
		if err == nil {
			failingSince = time.Time{}
		} else if failingSince.IsZero() {
			failingSince = started
		}
		message.Done(err)
	}
}

// notePause makes the next message wait for the rest of a Retry-After, up to the time limit.
func (s *Sender) notePause(target Target, pause time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pausedUntil[target] = time.Now().Add(min(max(pause, 0), timeLimit))
}

func (s *Sender) pauseFor(target Target) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(time.Until(s.pausedUntil[target]), 0)
}

func (s *Sender) next(target Target) (message Message, found, closing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.queues[target]
	if len(queue) == 0 {
		delete(s.queues, target)
		return Message{}, false, s.closing
	}
	s.queues[target] = queue[1:]
	return queue[0], true, s.closing
}

func deliver(ctx context.Context, message Message) error {
	deadline := time.Now().Add(timeLimit)
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errTooSlow)
	defer cancel()
	for attempt := 0; ; attempt++ {
		err := message.Target.call(ctx, message.Body)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		_, isHopeless := errors.AsType[hopeless](err)
		if err == nil || isHopeless || attempt == attempts-1 {
			return err
		}
		pause := askedPause(err)
		if pause >= time.Until(deadline) {
			return fmt.Errorf("%w, and asks to wait %s, which is past the limit of %s", err, pause.Round(time.Second), timeLimit)
		}
		if throttle.Sleep(ctx, max(pause, backoff.Delay(attempt))) != nil {
			return fmt.Errorf("%w, and %w", err, context.Cause(ctx))
		}
	}
}

// Close waits for the messages that are under way, and gives them up when ctx ends.
func (s *Sender) Close(ctx context.Context) {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	release := context.AfterFunc(ctx, func() { s.cancel(ErrEnding) })
	defer release()
	s.workers.Wait()
}
