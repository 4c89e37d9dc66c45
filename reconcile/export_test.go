package reconcile

// RunAt is Run on a clock of the test's own.
var RunAt = runAt
