package conformance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

var hourly = []reconcile.Key{{Name: "dt", Type: "string"}, {Name: "hour", Type: "string"}}

type catalogSuite struct {
	Fixture
	catalog reconcile.Catalog
}

// Catalog tests the contract of reconcile.Catalog.
func Catalog(t *testing.T, catalog reconcile.Catalog, fixture Fixture) {
	s := catalogSuite{fixture, catalog}
	t.Run("table", s.table)
	t.Run("no such table", s.noSuchTable)
	t.Run("add", s.add)
	t.Run("names by leading values", s.names)
	t.Run("a dot in a value", s.wildcard)
	t.Run("odd values", s.oddValues)
	t.Run("drop", s.drop)
	t.Run("cancel", s.cancel)
	t.Run("format", s.format)
	t.Run("a padded number", s.paddedNumber)
	if describer, ok := catalog.(reconcile.Describer); ok {
		t.Run("descriptors", func(t *testing.T) { s.descriptors(t, describer) })
	}
	if reporter, ok := catalog.(reconcile.DropReporter); ok {
		t.Run("drop and report", func(t *testing.T) { s.dropAndReport(t, reporter) })
	}
	if editor, ok := catalog.(reconcile.Editor); ok {
		t.Run("relocate", func(t *testing.T) { s.relocate(t, editor) })
		t.Run("copy", func(t *testing.T) { s.copy(t, editor) })
	}
}

// TableOf is the definition as the servers' fixtures take it.
func TableOf(table reconcile.Table) testcluster.Table {
	created := testcluster.Table{
		Type: table.Type, Location: table.Location, Properties: table.Properties, Buckets: int(table.Buckets),
		Format: testcluster.Format{Input: table.InputFormat, Serde: table.Serde}, SerdeParameters: table.SerdeProperties,
	}
	for _, key := range table.Keys {
		created.Keys = append(created.Keys, key.Name+" "+key.Type)
	}
	for _, column := range table.Columns {
		created.Columns = append(created.Columns, column.Name+" "+column.Type)
	}
	return created
}

func (s catalogSuite) create(t *testing.T, definition reconcile.Table) reconcile.Table {
	t.Helper()
	table, err := s.catalog.Table(t.Context(), strings.ToUpper(s.CreateTable(t, definition)))
	must(t, err)
	return table
}

func (s catalogSuite) createHourly(t *testing.T) reconcile.Table {
	t.Helper()
	return s.create(t, reconcile.Table{Type: "EXTERNAL_TABLE", Location: s.TempDir(t), Keys: hourly})
}

// newPartition makes a directory with one file.
func (s catalogSuite) newPartition(t *testing.T, table reconcile.Table, directory string, values ...string) reconcile.NewPartition {
	t.Helper()
	location := table.Location + "/" + directory
	s.Write(t, location+"/f", 1, longAgo)
	return reconcile.NewPartition{Name: partition.Name([]string{"dt", "hour"}, values), Values: values, Location: location, Files: 1, Bytes: 1}
}

func (s catalogSuite) register(t *testing.T, table reconcile.Table, partitions ...reconcile.NewPartition) []string {
	t.Helper()
	added, err := s.catalog.Add(t.Context(), table, partitions)
	must(t, err)
	return added
}

// holds checks every name and location of the table.
func (s catalogSuite) holds(t *testing.T, table reconcile.Table, partitions ...reconcile.NewPartition) {
	t.Helper()
	want := map[string]string{}
	for _, p := range partitions {
		want[p.Name] = p.Location
	}
	names, err := s.catalog.PartitionNames(t.Context(), table, nil)
	must(t, err)
	same(t, "names", names, slices.Collect(maps.Keys(want)))
	locations, err := s.catalog.Locations(t.Context(), table, append(names, "dt=never/hour=registered"))
	must(t, err)
	same(t, "locations", locations, want)
}

