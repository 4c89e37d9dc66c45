package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Problem is a finding of that class, or a run's failure, as a hook's body gives it.
type Problem struct {
	Reason    reconcile.Reason `json:"reason"`
	Path      string           `json:"path"`
	Partition string           `json:"partition,omitempty"`
	Series    string           `json:"series,omitempty"`
	Detail    string           `json:"detail,omitempty"`
	// Now is what has become of one that has ended.
	Now Ending `json:"now,omitempty"`
}

// Ending is "ok" for a problem that is no longer found, the milder class that its finding now has, or Removed.
type Ending string

// Removed ends the problems of a table that the job no longer has.
const Removed Ending = "removed"

// ProblemOf makes its names valid UTF-8, so that they read back from a file as they were.
func ProblemOf(f reconcile.Finding) Problem {
	valid := func(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }
	return Problem{Reason: f.Reason, Path: valid(f.Path), Partition: valid(f.Partition), Series: valid(f.Series), Detail: f.Detail}
}

// Identity tells a problem from the table's others.
type Identity struct {
	reason        reconcile.Reason
	place, series string
}

// Identity of a stray is its reason alone, since a writer that has changed its layout makes a new path each day.
func (p Problem) Identity() Identity {
	if p.Reason == reconcile.ReasonStray {
		return Identity{reason: p.Reason}
	}
	return Identity{p.Reason, cmp.Or(p.Partition, p.Path), p.Series}
}

// Sighting is what one run found of one table.
type Sighting struct {
	Table    string
	At       time.Time
	Problems []Problem
	// Ending says what has become of an earlier problem that is not among those. It is "" if the run cannot tell.
	Ending func(Problem) Ending
}

// News is what a listener has yet to hear of one table.
type News struct {
	Table          string
	Started, Ended []Problem
	// Repeated are the known problems that are told again.
	Repeated []Problem
	// Left counts the problems that last.
	Left int
}

// troubledTable is what one listener knows of one table's problems, or is owed.
type troubledTable struct {
	// Changed is when a problem last started or ended. A run that saw the table before then has nothing to add.
	Changed time.Time `json:"changed"`
	// Selectors are those of the runs that have had the table. Only such a run can tell that it is gone.
	Selectors []string `json:"selectors,omitempty"`
	// Claim names the file that a run keeps locked while it tells the table's news.
	Claim    string         `json:"claim,omitempty"`
	Problems []knownProblem `json:"problems,omitempty"`
}

// knownProblem keeps its Detail only until it is told, and stays until its end has been told.
type knownProblem struct {
	Problem
	Told time.Time `json:"told,omitzero"`
}

// see reports whether the sighting changes anything.
func (t *troubledTable) see(s Sighting, selector string) (changed bool) {
	found := byIdentity(s.Problems)
	for i := range t.Problems {
		known := &t.Problems[i]
		var now Ending
		if _, lasts := found[known.Identity()]; !lasts {
			now = cmp.Or(s.Ending(known.Problem), known.Now)
		}
		changed = changed || now != known.Now
		known.Now = now
		delete(found, known.Identity())
	}
	for _, p := range s.Problems {
		if _, isNew := found[p.Identity()]; isNew {
			t.Problems, changed = append(t.Problems, knownProblem{Problem: p}), true
			delete(found, p.Identity())
		}
	}
	if changed {
		t.Changed = s.At
	}
	if len(s.Problems) > 0 && !slices.Contains(t.Selectors, selector) {
		t.Selectors, changed = append(t.Selectors, selector), true
	}
	return changed
}

// byIdentity keeps the first of each.
func byIdentity(problems []Problem) map[Identity]Problem {
	found := make(map[Identity]Problem, len(problems))
	for _, p := range slices.Backward(problems) {
		found[p.Identity()] = p
	}
	return found
}

// news has the start of a problem that ended before it could be told. Its end follows with the next run.
func (t *troubledTable) news(s Sighting, repeats func(told time.Time) bool) News {
	news, found := News{Table: s.Table}, byIdentity(s.Problems)
	for _, known := range t.Problems {
		p, isFound := found[known.Identity()]
		if !isFound {
			p = known.Problem
		}
		switch {
		case known.Told.IsZero():
			p.Now = ""
			news.Started = append(news.Started, p)
		case known.Now != "":
			news.Ended = append(news.Ended, p)
		case isFound && repeats(known.Told):
			news.Repeated = append(news.Repeated, p)
		}
		if known.Now == "" {
			news.Left++
		}
	}
	return news
}

func (n News) isEmpty() bool { return len(n.Started)+len(n.Ended)+len(n.Repeated) == 0 }

// hear takes in news that was delivered.
func (t *troubledTable) hear(news News, at time.Time) {
	told, ended := byIdentity(slices.Concat(news.Started, news.Repeated)), byIdentity(news.Ended)
	var kept []knownProblem
	for _, known := range t.Problems {
		_, isTold := told[known.Identity()]
		_, hasEnded := ended[known.Identity()]
		switch {
		case hasEnded && known.Now != "":
			continue
		case hasEnded: // it came back while its end was being told
			known.Told = time.Time{}
		case isTold:
			known.Told, known.Detail = at, ""
		}
		kept = append(kept, known)
	}
	t.Problems, t.Claim = kept, ""
	if len(kept) == 0 {
		t.Selectors = nil
	}
}
