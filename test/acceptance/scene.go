package acceptance

import (
	"cmp"
	"io/fs"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// Files is where a case's files are laid out.
type Files interface {
	TempDir(t testcluster.T) string
	Mkdir(t testcluster.T, location string)
	WriteFile(t testcluster.T, location string, content []byte, modTime time.Time)
	Remove(t testcluster.T, location string)
	Snapshot(t testcluster.T, location string) map[string]testcluster.File
}

// directories are Files whose directories have times and permissions.
type directories interface {
	SetModTime(t testcluster.T, location string, modTime time.Time)
	Chmod(t testcluster.T, location string, mode fs.FileMode)
}

// Tables is where a case's table is registered.
type Tables interface {
	Database(t testcluster.T) string
	CreateTable(t testcluster.T, table testcluster.Table) testcluster.Table
	AddPartitions(t testcluster.T, table testcluster.Table, partitions []testcluster.Partition)
	Partitions(t testcluster.T, table testcluster.Table) []testcluster.Partition
}

// scene is a case that has been laid out.
type scene struct {
	Case
	files  Files
	tables Tables
	table  testcluster.Table
	// base holds the root and whatever the case puts beside it.
	base string
}

// state is everything that a run could change.
type state struct {
	partitions map[string]testcluster.Partition
	// files are by location.
	files map[string]testcluster.File
}

// at resolves a path relative to the root. Full locations stay as they are.
func (s *scene) at(relative string) string {
	if strings.Contains(relative, ":/") {
		return relative
	}
	return s.base + path.Join("/root", relative)
}

func (s *scene) expand(text string) string { return strings.ReplaceAll(text, "{root}", s.at(".")) }

func layOut(t *testing.T, route Route, database string, c Case) *scene {
	s := &scene{Case: c, files: route.Files, tables: route.Tables, base: route.Files.TempDir(t)}
	s.createTable(t, database)
	// The server has made every location, whether the case wants it or not.
	s.files.Remove(t, s.base)
	s.files.Mkdir(t, s.base)
	times := s.writeFiles(t)
	dirs, ok := s.files.(directories)
	if !ok {
		return s
	}
	for location, modified := range times {
		dirs.SetModTime(t, location, modified)
	}
	for _, directory := range s.Locked {
		dirs.Chmod(t, s.at(directory), 0)
	}
	return s
}

var formats = map[string]testcluster.Format{"parquet": testcluster.Parquet, "orc": testcluster.ORC}

func (s *scene) createTable(t *testing.T, database string) {
	table := testcluster.Table{
		DB: database, Name: strings.ReplaceAll(s.Name, "-", "_"), Type: s.Kind, Keys: s.Keys, Properties: map[string]string{},
		SerdeParameters: map[string]string{}, Location: s.at(s.Location), Buckets: s.Buckets,
		Format: testcluster.Format{Input: s.InputFormat}.Or(formats[s.Format]),
	}
	for name, value := range s.Properties {
		table.Properties[name] = s.expand(value)
	}
	for name, value := range s.Serde {
		table.SerdeParameters[name] = s.expand(value)
	}
	s.table = s.tables.CreateTable(t, table)
	var partitions []testcluster.Partition
	for name, location := range s.Registered {
		_, values, err := partition.ParseName(name)
		if err != nil {
			t.Fatal(err)
		}
		p := testcluster.Partition{Name: name, Values: values, Location: s.at(cmp.Or(location, name))}
		if delimiter := s.Delimiters[name]; delimiter != "" {
			p.SerdeParameters = map[string]string{"field.delim": delimiter}
		}
		partitions = append(partitions, p)
	}
	if len(partitions) > 0 {
		s.tables.AddPartitions(t, s.table, partitions)
	}
}

// writeFiles returns the time of the newest thing in each directory.
func (s *scene) writeFiles(t *testing.T) map[string]time.Time {
	now := time.Now()
	times := map[string]time.Time{}
	for _, text := range s.Files {
		file, err := ParseFile(text)
		if err != nil {
			t.Fatal(err)
		}
		location, modified := s.at(file.Path), now.Add(-file.Age)
		if file.Dir {
			s.mkdir(t, location, modified)
			location += "/"
		} else {
			s.files.WriteFile(t, location, file.Bytes(s.Format), modified)
		}
		for location != s.base {
			location = location[:strings.LastIndexByte(location, '/')]
			if modified.After(times[location]) {
				times[location] = modified
			}
		}
	}
	return times
}

// mkdir dates the folder marker where that is all there is of a directory.
func (s *scene) mkdir(t *testing.T, location string, modified time.Time) {
	if _, ok := s.files.(directories); ok {
		s.files.Mkdir(t, location)
	} else {
		s.files.WriteFile(t, location+"/", nil, modified)
	}
}

func (s *scene) state(t *testing.T) state {
	now := state{map[string]testcluster.Partition{}, map[string]testcluster.File{}}
	for _, p := range s.tables.Partitions(t, s.table) {
		now.partitions[p.Name] = p
	}
	for relative, file := range s.files.Snapshot(t, s.base) {
		if file.Dir {
			file.ModTime = time.Time{} // a marker changes it
		}
		now.files[s.base+"/"+relative] = file
	}
	return now
}