func (s catalogSuite) table(t *testing.T) {
	want := reconcile.Table{
		Type: "EXTERNAL_TABLE", Location: s.TempDir(t),
		Keys: []reconcile.Key{{Name: "dt", Type: "date"}, {Name: "n", Type: "int"}, {Name: "price", Type: "decimal(4,1)"}},
		Properties: map[string]string{
			"partition.time-extractor.timestamp-pattern": "$dt $hour:00:00", "sink.partition-commit.policy.kind": "metastore,success-file",
		},
	}
	got := s.create(t, want)
	same(t, "name", got.Name, strings.ToLower(got.Name))
	same(t, "type", got.Type, want.Type)
	same(t, "location", got.Location, want.Location)
	same(t, "keys", got.Keys, want.Keys)
	for name, value := range want.Properties {
		same(t, name, got.Properties[name], value)
	}
	again, err := s.catalog.Table(t.Context(), got.Name)
	must(t, err)
	if got.Created == "" || again.Created != got.Created {
		t.Errorf("Created was %q, then %q", got.Created, again.Created)
	}
	if !got.CreatedAt.IsZero() && time.Since(got.CreatedAt).Abs() > 15*time.Minute {
		t.Errorf("a new table was created at %v", got.CreatedAt)
	}
}

// delimited defines a text table with so many buckets.
func (s catalogSuite) delimited(t *testing.T, buckets int32) reconcile.Table {
	return reconcile.Table{
		Type: "EXTERNAL_TABLE", Location: s.TempDir(t), Keys: hourly, Buckets: buckets,
		InputFormat: testcluster.Text.Input, Serde: testcluster.Text.Serde,
		SerdeProperties: map[string]string{"field.delim": ",", "escape.delim": `\`, "mapkey.delim": "\t"},
		Columns: []reconcile.Column{
			{Name: "id", Type: "int"}, {Name: "price", Type: "decimal(4,1)"}, {Name: "at", Type: "struct<x:int,y:string>"},
		},
	}
}

func formatOf(table reconcile.Table) reconcile.Descriptor {
	return reconcile.Descriptor{
		InputFormat: table.InputFormat, Serde: table.Serde, SerdeProperties: table.SerdeProperties,
		Columns: table.Columns, Buckets: table.Buckets,
	}
}

func (s catalogSuite) format(t *testing.T) {
	for _, buckets := range []int32{0, 4} {
		want := s.delimited(t, buckets)
		same(t, "format", formatOf(s.create(t, want)), formatOf(want))
	}
}

func (s catalogSuite) descriptors(t *testing.T, describer reconcile.Describer) {
	for _, buckets := range []int32{0, 4} {
		table := s.create(t, s.delimited(t, buckets))
		usual, own := s.newPartition(t, table, "a", "1", "0"), s.newPartition(t, table, "b", "o'k", "1")
		own.Descriptor = new(formatOf(table))
		own.Descriptor.InputFormat, own.Descriptor.Serde = testcluster.ORC.Input, testcluster.ORC.Serde
		own.Descriptor.SerdeProperties = map[string]string{"field.delim": "|"}
		s.register(t, table, usual)
		if table.Traits.TableFormatOnly {
			s.AddPartition(t, table.Name, own)
		} else {
			s.register(t, table, own)
		}
		got, err := describer.Descriptors(t.Context(), table, []string{usual.Name, own.Name, "dt=never/hour=registered"})
		must(t, err)
		for name, d := range got {
			// A descriptor keeps Hive's -1 for no buckets, so that it can be restored.
			got[name] = reconcile.Descriptor{
				InputFormat: d.InputFormat, Serde: d.Serde, SerdeProperties: d.SerdeProperties,
				Columns: d.Columns, Buckets: max(d.Buckets, 0),
			}
		}
		same(t, "formats", got, map[string]reconcile.Descriptor{usual.Name: formatOf(table), own.Name: *own.Descriptor})
	}
}

// paddedNumber adds the spelling that the traits allow, which the catalog must keep.
func (s catalogSuite) paddedNumber(t *testing.T) {
	keys := []reconcile.Key{{Name: "dt", Type: "string"}, {Name: "hour", Type: "int"}}
	table := s.create(t, reconcile.Table{Type: "EXTERNAL_TABLE", Location: s.TempDir(t), Keys: keys})
	hour := "02"
	if table.Traits.PlainNumbers {
		hour = "2"
	}
	p := s.newPartition(t, table, "dt=1/hour=02", "1", hour)
	s.register(t, table, p)
	s.holds(t, table, p)
}

func (s catalogSuite) noSuchTable(t *testing.T) {
	table := s.createHourly(t)
	p := s.newPartition(t, table, "a", "1", "1")
	s.DropTable(t, table.Name)
	for _, name := range []string{table.Name, "no_such_database.t"} {
		if _, err := s.catalog.Table(t.Context(), name); !errors.Is(err, reconcile.ErrNoSuchTable) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if _, err := s.catalog.Add(t.Context(), table, []reconcile.NewPartition{p}); !errors.Is(err, reconcile.ErrNoSuchTable) && !errors.Is(err, reconcile.ErrRejected) {
		t.Errorf("adding to a dropped table gave %v", err)
	}
}

func (s catalogSuite) add(t *testing.T) {
	table := s.createHourly(t)
	s.holds(t, table)
	first, second := s.newPartition(t, table, "dt=1/hour=02", "1", "02"), s.newPartition(t, table, "elsewhere", "1", "2")
	same(t, "added", s.register(t, table, first), []string{first.Name})
	moved := s.newPartition(t, table, "moved", first.Values...)
	same(t, "added beside one that exists", s.register(t, table, moved, second), []string{second.Name})
	s.holds(t, table, first, second)
}

func (s catalogSuite) names(t *testing.T) {
	table := s.createHourly(t)
	s.register(t, table, s.newPartition(t, table, "a", "1", "00"), s.newPartition(t, table, "b", "1", "01"),
		s.newPartition(t, table, "c", "a:b.*", "00"))
	for _, c := range []struct{ values, want []string }{
		{[]string{"1"}, []string{"dt=1/hour=00", "dt=1/hour=01"}},
		{[]string{"1", "01"}, []string{"dt=1/hour=01"}},
		{[]string{"", "00"}, []string{"dt=1/hour=00", "dt=a%3Ab.%2A/hour=00"}},
		{[]string{"a:b.*"}, []string{"dt=a%3Ab.%2A/hour=00"}},
		{[]string{"none"}, nil},
	} {
		got, err := s.catalog.PartitionNames(t.Context(), table, c.values)
		must(t, err)
		for _, name := range c.want {
			if !slices.Contains(got, name) {
				t.Errorf("%q gave %q, without %s", c.values, got, name)
			}
		}
	}
}

func (s catalogSuite) wildcard(t *testing.T) {
	table := s.createHourly(t)
	want := []string{"dt=2020-08-28/hour=00", "dt=2020-08-29/hour=00"}
	s.register(t, table, s.newPartition(t, table, "a", "2020-08-28", "00"), s.newPartition(t, table, "b", "2020-08-29", "00"))
	got, err := s.catalog.PartitionNames(t.Context(), table, []string{"2020-08-2."})
	must(t, err)
	if table.Traits.DotIsWildcard {
		same(t, "names", got, want)
	}
}

func (s catalogSuite) oddValues(t *testing.T) {
	table := s.createHourly(t)
	var partitions []reconcile.NewPartition
	var names []string
	for _, value := range []string{"a/b", "o'k", `a\b`, "a#b", "5%", "a b", "${env:HOME}", "a;`b`", "東京"} {
		p := s.newPartition(t, table, partition.Name([]string{"dt"}, []string{value}), value, "0")
		partitions, names = append(partitions, p), append(names, p.Name)
	}
	same(t, "added", s.register(t, table, partitions...), names)
	s.holds(t, table, partitions...)
	must(t, s.catalog.Drop(t.Context(), table, names[1:]))
	s.holds(t, table, partitions[0])
}

func (s catalogSuite) drop(t *testing.T) {
	for _, kind := range []string{"EXTERNAL_TABLE", "MANAGED_TABLE"} {
		table := s.create(t, reconcile.Table{Type: kind, Location: s.TempDir(t), Keys: hourly})
		kept, dropped := s.newPartition(t, table, "dt=1/hour=0", "1", "0"), s.newPartition(t, table, "dt=1/hour=1", "1", "1")
		s.register(t, table, kept, dropped)
		err := s.catalog.Drop(t.Context(), table, []string{dropped.Name, "dt=never/hour=registered"})
		// By SQL, the only way to keep a managed table's data is to decline.
		if declined := err != nil && table.Traits.DropDeletesData && kind == "MANAGED_TABLE"; declined {
			s.holds(t, table, kept, dropped)
		} else {
			must(t, err)
			s.holds(t, table, kept)
		}
		if !s.Exists(t, dropped.Location+"/f") {
			t.Errorf("a drop on an %s deleted data", kind)
		}
	}
}

func (s catalogSuite) dropAndReport(t *testing.T, reporter reconcile.DropReporter) {
	table := s.createHourly(t)
	first, second := s.newPartition(t, table, "a", "1", "0"), s.newPartition(t, table, "b", "a:b", "1")
	s.register(t, table, first, second)
	must(t, s.catalog.Drop(t.Context(), table, []string{first.Name}))
	dropped, err := reporter.DropAndReport(t.Context(), table, []string{first.Name, second.Name})
	must(t, err)
	same(t, "dropped", dropped, []string{second.Name})
	s.holds(t, table)
}

func (s catalogSuite) cancel(t *testing.T) {
	table := s.createHourly(t)
	p := s.newPartition(t, table, "a", "1", "1")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, tableErr := s.catalog.Table(ctx, table.Name)
	_, namesErr := s.catalog.PartitionNames(ctx, table, nil)
	_, addErr := s.catalog.Add(ctx, table, []reconcile.NewPartition{p})
	for call, err := range map[string]error{"Table": tableErr, "PartitionNames": namesErr, "Add": addErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled %s gave %v", call, err)
		}
	}
	s.holds(t, table)
}

// unsupported reports whether the catalog says, in the agreed way, that it cannot make an edit.
func unsupported(t *testing.T, err error) bool {
	t.Helper()
	if errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, reconcile.ErrRejected) {
		t.Errorf("an unsupported edit is no rejection: %v", err)
	}
	return errors.Is(err, errors.ErrUnsupported)
}

func (s catalogSuite) wantFiles(t *testing.T, want map[string]bool) {
	t.Helper()
	for location, exists := range want {
		same(t, location+" exists", s.Exists(t, location), exists)
	}
}

func (s catalogSuite) relocate(t *testing.T, editor reconcile.Editor) {
	for _, kind := range []string{"EXTERNAL_TABLE", "MANAGED_TABLE"} {
		table := s.create(t, reconcile.Table{Type: kind, Location: s.TempDir(t), Keys: hourly})
		kept, old := s.newPartition(t, table, "dt=1/hour=0", "1", "0"), s.newPartition(t, table, "dt=1/hour=1", "1", "1")
		odd := s.newPartition(t, table, "odd", "o'k:", "1")
		s.register(t, table, kept, old, odd)
		moved, oddMoved := s.newPartition(t, table, "new", old.Values...), s.newPartition(t, table, "dt=o%27k%3A", odd.Values...)
		moves := []reconcile.Change{{Partition: old.Name, Location: moved.Location}, {Partition: odd.Name, Location: oddMoved.Location}}
		err := editor.Relocate(t.Context(), table, moves)
		if unsupported(t, err) {
			s.holds(t, table, kept, old, odd)
			return
		}
		must(t, err)
		must(t, editor.Relocate(t.Context(), table, moves))
		absent := reconcile.Change{Partition: "dt=never/hour=registered", Location: table.Location + "/nowhere"}
		if err := editor.Relocate(t.Context(), table, []reconcile.Change{absent}); !errors.Is(err, reconcile.ErrRejected) {
			t.Errorf("moving what is not registered gave %v", err)
		}
		s.holds(t, table, kept, moved, oddMoved)
		s.wantFiles(t, map[string]bool{old.Location + "/f": true, moved.Location + "/f": true, absent.Location: false})
	}
}

func (s catalogSuite) copy(t *testing.T, editor reconcile.Editor) {
	for _, kind := range []string{"EXTERNAL_TABLE", "MANAGED_TABLE"} {
		table := s.create(t, reconcile.Table{Type: kind, Location: s.TempDir(t), Keys: hourly})
		from, taken := s.newPartition(t, table, "dt=1/hour=08", "1", "08"), s.newPartition(t, table, "dt=1/hour=9", "1", "9")
		s.register(t, table, from, taken)
		to := reconcile.NewPartition{Name: "dt=1/hour=8", Location: from.Location}
		err := editor.Copy(t.Context(), table, from.Name, to.Name)
		if unsupported(t, err) {
			s.holds(t, table, from, taken)
			return
		}
		must(t, err)
		must(t, editor.Copy(t.Context(), table, from.Name, taken.Name))
		s.holds(t, table, from, to, taken)
		must(t, s.catalog.Drop(t.Context(), table, []string{from.Name}))
		must(t, editor.Copy(t.Context(), table, from.Name, to.Name))
		if err := editor.Copy(t.Context(), table, from.Name, "dt=1/hour=7"); !errors.Is(err, reconcile.ErrRejected) {
			t.Errorf("copying what is not registered gave %v", err)
		}
		s.holds(t, table, to, taken)
		s.wantFiles(t, map[string]bool{from.Location + "/f": true, table.Location + "/" + to.Name: false})
	}
}
