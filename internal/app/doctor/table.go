package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hivereconcile/hive-reconcile/internal/app/connect"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/flink"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Table is what was found on one table.
type Table struct {
	Table string `json:"table"`
	// Job is set for an entry of the settings file's jobs.
	Job      string `json:"job,omitempty"`
	Location string `json:"location"`
	// Settings are those that its properties gave, in place of the job's.
	Settings  []setting   `json:"settings,omitempty"`
	Diagnoses []Diagnosis `json:"diagnoses"`
}

// ExamineTables checks every partition of the job's tables. The error is a bad setting.
func ExamineTables(ctx context.Context, run runner.Runner, job settings.Job) (tables []Table, err error) {
	var found sync.Map
	run.Work = func(ctx context.Context, servers connect.Servers, table string, options reconcile.Options) (reconcile.Result, error) {
		inspection, err := reconcile.Inspect(ctx, servers.Catalog, servers.Storage, table, options, reconcile.Depth{Files: true})
		found.Store(table, Table{Settings: propertySettings(inspection), Diagnoses: diagnose(inspection, job)})
		return inspection.Result, err
	}
	job.Options.DryRun = true
	outcomes := run.Run(ctx, job).Outcomes
	if runner.ExitCode(outcomes, false) == runner.ExitUsage {
		return nil, outcomes[0].Err
	}
	for _, outcome := range outcomes {
		stored, _ := found.Load(outcome.Table)
		t, _ := stored.(Table)
		t.Table, t.Location = outcome.Table, outcome.Location
		if job.Name != settings.DefaultJob {
			t.Job = job.Name
		}
		if outcome.Err != nil {
			t.Diagnoses = []Diagnosis{{Check: "failed", Problem: true, Detail: "The table could not be examined: " + outcome.Error}}
		} else if outcome.Skipped() && outcome.Refused != reconcile.RefusedRootMissing {
			// A glob is bound to match views and tables for Flink alone, but a root that is gone is wrong on any table.
			t.Diagnoses[0].Problem = false
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func propertySettings(table reconcile.Inspection) (taken []setting) {
	for _, name := range slices.Sorted(maps.Keys(table.Settings)) {
		taken = append(taken, setting{Name: name, Value: table.Settings[name], Source: "the table property reconcile." + name})
	}
	return taken
}

// examination is one table, and the diagnoses made of it so far.
type examination struct {
	reconcile.Inspection
	Schema    *partition.Schema
	Commit    flink.Commit
	job       settings.Job
	diagnoses []Diagnosis
}

func (e *examination) add(d Diagnosis) { e.diagnoses = append(e.diagnoses, d) }

func diagnose(table reconcile.Inspection, job settings.Job) []Diagnosis {
	schema, err := partition.SchemaOf(table.Definition.Keys)
	switch {
	case table.Refused == reconcile.RefusedFlinkGeneric:
		return []Diagnosis{diagnoseGeneric(table.Definition, job)}
	case table.Status == reconcile.StatusRefused:
		return []Diagnosis{{Check: "refused", Problem: true, Detail: fmt.Sprintf("A run leaves this table alone (%s): %s.", table.Refused, table.Error)}}
	case err != nil || table.Rows == nil:
		return nil // the inspection has failed
	}
	e := &examination{Inspection: table, Schema: schema, Commit: flink.ReadCommit(table.Definition.Properties, schema), job: job, diagnoses: []Diagnosis{}}
	e.checkCommit()
	e.checkPartitions()
	return e.diagnoses
}
