// Package seen is what runs remember of one table: the partitions that they saw registered, and when they last did.
//
// A Record has a large part that seldom changes, and a small one. Runs under any filter each see some of the partitions,
// and must not rewrite the large part to say so. So partitions that were seen together share a stamp,
// and the small part says until when each stamp's partitions have been seen since.
package seen

import (
	"cmp"
	"slices"
	"time"
)

// Key stands for a partition's identity.
type Key uint64

// KeyOf is the same in every process and release: FNV-1a, cut to 60 bits.
func KeyOf(identity string) Key {
	hash := uint64(14695981039346656037)
	for i := range len(identity) {
		hash = (hash ^ uint64(identity[i])) * 1099511628211
	}
	return Key((hash>>60 ^ hash) & (1<<60 - 1))
}

// IDBits is how much of a directory's file id is kept.
const IDBits = 20

// ShortID keeps 0, which is unknown, apart from every other id.
func ShortID(id uint64) uint32 {
	if id == 0 {
		return 0
	}
	return uint32(id%(1<<IDBits-1)) + 1
}

// Flags say more of a partition than that it was registered.
type Flags uint8

// The flags.
const (
	// Told says that someone knows that it was dropped.
	Told Flags = 1 << iota
	// Newest says that it was among the table's newest when it went.
	Newest
	// MarkDue says that a run set out to write its marker.
	MarkDue
	// Unseen says that it is not known to have been registered. With no other flag, it is forgotten.
	Unseen
)

// Partition is what is remembered of one.
type Partition struct {
	// At is when it was last seen registered, to the millisecond.
	At time.Time
	// ID is the ShortID of its directory.
	ID    uint32
	Flags Flags
}

// Has reports whether any of the flags is set.
func (p Partition) Has(flags Flags) bool { return p.Flags&flags != 0 }

// stamp is a time in milliseconds.
type stamp int64

const stampBits = 64 - IDBits

func stampOf(t time.Time) stamp { return stamp(min(max(t.UnixMilli(), 0), 1<<stampBits-1)) }

// entry is a partition in 16 bytes.
type entry struct{ keyAndFlags, idAndStamp uint64 }

func newEntry(key Key, flags Flags, id uint32, at stamp) entry {
	return entry{uint64(key)<<4 | uint64(flags), uint64(id)<<stampBits | uint64(at)}
}

func (e entry) key() Key        { return Key(e.keyAndFlags >> 4) }
func (e entry) flags() Flags    { return Flags(e.keyAndFlags & 15) }
func (e entry) id() uint32      { return uint32(e.idAndStamp >> stampBits) }
func (e entry) stamp() stamp    { return stamp(e.idAndStamp & (1<<stampBits - 1)) }
func (e entry) forgotten() bool { return e.flags() == Unseen }

func (e entry) stamped(at stamp) entry { return newEntry(e.key(), e.flags(), e.id(), at) }

func tombstone(key Key) entry { return newEntry(key, Unseen, 0, 0) }

func search(sorted []entry, key Key) (int, bool) {
	return slices.BinarySearchFunc(sorted, key, func(e entry, key Key) int { return cmp.Compare(e.key(), key) })
}

// merge takes two sorted lists, of which the second wins. It may reuse the second's memory.
func merge(older, newer []entry) []entry {
	if len(older) == 0 {
		return newer
	}
	merged := make([]entry, 0, len(older)+len(newer))
	for _, e := range newer {
		at, found := search(older, e.key())
		merged = append(append(merged, older[:at]...), e)
		if found {
			at++
		}
		older = older[at:]
	}
	return append(merged, older...)
}
