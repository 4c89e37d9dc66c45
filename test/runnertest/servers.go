// Package runnertest gives unit tests servers in memory whose calls can be made to fail, hang or panic.
package runnertest

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
)

// Servers are a catalog and its storage.
type Servers struct {
	memory.Catalog
	Storage *memory.Storage
	// Before is called ahead of "list", "table", "names" and "add", and may fail them.
	Before func(ctx context.Context, call, subject string) error
	// Connects and Closes count the calls of Connect and of what it returns.
	Connects, Closes atomic.Int64

	mu     sync.Mutex
	tables []string
}

// New returns servers with these tables, each with the unregistered partition dt=1.
func New(tables ...string) *Servers {
	s := &Servers{Storage: memory.NewStorage(), Before: func(context.Context, string, string) error { return nil }}
	for _, table := range tables {
		s.CreateTable(table)
	}
	return s
}

// CreateTable adds a table like those of New.
func (s *Servers) CreateTable(name string) {
	s.Create(reconcile.Table{
		Traits: reconcile.CatalogTraits{PlainNumbers: true},
		Name:   name, Type: "EXTERNAL_TABLE", Location: memory.FileSystem + "/" + name, Keys: []reconcile.Key{{Name: "dt", Type: "string"}},
	})
	s.Write(name, "dt=1")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables = append(s.tables, name)
}

// DeleteTable removes a table.
func (s *Servers) DeleteTable(name string) {
	s.Delete(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables = slices.DeleteFunc(s.tables, func(table string) bool { return table == name })
}

// Write puts old data in a partition's directory.
func (s *Servers) Write(table, partition string) {
	s.Storage.Write(memory.FileSystem+"/"+table+"/"+partition+"/data", 1, time.Now().Add(-48*time.Hour))
}

// Connect is for runner.Runner.
func (s *Servers) Connect(settings.Connection) (connect.Servers, error) {
	s.Connects.Add(1)
	return connect.Servers{Catalog: s, Storage: s.Storage, Close: func() error {
		s.Closes.Add(1)
		return nil
	}}, nil
}

// Databases implements connect.Lister.
func (s *Servers) Databases(ctx context.Context) ([]string, error) {
	return s.list(ctx, "", func(table string) (string, bool) {
		database, _, ok := strings.Cut(table, ".")
		return database, ok
	})
}

// Tables implements connect.Lister.
func (s *Servers) Tables(ctx context.Context, database string) ([]string, error) {
	return s.list(ctx, database, func(table string) (string, bool) { return strings.CutPrefix(table, database+".") })
}

func (s *Servers) list(ctx context.Context, database string, pick func(string) (string, bool)) (names []string, err error) {
	if err := s.Before(ctx, "list", database); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, table := range s.tables {
		if name, ok := pick(table); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Table implements reconcile.Catalog.
func (s *Servers) Table(ctx context.Context, name string) (reconcile.Table, error) {
	if err := s.Before(ctx, "table", name); err != nil {
		return reconcile.Table{}, err
	}
	return s.Catalog.Table(ctx, name)
}

// PartitionNames implements reconcile.Catalog.
func (s *Servers) PartitionNames(ctx context.Context, table reconcile.Table, values []string) ([]string, error) {
	if err := s.Before(ctx, "names", table.Name); err != nil {
		return nil, err
	}
	return s.Catalog.PartitionNames(ctx, table, values)
}

// Add implements reconcile.Catalog.
func (s *Servers) Add(ctx context.Context, table reconcile.Table, partitions []reconcile.NewPartition) ([]string, error) {
	if err := s.Before(ctx, "add", table.Name); err != nil {
		return nil, err
	}
	return s.Catalog.Add(ctx, table, partitions)
}
