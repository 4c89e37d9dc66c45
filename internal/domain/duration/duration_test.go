package duration

import (
	"testing"
	"time"
)

func TestAgo(t *testing.T) {
	now := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	for want, then := range map[string]time.Time{
		"just now": now, "1 second ago": now.Add(-time.Second), "90 minutes ago": now.Add(-90 * time.Minute),
		"19 hours ago": now.Add(-19 * time.Hour), "45 days ago": now.Add(-45 * Day), "13 months ago": now.Add(-400 * Day),
		"6 years ago": now.Add(-2309 * Day), "in 3 hours": now.Add(3 * time.Hour), "in 7973 years": now.AddDate(7973, 0, 0),
	} {
		if got := Ago(then, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"0", "7d", "1h30m", "1.5 h", "30", "99999999999999999999w"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		if err != nil {
			return
		}
		// Two units are never an hour off.
		if again, err := Parse(Format(d)); d < 0 || err != nil || (d-again).Abs() > time.Hour {
			t.Fatalf("%q is %v, and %q is %v, %v", text, d, Format(d), again, err)
		}
	})
}
