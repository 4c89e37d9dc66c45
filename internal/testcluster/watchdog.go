package testcluster

import (
	"os/exec"
	"syscall"
)

// whenWeDie has a shell run script once this process has gone, however it went: the shell waits on a pipe that only
// we hold open. The script sees arg as $1. The returned function calls it off.
func whenWeDie(script, arg string) (cancel func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", "read _; "+script, "testcluster-watchdog", arg)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of the terminal's Ctrl-C
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	gone := make(chan struct{})
	go func() {
		_ = cmd.Wait() // also keeps the pipe from the garbage collector
		close(gone)
	}()
	return func() {
		_ = cmd.Process.Kill()
		<-gone
	}, nil
}
