package wire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// silenceMemory is how long a failure to connect in time answers for later calls.
// Without it, each table of a run would wait out the time-out in turn.
const silenceMemory = time.Second

// Server is one of the places where a service runs.
type Server[S Session] struct {
	Address string
	Open    func(context.Context) (S, error)
}

// servers opens sessions on whichever server answers.
type servers[S Session] struct {
	service string
	find    func(context.Context) ([]Server[S], error)

	mutex sync.Mutex
	known int
	// demoted holds the addresses that have failed, the latest last.
	demoted []string
	// failure is why the last attempt to open a session failed, if it did.
	failure  error
	failedAt time.Time
}

func (s *servers[S]) open(ctx context.Context) (session S, address string, err error) {
	s.mutex.Lock()
	failure, recent := s.failure, time.Since(s.failedAt) < silenceMemory
	s.mutex.Unlock()
	// A refused login is remembered too: a thousand more could lock the account.
	if recent && (errors.Is(failure, ErrTimeout) || errors.Is(failure, ErrLogin)) {
		return session, "", failure
	}
	for attempt := 0; ; attempt++ {
		session, address, err = s.openAny(ctx)
		again := errors.Is(err, ErrConnection) && !errors.Is(err, ErrTimeout) && !errors.Is(err, ErrLogin)
		if !again || attempt == attempts-1 || failure != nil && recent || backoff.Wait(ctx, attempt) != nil {
			break
		}
	}
	if err != nil && ctx.Err() != nil {
		return session, "", ctx.Err()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.failure, s.failedAt = err, time.Now()
	return session, address, err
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
