package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/internal/domain/hive"
	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// refusal ends a run before any write, unless it concerns only drops. It travels as an error and becomes a Result.
type refusal struct {
	reason Refusal
	why    string
}

func (r refusal) Error() string { return r.why }

var errTransactional = refusal{RefusedTransactional,
	"the table is transactional, so only Hive can register its files; " +
		"use Hive 4's MSCK REPAIR TABLE, or load them with INSERT or LOAD DATA"}

// formatLogs, at a root, show that a log and not the metastore lists the table's files.
// Spark honours its own log only on a data source table.
var formatLogs = []struct {
	name, format   string
	dataSourceOnly bool
}{
	{"_delta_log", "Delta", false}, {".hoodie", "Hudi", false}, {"_spark_metadata", "Spark Structured Streaming", true},
}

func refuseFormat(format, evidence string) error {
	return refusal{RefusedTableFormat, fmt.Sprintf(
		"the table's files are tracked by %s (%s), so its directories do not say what it holds; "+
			"use that format's own tools", format, evidence)}
}

// refuseRootEntry refuses a table whose root has an entry of this name.
func refuseRootEntry(table Table, name string) error {
	for _, log := range formatLogs {
		if name == log.name && (!log.dataSourceOnly || isDataSource(table)) {
			return refuseFormat(log.format, name+" is at its root")
		}
	}
	return nil
}

// refuseKind makes the tests that come before the root is read.
func refuseKind(table Table, options Options) error {
	properties := table.Properties
	switch {
	case isDisabled(table):
		return refusal{RefusedDisabled, "the table property " + enabledProperty + " is false; unset it to repair this table"}
	case strings.HasSuffix(strings.ToUpper(table.Type), "VIEW"):
		return refusal{RefusedView, "this is a view; repair the tables that it reads"}
	case flink.IsGeneric(properties):
		return refusal{RefusedFlinkGeneric, "this is a Flink generic table, which has no Hive columns or partitions; " +
			options.suggest("doctor", table) + " prints a definition that Hive can read"}
	}
	for _, format := range []string{"Iceberg", "Delta", "Hudi", "Paimon"} {
		lower := strings.ToLower(format)
		for _, property := range []string{"table_type", hive.SparkProvider} {
			if value := strings.ToLower(properties[property]); value == lower || strings.HasSuffix(value, "."+lower) {
				return refuseFormat(format, property+" is "+properties[property])
			}
		}
		if strings.HasPrefix(table.InputFormat, "org.apache."+lower+".") || strings.HasPrefix(table.InputFormat, "io."+lower+".") {
			return refuseFormat(format, "its input format is "+table.InputFormat)
		}
	}
	if handler := properties["storage_handler"]; handler != "" {
		return refuseFormat("a storage handler", handler)
	}
	return nil
}

// refuseShape makes the tests that come after the root is read.
func refuseShape(table Table) error {
	if err := refuseTransactional(table); err != nil || len(table.Keys) > 0 {
		return err
	}
	return refusal{RefusedNotPartitioned, "the table has no partition keys, so there is nothing to register"}
}

func refuseTransactional(table Table) error {
	if hive.Transactional(table.Properties) {
		return errTransactional
	}
	return nil
}

func isDataSource(table Table) bool {
	provider := table.Properties[hive.SparkProvider]
	return provider != "" && !strings.EqualFold(provider, "hive")
}

// tableRoot is where the table says that its directories are.
func tableRoot(table Table) string {
	if isDataSource(table) {
		return cmp.Or(table.SerdeProperties["path"], table.Location)
	}
	return table.Location
}

func refuseMissingRoot(root string, registered int) error {
	return refusal{RefusedRootMissing, fmt.Sprintf(
		"%s does not exist, yet the table has %s; "+
			"restore it, correct the table's location, or give --root", root, count(registered, "partition"))}
}

// limit returns what may be carried out of a plan, and why that is not all. Lost rows never wait for a drop.
func (r *rules) limit(p *plan, f *facts) (*plan, error) {
	refused := r.refusePlan(p, f)
	if refused == nil {
		return p, nil
	}
	commits := p.without(func(s *step) bool { return !s.commits() })
	if r.goal == repairing && r.refusePlan(commits, f) == nil {
		return commits, refused
	}
	return p.without(func(*step) bool { return true }), refused
}

