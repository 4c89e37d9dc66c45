package pool

import "strings"

// Fault is what an error says about the session and the server that it came from.
type Fault int

const (
	// Answered is the server's word on the call, be that an error. The session stays.
	Answered Fault = iota
	// Busy asks us to call again later. The session stays.
	Busy
	// Standby sends us to another server, or back once a failover is over.
	Standby
	// Lost is a connection that was refused or broke.
	Lost
	// Silent is a time-out.
	Silent
	// Broken ends the session, and another try on that server would end the same way.
	Broken
	// Refused is a login that failed. Trying it again, on any server, could lock the account.
	Refused
)

// Failure is how one server failed last.
type Failure struct {
	Address string
	Err     error
}

// Error says that no server served a call.
type Error struct {
	// Failures are in the order in which the servers are listed.
	Failures []Failure
	prefix   string
}

func (e *Error) Error() string {
	reasons := make([]string, len(e.Failures))
	for i, failure := range e.Failures {
		reasons[i] = failure.Address + ": " + failure.Err.Error()
	}
	return e.prefix + " " + strings.Join(reasons, "; nor to ")
}

func (e *Error) Unwrap() []error {
	causes := make([]error, len(e.Failures))
	for i, failure := range e.Failures {
		causes[i] = failure.Err
	}
	return causes
}
