package hdfsscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/kerberos"
	"github.com/hivereconcile/hive-reconcile/internal/throttle"
)

const (
	// maxStrikes is how often a NameNode may refuse or drop the connection in one call.
	maxStrikes = 5
	maxRest    = 10 * time.Second
)

var backoff = throttle.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second}

// record is how one NameNode has failed one call.
type record struct {
	last    error
	strikes int
	silent  bool
}

func (r record) hopeful() bool { return !r.silent && r.strikes < maxStrikes }

// retry goes round the NameNodes until one answers. While one says that it is a standby or
// busy, a failover may be under way, and we wait as long as for a call. Dead ones are given up soon.
func (p *pool) retry(ctx context.Context, node int, call func(*client) error) error {
	var records []record
	var firstFailure time.Time
	for begun, tries := time.Now(), 1; ; tries++ {
		answered, err := p.attempt(ctx, node, call)
		if answered {
			return err
		}
		if err := cmp.Or(ctx.Err(), p.hopeless(node, err)); err != nil {
			return err
		}
		if records == nil {
			records, firstFailure = make([]record, len(p.addresses)), time.Now()
		}
		records[node].note(err)
		if !slices.ContainsFunc(records, record.hopeful) || tries >= len(records) && time.Since(firstFailure) > p.dialer.timeout {
			return p.giveUp(p.summary(records), min(time.Since(begun), maxRest))
		}
		if tries%len(records) == 0 {
			if err := backoff.Wait(ctx, tries/len(records)-1); err != nil {
				return err
			}
		}
		for node = (node + 1) % len(records); records[node].silent; {
			node = (node + 1) % len(records)
		}
	}
}

func (r *record) note(err error) {
	r.last = err
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		r.silent = true
	} else if !isException(err) {
		r.strikes++
	}
}

// isAnswer reports whether a call ended with the NameNode's word on it, and left the connection usable.
func isAnswer(err error) bool {
	if e, ok := errors.AsType[*exception](err); ok {
		return !e.fatal && !e.passing()
	}
	return err == nil || errors.Is(err, fs.ErrNotExist) && !errors.As(err, new(*net.OpError))
}

// hopeless returns the error to report if trying again is of no use, or nil.
func (p *pool) hopeless(node int, err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound && p.unknown != nil {
		return unavailable{p.unknown}
	}
	e, refused := errors.AsType[*exception](err)
	if refused && !e.passing() || errors.As(err, new(unavailable)) || errors.Is(err, kerberos.ErrCredentials) {
		return unavailable{fmt.Errorf("NameNode %s: %w", p.addresses[node], err)}
	}
	return nil
}

func (p *pool) summary(records []record) error {
	reasons := make([]string, len(records))
	for i, r := range records {
		reasons[i] = p.addresses[i] + ": " + r.reason()
	}
	var hint string
	if p.unknown != nil && errors.As(records[0].last, new(*net.DNSError)) {
		hint = ": if it is a name service, point HADOOP_CONF_DIR at site files that define it"
	}
	return unavailable{fmt.Errorf("no NameNode of hdfs://%s is serving (%s)%s", p.name, strings.Join(reasons, "; "), hint)}
}

func (r record) reason() string {
	network, ok := errors.AsType[*net.OpError](r.last)
	switch {
	case r.silent:
		return "timed out with no answer"
	case ok:
		return network.Err.Error()
	case errors.Is(r.last, io.EOF), errors.Is(r.last, io.ErrUnexpectedEOF):
		return "it closed the connection"
	}
	return r.last.Error()
}
