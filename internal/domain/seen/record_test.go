package seen

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var start = time.Date(2030, 3, 2, 0, 0, 0, 0, time.UTC)

func keyOf(n int) Key { return KeyOf(fmt.Sprint("n=", n)) }

// lookAt sees the partitions from one number until another registered.
func lookAt(from, until int, at time.Time) Look {
	var sights []Sight
	for n := from; n < until; n++ {
		sights = append(sights, Sight{Key: keyOf(n), Registered: true, HasDirectory: true})
	}
	return Look{Sights: slices.Values(sights), Started: at, Ended: at}
}

func reread(t *testing.T, r *Record) *Record {
	t.Helper()
	var small, large bytes.Buffer
	err := r.WriteSmall(&small, "")
	again, _, smallErr := ReadSmall(&small, int64(small.Len()))
	if err = errors.Join(err, smallErr); r.Large != nil && err == nil {
		if err = r.Large.Write(&large); err == nil {
			again.Large, err = ReadLarge(&large, int64(large.Len()))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return again
}

func TestARecordAgreesWithAPlainMap(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		size, now := []int{20, 300, 900}[seed%3], start
		record, model := &Record{}, map[Key]Partition{}
		for range 60 {
			now = now.Add(time.Minute)
			from, until := 0, size
			if random.IntN(4) > 0 {
				from = random.IntN(size)
				until = from + random.IntN(size-from+1)
			}
			var sights []Sight
			for n := from; n < until; n++ {
				sight := Sight{Key: keyOf(n), ID: 1, Registered: true, HasDirectory: true}
				switch random.IntN(60) {
				case 0:
					sight.Registered = false
				case 1:
					sight.HasDirectory = false
				case 2:
					sight.ID = 2
				case 3:
					if until-from == size {
						delete(model, sight.Key)
						continue
					}
				}
				if sights = append(sights, sight); !sight.HasDirectory {
					delete(model, sight.Key)
				} else if sight.Registered {
					model[sight.Key] = Partition{At: now, ID: sight.ID}
				}
			}
			record.See(Look{Sights: slices.Values(sights), Started: now, Ended: now, Whole: until-from == size})
			if key := keyOf(random.IntN(size)); !model[key].At.IsZero() {
				model[key] = Partition{At: model[key].At, ID: model[key].ID, Flags: Told}
				record.Set(map[Key]Partition{key: model[key]})
			}
			record = reread(t, record)
			for n := range size {
				got, known := record.Get(keyOf(n))
				want, wanted := model[keyOf(n)]
				// A stamp that is taken costs a millisecond.
				if early := want.At.Sub(got.At); known != wanted || got.ID != want.ID || got.Flags != want.Flags || early < 0 || early > 60*time.Millisecond {
					t.Fatalf("seed %d, partition %d: got %v, want %v", seed, n, got, want)
				}
			}
		}
	}
}

func TestRunsUnderAnyFilterLeaveTheLargePartAlone(t *testing.T) {
	const size = 4000
	record, now := &Record{}, start
	see := func(from, until int) {
		now = now.Add(time.Minute)
		record.See(lookAt(from, until, now))
	}
	see(0, size)
	see(size/2, size)
	large := record.Large
	for hour := range 50 {
		see(0, size+hour)
		see(size/2+hour, size+hour)
		see(size+hour-72, size+hour)
		see(size+hour-1, size+hour)
	}
	if record.Large != large {
		t.Error("the large part was replaced")
	}
}

func TestOnlyADropIsRememberedPastTheAge(t *testing.T) {
	record := &Record{}
	record.See(lookAt(0, 2, start))
	record.Set(map[Key]Partition{keyOf(1): {At: start, Flags: Told}})
	record.See(lookAt(5, 6, start.Add(MaxAge+time.Hour)))
	_, seen := record.Get(keyOf(0))
	if _, dropped := record.Get(keyOf(1)); seen || !dropped {
		t.Errorf("the one that was seen: %v; the one that was dropped: %v", seen, dropped)
	}
}

func TestARunThatLookedEarlierUndoesNothing(t *testing.T) {
	record, later := &Record{}, start.Add(time.Minute)
	record.See(lookAt(1, 2, later))
	record.Set(map[Key]Partition{keyOf(0): {At: later, Flags: Told}})
	slow := lookAt(0, 1, start)
	slow.Whole = true
	record.See(slow)
	undone, _ := record.Get(keyOf(0))
	if _, known := record.Get(keyOf(1)); !known || !undone.Has(Told) {
		t.Errorf("the newer partition is known: %v; the undone one: %v", known, undone)
	}
}

func TestEveryDamageIsSeen(t *testing.T) {
	record := &Record{Met: true}
	record.See(lookAt(0, 3, start))
	var file bytes.Buffer
	if err := record.WriteSmall(&file, "x"); err != nil {
		t.Fatal(err)
	}
	for i := range file.Len() {
		flipped := bytes.Clone(file.Bytes())
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{flipped, file.Bytes()[:i]} {
			if _, _, err := ReadSmall(bytes.NewReader(damaged), int64(len(damaged))); !errors.Is(err, ErrDamaged) {
				t.Errorf("at byte %d: got %v", i, err)
			}
		}
	}
}
