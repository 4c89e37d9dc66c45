//go:build unix

package notify

import (
	"os/exec"
	"syscall"
)

// isolate gives a program a process group, so that the time limit ends its
// children too, and a Ctrl-C meant for the repair does not reach it.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
