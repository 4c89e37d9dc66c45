package pool

import (
	"context"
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
	options Options
	find    func(context.Context) ([]Server[S], error)

	// turn guards the outcome of the last attempt to open a session.
	turn    chan struct{}
	failure error
	fault   Fault
	triedAt time.Time

	mutex sync.Mutex
	known []Server[S]
	// demoted holds the servers that have failed, the latest last.
	demoted []Failure
}

// open lets one caller try at a time, so that all learn from one failure: a
// wrong password tried by each could lock the account.
func (s *servers[S]) open(ctx context.Context, skip []string) (*pooled[S], error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	since := time.Since(s.triedAt)
	if s.fault == Refused && since < refusalMemory || s.fault == Silent && since < failureMemory {
		return nil, s.failure
	}
	deadline := time.Now().Add(s.patience())
	for try := 0; ; try++ {
		entry, fault, err := s.openAny(ctx, skip)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		mayPass := fault == Lost || fault == Standby || fault == Busy
		if !mayPass || !time.Now().Before(deadline) {
			s.failure, s.fault, s.triedAt = err, fault, time.Now()
			return entry, err
		}
		if err := backoff.Wait(ctx, try); err != nil {
			return nil, err
		}
	}
}

// patience is how long to keep trying servers that refuse connections.
func (s *servers[S]) patience() time.Duration {
	switch {
	case s.failure == nil && !s.triedAt.IsZero():
		return min(s.options.Timeout, restartPatience)
	case time.Since(s.triedAt) < failureMemory:
		return 0
	default:
		return min(s.options.Timeout, firstPatience)
	}
}

// openAny tries each server once. If all fail, it returns the gravest of their faults.
func (s *servers[S]) openAny(ctx context.Context, skip []string) (*pooled[S], Fault, error) {
	candidates, err := s.find(ctx)
	if err != nil {
		return nil, s.options.Classify(err), err
	}
	gravest := Answered
	for _, server := range s.order(candidates) {
		if slices.Contains(skip, server.Address) {
			continue
		}
		session, err := server.Open(ctx)
		if err == nil {
			return &pooled[S]{session: session, address: server.Address}, Answered, nil
		}
		if ctx.Err() != nil {
			return nil, Answered, err
		}
		s.demote(server.Address, err)
		fault := s.options.Classify(err)
		if fault == Refused {
			return nil, fault, &Error{prefix: "cannot connect to " + s.options.Service, Failures: []Failure{{server.Address, err}}}
		}
		// One server that is set up wrongly is no reason not to wait for another's restart.
		if fault != Broken {
			gravest = max(gravest, fault)
		}
	}
	return nil, gravest, s.failures()
}

// order puts first the servers that have not failed, then those that failed longest ago.
func (s *servers[S]) order(candidates []Server[S]) []Server[S] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.known = candidates
	s.demoted = slices.DeleteFunc(s.demoted, func(failure Failure) bool {
		return !slices.ContainsFunc(candidates, func(server Server[S]) bool { return server.Address == failure.Address })
	})
	return slices.SortedStableFunc(slices.Values(candidates), func(a, b Server[S]) int {
		return s.rank(a.Address) - s.rank(b.Address)
	})
}

// rank is the address's index in demoted, or -1.
func (s *servers[S]) rank(address string) int {
	return slices.IndexFunc(s.demoted, func(failure Failure) bool { return failure.Address == address })
}

func (s *servers[S]) demote(address string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.demoted = slices.DeleteFunc(s.demoted, func(other Failure) bool { return other.Address == address })
	s.demoted = append(s.demoted, Failure{address, err})
}

// failures says how each server failed last.
func (s *servers[S]) failures() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := &Error{prefix: "cannot connect to " + s.options.Service}
	for _, server := range s.known {
		if rank := s.rank(server.Address); rank >= 0 {
			all.Failures = append(all.Failures, s.demoted[rank])
		}
	}
	return all
}

func (s *servers[S]) count() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.known)
}
