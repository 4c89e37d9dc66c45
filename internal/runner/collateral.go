package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// withholdUnsafeDrops takes out of a plan that will be printed as SQL each drop
// that an engine could apply to another partition too. After an error, no drop is left.
func withholdUnsafeDrops(ctx context.Context, catalog reconcile.Catalog, result *reconcile.Result) error {
	planned := result.Dropped
	if len(planned) == 0 {
		return nil
	}
	result.Dropped = nil
	table, err := catalog.Table(ctx, result.Table)
	if err != nil {
		return err
	}
	// A filter may have hidden the other partition from the run.
	names, err := catalog.PartitionNames(ctx, table, nil)
	if err != nil {
		return err
	}
	registered, err := hiveql.NewRegistry(table.Keys, names)
	if err != nil {
		return err
	}
	result.Dropped = slices.DeleteFunc(planned, func(drop reconcile.Change) bool {
		other := registered.Collateral(drop.Partition)
		if other != "" {
			result.Findings = append(result.Findings, reconcile.Finding{
				Reason: reconcile.ReasonUnchecked, Path: drop.Location, Partition: drop.Partition,
				Detail: fmt.Sprintf("by SQL, a drop of it could take %s too; drop it with --metastore and without --output sql", other),
			})
		}
		return other != ""
	})
	return nil
}
