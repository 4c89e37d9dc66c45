package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

// dropping lets a test decide what becomes of each drop.
type dropping struct {
	*runnertest.Servers
	drop func(names []string, proceed func() error) error
}

func (d dropping) Drop(ctx context.Context, table reconcile.Table, names []string) error {
	return d.drop(names, func() error { return d.Servers.Drop(ctx, table, names) })
}

func TestHowAnUndoEnds(t *testing.T) {
	stop := make(chan struct{})
	for name, c := range map[string]struct {
		alter  func(*reconcile.Table)
		drop   func(names []string, proceed func() error) error
		stop   chan struct{}
		status reconcile.Status
		left   string
	}{
		"a rejected partition stands alone": {drop: func(names []string, proceed func() error) error {
			if slices.Contains(names, "dt=2") {
				return fmt.Errorf("%w: it is archived", reconcile.ErrRejected)
			}
			return proceed()
		}, status: reconcile.StatusPartial, left: "dt=2"},
		"a drop whose reply is lost counts": {drop: func(_ []string, proceed func() error) error {
			return errors.Join(proceed(), reconcile.ErrUnavailable)
		}, status: reconcile.StatusOK},
		"a server that is down": {
			drop: func([]string, func() error) error { return reconcile.ErrUnavailable }, status: reconcile.StatusFailed, left: "dt=1 dt=2 dt=3 dt=4",
		},
		"a signal lets the batch finish": {stop: stop, drop: func(_ []string, proceed func() error) error {
			close(stop)
			return proceed()
		}, status: reconcile.StatusPartial, left: "dt=4"},
		"by SQL on a managed table": {
			alter: func(t *reconcile.Table) { t.Type = "MANAGED_TABLE"; *t = hiveql.ChangedBySQL(*t) }, status: reconcile.StatusRefused, left: "dt=1 dt=2 dt=3 dt=4",
		},
		"by SQL on a purging table": {alter: func(t *reconcile.Table) {
			t.Properties = map[string]string{"external.table.purge": "TRUE"}
			*t = hiveql.ChangedBySQL(*t)
		}, status: reconcile.StatusRefused, left: "dt=1 dt=2 dt=3 dt=4"},
		"a table that became transactional": {
			alter: func(t *reconcile.Table) { t.Properties = map[string]string{"transactional": "true"} }, status: reconcile.StatusRefused, left: "dt=1 dt=2 dt=3 dt=4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := runnertest.New("db.t")
			for _, name := range []string{"dt=1", "dt=2", "dt=3", "dt=4"} {
				s.Register("db.t", name, "")
			}
			if c.alter != nil {
				s.Alter("db.t", c.alter)
				c.drop = func(_ []string, proceed func() error) error { return proceed() }
			}
			var reports []saved.Report
			for name, location := range s.Partitions("db.t") {
				reports = append(reports, added(name+"@"+location))
			}
			servers := connect.Servers{Catalog: dropping{s, c.drop}, Storage: s.Storage}
			got, _ := newUndo(t, reports).tables[0].undo(false)(t.Context(), servers, reconcile.Options{BatchSize: 3, Stop: c.stop})
			left := slices.Sorted(maps.Keys(s.Partitions("db.t")))
			if got.Status != c.status || strings.Join(left, " ") != c.left || len(got.Dropped)+len(left) != 4 {
				t.Errorf("left %q, want %q and status %s: %+v", left, c.left, c.status, got)
			}
		})
	}
}
