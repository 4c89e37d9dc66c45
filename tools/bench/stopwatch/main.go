// Stopwatch runs a command, and then prints its time and CPU time in nanoseconds and its peak resident bytes.
// All of the command's output goes to standard error.
//
// Linux starts a child's peak at that of its parent, so the parent has to be a program as small as this one.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: stopwatch command [argument...]")
		os.Exit(2)
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "stopwatch:", err)
		os.Exit(1)
	}
	elapsed, state := time.Since(start), cmd.ProcessState
	fmt.Println(int64(elapsed), int64(state.UserTime()+state.SystemTime()), state.SysUsage().(*syscall.Rusage).Maxrss<<10)
}
