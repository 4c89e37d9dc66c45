package wire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/throttle"
)

const (
	attempts = 4
	// maxIdle frees the server's thread between the runs of a slow schedule.
	maxIdle = 5 * time.Minute
	// maxIdleForWrite is under the keep-alive period: a peer that vanished
	// longer ago than that might not have been noticed.
	maxIdleForWrite = 15 * time.Second
)

var (
	backoff   = throttle.Backoff{First: 250 * time.Millisecond, Max: 2 * time.Second}
	errClosed = errors.New("the catalog is closed")
)

// Session is a connection that is ready for calls.
type Session interface {
	// Usable reports, without blocking, whether a call could go out.
	Usable() bool
	Close()
}

// Pool lends a bounded number of sessions with one service, and reuses them.
type Pool[S Session] struct {
	servers *servers[S]
	limiter *throttle.Limiter
	slots   chan struct{}

	mutex  sync.Mutex
	idle   []*pooled[S]
	closed bool
}

type pooled[S Session] struct {
	session S
	address string
	since   time.Time
	expiry  *time.Timer
}

// Limits bound what a pool asks of a service, and how long it waits for one that is down.
type Limits struct {
	Sessions int
	Rate     *throttle.Limiter
	Timeout  time.Duration
}

// NewPool returns a pool that calls find whenever it needs a new session.
// service names the servers in errors.
func NewPool[S Session](service string, limits Limits, find func(context.Context) ([]Server[S], error)) *Pool[S] {
	return &Pool[S]{
		servers: &servers[S]{service: service, find: find, timeout: limits.Timeout, turn: make(chan struct{}, 1)},
		limiter: limits.Rate,
		slots:   make(chan struct{}, limits.Sessions),
	}
}

// Read runs work, and runs it again on another session if its connection fails.
func (p *Pool[S]) Read(ctx context.Context, work func(S) error) error {
	var silent []string
	for attempt := 0; ; attempt++ {
		address, err := p.use(ctx, maxIdle, work)
		if address == "" || !lost(err) || attempt == attempts-1 {
			return err
		}
		// A time-out has cost enough: only a server that has not had its turn is worth another.
		if errors.Is(err, ErrTimeout) {
			if silent = append(silent, address); len(silent) >= p.servers.count() {
				return err
			}
		}
		if err := backoff.Wait(ctx, attempt); err != nil {
			return err
		}
	}
}

// Write runs work at most once, since a request that got no answer may have arrived.
func (p *Pool[S]) Write(ctx context.Context, work func(S) error) error {
	_, err := p.use(ctx, maxIdleForWrite, work)
	return err
}

func lost(err error) bool { return errors.Is(err, ErrConnection) || errors.Is(err, ErrTimeout) }

// use returns the address that work ran on, or "" if it did not run.
func (p *Pool[S]) use(ctx context.Context, idleLimit time.Duration, work func(S) error) (string, error) {
	if err := p.limiter.Wait(ctx); err != nil {
		return "", err
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	entry, err := p.take(ctx, idleLimit)
	if err != nil {
		return "", err
	}
	err = work(entry.session)
	if !lost(err) && !errors.Is(err, ErrLogin) && !errors.Is(err, ErrMismatch) {
		p.put(entry)
		return entry.address, err
	}
	entry.session.Close()
	p.servers.demote(entry.address)
	p.discard(func(other *pooled[S]) bool { return other.address == entry.address })
	return entry.address, fmt.Errorf("%s %s: %w", p.servers.service, entry.address, err)
}

func (p *Pool[S]) take(ctx context.Context, idleLimit time.Duration) (*pooled[S], error) {
	for {
		entry, err := p.pop()
		if err != nil {
			return nil, err
		}
		if entry == nil {
			session, address, err := p.servers.open(ctx)
			return &pooled[S]{session: session, address: address}, err
		}
		if time.Since(entry.since) < idleLimit && entry.session.Usable() {
			return entry, nil
		}
		entry.session.Close()
	}
}

func (p *Pool[S]) pop() (entry *pooled[S], err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		return nil, errClosed
	}
	if last := len(p.idle) - 1; last >= 0 {
		entry, p.idle = p.idle[last], p.idle[:last]
		entry.expiry.Stop()
	}
	return entry, nil
}

func (p *Pool[S]) put(entry *pooled[S]) {
	usable := entry.session.Usable()
	p.mutex.Lock()
	keep := usable && !p.closed
	if keep {
		entry.since = time.Now()
		entry.expiry = time.AfterFunc(maxIdle, func() {
			p.discard(func(other *pooled[S]) bool { return other == entry })
		})
		p.idle = append(p.idle, entry)
	}
	p.mutex.Unlock()
	if !keep {
		entry.session.Close()
	}
}

// discard closes the idle sessions that match.
func (p *Pool[S]) discard(match func(*pooled[S]) bool) {
	var closing sync.WaitGroup
	defer closing.Wait()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(entry *pooled[S]) bool {
		if !match(entry) {
			return false
		}
		entry.expiry.Stop()
		closing.Go(entry.session.Close)
		return true
	})
}

// Close closes the idle sessions now, and the others as they come back.
func (p *Pool[S]) Close() {
	p.mutex.Lock()
	p.closed = true
	p.mutex.Unlock()
	p.discard(func(*pooled[S]) bool { return true })
}
