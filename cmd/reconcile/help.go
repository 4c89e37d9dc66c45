package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
)

const (
	helpColumn   = 33
	minHelpWidth = 30
	otherFlags   = settings.Group("Other flags")
)

// writeUsage lists the flags by group, since there are too many for one list.
func writeUsage(out io.Writer, cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	if cmd.HasAvailableSubCommands() {
		text.WriteString("\nCommands:\n")
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(&text, "  %-12s%s\n", sub.Name(), sub.Short)
			}
		}
	}
	width := max(minHelpWidth, terminal.Detect(out).Width()-helpColumn)
	var group settings.Group
	hasSettings := false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		d, isSetting := settings.Lookup(flag.Name)
		hasSettings = hasSettings || isSetting
		if !isSetting {
			d = settings.Definition{Group: otherFlags}
			d.Argument, _ = pflag.UnquoteUsage(flag)
		}
		if d.Group != group {
			group = d.Group
			fmt.Fprintf(&text, "\n%s:\n", group)
		}
		label := flagLabel(flag, d)
		for _, line := range terminal.Wrap(flagHelp(flag, d), width) {
			fmt.Fprintf(&text, "%-*s %s\n", helpColumn-1, label, line)
			label = ""
		}
	})
	if hasSettings {
		text.WriteString("\nEvery setting is also a variable, such as RECONCILE_DRY_RUN, and a key of the\n" +
			"--config file. A flag beats a variable, and a variable beats the file.\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func flagLabel(flag *pflag.Flag, d settings.Definition) string {
	short := "    "
	if flag.Shorthand != "" {
		short = "-" + flag.Shorthand + ", "
	}
	return "  " + short + "--" + flag.Name + " " + d.Argument
}

func flagHelp(flag *pflag.Flag, d settings.Definition) string {
	help := flag.Usage
	if _, once := flag.Value.(onlyOnce); d.Repeatable() && !once {
		help += " (repeatable)"
	}
	if d.Default != "" {
		help += " (default: " + d.Default + ")"
	}
	return strings.ReplaceAll(help, ") (", "; ")
}
