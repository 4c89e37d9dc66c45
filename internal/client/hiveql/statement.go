package hiveql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// BatchSize is the number of partitions in one statement. Spark commits a
// longer ADD in pieces of this size, so a longer one could half succeed.
const BatchSize = 100

// Partition is a directory to register, under its Hive name.
type Partition struct{ Name, Location string }

// Add returns one statement that registers the partitions.
func Add(table string, partitions []Partition) (string, error) {
	clauses := make([]string, len(partitions))
	for i, p := range partitions {
		spec, location, err := p.quote()
		if err != nil {
			return "", err
		}
		clauses[i] = spec + " LOCATION " + location
	}
	return alter(table, "ADD IF NOT EXISTS", clauses, "")
}

// Drop returns one statement that unregisters the named partitions. It deletes
// their data unless the table is external and does not purge.
func Drop(table string, names []string) (string, error) {
	clauses := make([]string, len(names))
	for i, name := range names {
		var err error
		if clauses[i], err = Spec(name); err != nil {
			return "", err
		}
	}
	return alter(table, "DROP IF EXISTS", clauses, ",")
}

// SetLocation returns the statement that points a registered partition at another location. It moves no file.
func SetLocation(table string, p Partition) (string, error) {
	quoted, err := Table(table)
	if err != nil {
		return "", err
	}
	spec, location, err := p.quote()
	if err != nil {
		return "", err
	}
	return "ALTER TABLE " + quoted + " " + spec + " SET LOCATION " + location, nil
}

// SetProperties returns the statement that gives a table these properties, for `beeline -f`.
func SetProperties(table string, properties map[string]string) (string, error) {
	quoted, err := Table(table)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		key, keyErr := Literal(name)
		value, valueErr := Literal(properties[name])
		pairs, err = append(pairs, key+"="+value), cmp.Or(err, keyErr, valueErr)
	}
	if err != nil {
		return "", err
	}
	return Printable("ALTER TABLE " + quoted + " SET TBLPROPERTIES (" + strings.Join(pairs, ", ") + ");"), nil
}

func (p Partition) quote() (spec, location string, err error) {
	spec, err = Spec(p.Name)
	if err != nil {
		return "", "", err
	}
	if p.Location == "" {
		return "", "", fmt.Errorf("partition %q has no location", p.Name)
	}
	location, err = Literal(p.Location)
	return spec, location, err
}

func alter(table, action string, clauses []string, separator string) (string, error) {
	quoted, err := Table(table)
	if err != nil {
		return "", err
	}
	return "ALTER TABLE " + quoted + " " + action + "\n  " + strings.Join(clauses, separator+"\n  "), nil
}

// HasNull reports whether the partition's name holds the null value.
func HasNull(name string) bool {
	return strings.Contains(name+"/", "="+partition.Null+"/")
}

// Script returns the changes as statements for `beeline -f`. Null partitions
// come last, because Hive refuses them and beeline stops at the first error.
func Script(table string, add []Partition, drop []string) (string, error) {
	var plain, null []Partition
	for _, p := range add {
		if HasNull(p.Name) {
			null = append(null, p)
		} else {
			plain = append(plain, p)
		}
	}
	adds, addErr := batches(table, plain, Add)
	drops, dropErr := batches(table, drop, Drop)
	nulls, nullErr := batches(table, null, Add)
	if err := cmp.Or(addErr, dropErr, nullErr); err != nil {
		return "", err
	}
	return Printable(adds + drops + nulls), nil
}

// MoveScript returns a SET LOCATION for each partition, for `beeline -f`. CheckDrops says which names SQL cannot single out.
func MoveScript(table string, moves []Partition) (string, error) {
	var script strings.Builder
	for _, move := range moves {
		statement, err := SetLocation(table, move)
		if err != nil {
			return "", err
		}
		script.WriteString(statement + ";\n")
	}
	return Printable(script.String()), nil
}

func batches[T any](table string, items []T, statement func(string, []T) (string, error)) (string, error) {
	var script strings.Builder
	for batch := range slices.Chunk(items, BatchSize) {
		text, err := statement(table, batch)
		if err != nil {
			return "", err
		}
		script.WriteString(text + ";\n")
	}
	return script.String(), nil
}
