package acceptance

import "slices"

// A Tag names what a server can affect in a case. A case with none tests only our own rules.
type Tag string

// The tags.
const (
	// Names are names and locations that a catalog could escape, respell, filter or refuse.
	Names Tag = "names"
	// Types are keys other than strings, whose values a catalog could read its own way.
	Types Tag = "types"
	// Drops are drops, and the lookups that decide them.
	Drops Tag = "drops"
	// TableKinds are what a catalog reports of a table: its type, properties and serde.
	TableKinds Tag = "tables"
	// Store is what file systems differ in: times, empty directories, permissions, markers and odd characters.
	Store Tag = "store"
)

// CatalogTags returns the tags of what a metastore, its database or a SQL engine can affect.
func CatalogTags() []Tag { return []Tag{Names, Types, Drops, TableKinds} }

// AllTags adds what a store can affect.
func AllTags() []Tag { return append(CatalogTags(), Store) }

func (c Case) hasAny(tags []Tag) bool {
	return slices.ContainsFunc(c.Tags, func(tag Tag) bool { return slices.Contains(tags, tag) })
}
