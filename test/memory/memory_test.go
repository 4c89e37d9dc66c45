package memory_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/memory"
)

func TestConformance(t *testing.T) {
	storage, catalog, made := memory.NewStorage(), &memory.Catalog{}, 0
	fixture := conformance.Fixture{
		TempDir: func(*testing.T) string {
			made++
			location := fmt.Sprintf("%s/%d", memory.FileSystem, made)
			storage.Mkdir(location, time.Now())
			return location
		},
		Mkdir: func(_ *testing.T, location string) { storage.Mkdir(location, time.Now()) },
		Write: func(_ *testing.T, location string, size int, modified time.Time) {
			storage.Write(location, int64(size), modified)
		},
		Lock:   func(_ *testing.T, location string) { storage.Lock(location) },
		Exists: func(_ *testing.T, location string) bool { return storage.Files()[location] > 0 },
		CreateTable: func(_ *testing.T, table reconcile.Table) string {
			table.Name = fmt.Sprintf("db.t%d", made)
			catalog.Create(table)
			return table.Name
		},
		DropTable: func(_ *testing.T, name string) { catalog.Delete(name) },
	}
	extras := conformance.StorageExtras{RemoveTree: func(_ *testing.T, location string) { storage.Remove(location) }}
	t.Run("storage", func(t *testing.T) { conformance.StorageWith(t, storage, fixture, extras) })
	t.Run("catalog", func(t *testing.T) { conformance.Catalog(t, catalog, fixture) })
}
