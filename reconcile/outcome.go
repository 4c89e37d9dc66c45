package reconcile

import "sync"

// fate is how a step ended.
type fate int

const (
	// pending is that of a step which is allowed, and has not ended.
	pending fate = iota
	done
	doneByAnother
	left
	rejected
)

// verdict is a fate with what there is to say of it. The zero verdict lets the step go ahead.
type verdict struct {
	fate     fate
	findings []Finding
}

func leave(findings ...Finding) verdict { return verdict{left, findings} }

func (s *step) leave(reason Reason, detail string) verdict { return leave(s.finding(reason, detail)) }

func (s *step) reject(why string) verdict {
	return verdict{rejected, []Finding{s.finding(ReasonRejected, why)}}
}

// outcome is what became of a step.
type outcome struct {
	*step
	verdict
	// made is what this call is known to have changed. A rename that did not finish may have made a part.
	made *Edit
	// inDoubt is set from just before a change is sent until its result is known.
	inDoubt *Edit
	// vanished says that the directory of an add went as it was being registered.
	vanished bool
}

// stands reports whether the step's change is in place, whoever made it.
func (o outcome) stands() bool { return (o.fate == done || o.fate == doneByAnother) && !o.vanished }

// unmet is the verdict on a step that needs this one, which does not stand.
func (o outcome) unmet() verdict {
	if o.vanished {
		return leave()
	}
	return leave(o.findings...)
}

// ledger keeps the outcomes while the applier makes them. Any goroutine may read it.
type ledger struct {
	mu     sync.Mutex
	order  []*outcome
	byStep map[*step]*outcome
	// ended are those that have ended since takeEnded was last called.
	ended []*outcome
	// intents may be nil.
	intents Intents
}

func newLedger(steps []*step, intents Intents) *ledger {
	l := &ledger{byStep: make(map[*step]*outcome, len(steps)), intents: intents}
	for _, s := range steps {
		l.update(s, func(*outcome) {})
	}
	return l
}

func (l *ledger) update(s *step, change func(*outcome)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byStep[s] == nil {
		l.byStep[s] = &outcome{step: s}
		l.order = append(l.order, l.byStep[s])
	}
	o := l.byStep[s]
	was, made, inDoubt := o.fate, o.made, o.inDoubt
	if change(o); o.fate != was {
		l.ended = append(l.ended, o)
	}
	if l.intents != nil && (o.made != made || o.inDoubt != inDoubt) {
		l.intents.Note(o.intent())
	}
}

func (l *ledger) takeEnded() []outcome {
	l.mu.Lock()
	defer l.mu.Unlock()
	ended := mapped(l.ended, func(o *outcome) outcome { return *o })
	l.ended = nil
	return ended
}

// sync comes between putting steps in doubt and sending them.
func (l *ledger) sync() {
	if l.intents != nil {
		l.intents.Sync()
	}
}

func (l *ledger) of(s *step) (current outcome) {
	l.update(s, func(o *outcome) { current = *o })
	return current
}

// outcomes are in the order of the plan, whichever call ended first.
func (l *ledger) outcomes() []outcome {
	l.mu.Lock()
	defer l.mu.Unlock()
	return mapped(l.order, func(o *outcome) outcome { return *o })
}
