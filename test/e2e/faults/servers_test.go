//go:build slow

package faults

import (
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// restartPatience is how long a run waits for a metastore that worked a moment ago.
const restartPatience = 30 * time.Second

func TestServersThatFail(t *testing.T) {
	t.Parallel()
	c := testcluster.Private(t, testcluster.Options{Metastore: testcluster.MetastoreOptions{
		// What the metastore has confirmed must survive its death.
		Tuning: testcluster.Tuning{JVM: []string{"-Dderby.system.durability=full"}},
	}})

	t.Run("the metastore restarts", func(t *testing.T) {
		s := newScene(t, c, hours)
		trap := s.metastore.trap(request(addPartitions), 2)
		r := s.startUntil(trap)
		trap.release(deliver)
		died := time.Now()
		must(t, c.Metastore.Restart(t.Context()))
		away := time.Since(died)
		t.Logf("the metastore was away for %v", away)
		// Only on a machine too slow to restart it in time may the run give up.
		if <-r.ended; away > restartPatience-5*time.Second && r.cmd.ProcessState.ExitCode() != ok {
			s.check(partial, r)
			s.converges()
			return
		}
		s.expect(s.finishes(r), hours, hours)
	})

	t.Run("the metastore dies after an add and stays down", func(t *testing.T) {
		s := newScene(t, c, hours)
		trap := s.metastore.trap(reply(addPartitions), 2)
		r := s.startUntil(trap, shortTimeout)
		c.Metastore.Stop()
		trap.release(reset)
		<-r.ended
		must(t, c.Metastore.Start(t.Context()))
		s.expect(s.check(partial, r), 2*batch, batch, "may or may not")
		s.converges()
	})

	t.Run("the NameNode enters safe mode", func(t *testing.T) {
		s := newScene(t, c, hours)
		safeMode := func(action string) {
			_, err := c.DFSAdmin(t.Context(), "-safemode", action)
			must(t, err)
		}
		trap := s.nameNode.trap(request(create), 3)
		r := s.startUntil(trap)
		safeMode("enter")
		trap.release(deliver)
		s.expect(s.check(partial, r), hours, 2, "safe mode", "10 markers could not be written")
		s.expect(s.check(partial, s.start()), 0, 0, "safe mode")
		safeMode("leave")
		s.expect(s.converges(), 0, hours-2)
	})

	// No file can be written after this.
	t.Run("the DataNode is down", func(t *testing.T) {
		s := newScene(t, c, hours)
		c.DataNode.Stop()
		s.expect(s.converges(), hours, hours, "files_unread .", "no DataNode can be reached")
	})
}
