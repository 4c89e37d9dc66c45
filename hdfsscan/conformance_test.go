package hdfsscan

import (
	"errors"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestConformanceOnHDFS(t *testing.T) {
	c := testcluster.Shared(t)
	s, err := New(Config{ConfDirs: []string{c.ConfDir()}, User: testcluster.User})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	conformance.StorageWith(t, s, conformance.OnCluster(c), conformance.ExtrasOnCluster(c))
}

func TestConformanceOnLocalPaths(t *testing.T) {
	on := func(t *testing.T, location string, change func(name string) error) {
		t.Helper()
		if err := change(strings.TrimPrefix(location, "file:")); err != nil {
			t.Fatal(err)
		}
	}
	fixture := conformance.Fixture{
		TempDir: func(t *testing.T) string { return "file:" + t.TempDir() },
		Mkdir: func(t *testing.T, location string) {
			on(t, location, func(name string) error { return os.MkdirAll(name, 0o755) })
		},
		Write: func(t *testing.T, location string, size int, modified time.Time) {
			on(t, location, func(name string) error {
				return errors.Join(os.MkdirAll(path.Dir(name), 0o755), os.WriteFile(name, make([]byte, size), 0o644), os.Chtimes(name, modified, modified))
			})
		},
	}
	extras := conformance.StorageExtras{
		WriteFile: func(t *testing.T, location string, content []byte) {
			on(t, location, func(name string) error {
				return errors.Join(os.MkdirAll(path.Dir(name), 0o755), os.WriteFile(name, content, 0o644))
			})
		},
	}
	if os.Geteuid() != 0 { // Nothing locks root out.
		fixture.Lock = func(t *testing.T, location string) {
			on(t, location, func(name string) error {
				t.Cleanup(func() { _ = os.Chmod(name, 0o755) })
				return os.Chmod(name, 0)
			})
		}
	}
	conformance.StorageWith(t, storageOf(t, Config{}, ""), fixture, extras)
}
