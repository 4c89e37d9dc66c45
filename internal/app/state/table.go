package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockName = "lock"
	// A lock is held for the time of a few writes, so one that lasts longer belongs to a process that is stopped.
	lockPatience, lockRetry = 10 * time.Second, 5 * time.Millisecond
)

// Table is one table's part of the directory, for one run.
type Table struct {
	dir      *Dir
	catalog  catalog
	path     string
	readOnly bool
	// unusable is why its directory cannot be written.
	unusable error
	// large is the large part as it was last read or written.
	large namedLarge
	stuck atomic.Bool
}

// Table takes the addresses of the catalog's servers: lists that share one are the same catalog. A dry run only reads.
func (d *Dir) Table(addresses []string, name string, dryRun bool) *Table {
	c := d.catalogAt(addresses)
	return &Table{dir: d, catalog: c, path: d.tableDirectory(c.name, strings.ToLower(name)), readOnly: dryRun, unusable: d.unnamed}
}

// prepare makes the table's directory, and reports whether it can be written.
func (t *Table) prepare() bool {
	if t.unusable == nil {
		t.unusable = os.MkdirAll(t.path, directoryMode)
	}
	if t.unusable == nil {
		t.unusable = writable(t.path)
	}
	if t.unusable != nil {
		t.dir.cannotWrite(t.unusable)
		return false
	}
	if err := t.catalog.record(); err != nil {
		t.dir.warn("the catalog's addresses cannot be kept, so its memory is lost if they change", err)
	}
	return true
}

var errLockHeld = errors.New("another process has held it for " + lockPatience.String())

func newLock(path string) *flock.Flock { return flock.New(path, flock.SetPermissions(fileMode)) }

// locked keeps other runs of the table from changing its files meanwhile.
func (t *Table) locked(work func() error) error {
	// Runs of one process queue, where others have to poll.
	queue := t.dir.queueFor(t.path)
	queue.Lock()
	defer queue.Unlock()
	patience := lockPatience
	if t.stuck.Load() {
		patience = lockRetry // one wait is enough for a run
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := newLock(filepath.Join(t.path, lockName))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		t.stuck.Store(true)
		if ctx.Err() != nil {
			err = errLockHeld
		}
		return fmt.Errorf("lock %s: %w", t.path, err)
	}
	err := work()
	return errors.Join(err, lock.Unlock())
}
