package metastore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var twinPattern = regexp.MustCompile(`Expecting a partition with name (.*), but metastore is returning a partition with name (.*)\.`)

// changeError classifies the failure of a change to the partitions that locations holds by name.
func changeError(table reconcile.Table, locations map[string]string, err error) error {
	declined, ok := errors.AsType[*serverError](err)
	switch {
	case !ok:
		return err
	case declined.missing:
		return noSuchTable(table.Name)
	}
	if twin := twinPattern.FindStringSubmatch(declined.message); twin != nil && locations[twin[1]] != "" {
		return reconcile.Rejections{twin[1]: fmt.Errorf("the metastore's database takes it for %s (rename the directory)", twin[2])}
	}
	denied := errors.Is(err, fs.ErrPermission)
	// Other messages may quote the whole statement, and so name innocent partitions.
	if denied || strings.Contains(declined.message, "is not a directory") {
		if rejections := blameDirectory(table, locations, declined); len(rejections) > 0 {
			return rejections
		}
	}
	if denied {
		return err
	}
	return fmt.Errorf("%w: %w", reconcile.ErrRejected, err)
}

// blameDirectory rejects the partitions at or below the directory that the server names,
// unless that holds the whole table. The longest path counts, since h=1 is a part of h=10.
func blameDirectory(table reconcile.Table, locations map[string]string, declined *serverError) reconcile.Rejections {
	_, root := location.Split(table.Location)
	var named string
	for _, at := range locations {
		for _, dir := location.Split(at); len(dir) > len(named) && !within(root, dir); dir = location.Parent(dir) {
			if strings.Contains(declined.message, dir) {
				named = dir
			}
		}
	}
	rejections := reconcile.Rejections{}
	for name, at := range locations {
		if _, dir := location.Split(at); named != "" && within(dir, named) {
			rejections[name] = declined
		}
	}
	return rejections
}

func within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

// notSent is a failure from before a change went out.
type notSent struct{ error }

func (n notSent) Unwrap() error { return n.error }

// Is leaves out the failures that a second try would only repeat.
func (n notSent) Is(target error) bool {
	return target == reconcile.ErrNotApplied && !errors.Is(n.error, reconcile.ErrNoSuchTable) && !errors.Is(n.error, fs.ErrPermission)
}

// inBatches makes one change in several calls. Once one has gone through, the change was no longer "not sent".
func inBatches[T any](items []T, size int, send func([]T) error) error {
	for start := 0; start < len(items); start += size {
		err := send(items[start:min(start+size, len(items))])
		if unsent, ok := errors.AsType[notSent](err); ok && start > 0 {
			return unsent.error
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write runs a change once, and says if it never went out.
func write[S pool.Session](ctx context.Context, sessions *pool.Pool[S], change func(S) error) error {
	sent := false
	err := sessions.Write(ctx, func(session S) error {
		sent = true
		return change(session)
	})
	if !sent {
		return notSent{err}
	}
	return err
}

func locationsOf(partitions []reconcile.NewPartition) map[string]string {
	locations := make(map[string]string, len(partitions))
	for _, p := range partitions {
		locations[p.Name] = p.Location
	}
	return locations
}

func rejectAll(names []string, cause error) error {
	rejections := make(reconcile.Rejections, len(names))
	for _, name := range names {
		rejections[name] = cause
	}
	return ifAny(rejections)
}

func ifAny(rejections reconcile.Rejections) error {
	if len(rejections) == 0 {
		return nil
	}
	return rejections
}
