package reconcile

import (
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// An indexedName is a registered name. Where its identity is another text, that comes first, and then a byte that no identity has.
type indexedName = string

const afterIdentity = "\x00"

func splitIndexed(indexed indexedName) (identity, name string) {
	identity, name, differs := strings.Cut(indexed, afterIdentity)
	if !differs {
		return identity, identity
	}
	return identity, name
}

func identityIn(indexed indexedName) string {
	identity, _ := splitIndexed(indexed)
	return identity
}

// indexNames sorts the registered names by identity. Servers mostly send them so, and then no copy is made.
func indexNames(schema *partition.Schema, names []string) ([]indexedName, error) {
	var index []indexedName
	var values []string
	var identity []byte
	for i, name := range names {
		var err error
		if values, err = schema.AppendValues(values[:0], name); err != nil {
			return nil, err
		}
		identity = schema.AppendIdentity(identity[:0], values)
		respelt := string(identity) != name
		if index == nil && (respelt || i > 0 && name <= names[i-1]) {
			index = slices.Clone(names)
		}
		if respelt {
			index[i] = string(identity) + afterIdentity + name
		}
	}
	if index == nil {
		return names, nil
	}
	slices.Sort(index)
	return slices.Compact(index), nil
}

// match sorts the partitions in scope by what they have.
type match struct {
	registered int
	// paired have one name and one directory, and unregistered one directory and no name.
	paired, unregistered []*directory
	unpaired             []unpaired
}

// unpaired is a partition with a name and no directory, or more than one of either.
type unpaired struct {
	identity    string
	names       []string
	directories []*directory
}

// matchUp joins two lists that are sorted by identity. A name whose directory is
// in scope is in scope too, even if it spells its time in a way that we cannot read.
func matchUp(directories []*directory, index []indexedName, s *scope) match {
	m := match{paired: directories[:0]} // it never overtakes the reading
	for len(directories) > 0 || len(index) > 0 {
		var next string
		if len(index) == 0 || len(directories) > 0 && directories[0].identity() < identityIn(index[0]) {
			next = directories[0].identity()
		} else {
			next = identityIn(index[0])
		}
		found, named := 0, 0
		for found < len(directories) && directories[found].identity() == next {
			found++
		}
		for named < len(index) && identityIn(index[named]) == next {
			named++
		}
		m.add(next, directories[:found], index[:named], s)
		directories, index = directories[found:], index[named:]
	}
	return m
}

func (m *match) add(identity string, directories []*directory, names []indexedName, s *scope) {
	switch {
	case len(directories) == 1 && len(names) == 1:
		_, name := splitIndexed(names[0])
		directories[0].setRegisteredAs(name)
		m.paired = append(m.paired, directories[0])
	case len(directories) == 1 && len(names) == 0:
		m.unregistered = append(m.unregistered, directories[0])
	default:
		d := unpaired{identity: identity, directories: slices.Clone(directories)}
		for _, indexed := range names {
			_, name := splitIndexed(indexed)
			d.names = append(d.names, name)
		}
		if len(directories) == 0 && !s.admitsPartition(s.rules.valuesOf(d.names[0])) {
			return
		}
		m.unpaired = append(m.unpaired, d)
	}
	m.registered += len(names)
}

// candidates are those of its directories that may be marked or added: the one that
// is its location, or of an unregistered partition the only one that is not vacant.
func (t unpaired) candidates() []*directory {
	if len(t.names) > 0 {
		return filtered(t.directories, func(d *directory) bool { return d.registered() && d.listed() })
	}
	if filled := filtered(t.directories, func(d *directory) bool { return !d.vacant() }); len(filled) == 1 && filled[0].listed() {
		return filled
	}
	return nil
}

// directoryOf returns the directory that is the name's location, or nil.
func (t unpaired) directoryOf(name string) *directory {
	i := slices.IndexFunc(t.directories, func(d *directory) bool { return d.registeredAs() == name })
	if i < 0 {
		return nil
	}
	return t.directories[i]
}

func (m match) unpairedNames() (names []string) {
	for _, unpaired := range m.unpaired {
		names = append(names, unpaired.names...)
	}
	return names
}

// registeredAs returns the registered spellings of a partition in scope.
func (m match) registeredAs(identity string) []registered {
	return slices.Collect(m.only(identity).allRegistered)
}

// directoriesOf returns those that the tree has for a registered partition in scope.
func (m match) directoriesOf(identity string) []*directory {
	one := m.only(identity)
	if len(one.unpaired) > 0 {
		return one.unpaired[0].directories
	}
	return one.paired
}

func (m match) only(identity string) (one match) {
	if i, found := slices.BinarySearchFunc(m.paired, identity, func(d *directory, identity string) int {
		return strings.Compare(d.identity(), identity)
	}); found {
		one.paired = m.paired[i : i+1]
	}
	if i, found := slices.BinarySearchFunc(m.unpaired, identity, func(u unpaired, identity string) int {
		return strings.Compare(u.identity, identity)
	}); found {
		one.unpaired = m.unpaired[i : i+1]
	}
	return one
}

func (m match) namesOf(identity string) []string { return registeredNames(m.registeredAs(identity)) }

// pinned returns the name's values that have one spelling, and "" for the others.
func (r *rules) pinned(name string) []string {
	filter, err := partition.NewFilter(r.schema, nil, name)
	if err != nil {
		return make([]string, len(r.schema.Keys))
	}
	return filter.Pinned()
}

// valuesOf splits a name that indexNames has accepted.
func (r *rules) valuesOf(name string) []string {
	values, _ := r.schema.AppendValues(nil, name)
	return values
}

// identityOf returns "" for a name that does not have the table's keys.
func (r *rules) identityOf(name string) string {
	values, err := r.schema.AppendValues(nil, name)
	if err != nil {
		return ""
	}
	return string(r.schema.AppendIdentity(nil, values))
}
