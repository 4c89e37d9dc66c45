package reconcile

import (
	"context"
	"fmt"
)

var errNoEditor = fmt.Errorf("%w: this catalog cannot change a registered partition", ErrRejected)

func (a *applier) drop(ctx context.Context, drops []*step) error {
	w := a.dropping(ctx)
	w.lookAgain = func(steps []*step) (*examination, error) { return a.lookAgain(ctx, steps, a.reader.examine) }
	w.settle = func(s *step, v verdict) {
		if v.fate == done && s.takesBack != nil {
			v.findings = []Finding{takenBackFinding(s)}
		}
		a.settle(s, v)
	}
	return a.submit(ctx, drops, w)
}

// dropping is the part of a write that unregisters each step's old name.
func (a *applier) dropping(ctx context.Context) write {
	reporter, reports := a.catalog.(DropReporter)
	return write{
		name: (*step).name,
		send: func(steps []*step) ([]string, error) {
			if reports {
				return reporter.DropAndReport(ctx, a.table, stepNames(steps))
			}
			return allOrUnknown(steps, a.catalog.Drop(ctx, a.table, stepNames(steps)))
		},
		judge:     judgeDropped,
		piecemeal: !reports,
	}
}

// allOrUnknown suits a call that does not say which of its changes it made before it failed.
func allOrUnknown(steps []*step, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	return stepNames(steps), nil
}

func (a *applier) relocate(ctx context.Context, moves []*step) error {
	return a.submit(ctx, moves, write{
		name: (*step).name,
		send: func(steps []*step) ([]string, error) {
			editor, able := a.catalog.(Editor)
			if !able {
				return nil, errNoEditor
			}
			changes := mapped(steps, func(s *step) Change { return s.arrival(a.directories[s]) })
			return allOrUnknown(steps, editor.Relocate(ctx, a.table, changes))
		},
		lookAgain: func(steps []*step) (*examination, error) { return a.lookAgain(ctx, steps, a.reader.examine) },
		judge:     judgeArrived,
		settle:    a.settle,
		piecemeal: true,
	})
}
