package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

const (
	// maxResends bounds how often one batch is sent again after getting no answer.
	maxResends = 3
	// sideBySideFrom is the size at which a batch gains more from a second connection than that costs.
	sideBySideFrom = 500
	// lastLook is how long a run that is cut short may take to learn what became of its last call.
	lastLook = 3 * time.Second
)

var resendBackoff = throttle.Backoff{First: 200 * time.Millisecond, Max: 5 * time.Second}

// write is one kind of change to the catalog.
type write struct {
	// send returns the names that the call itself is known to have changed, also with an error.
	send func(names []string) ([]string, error)
	// recheck returns the names that may be sent once more, now that time has passed.
	recheck func(names []string) ([]string, error)
	// shows reports whether the catalog shows the change.
	shows func(name string, at registration) bool
	// record hears what became of a partition as soon as that is known, one call at a time.
	record func(name string, o outcome)
	// piecemeal says that a rejected call may have changed some of its partitions.
	piecemeal bool
	// sideBySide lets a large batch go as two calls at once. A metastore works through each call on one thread.
	sideBySide bool
}

// outcome is what became of one partition.
type outcome struct {
	// ours says that this run made the change.
	ours bool
	// seen is set where the change was found by asking the catalog.
	seen      *registration
	rejection error
}

// submission sees one batch through rejections and lost replies.
type submission struct {
	*writer
	write
	mu      sync.Mutex
	decided map[string]bool
	resends int
	// unsure says that a call of ours may have done what the catalog shows.
	unsure bool
}

func (w *writer) submit(ctx context.Context, names []string, kind write) error {
	s := &submission{writer: w, write: kind, decided: make(map[string]bool, len(names))}
	if kind.sideBySide && len(names) >= sideBySideFrom {
		return s.deliverSideBySide(ctx, names)
	}
	return s.deliver(ctx, names)
}

func (s *submission) decide(name string, o outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.decided[name] = true
	s.record(name, o)
}

func (s *submission) undecided(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.decided[name] })
}

func (s *submission) call(names []string) error {
	changed, err := s.send(names)
	for _, name := range changed {
		s.decide(name, outcome{ours: true})
	}
	return err
}

func (s *submission) deliver(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	err := s.call(names)
	return s.followUp(ctx, s.undecided(names), err)
}

// deliverSideBySide sends both halves at once, and then follows up each.
func (s *submission) deliverSideBySide(ctx context.Context, names []string) error {
	parts := halves(names)
	var errs [2]error
	err := concurrently(ctx, 2, 2, func(_ context.Context, i int) error {
		errs[i] = s.call(parts[i])
		return nil
	})
	for i, part := range parts {
		err = cmp.Or(err, s.followUp(ctx, s.undecided(part), errs[i]))
	}
	return err
}

func halves(names []string) [2][]string {
	return [2][]string{names[:len(names)/2], names[len(names)/2:]}
}

// followUp sees to the names that a call, which ended in err, is not known to have changed.
func (s *submission) followUp(ctx context.Context, names []string, err error) error {
	rejections, named := errors.AsType[Rejections](err)
	switch {
	case err == nil:
		return s.reject(ctx, names, func(string) error {
			return errors.New("the server reported no error, yet does not list the partition; see its log")
		})
	case ctx.Err() != nil:
		return s.giveUp(ctx, names)
	case named && slices.ContainsFunc(names, func(name string) bool { return rejections[name] != nil }):
		return s.sendOthers(ctx, names, rejections)
	case errors.Is(err, ErrNoSuchTable), errors.Is(err, fs.ErrPermission):
		return err
	case errors.Is(err, ErrRejected):
		return s.isolate(ctx, names, err)
	}
	return s.resend(ctx, names, err)
}

// giveUp still tries to learn whether the call that was cut short went through.
func (s *submission) giveUp(ctx context.Context, names []string) error {
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLook)
	defer cancel()
	s.unsure = true
	_ = s.verify(last, names) // what it does not find stays in doubt
	if rest := s.undecided(names); len(rest) > 0 {
		return fmt.Errorf("%s were being sent, and may or may not have gone through: %w", count(len(rest), "change"), ctx.Err())
	}
	return ctx.Err()
}

// reject gives up on the names, unless someone else has made their change.
func (s *submission) reject(ctx context.Context, names []string, why func(name string) error) error {
	if err := s.verify(ctx, names); err != nil {
		return err
	}
	for _, name := range s.undecided(names) {
		s.decide(name, outcome{rejection: why(name)})
	}
	return nil
}

// sendOthers leaves out the partitions that the catalog blames.
func (s *submission) sendOthers(ctx context.Context, names []string, rejections Rejections) error {
	blamed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return rejections[name] == nil })
	err := s.reject(ctx, blamed, func(name string) error { return rejections[name] })
	if err == nil && s.piecemeal {
		s.unsure = true
		err = s.verify(ctx, s.undecided(names))
	}
	if err != nil {
		return err
	}
	return s.deliverAgain(ctx, s.undecided(names))
}

// isolate halves a rejected batch until the bad partition stands alone.
func (s *submission) isolate(ctx context.Context, names []string, rejection error) error {
	if len(s.decided) == 0 {
		// A table that is gone also shows as a rejection.
		if err := s.recheckTable(ctx); err != nil {
			return err
		}
	}
	s.unsure = s.unsure || s.piecemeal
	if len(names) == 1 {
		return s.reject(ctx, names, func(string) error { return rejection })
	}
	if s.piecemeal {
		if err := s.verify(ctx, names); err != nil {
			return err
		}
	}
	return s.deliverHalves(ctx, s.undecided(names))
}

// resend finds out how much of a call that got no answer went through, and sends the rest.
func (s *submission) resend(ctx context.Context, names []string, cause error) error {
	notApplied := errors.Is(cause, ErrNotApplied)
	s.unsure = s.unsure || !notApplied
	err := resendBackoff.Wait(ctx, s.resends)
	if err == nil {
		err = s.verify(ctx, names)
	}
	s.resends++
	rest := s.undecided(names)
	switch givesUp := err != nil || len(rest) > 0 && s.resends > maxResends; {
	case givesUp && notApplied:
		return cause
	case givesUp:
		return fmt.Errorf("%s may or may not have gone through, which the next run will settle: %w", count(len(rest), "change"), cause)
	}
	// A smaller call is less likely to time out again.
	return s.deliverHalves(ctx, rest)
}

func (s *submission) deliverHalves(ctx context.Context, names []string) error {
	for _, half := range halves(names) {
		if err := s.deliverAgain(ctx, half); err != nil {
			return err
		}
	}
	return nil
}

func (s *submission) deliverAgain(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	names, err := s.recheck(names)
	if err != nil {
		return err
	}
	return s.deliver(ctx, names)
}

// verify asks the catalog about the names, and decides those that show the change.
func (s *submission) verify(ctx context.Context, names []string) error {
	now := map[string]registration{}
	if err := s.fetchLocations(ctx, names, now); err != nil {
		return err
	}
	for _, name := range names {
		if at := now[name]; s.shows(name, at) {
			s.decide(name, outcome{ours: s.unsure, seen: &at})
		}
	}
	return nil
}
