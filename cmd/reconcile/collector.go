package main

import (
	"os"
	"runtime/debug"
)

// ballast counts as heap and takes no memory, since it is never touched.
var ballast []byte //nolint:unused // It only has to stay reachable.

// tuneCollector lets garbage grow to 16 MB and a tenth of what is in use. By default it may grow to all of that,
// which collects a small table too often and doubles the memory of a large one.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 160<<20)
		debug.SetGCPercent(10)
	}
}
