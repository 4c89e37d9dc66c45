//go:build !unix

package notify

import (
	"os/exec"
)

func isolate(*exec.Cmd) {}
