// Package conformance is the one suite that every reconcile.Catalog and reconcile.Storage passes.
package conformance

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// Fixture sets things up behind the back of the adapter under test.
type Fixture struct {
	// TempDir returns the full location of a new directory.
	TempDir func(t *testing.T) string
	// Mkdir and Write create the parents too.
	Mkdir func(t *testing.T, location string)
	Write func(t *testing.T, location string, size int, modified time.Time)
	// Lock forbids the running user to look into a directory. It is nil where nothing can.
	Lock func(t *testing.T, location string)

	// The rest serves only the Catalog suite.

	Exists func(t *testing.T, location string) bool
	// CreateTable creates a table of this type, location, keys, properties and format, and returns its name.
	CreateTable func(t *testing.T, table reconcile.Table) string
	DropTable   func(t *testing.T, name string)
	// AddPartition registers a partition with the format of its Descriptor. It is nil where Add can.
	AddPartition func(t *testing.T, table string, p reconcile.NewPartition)
}

// OnCluster sets things up on real servers.
func OnCluster(c *testcluster.Cluster) Fixture {
	tables := map[string]testcluster.Table{}
	return Fixture{
		TempDir: func(t *testing.T) string { return c.TempDir(t) },
		Mkdir:   func(t *testing.T, location string) { c.Mkdir(t, location) },
		Write: func(t *testing.T, location string, size int, modified time.Time) {
			c.WriteFile(t, location, make([]byte, size), modified)
		},
		Lock:   func(t *testing.T, location string) { c.Chmod(t, location, 0) },
		Exists: func(t *testing.T, location string) bool { return c.Exists(t, location) },
		CreateTable: func(t *testing.T, table reconcile.Table) string {
			created := c.CreateTable(t, TableOf(table))
			tables[created.String()] = created
			return created.String()
		},
		DropTable: func(t *testing.T, name string) { c.DropTable(t, tables[name]) },
		AddPartition: func(t *testing.T, table string, p reconcile.NewPartition) {
			c.AddPartitions(t, tables[table], []testcluster.Partition{{
				Values: p.Values, Location: p.Location, SerdeParameters: p.Descriptor.SerdeProperties,
				Format: testcluster.Format{Input: p.Descriptor.InputFormat, Serde: p.Descriptor.Serde},
			}})
		},
	}
}

// same compares lists of names in any order.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
