package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

// completeFlags offers a flag's choices, and file names only where a file is meant.
func completeFlags(cmd *cobra.Command, use settings.Use) {
	choices := map[string][]string{
		"output":     use.Outputs(),
		"log-level":  {"debug", "info", "warn", "error"},
		"log-format": {settings.FormatText, settings.FormatJSON},
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		d, isSetting := settings.Lookup(flag.Name)
		if !isSetting || d.Argument == "" || d.Argument == "FILE" {
			return
		}
		directive := cobra.ShellCompDirectiveNoFileComp
		if d.Argument == "DIR" {
			directive = cobra.ShellCompDirectiveFilterDirs
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices[flag.Name], directive)) // the flag exists
	})
}
