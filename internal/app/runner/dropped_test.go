package runner_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

func TestOnlyANamedTableFailsByBeingDropped(t *testing.T) {
	for _, moment := range []struct {
		call string
		// err is the server's answer, where it does not say that the table is gone.
		err error
	}{
		{"table", nil}, {"names", nil}, {"add", nil},
		{"names", errors.New("no such database row")},
		{"add", fmt.Errorf("%w: the table does not exist", reconcile.ErrRejected)},
	} {
		for pattern, fails := range map[string]bool{"db.*": false, "db.a": true} {
			synctest.Test(t, func(t *testing.T) {
				servers := runnertest.New("db.a")
				servers.Before = func(_ context.Context, call, _ string) error {
					if call != moment.call {
						return nil
					}
					servers.DeleteTable("db.a")
					return moment.err
				}
				outcomes := newRunner(servers).Run(t.Context(), settings.Job{Tables: []string{pattern}}).Outcomes
				o, exit := outcomes[0], runner.ExitCode(outcomes, false)
				if o.Troubled() != fails || (exit != 0) != fails || (o.Refused == runner.RefusedTableDropped) == fails {
					t.Errorf("%s, dropped at %v: exit %d: %+v", pattern, moment, exit, o.Result)
				}
			})
		}
	}
}
