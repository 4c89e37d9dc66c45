package cases_test

import (
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/acceptance"
	"github.com/hivereconcile/hive-reconcile/internal/testcluster"
)

func TestCases(t *testing.T) {
	acceptance.Run(t, testcluster.Shared(t), acceptance.Route{Rehearse: true})
}
