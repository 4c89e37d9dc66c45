package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hivereconcile/hive-reconcile/internal/app/change"
	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

func newApplyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply PLAN",
		Short: "Make the changes of a reviewed plan, and no others",
		Long: "Make those changes of a plan that still hold under the settings that made it.\n" +
			"PLAN is the JSON of a dry run, a run or fix, or - for stdin. If it was made with\n" +
			"--force, --drop-dangling, --root, --from or a shorter --grace, give apply the same.",
		Example: `  reconcile --table db.t --dry-run --output json > plan.json
  reconcile apply plan.json --dry-run        see what still holds
  reconcile apply plan.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one plan: a file saved from `reconcile --dry-run --output json`, or - for stdin")
			}
			return nil
		},
	}
	a.bindReports(cmd, settings.ForApply, func(reports []saved.Report, config *settings.Config, _, args []string) (change.Command, error) {
		apply, err := change.NewApply(reports, config)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", args[0], err)
		}
		return apply, nil
	})
	return cmd
}
