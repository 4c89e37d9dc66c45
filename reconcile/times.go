package reconcile

import "time"

// clockSkew is how far ahead of our clock a time may lie before it counts as unknown.
const clockSkew = 5 * time.Minute

func inFuture(t, now time.Time) bool { return t.After(now.Add(clockSkew)) }

// reportable is the time in UTC, or zero if JSON could not hold it.
func reportable(t time.Time) time.Time {
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return time.Time{}
	}
	return t.UTC()
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// isPast reports whether a time is known, and has come.
func isPast(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }

// toMinute words a time for a finding, which gives no age, since a saved report or page is read much later.
func toMinute(t time.Time) string { return t.Format("2006-01-02 15:04 MST") }
