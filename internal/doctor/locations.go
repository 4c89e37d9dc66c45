package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/partition"
	"github.com/hivereconcile/hive-reconcile/internal/terminal"
)

const (
	locationsAtOnce = 3000
	// maxLocationsBySQL bounds the statements that one table costs.
	maxLocationsBySQL = 500

	dropSafely = "Point each partition that is to go at an empty directory (ALTER TABLE ... PARTITION (...) SET LOCATION) before you drop it, " +
		"because DROP PARTITION deletes the location of a managed or purging table."
)

// checkTwins finds one partition registered in several spellings: of a typed value, or of a time.
func (p *patient) checkTwins() {
	// In a zone with summer time, the hour that the clock skips would pass for its neighbour.
	clock := *p.Clock
	clock.Zone = time.UTC
	spellings := map[string][]string{}
	for _, registered := range p.Partitions {
		key := p.Identity(registered.Values)
		if period, timing := clock.Period(partition.Whole(registered.Values)); timing == partition.Timed {
			key = fmt.Sprint(period.Start, period.End, p.Schema.Group(registered.Values, period))
		}
		spellings[key] = append(spellings[key], registered.Name)
	}
	var items []string
	for _, names := range spellings {
		if len(names) > 1 {
			items = append(items, strings.Join(names, " and "))
		}
	}
	if slices.Sort(items); len(items) > 0 {
		p.add(diagnosis{Check: "twins", Problem: true, Items: items,
			Detail: terminal.Count(len(items), "partition is", "partitions are") + " registered in more than one spelling, so rows can count twice.",
			Fix:    "Gather the files in one directory, and keep the one partition that points there. " + dropSafely})
	}
}

// checkLocations fetches what a run is too frugal to fetch: every location.
func (p *patient) checkLocations(ctx context.Context) error {
	locations, err := p.fetchLocations(ctx)
	if err != nil {
		return err
	}
	owners := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(locations)) {
		place := p.canonical(locations[name])
		owners[place] = append(owners[place], name)
	}
	p.checkShared(owners)
	return p.checkElsewhere(ctx, locations, owners)
}

// fetchLocations returns those that the catalog tells.
func (p *patient) fetchLocations(ctx context.Context) (map[string]string, error) {
	var names []string
	for _, registered := range p.Partitions {
		names = append(names, registered.Name)
	}
	if p.Definition.ReadsBySQL {
		names = names[max(0, len(names)-maxLocationsBySQL):]
	}
	locations := make(map[string]string, len(names))
	for batch := range slices.Chunk(names, locationsAtOnce) {
		found, err := p.catalog.Locations(ctx, p.Definition, batch)
		if err != nil {
			return nil, err
		}
		maps.Copy(locations, found)
	}
	maps.DeleteFunc(locations, func(_, location string) bool { return location == "" })
	if unknown := len(p.Partitions) - len(locations); unknown > 0 && p.Definition.ReadsBySQL {
		p.add(diagnosis{Check: "unchecked", Fix: "Read through --metastore to check them all.", Detail: fmt.Sprintf(
			"%s went unchecked: by SQL each costs a statement, so at most the last %d are read, and some spellings cannot be asked for.",
			terminal.Count(unknown, "location", "locations"), maxLocationsBySQL)})
	}
	return locations, nil
}

// canonical falls back on the text for a file system that we cannot read.
func (p *patient) canonical(location string) string {
	if canonical, err := p.storage.Canonical(location); err == nil {
		return canonical
	}
	return strings.TrimRight(location, "/")
}

func (p *patient) checkShared(owners map[string][]string) {
	var items []string
	for _, place := range slices.Sorted(maps.Keys(owners)) {
		if names := owners[place]; len(names) > 1 {
			items = append(items, strings.Join(names, " and ")+" are at "+place)
		}
		for outer := place; strings.Contains(outer, "/"); {
			outer = outer[:strings.LastIndexByte(outer, '/')]
			if names := owners[outer]; len(names) > 0 {
				items = append(items, fmt.Sprintf("%s lies inside %s, at %s", owners[place][0], names[0], outer))
				break
			}
		}
	}
	if len(items) > 0 {
		p.add(diagnosis{Check: "shared_location", Problem: true, Items: items,
			Detail: terminal.Count(len(items), "location belongs", "locations belong") + " to more than one partition, so a query reads the same rows twice.",
			Fix:    "Give each partition a directory of its own, or keep only one. " + dropSafely})
	}
}

// checkElsewhere finds data in the directory of a partition that is registered at another.
func (p *patient) checkElsewhere(ctx context.Context, locations map[string]string, owners map[string][]string) error {
	namesOf := map[string][]string{}
	for _, registered := range p.Partitions {
		identity := p.Identity(registered.Values)
		namesOf[identity] = append(namesOf[identity], registered.Name)
	}
	var suspects []string
	pointsAt := map[string]string{}
	for _, d := range p.directories {
		names, here := namesOf[p.Identity(d.values)], owners[p.canonical(p.location(d.path))]
		mayBeHere := slices.ContainsFunc(names, func(name string) bool { return locations[name] == "" || slices.Contains(here, name) })
		if len(names) > 0 && !mayBeHere {
			suspects, pointsAt[d.path] = append(suspects, d.path), locations[names[0]]
		}
	}
	inside, err := p.lookInto(ctx, suspects, func(location string) bool { return owners[p.canonical(location)] != nil })
	if err != nil {
		return err
	}
	var items []string
	for _, path := range suspects {
		if p.explained[path] = true; inside[path].hasData {
			items = append(items, path+" is registered at "+pointsAt[path])
		}
	}
	if len(items) > 0 {
		p.add(diagnosis{Check: "registered_elsewhere", Problem: true, Items: items,
			Detail: terminal.Count(len(items), "directory holds data, but its partition points", "directories hold data, but their partitions point") +
				" elsewhere, so a query for the partition misses those rows.",
			Fix: "Move the files to the registered location, or point the partition here with ALTER TABLE ... PARTITION (...) SET LOCATION."})
	}
	return nil
}
