// Package memory holds a Catalog and a Storage in memory, for tests and benchmarks of the core.
// They pass the same conformance suite as the real adapters, and prove nothing about any server.
package memory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// FileSystem begins every location of a Storage.
const FileSystem = "mem://fs"

// Storage is a tree of files and directories.
type Storage struct {
	// Now stamps what CreateEmpty makes.
	Now func() time.Time

	mu   sync.Mutex
	root *node
	// made counts the nodes that put has made, and gives each its id.
	made uint64
}

type node struct {
	// children is nil in a file.
	children map[string]*node
	size     int64
	// content is nil in a file that has only a size.
	content  []byte
	modified time.Time
	locked   bool
	id       uint64
}

func newDirectory() *node { return &node{children: map[string]*node{}} }

// NewStorage returns an empty tree.
func NewStorage() *Storage { return &Storage{Now: time.Now, root: newDirectory()} }

func pathOf(location string) string { return path.Join("/", strings.TrimPrefix(location, FileSystem)) }

func segments(location string) []string {
	return strings.FieldsFunc(pathOf(location), func(r rune) bool { return r == '/' })
}

// Write makes a file of that many '1' bytes, and its parents. A directory is as old as the newest thing in it.
func (s *Storage) Write(location string, size int64, modified time.Time) {
	s.put(location, modified, func(n *node) { *n = node{size: size, modified: modified} })
}

// WriteFile is Write for a file with the given content.
func (s *Storage) WriteFile(location string, content []byte, modified time.Time) {
	file := node{size: int64(len(content)), content: bytes.Clone(content), modified: modified}
	s.put(location, modified, func(n *node) { *n = file })
}

// Mkdir makes a directory and its parents.
func (s *Storage) Mkdir(location string, modified time.Time) {
	s.put(location, modified, func(*node) {})
}

// SetModified dates a file or directory that exists, and leaves its parents' times.
func (s *Storage) SetModified(location string, modified time.Time) {
	s.put(location, time.Time{}, func(n *node) { n.modified = modified })
}

// Lock forbids looking into a directory, or reading a file.
func (s *Storage) Lock(location string) {
	s.put(location, time.Time{}, func(n *node) { n.locked = true })
}

func (s *Storage) put(location string, modified time.Time, finish func(*node)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.root
	for _, name := range segments(location) {
		if n.children[name] == nil {
			s.made++
			n.children[name] = newDirectory()
			n.children[name].id = s.made
		}
		if n = n.children[name]; modified.After(n.modified) {
			n.modified = modified
		}
	}
	finish(n)
}

// Remove deletes a file or a tree, if it is there.
func (s *Storage) Remove(location string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if parent, err := s.open(path.Dir(pathOf(location))); err == nil {
		delete(parent.children, path.Base(location))
	}
}

// Files returns the size of every file by its location, locked or not.
func (s *Storage) Files() map[string]int64 {
	files := map[string]int64{}
	for location, entry := range s.Entries() {
		if !entry.IsDir {
			files[location] = entry.Size
		}
	}
	return files
}

// Entries returns every file and directory by its location, locked or not.
func (s *Storage) Entries() map[string]reconcile.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := map[string]reconcile.Entry{}
	var collect func(string, *node)
	collect = func(directory string, n *node) {
		for name, child := range n.children {
			entries[directory+"/"+name] = child.entry(name)
			collect(directory+"/"+name, child)
		}
	}
	collect(FileSystem, s.root)
	return entries
}

func (s *Storage) find(location string) (*node, error) {
	if _, err := s.Canonical(location); err != nil {
		return nil, err
	}
	n := s.root
	for _, name := range segments(location) {
		if n.locked {
			return nil, fmt.Errorf("%s: %w", location, fs.ErrPermission)
		}
		if n = n.children[name]; n == nil {
			return nil, fmt.Errorf("%s: %w", location, fs.ErrNotExist)
		}
	}
	return n, nil
}

func (s *Storage) open(directory string) (*node, error) {
	switch n, err := s.find(directory); {
	case err != nil:
		return nil, err
	case n.locked:
		return nil, fmt.Errorf("%s: %w", directory, fs.ErrPermission)
	case n.children == nil:
		return nil, errors.New(directory + " is not a directory")
	default:
		return n, nil
	}
}

func (n *node) entry(name string) reconcile.Entry {
	return reconcile.Entry{Name: name, IsDir: n.children != nil, Size: n.size, Modified: n.modified, ID: n.id}
}

// Canonical implements reconcile.Storage.
func (s *Storage) Canonical(location string) (string, error) {
	if !strings.HasPrefix(location, FileSystem+"/") && !strings.HasPrefix(location, "/") {
		return "", fmt.Errorf("%s: %w", location, reconcile.ErrUnsupportedStorage)
	}
	return FileSystem + pathOf(location), nil
}

// Walk implements reconcile.Storage.
func (s *Storage) Walk(ctx context.Context, directories []string, visit reconcile.Visitor) error {
	for queue := slices.Clone(directories); len(queue) > 0; queue = queue[1:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		entries, err := s.list(queue[0])
		queue = append(queue, visit(queue[0], entries, err)...)
	}
	return nil
}

func (s *Storage) list(directory string) ([]reconcile.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.open(directory)
	if err != nil {
		return nil, err
	}
	entries := make([]reconcile.Entry, 0, len(n.children))
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		entries = append(entries, n.children[name].entry(name))
	}
	return entries, nil
}

// Stat implements reconcile.Storage.
func (s *Storage) Stat(ctx context.Context, location string) (reconcile.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.find(location)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return reconcile.Entry{}, err
	}
	return n.entry(path.Base(location)), nil
}

// ReadRange implements reconcile.FileReader.
func (s *Storage) ReadRange(ctx context.Context, location string, offset int64, length int) ([]byte, int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.find(location)
	switch err = errors.Join(ctx.Err(), err); {
	case err != nil:
		return nil, 0, err
	case offset < 0 || length < 0:
		return nil, 0, fmt.Errorf("%s: a negative offset or length: %w", location, fs.ErrInvalid)
	case n.locked:
		return nil, 0, fmt.Errorf("%s: %w", location, fs.ErrPermission)
	case n.children != nil:
		return nil, 0, errors.New(location + " is a directory")
	}
	start := min(offset, n.size)
	end := start + min(int64(length), n.size-start)
	if n.content == nil {
		return bytes.Repeat([]byte{'1'}, int(end-start)), n.size, nil
	}
	return bytes.Clone(n.content[start:end]), n.size, nil
}

// CreateEmpty implements reconcile.Storage.
func (s *Storage) CreateEmpty(ctx context.Context, location string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	parent, err := s.open(path.Dir(pathOf(location)))
	if err = errors.Join(ctx.Err(), err); err != nil {
		return err
	}
	if parent.children[path.Base(location)] != nil {
		return fmt.Errorf("%s: %w", location, fs.ErrExist)
	}
	parent.modified = s.Now()
	parent.children[path.Base(location)] = &node{modified: parent.modified}
	return nil
}
