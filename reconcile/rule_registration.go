package reconcile

import (
	"fmt"
	"slices"
)

// judgeRegistration says whether the catalog is still as the step expects it.
func (r *rules) judgeRegistration(s *step, l *look) verdict {
	from, to := l.registrations[s.from.name], l.registrations[s.to.name]
	switch s.kind {
	case stepAdd:
		if name := l.takenAs[s]; name != "" {
			return judgeAdded(s, l.registrations[name])
		}
	case stepMark:
		isHere := func(name string) bool { return l.registrations[name].isAt(s.to) }
		if _, located := l.registrations[s.to.name]; located && !slices.ContainsFunc(r.markedNames(s), isHere) {
			return s.leave(ReasonChanged, "its partition is no longer registered at this directory")
		}
	case stepHold:
		if s.keep {
			return r.judgeHoldAlone(s)
		}
		// One that is gone already would come back all the same. Only the table's own tree is written to on a report's word.
		if !from.absent || !isPlainlyBelow(s.from.location, tableRoot(r.table)) {
			return judgeUnchanged(s, from, l.traits)
		}
	case stepDrop:
		if from.absent {
			return judgeDropped(s, from)
		}
		return judgeUnchanged(s, from, l.traits)
	case stepRelocate:
		if from.isAt(s.to) {
			return judgeArrived(s, from)
		}
		return judgeUnchanged(s, from, l.traits)
	case stepRename:
		return judgeRename(s, from, to, l.traits)
	}
	return verdict{}
}

// judgeHoldAlone asks nothing of the catalog, since the hold is for a directory, registered or not.
func (r *rules) judgeHoldAlone(s *step) verdict {
	if !isPlainlyBelow(s.from.location, r.root) {
		return s.leave(ReasonNotAllowed, "it is not below the table's root, "+r.root)
	}
	return verdict{}
}

// likelySpellings are the other names that a writer would give the step's directory.
func (r *rules) likelySpellings(s *step) []string {
	identity := s.directory.identity()
	return filtered([]string{identity, s.directory.path}, func(name string) bool {
		return name != s.to.name && r.identityOf(name) == identity
	})
}

// markedNames are those that the partition of a mark may have. Someone else may have made the add that it needs.
func (r *rules) markedNames(mark *step) []string {
	if len(mark.needs) == 0 {
		return []string{mark.to.name}
	}
	return append(r.likelySpellings(mark), mark.to.name)
}

// judgeUnchanged leaves a step whose partition is not known to be where it was.
func judgeUnchanged(s *step, at registration, traits CatalogTraits) verdict {
	switch {
	case at.absent:
		return s.leave(ReasonNotRegistered, noLongerRegistered)
	case at.location == "":
		return s.leave(ReasonUnchecked, traits.advise("the catalog does not tell its location"))
	case !at.isAt(s.from):
		return s.leave(ReasonChanged, changedDetail(s, at))
	}
	return verdict{}
}

const noLongerRegistered = "it is no longer registered"

func changedDetail(s *step, at registration) string {
	return fmt.Sprintf("it was at %s and is now at %s, so someone has changed it since", s.from.location, at.location)
}

func judgeRename(s *step, from, to registration, traits CatalogTraits) verdict {
	if from.absent && to.isAt(s.to) {
		return s.foundDone(ReasonNotRegistered, noLongerRegistered)
	}
	if v := judgeUnchanged(s, from, traits); v.fate != pending {
		return v
	}
	switch {
	case traits.BlindToSpelling || traits.DropDeletesData:
		return s.reject(traits.advise(traits.backend() + " cannot tell it from " + s.to.name + ", and a drop could take both"))
	case !to.absent && !to.isAt(s.to):
		return s.leave(ReasonChanged, fmt.Sprintf("%s is registered at %s, so the two cannot become one", s.to.name, to.location))
	case !to.absent && s.keep:
		return s.foundDone(ReasonAlreadyDone, s.to.name+" is registered already")
	}
	return verdict{}
}

// judgeNewName lets the old name of a rename go only while the new one is seen to stand.
func judgeNewName(s *step, l *look) verdict {
	if !l.registrations[s.to.name].isAt(s.to) {
		return s.leave(ReasonChanged, "someone has dropped "+s.to.name+" since, so it keeps its name")
	}
	return verdict{}
}

// foundDone is the verdict on a step whose change is in place.
// The finding of an order says how the catalog differs from what the person expected.
func (s *step) foundDone(ifOrdered Reason, detail string) verdict {
	finding := s.finding(ReasonAlreadyDone, detail)
	if s.ordered {
		finding.Reason = ifOrdered
	}
	return verdict{doneByAnother, []Finding{finding}}
}

// judgeAdded says what a registration of the partition, in any spelling, makes of an add.
func judgeAdded(s *step, at registration) verdict {
	switch {
	case at.absent:
		return verdict{}
	case !at.isAt(s.to):
		return s.leave(ReasonConflict, registeredElsewhere(at.location))
	}
	return s.foundDone(ReasonAlreadyDone, "it is registered already")
}

func judgeDropped(s *step, at registration) verdict {
	if at.absent {
		return s.foundDone(ReasonNotRegistered, noLongerRegistered)
	}
	return verdict{}
}

// judgeArrived says whether a name stands at the location that the step gives it.
func judgeArrived(s *step, at registration) verdict {
	if at.isAt(s.to) {
		return s.foundDone(ReasonChanged, "it is at "+at.location+" already")
	}
	return verdict{}
}
