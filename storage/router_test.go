package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/hdfsscan"
	"github.com/hivereconcile/hive-reconcile/internal/client/walk"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/storage"
)

// named answers everything with its name.
type named string

func (n named) Canonical(string) (string, error) { return string(n), nil }

func (n named) Stat(context.Context, string) (reconcile.Entry, error) {
	return reconcile.Entry{Name: string(n)}, nil
}

func (n named) CreateEmpty(context.Context, string) error { return errors.New(string(n)) }

func (n named) Walk(ctx context.Context, directories []string, visit reconcile.Visitor) error {
	return walk.Batches(ctx, func(_ context.Context, batch []walk.Listing) {
		batch[0].Entries, batch[0].Done = []reconcile.Entry{{Name: string(n)}}, true
		if n == "down" {
			batch[0].Err = reconcile.ErrUnavailable
		}
	}, 2, 1, directories, visit)
}

// bucket has the optional abilities too.
type bucket struct{ named }

func (bucket) Traits(string) reconcile.StorageTraits {
	return reconcile.StorageTraits{NoDirectoryTimes: true}
}

func (bucket) WalkContents(ctx context.Context, directories []string, visit reconcile.Visitor) error {
	return errors.Join(named("contents").Walk(ctx, directories, visit), reconcile.ErrOpenFilesUnknown)
}

func (bucket) ReadRange(_ context.Context, location string, offset int64, length int) ([]byte, int64, error) {
	return []byte(location)[offset:][:length], int64(len(location)), nil
}

var router = storage.Router{"": named("default"), "hdfs": named("hdfs"), "s3": bucket{"s3"}, "down": named("down")}

func TestEachCallGoesToTheSchemesAdapter(t *testing.T) {
	for location, want := range map[string]string{"/t/at=1:2": "default", "HDFS://ns/t": "hdfs", "s3://b/t": "s3"} {
		canonical, _ := router.Canonical(location)
		entry, _ := router.Stat(t.Context(), location)
		created := router.CreateEmpty(t.Context(), location)
		if canonical != want || entry.Name != want || created.Error() != want {
			t.Errorf("%s went to %s, %s and %s", location, canonical, entry.Name, created)
		}
		if got := router.Traits(location).NoDirectoryTimes; got != (want == "s3") {
			t.Errorf("%s has the wrong traits", location)
		}
	}
}

func TestOnlyAFileReaderIsAskedToRead(t *testing.T) {
	if data, size, err := router.ReadRange(t.Context(), "s3://b/t", 5, 2); string(data) != "b/" || size != 8 || err != nil {
		t.Errorf("got %q, %d, %v", data, size, err)
	}
	if _, _, err := router.ReadRange(t.Context(), "hdfs://ns/t", 0, 1); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestUnknownSchemeIsUnsupportedAndNotMissing(t *testing.T) {
	_, canonicalErr := router.Canonical("gs://b/t")
	_, statErr := router.Stat(t.Context(), "gs://b/t")
	_, _, readErr := router.ReadRange(t.Context(), "gs://b/t", 0, 1)
	for _, err := range []error{canonicalErr, statErr, readErr, router.CreateEmpty(t.Context(), "gs://b/t")} {
		if !errors.Is(err, reconcile.ErrUnsupportedStorage) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "gs: only down, hdfs, s3 can") {
			t.Errorf("got %v", err)
		}
	}
}

func TestOneWalkCrossesSchemes(t *testing.T) {
	next := map[string][]string{"s3://b/1": {"hdfs://ns/2", "s3://b/2"}, "hdfs://ns/2": {"s3://b/3"}, "gs://b/1": {"gs://b/2", "/1"}}
	for _, test := range []struct {
		walk func(context.Context, []string, reconcile.Visitor) error
		s3   string
		err  error
	}{{router.Walk, "s3", nil}, {router.WalkContents, "contents", reconcile.ErrOpenFilesUnknown}} {
		got := map[string]string{}
		err := test.walk(t.Context(), []string{"s3://b/1", "gs://b/1", "hdfs://ns/1"}, func(directory string, entries []reconcile.Entry, err error) []string {
			if errors.Is(err, reconcile.ErrUnsupportedStorage) {
				got[directory] += "nobody"
			} else {
				got[directory] += entries[0].Name
			}
			return next[directory]
		})
		want := map[string]string{
			"s3://b/1": test.s3, "s3://b/2": test.s3, "s3://b/3": test.s3, "hdfs://ns/1": "hdfs", "hdfs://ns/2": "hdfs",
			"gs://b/1": "nobody", "gs://b/2": "nobody", "/1": "default",
		}
		if !errors.Is(err, test.err) || !maps.Equal(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestAnOutageIsNotHiddenByALesserError(t *testing.T) {
	err := router.WalkContents(t.Context(), []string{"s3://b/t", "down://x/t"}, func(string, []reconcile.Entry, error) []string { return nil })
	if !errors.Is(err, reconcile.ErrUnavailable) || errors.Is(err, reconcile.ErrOpenFilesUnknown) {
		t.Errorf("got %v", err)
	}
}

func ExampleRouter() {
	hadoop, err := hdfsscan.New(hdfsscan.Config{})
	if err != nil {
		panic(err)
	}
	defer hadoop.Close()
	router := storage.Router{"": hadoop, "hdfs": hadoop, "viewfs": hadoop, "file": hadoop}
	fmt.Println(router.Canonical("file:///warehouse/t/"))
	// Output: file:/warehouse/t <nil>
}
