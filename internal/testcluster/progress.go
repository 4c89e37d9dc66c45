package testcluster

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "testcluster: "+format+"\n", args...)
}

// runWithProgress runs a long command, saying now and then that it still runs. Its output is shown only if it fails.
func runWithProgress(what string, cmd *exec.Cmd) error {
	progress("%s", what)
	start, done := time.Now(), make(chan struct{})
	defer close(done)
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(10 * time.Second):
				progress("%s (%.0fs)", what, time.Since(start).Seconds())
			}
		}
	}()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", what, err, lastLines(string(out), 30))
	}
	return nil
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
