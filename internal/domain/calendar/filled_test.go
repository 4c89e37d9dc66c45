package calendar

import (
	"maps"
	"testing"
)

func TestHoursComeBackFromFewBlocks(t *testing.T) {
	f, want := newFilled(), map[int64]int64{}
	for n := int64(-1000); n < 1000; n++ { // on both sides of 1970
		if n%7 != 0 {
			f.add(n*hourSeconds, n*hourSeconds+60)
			want[n*hourSeconds] = (n + 1) * hourSeconds
		}
	}
	if !maps.Equal(maps.Collect(f.all), want) {
		t.Error("other hours came back than were added")
	}
	if kept := len(f.short) + len(f.long); kept > 2000/hoursInBlock+2 {
		t.Errorf("2,000 hours take %d entries", kept)
	}
}
