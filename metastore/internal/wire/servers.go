package wire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// failureMemory is how long a failure to connect answers for later calls.
	// Without it, each table of a run would wait it out in turn.
	failureMemory = time.Second
	// refusalMemory is the same for a refused login.
	refusalMemory = 10 * time.Second
	// A service that worked a moment ago may be restarting, while one that never
	// did is more likely a wrong address, which the user wants to hear of soon.
	restartPatience, firstPatience = 30 * time.Second, time.Second
)

// Server is one of the places where a service runs.
type Server[S Session] struct {
	Address string
	Open    func(context.Context) (S, error)
}

// servers opens sessions on whichever server answers.
type servers[S Session] struct {
	service string
	find    func(context.Context) ([]Server[S], error)
	timeout time.Duration

	// turn guards the outcome of the last attempt to open a session.
	turn    chan struct{}
	failure error
	triedAt time.Time

	mutex sync.Mutex
	known int
	// demoted holds the addresses that have failed, the latest last.
	demoted []string
}

// open lets one caller try at a time, so that all learn from one failure: a
// wrong password tried by each could lock the account.
func (s *servers[S]) open(ctx context.Context) (session S, address string, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return session, "", ctx.Err()
	}
	since := time.Since(s.triedAt)
	if errors.Is(s.failure, ErrLogin) && since < refusalMemory || errors.Is(s.failure, ErrTimeout) && since < failureMemory {
		return session, "", s.failure
	}
	deadline := time.Now().Add(s.patience())
	for attempt := 0; ; attempt++ {
		session, address, err = s.openAny(ctx)
		again := errors.Is(err, ErrConnection) && !errors.Is(err, ErrTimeout) && !errors.Is(err, ErrLogin)
		if !again || !time.Now().Before(deadline) || backoff.Wait(ctx, attempt) != nil {
			break
		}
	}
	if err != nil && ctx.Err() != nil {
		return session, "", ctx.Err()
	}
	s.failure, s.triedAt = err, time.Now()
	return session, address, err
}

// patience is how long to keep trying servers that refuse connections.
func (s *servers[S]) patience() time.Duration {
	switch {
	case s.failure == nil && !s.triedAt.IsZero():
		return min(s.timeout, restartPatience)
	case time.Since(s.triedAt) < failureMemory:
		return 0
	default:
		return min(s.timeout, firstPatience)
	}
}

func (s *servers[S]) openAny(ctx context.Context) (session S, address string, failures error) {
	candidates, err := s.find(ctx)
	if err != nil {
		return session, "", err
	}
	for _, server := range s.order(candidates) {
		if session, err = server.Open(ctx); err == nil {
			return session, server.Address, nil
		}
		s.demote(server.Address)
		if failures == nil {
			failures = fmt.Errorf("cannot connect to %s %s: %w", s.service, server.Address, err)
		} else {
			failures = fmt.Errorf("%w; nor to %s: %w", failures, server.Address, err)
		}
		if errors.Is(err, ErrLogin) || ctx.Err() != nil {
			break
		}
	}
	return session, "", failures
}

// order puts first the servers that have not failed, then those that failed longest ago.
func (s *servers[S]) order(candidates []Server[S]) []Server[S] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.known = len(candidates)
	s.demoted = slices.DeleteFunc(s.demoted, func(address string) bool {
		return !slices.ContainsFunc(candidates, func(server Server[S]) bool { return server.Address == address })
	})
	return slices.SortedStableFunc(slices.Values(candidates), func(a, b Server[S]) int {
		return slices.Index(s.demoted, a.Address) - slices.Index(s.demoted, b.Address)
	})
}

func (s *servers[S]) demote(address string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.demoted = append(slices.DeleteFunc(s.demoted, func(other string) bool { return other == address }), address)
}

func (s *servers[S]) count() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.known
}
