package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/change"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

func newHoldCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hold",
		Short: "Keep every run, on any machine, away from a partition or directory",
		Long: "Put a _NO_RECONCILE file in the directory of a partition or prefix, or in any\n" +
			"directory below the table's root. No run adds, marks or drops under it.\n" +
			"It unregisters nothing, makes no directory, and prints how to lift the hold.",
		Example: `  reconcile hold -t db.t --partition dt=2020-08-29/hour=13   one partition
  reconcile hold -t db.t --partition dt=2020-08-29           a day, with later hours
  reconcile hold -t db.t --partition 2020/08 --dry-run       a directory, by its path`,
		Args: noArguments,
	}
	bindRun(cmd, settings.ForHold, func(config *settings.Config, _ []string) error {
		hold, err := change.NewHold(config)
		if err != nil {
			return usageError(err)
		}
		return a.change(cmd.Context(), config, hold)
	})
	for _, name := range []string{"table", "job", "partition"} {
		flag := cmd.Flags().Lookup(name)
		flag.Value = onlyOnce{flag.Value, &flag.Changed}
	}
	return cmd
}

// onlyOnce refuses a second value, where taking the last would leave the first without its hold.
type onlyOnce struct {
	pflag.Value
	given *bool
}

func (v onlyOnce) Set(text string) error {
	if *v.given {
		return errors.New("hold takes it once: run hold again for each of the others")
	}
	return v.Value.Set(text)
}
