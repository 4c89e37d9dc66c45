package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

// stalledReader takes nothing until it is released.
type stalledReader struct {
	release chan struct{}
	strings.Builder
}

func (r *stalledReader) Write(line []byte) (int, error) {
	<-r.release
	return r.Builder.Write(line)
}

func TestALogThatNobodyReadsCostsOneWaitAndSaysWhatItLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, started := &stalledReader{release: make(chan struct{})}, time.Now()
		w := newQueuedWriter(reader)
		defer close(w.lines)
		log := newLog(w, settings.Process{LogFormat: settings.FormatJSON})
		for n := range 1 + maxQueuedLines + 7 {
			log.Info("line", "n", n)
		}
		w.flush()
		if took := time.Since(started); took != linePatience+flushPatience {
			t.Errorf("it took %s", took)
		}
		close(reader.release)
		synctest.Wait()
		log.Info("after")
		lines := strings.Split(strings.TrimSpace(reader.String()), "\n")
		if end := strings.Join(lines[maxQueuedLines:], "\n"); !regexp.MustCompile(`^\{.*"n":30000}\n\{.*"lines":7}\n\{.*"after"}$`).MatchString(end) {
			t.Errorf("the log ends with:\n%s", end)
		}
	})
}

func TestNoLogLetsControlsThrough(t *testing.T) {
	const odd = "a\u009bb\u202ec\u2028d\x1b\x7f"
	for _, format := range []string{settings.FormatText, settings.FormatJSON} {
		var out strings.Builder
		newLog(&out, settings.Process{LogFormat: format}).Info("partition added", "partition", odd+"東京")
		if strings.ContainsAny(out.String(), "\u009b\u202e\u2028\x1b\x7f") || !strings.Contains(out.String(), "東京") {
			t.Errorf("%s: %q", format, &out)
		}
		var line struct{ Partition string }
		if format == settings.FormatJSON && (json.Unmarshal([]byte(out.String()), &line) != nil || line.Partition != odd+"東京") {
			t.Errorf("%q does not read back", &out)
		}
	}
}
