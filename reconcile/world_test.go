package reconcile_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/acceptance"
	"github.com/hivereconcile/hive-reconcile/test/memory"
)

const (
	tableName = "db.t"
	root      = memory.FileSystem + "/warehouse/t"
)

var (
	hourly    = []string{"dt string", "hour string"}
	streaming = map[string]string{
		"partition.time-extractor.timestamp-pattern": "$dt $hour:00:00",
		"sink.partition-commit.trigger":              "partition-time",
		"sink.partition-commit.delay":                "1 min",
		"sink.partition-commit.policy.kind":          "metastore,success-file",
	}
	byProcessTime = map[string]string{"sink.partition-commit.policy.kind": "metastore,success-file"}
)

// world is one table in memory, with a clock that only the test moves.
type world struct {
	t      testing.TB
	now    time.Time
	files  *memory.Storage
	tables *memory.Catalog
	// A test may wrap these to watch or disturb the run.
	catalog reconcile.Catalog
	storage reconcile.Storage
}

func newWorld(t testing.TB, keys []string, properties map[string]string) *world {
	w := &world{t: t, now: time.Date(2020, 8, 29, 12, 0, 0, 0, time.UTC), files: memory.NewStorage(), tables: &memory.Catalog{}}
	w.catalog, w.storage, w.files.Now = w.tables, w.files, func() time.Time { return w.now }
	table := reconcile.Table{Name: tableName, Type: "EXTERNAL_TABLE", Location: root, Properties: properties}
	for _, key := range keys {
		name, kind, _ := strings.Cut(key, " ")
		table.Keys = append(table.Keys, reconcile.Key{Name: name, Type: kind})
	}
	w.tables.Create(table)
	w.files.Mkdir(root, time.Time{})
	return w
}

// write takes the notation of the acceptance cases.
func (w *world) write(files ...string) *world {
	for _, text := range files {
		switch file, err := acceptance.ParseFile(text); {
		case err != nil:
			w.t.Fatal(err)
		case file.Dir:
			w.files.Mkdir(root+"/"+file.Path, w.now.Add(-file.Age))
		case file.Content != "":
			w.files.WriteFile(root+"/"+file.Path, file.Bytes("parquet"), w.now.Add(-file.Age))
		case file.Empty:
			w.files.Write(root+"/"+file.Path, 0, w.now.Add(-file.Age))
		default:
			w.files.Write(root+"/"+file.Path, 1, w.now.Add(-file.Age))
		}
	}
	return w
}

func (w *world) register(names ...string) *world {
	for _, name := range names {
		w.tables.Register(tableName, name, "")
	}
	return w
}

func (w *world) try(ctx context.Context, options reconcile.Options) (reconcile.Result, error) {
	return reconcile.RunAt(ctx, w.catalog, w.storage, tableName, options, func() time.Time { return w.now })
}

func (w *world) run(options reconcile.Options) reconcile.Result {
	w.t.Helper()
	result, err := w.try(w.t.Context(), options)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

func (w *world) partitions() []string {
	return slices.Sorted(maps.Keys(w.tables.Partitions(tableName)))
}

func names(changes []reconcile.Change) (names []string) {
	for _, change := range changes {
		names = append(names, change.Partition)
	}
	return names
}

func findings(result reconcile.Result) (pairs []string) {
	for _, finding := range result.Findings {
		pairs = append(pairs, string(finding.Reason)+" "+finding.Path)
	}
	return pairs
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// watchedCatalog hands each call that has a hook to that hook.
type watchedCatalog struct {
	reconcile.Catalog
	add       func(partitions []reconcile.NewPartition, send func() ([]string, error)) ([]string, error)
	names     func(values []string)
	locations func(names []string)
}

func (c watchedCatalog) Add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error) {
	send := func() ([]string, error) { return c.Catalog.Add(ctx, table, partitions) }
	if c.add == nil {
		return send()
	}
	return c.add(partitions, send)
}

func (c watchedCatalog) PartitionNames(ctx context.Context, table reconcile.Table, values []string) ([]string, error) {
	if c.names != nil {
		c.names(values)
	}
	return c.Catalog.PartitionNames(ctx, table, values)
}

func (c watchedCatalog) Locations(ctx context.Context, table reconcile.Table, names []string) (map[string]string, error) {
	if c.locations != nil {
		c.locations(names)
	}
	return c.Catalog.Locations(ctx, table, names)
}

// oncePlanned runs between the plan and its first write.
func oncePlanned(do func()) func(reconcile.Event) {
	return func(event reconcile.Event) {
		if event.Kind == reconcile.EventPlanned {
			do()
		}
	}
}
