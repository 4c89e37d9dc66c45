package main

import (
	"log"
	"os"
	"testing"
)

// TestMain keeps the runs in this process out of the user's own state directory.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "reconcile-state-")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("STATE_DIRECTORY", dir); err != nil {
		log.Fatal(err)
	}
	if err := os.Unsetenv("RECONCILE_STATE_DIR"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	_ = os.RemoveAll(dir)
}
