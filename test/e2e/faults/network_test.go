//go:build slow

package faults

import (
	"slices"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func TestConnectionResetOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		nameNode bool
		at       point
		nth      int
		fate     fate
	}{
		"in the greeting":             {false, reply(greet), 1, cutOff},
		"in the table":                {false, reply(getTable), 1, cutOff},
		"in the partition names":      {false, reply(getNames), 1, cutOff},
		"in the locations":            {false, reply(getLocations), 1, cutOff},
		"in an add":                   {false, request(addPartitions), 2, cutOff},
		"in the reply to an add":      {false, reply(addPartitions), 2, cutOff},
		"before the reply to an add":  {false, reply(addPartitions), 2, reset},
		"in the root's listing":       {true, reply(list), 1, cutOff},
		"in a partition's listing":    {true, reply(list), 2, cutOff},
		"in a file's blocks":          {true, reply(locate), 2, cutOff},
		"in a marker's creation":      {true, request(create), 6, cutOff},
		"after a marker was created":  {true, reply(create), 6, cutOff},
		"after a marker was finished": {true, reply(complete), 6, cutOff},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sharedScene(t)
			server := s.metastore
			if c.nameNode {
				server = s.nameNode
			}
			trap, lastClosed := server.trap(c.at, c.nth), s.nameNode.trap(request(complete), hours)
			lastClosed.release(deliver)
			r := s.startUntil(trap)
			trap.release(c.fate)
			s.expect(s.finishes(r), hours, hours)
			select {
			case <-lastClosed.sprung:
			default:
				t.Error("a marker was left open")
			}
		})
	}
}

func TestFileRemovedBeforeItIsRead(t *testing.T) {
	t.Parallel()
	s := sharedScene(t)
	trap := s.nameNode.trap(request(locate), 1)
	r := s.startUntil(trap, "--connections=1")
	s.meanwhile(func() { s.cluster.Remove(t, s.dir(hours-1)) })
	trap.release(deliver)
	o := s.finishes(r)
	s.expect(o, hours-1, hours-1)
	if slices.ContainsFunc(o.Findings, func(f reconcile.Finding) bool { return f.Reason == "files_unread" }) {
		t.Errorf("a file that is gone counts as unread: %v", o.Findings)
	}
}

func TestReplyToADropIsLost(t *testing.T) {
	t.Parallel()
	s := sharedScene(t)
	s.converges()
	s.meanwhile(func() { s.cluster.Remove(t, s.dir(3)) })
	trap := s.metastore.trap(reply(dropPartitions), 1)
	r := s.startUntil(trap, "--drop-dangling")
	trap.release(reset)
	if o := s.finishes(r); len(o.Dropped) != 1 {
		t.Errorf("dropped %v", o.Dropped)
	}
}

// outage fails one call, and every request after it until the run has ended.
type outage struct {
	nameNode      bool
	at            point
	nth           int
	exit          int
	added, marked int
	says          string
}

var outages = map[string]outage{
	"metastore from the start":      {false, request(greet), 1, failed, 0, 0, "the metastore at"},
	"metastore before an add":       {false, request(addPartitions), 2, partial, batch, batch, "may or may not"},
	"metastore after an add":        {false, reply(addPartitions), 2, partial, 2 * batch, batch, "may or may not"},
	"metastore after its first add": {false, reply(addPartitions), 1, failed, batch, 0, "may or may not"},
	"NameNode from the start":       {true, request(list), 1, failed, 0, 0, "no NameNode"},
	"NameNode in the walk":          {true, reply(list), 2, failed, 0, 0, "no NameNode"},
	"NameNode after a marker":       {true, reply(create), 2, partial, -1, 2, "no NameNode"},
}

func (c outage) test(f fate) func(*testing.T) {
	return func(t *testing.T) {
		s := sharedScene(t)
		server := s.metastore
		if c.nameNode {
			server = s.nameNode
		}
		trap := server.trap(c.at, c.nth)
		r := s.startUntil(trap, shortTimeout)
		server.fromNowOn(f)
		trap.release(f)
		o := s.check(c.exit, r)
		added := c.added
		if added < 0 {
			// Adds go on for as long as their facts are fresh.
			added = max(batch, len(o.did.added))
		}
		s.expect(o, added, c.marked, c.says)
		if retries := server.fromNowOn(deliver); retries > 100 {
			t.Errorf("a failing server got %d more requests", retries)
		}
		s.converges()
	}
}

func TestServerStopsAnswering(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, c := range outages {
		tests[name] = c.test(swallow)
	}
	tests["only the reply to one add"] = func(t *testing.T) {
		s := sharedScene(t)
		trap := s.metastore.trap(reply(addPartitions), 2)
		r := s.startUntil(trap, shortTimeout)
		trap.release(swallow)
		s.expect(s.finishes(r), hours, hours)
	}
	together(t, tests)
}

func TestServerResetsEveryConnection(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, c := range outages {
		tests[name] = c.test(reset)
	}
	together(t, tests)
}
