package reconcile

import (
	"errors"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
)

// ledger records what a run does, and becomes its Result.
type ledger struct {
	Result
	// byOthers counts the planned adds, less the drops, that another run made first.
	byOthers      int
	failedMarkers int
	// putOff counts the directories that there was no time to list.
	putOff int
}

func newLedger(table string) ledger {
	return ledger{Result: Result{Table: table, Added: []Change{}, Marked: []string{}, Dropped: []Change{}, Findings: []Finding{}}}
}

func (l *ledger) note(findings ...Finding) { l.Findings = append(l.Findings, findings...) }

// pretend records the whole plan as done.
func (l *ledger) pretend(p *plan, r *rules) {
	for _, c := range p.commits {
		if c.add {
			l.Added = append(l.Added, c.change())
		}
		if c.mark {
			l.Marked = append(l.Marked, r.markerLocation(c.directory))
		}
		l.note(c.notes...)
	}
	for _, d := range p.drops {
		l.Dropped = append(l.Dropped, d.change())
	}
}

// close gives the status that the run's end calls for.
func (l *ledger) close(err error, options Options) (Result, error) {
	l.hidePasswords()
	sortFindings(l.Findings)
	l.Findings = slices.Compact(l.Findings)
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case isRefusal:
		l.Status, l.Refused, l.Error = StatusRefused, refused.reason, location.HidePasswords(refused.why)
		return l.Result, nil
	case err != nil:
		l.Status, l.Error = StatusFailed, location.HidePasswords(err.Error())
		if len(l.Added)+len(l.Marked)+len(l.Dropped)+len(l.Edited)+len(l.Held) > 0 {
			l.Status = StatusPartial
		}
		return l.Result, err
	}
	l.Status, l.Error = StatusOK, l.shortfall()
	if l.Error != "" {
		l.Status = StatusPartial
	}
	l.ExpectUnmet = options.Expect != "" && !l.allThere()
	return l.Result, nil
}

func (l *ledger) hidePasswords() {
	l.Location = location.HidePasswords(l.Location)
	for i := range l.Findings {
		f := &l.Findings[i]
		f.Path, f.Detail = location.HidePasswords(f.Path), location.HidePasswords(f.Detail)
	}
}

// shortfall words the parts of the table that failed while the rest went through.
func (l *ledger) shortfall() string {
	found := map[Reason]int{}
	for _, finding := range l.Findings {
		found[finding.Reason]++
	}
	var parts []string
	for _, part := range []struct {
		n          int
		noun, what string
	}{
		{found[ReasonUnreadable], "directory", " could not be read"},
		{found[ReasonRejected], "partition", " rejected by the server"},
		{l.failedMarkers, "marker", " could not be written"},
		{l.putOff, "directory", " left for the next run, for lack of time"},
	} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun)+part.what)
		}
	}
	return strings.Join(parts, "; ")
}

// allThere reports whether something in scope is registered and nothing in it is outstanding.
func (l *ledger) allThere() bool {
	registered := l.Registered + len(l.Added) - len(l.Dropped) + l.byOthers
	return registered > 0 && !slices.ContainsFunc(l.Findings, func(f Finding) bool { return f.Reason.Meaning().FailsExpect })
}
