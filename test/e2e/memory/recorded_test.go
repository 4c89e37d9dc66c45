package memory_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/e2e/watch"
)

// recorded is a scene of a Flink table whose runs have a journal and a hook, and go through a relay.
// Its directories are older than --mark-window, and each is due a marker.
type recorded struct {
	scene
	relay   *relay
	hook    *hook
	journal string
	// lost are the directories so far, all of which only a run can register.
	lost []string
}

const witness = "dt=2020-08-28"

func newRecorded(t *testing.T, trigger string) *recorded {
	s := newScene(t, map[string]string{
		"sink.partition-commit.policy.kind": "metastore,success-file",
		"sink.partition-commit.trigger":     trigger,
	})
	s.write(longAgo.Add(time.Hour), witness)
	s.WriteFile(t, s.dir(witness)+"/_SUCCESS", nil, longAgo.Add(time.Hour))
	s.register(witness)
	return &recorded{scene: s, relay: newRelay(t, s.MetastoreAddr), hook: newHook(t), journal: t.TempDir()}
}

func (s *recorded) lose(count int) {
	more := days(1+len(s.lost), count)
	s.write(longAgo, more...)
	s.lost = append(s.lost, more...)
}

func (s *recorded) flags(batch int) []string {
	return []string{
		"--table", s.table.String(), "--metastore", s.relay.addr, "--batch-size", fmt.Sprint(batch),
		"--report-dir", s.journal, "--on-change", s.hook.url, "--log-level", "info",
	}
}

func (s *recorded) start(batch int) *watch.Process {
	s.t.Helper()
	return watch.Start(s.t, s.Env(), s.flags(batch)...)
}

// startUntil starts a run, and returns when its nth request or reply is held.
func (s *recorded) startUntil(h half, nth, batch int) (*watch.Process, *trap) {
	s.t.Helper()
	held := s.relay.trap(h, nth)
	run := s.start(batch)
	run.Until("the "+string(h), func() bool {
		select {
		case <-held.sprung:
			return true
		default:
			return false
		}
	})
	return run, held
}

// killAt kills a run at its nth request or reply, which is lost.
func (s *recorded) killAt(h half, nth, batch int) {
	s.t.Helper()
	run, held := s.startUntil(h, nth, batch)
	kill(run)
	held.passes <- false
}

func kill(run *watch.Process) {
	run.Signal(syscall.SIGKILL)
	run.Wait()
}

func (s *recorded) succeeds(run *watch.Process) {
	s.t.Helper()
	if result := run.Wait(); result.Exit != 0 {
		s.t.Fatal(result)
	}
}

func (s *recorded) journalled() (tables []tableReport) {
	s.t.Helper()
	files, err := filepath.Glob(s.journal + "/reconcile-*.json")
	must(s.t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(s.t, err)
		tables = append(tables, decode(s.t, string(text)).Tables...)
	}
	return tables
}

// converges checks all that must hold after one clean run, and that a further run has nothing to tell.
func (s *recorded) converges() {
	s.t.Helper()
	s.succeeds(s.start(100))
	s.wantRegistered("in the end", append([]string{witness}, s.lost...)...)
	journal, heard := s.journalled(), s.hook.heard(s.t)
	same(s.t, "adds in the journal", added(journal...), s.lost)
	// A hook that was cut off may hear of an add again.
	same(s.t, "adds that the hook heard of", slices.Compact(slices.Sorted(slices.Values(added(heard...)))), s.lost)

	var marked, markers, journalledMarkers []string
	for _, partition := range s.lost {
		if marker := s.dir(partition) + "/_SUCCESS"; s.Exists(s.t, marker) {
			marked, markers = append(marked, partition), append(markers, marker)
		}
	}
	same(s.t, "partitions with a marker", marked, s.lost)
	for _, table := range journal {
		journalledMarkers = append(journalledMarkers, table.Marked...)
	}
	same(s.t, "markers in the journal", journalledMarkers, markers)

	s.succeeds(s.start(100))
	if len(s.journalled()) != len(journal) || len(s.hook.heard(s.t)) != len(heard) {
		s.t.Error("a further run gave the journal or the hook another report")
	}
}

// hook is a webhook. While it stalls, it takes no report and gives no answer, so that a run cannot end.
type hook struct {
	url     string
	stalls  atomic.Bool
	stalled atomic.Int32

	mu      sync.Mutex
	reports []string
}

func newHook(t *testing.T) *hook {
	h := &hook{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		if h.stalls.Load() {
			h.stalled.Add(1)
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.reports = append(h.reports, string(body))
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *hook) heard(t *testing.T) (tables []tableReport) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, text := range h.reports {
		tables = append(tables, decode(t, text).Tables...)
	}
	return tables
}