// refusePlan makes the tests that need the plan. The adds that were postponed count towards the limit.
func (r *rules) refusePlan(p *plan, f *facts) error {
	if err := refuseSteps(r.table, p.steps); err != nil || r.goal == amending {
		return err
	}
	drops, adds := len(ofKind(p.steps, stepDrop)), len(ofKind(p.steps, stepAdd))+f.postponedAdds
	fixes, maxFix := len(ofKind(p.steps, stepRelocate, stepRename)), valueOr(r.options.MaxFix, DefaultMaxFix)
	switch {
	case fixes > maxFix:
		return refusal{RefusedTooManyFixes, fmt.Sprintf("the plan fixes %s and the limit is %d; "+
			"if the table should be where it is, review them with --dry-run --max-fix %d", count(fixes, "partition"), maxFix, fixes)}
	case drops > r.maxDrop:
		return refusal{RefusedTooManyDrops, fmt.Sprintf("the plan drops %s and the limit is %d; "+
			"none is dropped. If they are meant to go, pass --max-drop %d", count(drops, "partition"), r.maxDrop, drops)}
	case adds > r.maxAdd:
		return refusal{RefusedTooManyAdds, fmt.Sprintf(
			"the plan adds %s and the limit is %d; if they all belong to the table, pass --max-add %d",
			count(adds, "partition"), r.maxAdd, adds)}
	}
	return nil
}

// refuseSteps refuses the steps by which the table could lose files.
func refuseSteps(table Table, steps []*step) error {
	if traits := table.Traits; traits.DropDeletesData && len(ofKind(steps, stepDrop)) > 0 {
		why := "a drop through " + traits.backend() + " deletes the files of a managed or purging table"
		return refusal{RefusedDropDeletesData, traits.advise(why)}
	}
	for _, s := range ofKind(steps, stepAdd, stepRelocate) {
		if err := refuseDiscovery(table, s.to.location); err != nil {
			return err
		}
	}
	return nil
}

// refuseDiscovery refuses a location that Hive 4's partition discovery takes for missing, and drops with its data:
// one that has the table's path in it, and is not a key=value directory of the table.
func refuseDiscovery(table Table, partitionLocation string) error {
	if !discovers(table) || !hive.DropDeletesData(table.Type, table.Properties) {
		return nil
	}
	_, tablePath := location.Split(strings.TrimRight(table.Location, "/"))
	_, path := location.Split(partitionLocation)
	below, inTable := strings.CutPrefix(path, tablePath+"/")
	keys, _, err := partition.ParseName(below)
	isKey := func(name string, key Key) bool { return strings.EqualFold(name, key.Name) }
	discovered := inTable && err == nil && slices.EqualFunc(keys, table.Keys, isKey)
	if discovered || !strings.Contains(path, tablePath) {
		return nil
	}
	return refusal{RefusedDiscoveryDeletesData, fmt.Sprintf(
		"Hive's partition discovery would take %s for missing, and drop it with its files; "+
			"set the table property discover.partitions to false, or rename the directories to key=value", partitionLocation)}
}

func discovers(table Table) bool {
	return strings.EqualFold(strings.TrimSpace(table.Properties["discover.partitions"]), "true")
}

// refuseChanged refuses a table that is no longer what the rules were made for.
func (r *rules) refuseChanged(table Table) error {
	if r.goal == amending {
		return refuseTransactional(table)
	}
	if err := cmp.Or(refuseKind(table, r.options), refuseShape(table)); err != nil {
		return err
	}
	was := r.table
	if discovers(table) != discovers(was) || !maps.Equal(ownProperties(table), ownProperties(was)) ||
		!maps.Equal(commitProperties(table), commitProperties(was)) {
		return errors.New("its properties now ask for something else; run again")
	}
	return nil
}

func commitProperties(table Table) map[string]string {
	properties := maps.Clone(table.Properties)
	maps.DeleteFunc(properties, func(name, _ string) bool {
		return !strings.HasPrefix(name, "sink.partition-commit.") && !strings.HasPrefix(name, "partition.")
	})
	return properties
}
