package seen

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// These keep the head of a file within maxHeadBytes, even where JSON spends six bytes on each.
const (
	maxRounds, maxAfterBytes     = 8, 256
	maxSuspects, maxSuspectBytes = 100, 5000
	maxIdentityBytes             = 1000
)

// Round is how far the runs with one set of filters have got in checking the registered partitions.
type Round struct {
	// After is the identity of the last partition that was checked, at the time At.
	After string    `json:"after"`
	At    time.Time `json:"at"`
	// Even says that no series lacked a recent period.
	Even bool `json:"even,omitempty"`
}

// Round returns the one that was last set for a scope.
func (r *Record) Round(scope Key) (Round, bool) {
	round, known := r.rounds[scope]
	return round, known
}

// SetRound makes room by forgetting the scope that has gone unused longest.
func (r *Record) SetRound(scope Key, round Round) {
	if r.rounds == nil {
		r.rounds = map[Key]Round{}
	}
	round.After = round.After[:min(len(round.After), maxAfterBytes)]
	round.At = round.At.UTC().Truncate(time.Second)
	r.rounds[scope] = round
	if len(r.rounds) > maxRounds {
		delete(r.rounds, slices.MinFunc(slices.Collect(maps.Keys(r.rounds)), func(a, b Key) int {
			return r.rounds[a].At.Compare(r.rounds[b].At)
		}))
	}
}

// Suspects are the identities of the registered partitions that had a problem when they were last checked.
func (r *Record) Suspects() []string { return r.suspects }

// SetSuspects keeps as many of the first as there is room for.
func (r *Record) SetSuspects(identities []string) {
	r.suspects = nil
	for _, identity := range identities {
		if r.SuspectsAreFull() {
			return
		}
		if len(identity) <= maxIdentityBytes {
			r.suspects = append(r.suspects, identity)
		}
	}
}

// SuspectsAreFull reports whether there is no room for another.
func (r *Record) SuspectsAreFull() bool {
	return len(r.suspects) >= maxSuspects || len(strings.Join(r.suspects, "")) >= maxSuspectBytes
}
