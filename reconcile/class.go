package reconcile

import "slices"

// Class says who has to act on a Finding. The worst class of a table's findings is its verdict.
type Class string

// The classes, mildest first.
const (
	// ClassOK is the verdict on a table or row that has no finding. No finding has it.
	ClassOK Class = "ok"
	// ClassNote says that queries see what they should, or that a person has decided.
	ClassNote Class = "note"
	// ClassWaiting ends by itself.
	ClassWaiting Class = "waiting"
	// ClassProblem says that rows are hidden, doubled or unreadable until a person acts.
	ClassProblem Class = "problem"
)

var classes = []Class{ClassOK, ClassNote, ClassWaiting, ClassProblem}

// Compare is positive if the class is worse than the other.
func (c Class) Compare(other Class) int {
	return slices.Index(classes, c) - slices.Index(classes, other)
}

// Worse returns the worse of two classes.
func (c Class) Worse(other Class) Class {
	if c.Compare(other) < 0 {
		return other
	}
	return c
}

// WorstClass is that of the worst finding, or ClassOK.
func WorstClass(findings []Finding) Class {
	worst := ClassOK
	for _, f := range findings {
		worst = worst.Worse(f.Class)
	}
	return worst
}

// classified gives the finding its usual class, unless a rule has given it another.
func (f Finding) classified() Finding {
	switch {
	case f.Class != "":
	case f.Unsound:
		f.Class = ClassProblem
	default:
		f.Class = f.Reason.Meaning().Class
	}
	return f
}
