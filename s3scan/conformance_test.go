package s3scan

import (
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/objectstore"
)

func TestConformance(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *objectstore.Bucket{"MinIO": objectstore.MinIO, "SeaweedFS": objectstore.SeaweedFS} {
		t.Run(name, func(t *testing.T) {
			b := start(t)
			conformance.StorageWith(t, open(t, b.Env()), conformance.Fixture{
				TempDir: func(t *testing.T) string { return b.TempDir(t) },
				Mkdir:   func(t *testing.T, location string) { b.Mkdir(t, location) },
				Write: func(t *testing.T, location string, size int, modified time.Time) {
					b.WriteFile(t, location, make([]byte, size), modified)
				},
			}, conformance.StorageExtras{
				OwnClock:  name != "MinIO",
				WriteFile: func(t *testing.T, location string, content []byte) { b.WriteFile(t, location, content, now) },
				Remove:    func(t *testing.T, location string) { b.Remove(t, location) },
				LeaveOpen: func(t *testing.T, location string) { b.StartUpload(t, location, row) },
			})
		})
	}
}
