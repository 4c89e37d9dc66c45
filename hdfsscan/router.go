package hdfsscan

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

// serverKind is what a connection leads to.
type serverKind int

const (
	unknownKind serverKind = iota
	plainNameNode
	batchingNameNode
	// A router joins subclusters. It leaves those that fail out of its listings, and does not say so.
	router
)

var (
	errSubcluster       = errors.New("a subcluster behind the Router is not serving")
	errSubclusterSilent = errors.New("the Router answers, but a subcluster behind it timed out")
)

// absentName is in no directory.
var absentName = "_reconcile_probe_" + rand.Text()

// learnKind tells a Router by the calls that it knows and does not support.
// It is asked on each connection, since an address can pass from a NameNode to a Router.
func (c *client) learnKind(ctx context.Context) error {
	if c.kind != unknownKind {
		return nil
	}
	_, err := c.ask(ctx, "getBatchedListing", batchRequest(nil))
	if err == nil {
		c.kind = batchingNameNode
		return nil
	}
	if hasClass(err, "RpcNoSuchMethodException") { // before Hadoop 3.3
		_, err = c.ask(ctx, "getDataEncryptionKey", nil)
	}
	switch {
	case err != nil && !isException(err), err != nil && classify(err) != pool.Answered:
		return err
	case hasClass(err, "UnsupportedOperationException"):
		c.kind, c.wire.routed = router, true
	default:
		c.kind = plainNameNode
	}
	return nil
}

// hasStableIDs is false of a Router, which gives a directory the id that it has on any one of its subclusters.
func (c *client) hasStableIDs() bool { return c.kind != router }

// listThroughRouter believes a page, or "not found", only if every subcluster answered both before and after it.
func (c *client) listThroughRouter(ctx context.Context, directories []cursor, located bool) error {
	if err := c.probe(ctx, directories); err != nil {
		return err
	}
	reachable := slices.DeleteFunc(slices.Clone(directories), func(directory cursor) bool { return directory.Done })
	if len(reachable) == 0 {
		return nil
	}
	if err := c.askPages(ctx, reachable, located); err != nil {
		return err
	}
	return c.probe(ctx, reachable)
}

// probe fails each directory that has a subcluster which does not answer. For getFileLinkInfo,
// unlike for a listing, a Router asks them all until one has the file, and passes on any failure.
func (c *client) probe(ctx context.Context, directories []cursor) error {
	requests := make([]message, len(directories))
	for i, directory := range directories {
		requests[i] = pathRequest(path.Join(directory.path, absentName))
	}
	return c.callAll(ctx, "getFileLinkInfo", requests, func(i int, _ []byte, err error) {
		if err != nil {
			directories[i].fail(probeError(err))
		}
	})
}

// confirmAbsent returns fs.ErrNotExist only if every subcluster says so.
func (c *client) confirmAbsent(ctx context.Context, name string) error {
	found, err := c.ask(ctx, "getFileLinkInfo", pathRequest(name))
	switch {
	case err != nil:
		return probeError(err)
	case len(found) > 0:
		return errors.New("the Router did not find it and then did: run again")
	}
	return fs.ErrNotExist
}

// probeError keeps a failed probe from passing for "not found".
func probeError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return &exception{class: "IOException", text: fmt.Sprintf("the Router could not ask every subcluster: %v", err)}
	}
	return err
}

// routerAnswers tells a Router that hangs from one that waits for a subcluster.
func (c *cluster) routerAnswers(ctx context.Context, address string) bool {
	fresh, err := c.dialer.dial(ctx, address)
	if err != nil {
		return false
	}
	defer fresh.Close()
	return fresh.learnKind(ctx) == nil
}

// outage is a stretch of time in which subclusters keep failing.
type outage struct {
	mu          sync.Mutex
	began, last time.Time
}

// await pauses and returns true while the outage is young enough to be a failover.
// It holds no connection, and all tables share one wait, so those on healthy subclusters go on.
func (o *outage) await(ctx context.Context, timeout time.Duration) bool {
	const longestFailover, pause = 30 * time.Second, 500 * time.Millisecond
	o.mu.Lock()
	if time.Since(o.last) > max(timeout, longestFailover) {
		o.began = time.Now()
	}
	o.last = time.Now()
	young := time.Since(o.began) < min(timeout, longestFailover)
	o.mu.Unlock()
	return young && throttle.Sleep(ctx, pause) == nil
}
