package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/throttle"
)

const (
	// maxResends bounds how often one batch is sent again after getting no answer.
	maxResends = 3
	// sideBySideFrom is the size at which a batch gains more from a second connection than that costs.
	sideBySideFrom = 500
)

var resendBackoff = throttle.Backoff{First: 200 * time.Millisecond, Max: 5 * time.Second}

// change is one kind of write to the catalog.
type change struct {
	// send returns the names that the call itself is known to have changed, also with an error.
	send func(names []string) ([]string, error)
	// stillWanted returns the names that may be sent once more, now that time has passed.
	stillWanted func(names []string) ([]string, error)
	// holds reports whether the catalog shows the change.
	holds func(at place) bool
	// piecemeal says that a rejected call may have changed some of its partitions.
	piecemeal bool
	// sideBySide lets a large batch go as two calls at once. A metastore works through each call on one thread.
	sideBySide bool
}

// outcome is what became of one partition. The zero outcome means "not done".
type outcome struct {
	// ours says that this run made the change.
	ours bool
	// seen is set where the change was found by asking the catalog.
	seen      *place
	rejection error
}

// submission sees one batch through rejections and lost replies.
type submission struct {
	*applier
	change
	outcomes map[string]outcome
	resends  int
	// unsure says that a call of ours may have done what the catalog shows.
	unsure bool
}

// submit returns the outcomes that are known even if it fails.
func (a *applier) submit(ctx context.Context, names []string, c change) (map[string]outcome, error) {
	s := &submission{applier: a, change: c, outcomes: make(map[string]outcome, len(names))}
	if c.sideBySide && len(names) >= sideBySideFrom {
		return s.outcomes, s.deliverSideBySide(ctx, names)
	}
	return s.outcomes, s.deliver(ctx, names)
}

func (s *submission) deliver(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	changed, err := s.send(names)
	return s.settle(ctx, s.credit(names, changed), err)
}

// credit records what a call changed, and returns the rest of its names.
func (s *submission) credit(names, changed []string) []string {
	for _, name := range changed {
		s.outcomes[name] = outcome{ours: true}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.outcomes[name].ours })
}

// deliverSideBySide sends both halves at once, and sees what failed through as one call.
func (s *submission) deliverSideBySide(ctx context.Context, names []string) error {
	parts := halves(names)
	var changed [2][]string
	var errs [2]error
	err := concurrently(ctx, 2, 2, func(_ context.Context, i int) error {
		changed[i], errs[i] = s.send(parts[i])
		return nil
	})
	var failed []string
	var cause error
	for i, part := range parts {
		if part = s.credit(part, changed[i]); errs[i] == nil {
			err = cmp.Or(s.settle(ctx, part, nil), err)
		} else if failed = append(failed, part...); cause == nil || answered(cause) && !answered(errs[i]) {
			cause = errs[i]
		}
	}
	if cause == nil {
		return err
	}
	return cmp.Or(s.settle(ctx, failed, cause), err)
}

// answered tells a change that the server declined from one whose outcome is unknown.
func answered(err error) bool {
	return errors.Is(err, ErrRejected) || errors.Is(err, ErrNoSuchTable) || errors.Is(err, fs.ErrPermission)
}

func halves(names []string) [2][]string {
	return [2][]string{names[:len(names)/2], names[len(names)/2:]}
}

// settle sees to the names that a call is not known to have changed.
func (s *submission) settle(ctx context.Context, names []string, err error) error {
	switch {
	case err == nil:
		rest, err := s.verify(ctx, names)
		for _, name := range rest {
			s.outcomes[name] = outcome{rejection: errors.New("the server reported no error, yet does not list the partition; see its log")}
		}
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("%s were being sent, and may or may not have gone through: %w", count(len(names), "change"), ctx.Err())
	case errors.Is(err, ErrNoSuchTable), errors.Is(err, fs.ErrPermission) && !s.namesSubdirectory(err):
		return err
	case errors.Is(err, ErrRejected):
		return s.isolate(ctx, names, err)
	}
	return s.resend(ctx, names, err)
}

// namesSubdirectory tells a server that may not enter one directory from one that will let us change nothing.
func (s *submission) namesSubdirectory(denial error) bool {
	_, root := splitLocation(s.rules.canonicalRoot)
	return errors.Is(denial, ErrRejected) && strings.Contains(denial.Error(), root+"/")
}

// isolate halves a rejected batch until the bad partition stands alone.
func (s *submission) isolate(ctx context.Context, names []string, rejection error) (err error) {
	if len(s.outcomes) == 0 {
		// A table that is gone also shows as a rejection.
		if err := s.confirmTable(ctx); err != nil {
			return err
		}
	}
	if len(names) == 1 || s.piecemeal {
		s.unsure = s.unsure || s.piecemeal
		alone := len(names) == 1
		if names, err = s.verify(ctx, names); err != nil || len(names) == 0 {
			return err
		}
		if alone {
			s.outcomes[names[0]] = outcome{rejection: rejection}
			return nil
		}
	}
	return s.deliverHalves(ctx, names)
}

// resend finds out how much of a call that got no answer went through, and sends the rest.
func (s *submission) resend(ctx context.Context, names []string, cause error) error {
	s.unsure = true
	err := resendBackoff.Wait(ctx, s.resends)
	rest := names
	if err == nil {
		rest, err = s.verify(ctx, names)
	}
	if s.resends++; err != nil || len(rest) > 0 && s.resends > maxResends {
		return fmt.Errorf("%s may or may not have gone through, which the next run will settle: %w", count(len(rest), "change"), cause)
	}
	if len(rest) == 0 {
		return nil
	}
	if err := s.confirmTable(ctx); err != nil {
		return err
	}
	// A smaller call is less likely to time out again.
	return s.deliverHalves(ctx, rest)
}

func (s *submission) deliverHalves(ctx context.Context, names []string) error {
	for _, half := range halves(names) {
		if len(half) == 0 {
			continue
		}
		half, err := s.stillWanted(half)
		if err == nil {
			err = s.deliver(ctx, half)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// verify asks the catalog about the names, and returns those that still lack the change.
func (s *submission) verify(ctx context.Context, names []string) ([]string, error) {
	places := map[string]place{}
	if err := s.locate(ctx, names, places); err != nil {
		return names, err
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		at := places[name]
		if s.holds(at) {
			s.outcomes[name] = outcome{ours: s.unsure, seen: &at}
		}
		return s.holds(at)
	}), nil
}
