package daemon

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// harness runs a daemon on a synctest clock, which starts at midnight UTC.
type harness struct {
	t             *testing.T
	servers       *runnertest.Servers
	file, metrics string
	config        *settings.Config
	reloads       chan os.Signal
	stop          func()

	mu  sync.Mutex
	log strings.Builder
}

func start(t *testing.T, servers *runnertest.Servers, yaml string, changes ...func(*settings.Config)) *harness {
	dir := t.TempDir()
	h := &harness{t: t, servers: servers, file: filepath.Join(dir, "f.yaml"), metrics: filepath.Join(dir, "m.prom"), reloads: make(chan os.Signal)}
	h.write(yaml)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	loader := settings.Bind(flags, settings.ForDaemon)
	if err := flags.Parse([]string{"--config", h.file, "--metrics-file", h.metrics, "--state-dir", filepath.Join(dir, "state")}); err != nil {
		t.Fatal(err)
	}
	config, err := loader.Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range changes {
		change(config)
	}
	h.config = config
	stop, ended := make(chan struct{}), make(chan error)
	go func() {
		ended <- Run(context.Background(), config, Options{
			Load: loader.Load, Connect: servers.Connect, Stop: stop, Reload: h.reloads,
			NewLog: func(p settings.Process) *slog.Logger {
				return slog.New(slog.NewTextHandler(h, &slog.HandlerOptions{Level: p.LogLevel}))
			},
		})
	}()
	h.stop = sync.OnceFunc(func() {
		close(stop)
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(h.stop)
	synctest.Wait()
	return h
}

func (h *harness) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.Write(line)
}

func (h *harness) write(yaml string) {
	if err := os.WriteFile(h.file, []byte(yaml), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) reload(yaml string) {
	h.write(yaml)
	h.reloads <- syscall.SIGHUP
	synctest.Wait()
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (h *harness) logged() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.String()
}

func (h *harness) wantLog(text string) {
	h.t.Helper()
	if !strings.Contains(h.logged(), text) {
		h.t.Errorf("the log lacks %q:\n%s", text, h.logged())
	}
}

func (h *harness) wantPartitions(table string, want int) {
	h.t.Helper()
	if got := len(h.servers.Partitions(table)); got != want {
		h.t.Errorf("at %s, %s has %d partitions, want %d\n%s", time.Now().UTC().Format(time.TimeOnly), table, got, want, h.logged())
	}
}

func (h *harness) wantMetric(text string, present bool) {
	h.t.Helper()
	saved, err := os.ReadFile(h.metrics)
	if err != nil || strings.Contains(string(saved), text) != present {
		h.t.Errorf("%q in the metrics: want %v (%v)\n%s", text, present, err, saved)
	}
}
