package reconcile

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
)

// forgetAfter is how long a table that no run asks about is remembered.
const forgetAfter = 40 * duration.Day

// Memory lets a run see that a partition was dropped since an earlier one, and leave it
// alone for Options.Grace. The zero value is ready, and it is safe for concurrent use.
type Memory struct {
	mu     sync.Mutex
	tables map[string]*tableMemory
}

// tableMemory knows partitions by a hash of their identity, so that a million take 8 MB.
type tableMemory struct {
	created    string
	usedAt     time.Time
	registered []uint64
	// dropped has when each was first missed.
	dropped map[uint64]time.Time
}

var memorySeed = maphash.MakeSeed()

func hashOf(identity string) uint64 { return maphash.String(memorySeed, identity) }

func (m *Memory) of(table Table, now time.Time) *tableMemory {
	t := m.tables[table.Name]
	if t == nil || t.created != table.Created {
		if m.tables == nil {
			m.tables = map[string]*tableMemory{}
		}
		maps.DeleteFunc(m.tables, func(_ string, old *tableMemory) bool { return now.Sub(old.usedAt) > forgetAfter })
		t = &tableMemory{created: table.Created, dropped: map[uint64]time.Time{}}
		m.tables[table.Name] = t
	}
	t.usedAt = now
	return t
}

// recall takes what is registered now, and returns when each partition that went within the grace was first missed.
func (m *Memory) recall(table Table, found match, now time.Time, grace time.Duration) map[uint64]time.Time {
	if m == nil {
		return nil
	}
	registered := make([]uint64, 0, found.registered)
	for _, d := range found.paired {
		registered = append(registered, hashOf(d.identity()))
	}
	for _, unpaired := range found.unpaired {
		if len(unpaired.names) > 0 {
			registered = append(registered, hashOf(unpaired.identity))
		}
	}
	slices.Sort(registered)
	isRegistered := func(hash uint64) bool {
		_, is := slices.BinarySearch(registered, hash)
		return is
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.of(table, now)
	for _, hash := range t.registered {
		if !isRegistered(hash) {
			t.dropped[hash] = now
		}
	}
	maps.DeleteFunc(t.dropped, func(hash uint64, missed time.Time) bool { return isRegistered(hash) || now.Sub(missed) >= grace })
	t.registered = registered
	return maps.Clone(t.dropped)
}

// learn takes what became of a run's adds and drops, so that its own drops are not taken for someone's wish.
func (m *Memory) learn(r *rules, outcomes []outcome, now time.Time) {
	if m == nil || len(outcomes) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	t, gone := m.of(r.table, now), map[uint64]bool{}
	for _, o := range outcomes {
		switch {
		case o.kind == stepAdd && o.stands():
			t.registered = append(t.registered, hashOf(r.identityOf(o.to.name)))
		case o.kind == stepDrop && o.fate == done && !o.ordered:
			gone[hashOf(r.identityOf(o.from.name))] = true
		}
	}
	t.registered = slices.DeleteFunc(t.registered, func(hash uint64) bool { return gone[hash] })
}
