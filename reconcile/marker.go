package reconcile

import (
	"fmt"
	"time"
)

// inMarkWindow reports whether a registered partition's directory is looked into.
func (r *rules) inMarkWindow(l *leaf, now time.Time) bool {
	return r.writesMarkers() && r.markWindow > 0 && now.Sub(l.modifiedAt()) < r.markWindow
}

func (r *rules) wantsMarker(s *subject) bool { return r.writesMarkers() && !s.inside.ownMarker }

// withheld says why Flink's trigger would not have marked the directory, or
// returns "". If only a witness is lacking, needsWitness is true.
func (r *rules) withheld(s *subject, now time.Time) (why string, needsWitness bool) {
	writer := r.writer(s, now)
	settled, settledAt := s.quietFor(r.options.Settle, now)
	switch {
	case !r.commit.Understood():
		why = "a commit property of the table cannot be read"
	case writer.reason != "":
		why = writer.why + retryAt(writer.until)
	case s.inside.uncompacted != "":
		why = s.inside.uncompacted + " holds rows that readers cannot see until Flink compacts it"
	case !s.inside.hasData:
		why = "it holds no data"
	case !settled:
		why = r.withinSettle() + retryAt(settledAt)
	case !r.commit.ByPartitionTime:
		why = r.withheldByProcessTime(s, now)
	case !r.followsWatermark():
		why = "the table's custom time extractor runs only in Flink; --time-pattern can stand in for it"
	case !s.timed:
		why = "its values spell no partition time, so no watermark can pass it"
	case !r.watermarkPassed(s) && !s.vouchedUntil.After(s.inside.lastWrite):
		enough := s.time.Add(r.commit.Delay + time.Second).Truncate(time.Second)
		why = "no later partition was committed after its last write, so Flink may still add to it; " +
			"if the stream is past it, mark it with --watermark " + enough.Format(time.RFC3339)
		return why, true
	}
	return why, false
}

func (r *rules) withheldByProcessTime(s *subject, now time.Time) string {
	if s.inside.unfinished != "" {
		return s.inside.unfinished + " was never finished"
	}
	if quiet, until := s.quietFor(r.commit.Delay+commitMargin, now); !quiet {
		return r.withinCommitDelay() + retryAt(until)
	}
	return ""
}

func retryAt(t time.Time) string { return "; that ends at " + roundUp(t).Format(time.RFC3339) }

func (r *rules) unmarkedFinding(s *subject, why string) Finding {
	return s.finding(ReasonUnmarked, fmt.Sprintf("%s was not written: %s", r.commit.Marker, why))
}

func (r *rules) markerLocation(s *subject) string {
	return joinPath(r.location(s.leaf.path), r.commit.Marker)
}
