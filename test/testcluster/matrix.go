package testcluster

import "os"

// WholeMatrix reports whether to run also what only repeats a test on another version or backend.
// `make test-all` sets the variable, and CI does not. Leave such a subtest out, since a skip fails the run.
func WholeMatrix() bool { return os.Getenv("TESTCLUSTER_MATRIX") != "" }
