package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var errNoReply = fmt.Errorf("connection reset: %w", reconcile.ErrUnavailable)

// saboteur makes a command's calls fail at random, in each way that a server or the process can.
type saboteur struct {
	mu     sync.Mutex
	random *rand.Rand
	signal context.CancelFunc
	// outage fails every call to the catalog from now on.
	outage error
	// late are the changes that a server makes after their caller has given up.
	late []func()
}

func (b *saboteur) around(call string, items int, proceed func(int) error) error {
	if strings.HasPrefix(call, "read ") {
		return proceed(items)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.outage != nil && call != "create" {
		return b.outage
	}
	if items == 0 || b.random.IntN(3) > 0 {
		return proceed(items)
	}
	// A server that answers has stopped short of the last item.
	some := b.random.IntN(items)
	after := func(n int, err error) error {
		_ = proceed(n)
		return err
	}
	switch b.random.IntN(10) {
	case 0:
		return errNoReply
	case 1:
		return after(items, errNoReply)
	case 2:
		return after(some, reconcile.ErrRejected)
	case 3:
		return reconcile.ErrNotApplied
	case 4: // the credentials expire
		b.outage = fs.ErrPermission
		return after(some, fs.ErrPermission)
	case 5: // the server dies
		b.outage = errNoReply
		return after(b.random.IntN(items+1), errNoReply)
	case 6:
		b.signal()
		return after(b.random.IntN(items+1), context.Canceled)
	case 7:
		b.late = append(b.late, func() { _ = proceed(items) })
		return errNoReply
	case 8:
		panic(after(items, errors.New("a bug")))
	}
	return after(items, nil)
}

// breakTable gives the table some of each thing that a run adds, marks or drops, and that fix corrects.
func (s *stage) breakTable(random *rand.Rand) {
	s.setProperty("sink.partition-commit.policy.kind", "metastore,success-file")
	for h := 1; h <= 14; h++ {
		name, padded := fmt.Sprint("h=", h), fmt.Sprint("h=0", h)
		switch random.IntN(6) {
		case 0:
			s.write(name + "/f")
		case 1:
			s.write(name + "/f")
			s.register(name)
		case 2:
			s.register(name)
		case 3:
			s.write(name + "/f")
			s.register(name + "@../old/" + name)
		case 4:
			s.write(padded + "/f")
			s.register(padded)
		case 5:
			s.write(name + "/f")
			s.register(name, padded+"@"+name)
		}
	}
}

// commands prepare a line that has something to change.
var commands = map[string]func(s *stage) string{
	"run":           func(*stage) string { return repairAll },
	"fix":           func(*stage) string { return "fix --table db.t" },
	"apply a run":   func(s *stage) string { return "apply --drop-dangling " + s.save(s.run(0, repairAll+" --dry-run")) },
	"apply a fix":   func(s *stage) string { return "apply " + s.save(s.run(0, "fix --table db.t --dry-run")) },
	"undo a fix":    func(s *stage) string { return "undo " + s.save(s.run(0, "fix --table db.t")) },
	"undo and hold": func(s *stage) string { return "undo --hold " + s.save(s.run(0, repairAll)) },
	"undo drops": func(s *stage) string {
		report := s.run(0, repairAll)
		for _, dropped := range report.Dropped {
			s.write(dropped.Partition + "/f")
		}
		return "undo " + s.save(report)
	},
}

const repairAll = "--table db.t --drop-dangling"

// state maps each name to its location, and each file to itself.
func (s *stage) state() map[string]string {
	state := s.Partitions(stageTable)
	for file := range s.Storage.Files() {
		state[file] = file
	}
	return state
}

// replay returns the state that the report's changes lead to, and the names and files that it has in doubt.
func (p printed) replay(before map[string]string) (after map[string]string, inDoubt map[string]bool) {
	after, inDoubt = maps.Clone(before), map[string]bool{}
	for _, e := range slices.Concat(p.Edited, p.Reverted) {
		if !e.Keep {
			delete(after, e.From.Partition)
		}
		after[e.To.Partition] = e.To.Location
	}
	for _, c := range p.Dropped {
		delete(after, c.Partition)
	}
	for _, c := range slices.Concat(p.Added, p.Restored) {
		after[c.Partition] = c.Location
	}
	for _, file := range slices.Concat(p.Marked, p.Held) {
		after[file] = file
	}
	for _, d := range p.InDoubt {
		if d.Step == "mark" || d.Step == "hold" {
			inDoubt[d.Location] = true
		} else {
			inDoubt[d.Partition], inDoubt[d.To.Partition] = true, true
		}
	}
	return after, inDoubt
}

func TestEveryChangeThatReachedAServerIsReportedAsDoneOrInDoubt(t *testing.T) {
	const seeds = 60
	for name, prepare := range commands {
		var changes, doubts int
		for seed := range uint64(seeds) {
			onStage(t, "h int", func(s *stage) {
				random := rand.New(rand.NewPCG(seed, 0))
				s.breakTable(random)
				s.reportsDrops = seed%2 == 0
				line := fmt.Sprint(prepare(s), " --batch-size ", 1+random.IntN(5))
				before, b := s.state(), &saboteur{random: random}
				s.around = b.around
				s.ctx, b.signal = context.WithCancel(s.ctx)
				defer b.signal()
				report := s.try(line)
				for _, land := range b.late {
					land()
				}

				got := s.state()
				reported, inDoubt := report.replay(before)
				doubts += len(report.InDoubt)
				if !maps.Equal(before, got) {
					changes++
				}
				for key := range inDoubt {
					delete(got, key)
					delete(reported, key)
				}
				s.same(fmt.Sprintf("%s, seed %d: the servers against the report %s", name, seed, report.text), got, reported)
			})
			if t.Failed() {
				return
			}
		}
		if changes < seeds/2 || doubts < seeds/10 {
			t.Errorf("%s is too tame: %d runs changed something, with %d changes in doubt", name, changes, doubts)
		}
	}
}
