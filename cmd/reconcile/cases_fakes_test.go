package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// caseFiles lays out the files of acceptance cases in a memory.Storage.
type caseFiles struct {
	storage *memory.Storage
	made    int
}

func newCaseFiles() *caseFiles { return &caseFiles{storage: memory.NewStorage()} }

func (f *caseFiles) TempDir(t testcluster.T) string {
	f.made++
	location := fmt.Sprintf("%s/%d", memory.FileSystem, f.made)
	f.Mkdir(t, location)
	t.Cleanup(func() { f.storage.Remove(location) })
	return location
}

func (f *caseFiles) Mkdir(_ testcluster.T, location string) { f.storage.Mkdir(location, time.Now()) }

func (f *caseFiles) Remove(_ testcluster.T, location string) { f.storage.Remove(location) }

func (f *caseFiles) WriteFile(_ testcluster.T, location string, content []byte, modified time.Time) {
	f.storage.WriteFile(location, content, modified)
}

func (f *caseFiles) SetModTime(_ testcluster.T, location string, modified time.Time) {
	f.storage.SetModified(location, modified)
}

func (f *caseFiles) Chmod(t testcluster.T, location string, mode fs.FileMode) {
	if mode != 0 {
		t.Fatalf("the fake has no mode %v: it can only lock a directory", mode)
	}
	f.storage.Lock(location)
}

func (f *caseFiles) Snapshot(_ testcluster.T, directory string) map[string]testcluster.File {
	files := map[string]testcluster.File{}
	for location, entry := range f.storage.Entries() {
		if relative, below := strings.CutPrefix(location, directory+"/"); below {
			content := strings.Repeat("x", int(entry.Size)) // the core cannot write to a file of the fake
			files[relative] = testcluster.File{Dir: entry.IsDir, Content: content, ModTime: entry.Modified}
		}
	}
	return files
}

// caseTables registers the tables of acceptance cases in a memory.Catalog.
type caseTables struct{ catalog *caseCatalog }

func newCaseTables() caseTables { return caseTables{&caseCatalog{Catalog: &memory.Catalog{}}} }

func (caseTables) Database(testcluster.T) string { return "db" }

func (c caseTables) CreateTable(_ testcluster.T, table testcluster.Table) testcluster.Table {
	definition := reconcile.Table{
		Name: table.String(), Type: cmp.Or(table.Type, testcluster.External), Location: table.Location,
		InputFormat: cmp.Or(table.Format.Input, testcluster.Text.Input),
		Serde:       cmp.Or(table.Format.Serde, testcluster.Text.Serde), Columns: []reconcile.Column{{Name: "id", Type: "int"}},
		Properties: table.Properties, SerdeProperties: table.SerdeParameters, Buckets: int32(table.Buckets),
	}
	for _, key := range table.Keys {
		name, kind, _ := strings.Cut(key, " ")
		definition.Keys = append(definition.Keys, reconcile.Key{Name: name, Type: kind})
	}
	c.catalog.Create(definition)
	return table
}

func (c caseTables) AddPartitions(t testcluster.T, table testcluster.Table, partitions []testcluster.Partition) {
	for _, p := range partitions {
		added := reconcile.NewPartition{Name: p.Name, Location: p.Location}
		if p.SerdeParameters != nil {
			text := testcluster.Text
			added.Descriptor = &reconcile.Descriptor{InputFormat: text.Input, Serde: text.Serde, SerdeProperties: p.SerdeParameters}
		}
		if _, err := c.catalog.Catalog.Add(context.Background(), reconcile.Table{Name: table.String()}, []reconcile.NewPartition{added}); err != nil {
			t.Fatalf("register %s: %v", p.Name, err)
		}
	}
}

func (c caseTables) Partitions(_ testcluster.T, table testcluster.Table) (partitions []testcluster.Partition) {
	for name, location := range c.catalog.Partitions(table.String()) {
		stored, _ := c.catalog.statistics.Load(table.String() + "/" + name)
		parameters, _ := stored.(map[string]string)
		partitions = append(partitions, testcluster.Partition{Name: name, Location: location, Parameters: parameters})
	}
	return partitions
}

// caseCatalog keeps the statistics of the partitions that a run adds.
type caseCatalog struct {
	*memory.Catalog
	statistics sync.Map
}

func (c *caseCatalog) Add(ctx context.Context, table reconcile.Table, batch []reconcile.NewPartition) ([]string, error) {
	// A metastore goes by the values, and the fake by the name, so the two must agree.
	for _, p := range batch {
		if _, values, err := partition.ParseName(p.Name); err != nil || !slices.Equal(values, p.Values) {
			return nil, fmt.Errorf("%s is not the name of the values %q", p.Name, p.Values)
		}
	}
	added, err := c.Catalog.Add(ctx, table, batch)
	for _, p := range batch {
		if slices.Contains(added, p.Name) {
			c.statistics.Store(table.Name+"/"+p.Name, map[string]string{
				"numFiles": strconv.Itoa(p.Files), "totalSize": strconv.FormatInt(p.Bytes, 10),
			})
		}
	}
	return added, err
}

var errNoGlobs = errors.New("a case names its table")

func (*caseCatalog) Databases(context.Context) ([]string, error) { return nil, errNoGlobs }

func (*caseCatalog) Tables(context.Context, string) ([]string, error) { return nil, errNoGlobs }
