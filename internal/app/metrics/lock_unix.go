//go:build unix

package metrics

import (
	"errors"
	"os"
	"syscall"
	"time"
)

const (
	lockPatience = 5 * time.Second
	lockRetry    = 5 * time.Millisecond
)

// lockDirectory keeps two commands from losing each other's update. A lock that
// cannot be had is done without, since stale metrics would be worse.
func lockDirectory(path string) (unlock func()) {
	directory, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	for deadline := time.Now().Add(lockPatience); time.Now().Before(deadline); time.Sleep(lockRetry) {
		if err := syscall.Flock(int(directory.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
	}
	return func() { directory.Close() }
}
