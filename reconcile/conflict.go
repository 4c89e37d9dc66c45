package reconcile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
)

// unstorable matches what a latin1 database may turn into question marks, and those marks.
var unstorable = regexp.MustCompile(`[^\x00-\x3E\x40-\x7F]+`)

// owners says which registered partition already claims a directory.
type owners struct {
	byLocation map[string]string
	// mangled holds the names with a bare "?", which Hive itself would have escaped.
	mangled map[string]string
}

func newOwners(f *facts) owners {
	o := owners{byLocation: map[string]string{}, mangled: map[string]string{}}
	for name, at := range f.places {
		if at.canonical != "" {
			o.byLocation[at.canonical] = firstName(o.byLocation[at.canonical], name)
		}
	}
	for _, doubtful := range f.match.doubtful {
		for _, name := range doubtful.names {
			if strings.Contains(name, "?") {
				o.mangled[unstorable.ReplaceAllString(name, "?")] = name
			}
		}
	}
	return o
}

// conflict says why registering the directory could count rows twice, or returns "".
func (p *planner) conflict(s *subject) string {
	if len(p.owners.byLocation) > 0 {
		own := p.rules.canonical(s.leaf.path)
		for location := own; location != ""; location = parentOf(location) {
			if owner, claimed := p.owners.byLocation[location]; claimed {
				relation := "lies inside"
				if location == own {
					relation = "is"
				}
				return fmt.Sprintf("it %s the location of the partition %s, so its rows could count twice; point that partition elsewhere", relation, owner)
			}
		}
	}
	if len(p.owners.mangled) > 0 {
		if name, found := p.owners.mangled[unstorable.ReplaceAllString(s.name, "?")]; found {
			return fmt.Sprintf("the metastore's database seems to have stored it as %s; convert that database to UTF-8, then drop that partition", name)
		}
	}
	if path := p.tree.covering(p.tree.unreadable, s.values); path != "" {
		return fmt.Sprintf("%s cannot be read and may hold another directory of the same partition; make it readable", path)
	}
	return ""
}

// judgeTwins reports each directory of the identity that is not its registered location.
func (p *planner) judgeTwins(twins identity) {
	for i, l := range twins.leaves {
		if l.parent.around.hold != "" || p.rules.nameAt(twins, l, p.places) != "" {
			continue
		}
		var name, why string
		if len(twins.names) > 0 && p.places[twins.names[0]].location != "" {
			name, why = twins.names[0], registeredElsewhere(p.places[twins.names[0]].location)
		} else if len(twins.leaves) > 1 {
			name = partition.Name(p.rules.schema.Keys, l.prefix(p.rules.layout, &partition.Prefix{}).Values)
			why = fmt.Sprintf("%s is the same partition in another spelling; merge them into one directory", twins.leaves[(i+1)%len(twins.leaves)].path)
		} else {
			continue
		}
		p.note(conflictFinding(l.path, name, why))
	}
}

// nameAt returns the identity's name whose location is the leaf, or "".
func (r *rules) nameAt(twins identity, l *leaf, places map[string]place) string {
	i := slices.IndexFunc(twins.names, func(name string) bool { return places[name].canonical == r.canonical(l.path) })
	if i < 0 {
		return ""
	}
	return twins.names[i]
}

func registeredElsewhere(location string) string {
	return fmt.Sprintf("its partition is registered at %s, so no query reads this directory; move the files there, or use ALTER TABLE ... SET LOCATION", location)
}

func conflictFinding(path, name, why string) Finding {
	return Finding{Reason: ReasonConflict, Path: path, Partition: name, Detail: why}
}

// splitLocation parts a canonical location into its file system and its path.
func splitLocation(location string) (fileSystem, path string) {
	start := 0
	if scheme := strings.Index(location, "://"); scheme >= 0 && scheme+1 == strings.IndexByte(location, '/') {
		start = scheme + len("://")
	}
	slash := strings.IndexByte(location[start:], '/')
	if slash < 0 {
		return location, ""
	}
	return location[:start+slash], location[start+slash:]
}

// parentOf returns "" for a directory at the top of its file system.
func parentOf(location string) string {
	fileSystem, path := splitLocation(location)
	slash := strings.LastIndexByte(path, '/')
	if slash <= 0 {
		return ""
	}
	return fileSystem + path[:slash]
}
