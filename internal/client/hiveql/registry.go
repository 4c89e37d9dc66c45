package hiveql

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Registry is a snapshot of registered names. SQL speaks of typed values, not of
// names, so only the names tell what a statement would really touch.
type Registry struct {
	schema *partition.Schema
	// spellings holds the names by their identity.
	spellings map[string][]string
	// miscast holds the names with a value that does not fit its key's type.
	miscast []string
}

// NewRegistry indexes the names of a table with these keys.
func NewRegistry(keys []reconcile.Key, names []string) (*Registry, error) {
	schema, err := partition.SchemaOf(keys)
	if err != nil {
		return nil, err
	}
	r := &Registry{schema: schema, spellings: make(map[string][]string, len(names))}
	for _, name := range names {
		identity := r.identity(name)
		r.spellings[identity] = append(r.spellings[identity], name)
		if !r.fits(name) {
			r.miscast = append(r.miscast, name)
		}
	}
	return r, nil
}

func (r *Registry) identity(name string) string {
	values, err := r.schema.AppendValues(nil, name)
	if err != nil {
		return name
	}
	return string(r.schema.AppendIdentity(nil, values))
}

func (r *Registry) fits(name string) bool {
	values, err := r.schema.AppendValues(nil, name)
	for i, value := range values {
		if r.schema.Check(i, value) != nil {
			return false
		}
	}
	return err == nil
}

// Has reports whether the name is registered in exactly this spelling.
func (r *Registry) Has(name string) bool { return slices.Contains(r.spellings[r.identity(name)], name) }

// HasIdentity reports whether it is registered in any spelling.
func (r *Registry) HasIdentity(name string) bool { return len(r.spellings[r.identity(name)]) > 0 }

// Spelling returns the name if it is registered, or else the one spelling in which
// it is, or "". An engine stores h='08' on an int key as h=8.
func (r *Registry) Spelling(name string) string {
	switch spellings := r.spellings[r.identity(name)]; {
	case slices.Contains(spellings, name):
		return name
	case len(spellings) == 1:
		return spellings[0]
	default:
		return ""
	}
}

// SpellingsOf returns the registered names that the given ones stand for, sorted.
func (r *Registry) SpellingsOf(names []string) []string {
	var spellings []string
	for _, name := range names {
		if spelling := r.Spelling(name); spelling != "" {
			spellings = append(spellings, spelling)
		}
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

// Twin returns another registered name that an engine could take for this one, or "".
func (r *Registry) Twin(name string) string {
	for _, other := range r.spellings[r.identity(name)] {
		if other != name {
			return other
		}
	}
	suspects := slices.Values(r.miscast)
	if !r.fits(name) {
		suspects = r.all
	}
	for other := range suspects {
		if other != name && r.mayCastAlike(name, other) {
			return other
		}
	}
	return ""
}

// mayCastAlike allows for engines that cast more freely than we do: to Hive, "2.0" is the int 2.
func (r *Registry) mayCastAlike(name, other string) bool {
	ours, ourErr := r.schema.AppendValues(nil, name)
	theirs, theirErr := r.schema.AppendValues(nil, other)
	if ourErr != nil || theirErr != nil {
		return false
	}
	for i := range ours {
		if r.schema.Check(i, ours[i]) != nil || r.schema.Check(i, theirs[i]) != nil {
			theirs[i] = ours[i]
		}
	}
	return r.schema.Compare(ours, theirs) == 0
}

// Collateral returns another registered name that a DROP PARTITION of this one could take with it, or "".
func (r *Registry) Collateral(name string) string { return cmp.Or(r.Twin(name), r.lookalike(name)) }

// UnsafeDrops maps each of the names that SQL cannot single out to the reason and the way round it.
func (r *Registry) UnsafeDrops(names []string) map[string]string {
	const wayRound = "; drop it with --metastore, and without --hiveserver or --output sql"
	unsafe := map[string]string{}
	for _, name := range names {
		spelling := r.Spelling(name)
		if spelling == "" {
			continue
		}
		if other := r.Collateral(spelling); other != "" {
			unsafe[name] = "by SQL, a drop of it could take " + other + " too" + wayRound
		} else if why := r.Unnameable(spelling); why != "" {
			unsafe[name] = why + wayRound
		}
	}
	return unsafe
}

// UnsafeMoves is UnsafeDrops for SET LOCATION. It takes the partitions' descriptors by name.
func (r *Registry) UnsafeMoves(moves []reconcile.Change, descriptors map[string]reconcile.Descriptor) map[string]string {
	unsafe := map[string]string{}
	for _, move := range moves {
		name := move.Partition
		if why := r.Unnameable(name); why != "" {
			unsafe[name] = why + "; " + UseMetastore
		} else if move.Listed() && hive.Miscounts(descriptors[name].Parameters, move.Files, move.Bytes) {
			// Hive and Spark have no statement in common that removes them.
			unsafe[name] = "SET LOCATION would keep statistics of other files, from which Hive answers count(*); " + UseMetastore
		}
	}
	return unsafe
}

// Unnameable says why a PARTITION clause would not stand for exactly this registered name, or returns "".
func (r *Registry) Unnameable(name string) string {
	if _, err := Spec(name); err != nil {
		return err.Error()
	}
	if other := r.Twin(name); other != "" {
		return "SQL cannot tell it from " + other
	}
	if right := r.schema.Respell(name, nil); right != "" {
		return "SQL would take it for " + right
	}
	return ""
}

// lookalike returns another registered name that matches this one as a pattern,
// or "". Spark drops whatever the metastore matches that way: v=a.c takes v=abc with it.
func (r *Registry) lookalike(name string) string {
	if regexp.QuoteMeta(name) == name {
		return ""
	}
	// Depending on the metastore's database, either all of the syntax counts or only the dot.
	pattern := strings.ReplaceAll(regexp.QuoteMeta(name), `\.`, ".")
	if _, err := regexp.Compile(name); err == nil {
		pattern += "|" + name
	}
	matcher, err := regexp.Compile("^(?:" + pattern + ")$")
	for other := range r.all {
		if other != name && (err != nil || matcher.MatchString(other)) {
			return other
		}
	}
	return ""
}

func (r *Registry) all(yield func(string) bool) {
	for _, names := range r.spellings {
		for _, name := range names {
			if !yield(name) {
				return
			}
		}
	}
}
