package reconcile

import (
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
)

// registration is a registered name.
type registration struct{ identity, name string }

// indexNames sorts the names by identity. Servers mostly send them so.
func indexNames(schema *partition.Schema, names []string) ([]registration, error) {
	index := make([]registration, len(names))
	var values []string
	var identity []byte
	for i, name := range names {
		var err error
		if values, err = schema.AppendValues(values[:0], name); err != nil {
			return nil, err
		}
		index[i] = registration{identity: name, name: name}
		if identity = schema.AppendIdentity(identity[:0], values); string(identity) != name {
			index[i].identity = string(identity)
		}
	}
	slices.SortFunc(index, func(a, b registration) int {
		if order := strings.Compare(a.identity, b.identity); order != 0 {
			return order
		}
		return strings.Compare(a.name, b.name)
	})
	return slices.Compact(index), nil
}

// match sorts the identities in scope by what they have.
type match struct {
	registered int
	// paired have one name and one directory, and fresh one directory and no name.
	paired, fresh []*leaf
	// doubtful have a name and no directory, or more than one of either.
	doubtful []identity
}

type identity struct {
	names  []string
	leaves []*leaf
}

// matchUp joins two lists that are sorted by identity. A name whose directory is
// in scope is in scope too, even if it spells its time in a way that we cannot read.
func matchUp(leaves []*leaf, index []registration, s *scope) match {
	m := match{paired: make([]*leaf, 0, min(len(leaves), len(index)))}
	for len(leaves) > 0 || len(index) > 0 {
		var next string
		if len(index) == 0 || len(leaves) > 0 && leaves[0].identity < index[0].identity {
			next = leaves[0].identity
		} else {
			next = index[0].identity
		}
		directories, names := 0, 0
		for directories < len(leaves) && leaves[directories].identity == next {
			directories++
		}
		for names < len(index) && index[names].identity == next {
			names++
		}
		m.add(leaves[:directories], index[:names], s)
		leaves, index = leaves[directories:], index[names:]
	}
	return m
}

func (m *match) add(leaves []*leaf, names []registration, s *scope) {
	switch {
	case len(leaves) == 1 && len(names) == 1:
		leaves[0].name = names[0].name
		m.paired = append(m.paired, leaves[0])
	case len(leaves) == 1 && len(names) == 0:
		m.fresh = append(m.fresh, leaves[0])
	case len(leaves) == 0 && !s.admitsPartition(s.rules.valuesOf(names[0].name)):
		return
	default:
		doubtful := identity{leaves: leaves}
		for _, registered := range names {
			doubtful.names = append(doubtful.names, registered.name)
		}
		m.doubtful = append(m.doubtful, doubtful)
	}
	m.registered += len(names)
}

// valuesOf splits a name that indexNames has accepted.
func (r *rules) valuesOf(name string) []string {
	values, _ := r.schema.AppendValues(nil, name)
	return values
}
