package reconcile

import (
	"fmt"
	"time"
)

func (r *rules) newComparison(name string, at registration) *comparison {
	source := r.directoryAt(at.place(name))
	source.setModified(at.modified)
	return &comparison{source: source}
}

// judgeCopy lets a partition leave a location that still exists for a whole copy of it, if nobody is writing either.
func (r *rules) judgeCopy(s *step, d *directory, now time.Time) verdict {
	source := d.comparison.source
	for _, side := range []*directory{d, source} {
		if obstacle := side.obstacle(); obstacle != nil {
			return leave(*obstacle)
		}
	}
	switch w := r.readiness(source, later{}, now); {
	case source.inside.gone:
		return sourceWent(s)
	case d.inside.gone:
		return s.leave(ReasonBadCopy, "it has no copy in the table's tree; copy its files there, and run again")
	case w.reason == ReasonWriting || w.reason == ReasonSettling:
		finding := r.waitFinding(source, later{}, w, now)
		finding.Path = s.path
		finding.Detail = "its source " + s.from.location + " may still change: " + w.why + source.futureRemark() +
			"; --force moves it now"
		return leave(finding)
	}
	v := r.judgeTarget(s, d, now)
	underWay := v.fate != pending && v.findings[0].Reason == ReasonWriting
	if why := d.comparison.fault(r.options.Force); why != "" && !underWay {
		return s.leave(ReasonBadCopy, why)
	}
	return v
}

func sourceWent(s *step) verdict {
	return s.leave(ReasonChanged, "its source "+s.from.location+" went during the run; run again")
}

// fault says why queries would not get the source's rows from the copy, each once, or returns "".
// Late files are no fault: they are rows that a writer has sent to the new place.
func (c *comparison) fault(force bool) string {
	const overrule = ", or move it as it is with --force"
	switch resized := c.smaller.and(c.larger); {
	case c.lacking.n > 0:
		return fmt.Sprintf("the copy has %d of the source's %s, and lacks %s; copy it again",
			c.sourceFiles-c.lacking.n, count(c.sourceFiles, "data file"), c.lacking)
	case resized.n > 0:
		return fmt.Sprintf("the copy has %s at another size than the source; copy it again", resized)
	case force:
	case c.outdated.n > 0:
		return fmt.Sprintf("the source has a newer version of %s than the copy; copy it again%s", c.outdated, overrule)
	case c.repeated.n > 0:
		return fmt.Sprintf("the copy also has %s, which the source has at another path, so rows would count twice; "+
			"remove the second copy%s", c.repeated, overrule)
	case c.leftover.n > 0:
		return fmt.Sprintf("the copy also has %s, which the source may have replaced or deleted since, so rows could count twice; "+
			"if it has, take that out of the copy, and if the rows belong to the table, use --force", c.leftover)
	}
	return ""
}

// judgeSize holds a copy whose source is gone against the partition's statistics.
func (r *rules) judgeSize(s *step, from registration, d *directory) verdict {
	if r.options.Force || !from.size.Exceeds(d.inside.files, d.inside.bytes) {
		return verdict{}
	}
	return s.leave(ReasonBadCopy, fmt.Sprintf("the copy has %s of %s, and the partition's statistics say %s; "+
		"complete the copy, or use --force if they are out of date",
		count(d.inside.files, "file"), count(int(d.inside.bytes), "byte"), from.size))
}

// judgeWayBack keeps an undo from pointing a partition at a source that has lost files since the partition left it.
func judgeWayBack(s *step, d *directory) verdict {
	if d.inside.bytes >= s.leastBytes {
		return verdict{}
	}
	return s.leave(ReasonBadCopy, fmt.Sprintf("%s has %d of the %s that it had at the move, so queries would lose rows; "+
		"copy the files back, and undo again", s.to.location, d.inside.bytes, count(int(s.leastBytes), "byte")))
}

// noteElsewhere reports a directory with data whose partition is registered at another location.
// Outside the root that is a table in mid-move, which hides rows only if the copy has some of its own.
func (p *planner) noteElsewhere(d *directory, at registration) {
	finding := conflictFinding(d.path, d.name, registeredElsewhere(at.location))
	oldRoot, copied := p.rules.oldRootOf(at, d.path), p.copies[d]
	if oldRoot == "" {
		if p.isSuperseded(d, at) {
			finding.Class = ClassNote
		}
		p.note(finding)
		return
	}
	if copied == nil {
		p.wanted.copies = append(p.wanted.copies, d)
		return
	}
	c, command := copied.comparison, p.rules.options.suggest("fix", p.rules.table, "--from", oldRoot)
	switch fault := c.fault(false); {
	case !c.isKnown(&copied.inside):
		finding.Detail = fmt.Sprintf("its partition is registered at %s, so no query reads this directory, "+
			"and the two could not be compared; if this is a copy, %s points the partition here", at.location, command)
	case c.unseen().n > 0:
		finding.Detail = fmt.Sprintf("its partition is registered at %s, so no query reads this directory, "+
			"and the rows of %s are only here; move the files there, or if this is a copy, %s points the partition here",
			at.location, c.unseen(), command)
	case fault != "":
		finding.Reason, finding.Detail = ReasonCopied, fmt.Sprintf("queries read its partition at %s, "+
			"and %s would leave it there: %s", at.location, command, fault)
	default:
		finding.Reason, finding.Detail = ReasonCopied, fmt.Sprintf("queries read its partition at %s, which has the same files; "+
			"%s points the partition here", at.location, command)
	}
	p.note(finding)
}
