package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/metrics"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

//go:generate go test -run TestReferenceIsCurrent . -update

var update = flag.Bool("update", false, "rewrite the reference")

const referencePath = "../../docs/reference.md"

func TestReferenceIsCurrent(t *testing.T) {
	want := reference(newRootCommand(&app{}))
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePath); err != nil || string(got) != want {
		t.Errorf("docs/reference.md is stale (%v): run go generate ./cmd/reconcile", err)
	}
}

const referenceIntroduction = `# Reference

This page is made from the code. To make it again, run ~go generate ./cmd/reconcile~.

## Commands
`

const settingsIntroduction = `
## Settings

Each setting has three spellings. A flag beats a variable, and a variable beats the [settings file](scheduling.md#the-settings-file).

| Kind | Flag | Variable | Key |
| --- | --- | --- | --- |
| A value | ~--max-add 50~ | ~RECONCILE_MAX_ADD=50~ | ~max-add: 50~ |
| A switch | ~--force~, ~--force=false~ | ~RECONCILE_FORCE=true~ | ~force: true~ (or ~yes~, ~on~, ~1~) |
| A list | ~--where a=1 --where b=2~ | one item on each line | ~where: [a=1, b=2]~ |

- A [table's property](rules.md), such as ~reconcile.settle~, beats the file. A flag or a variable beats it, even ~--settle 0~ or ~--require-marker=false~.
- A stronger list replaces a weaker one. Lists of tables, jobs, metastores and directories also take commas.
- A duration needs a unit: ~90s~, ~15m~, ~36h~, ~7d~. Only ~0~ stands alone.
- An empty variable counts as unset. An empty flag or key is refused, except where it can only mean "none", as in ~--since ''~.
- A variable that is one letter away from a real one, such as ~RECONCILE_DRYRUN~, is refused.
- The password has no flag and no key. It comes from ~RECONCILE_PASSWORD~ or ~--password-file~.
- A hook's ~TARGET~ is an http(s) URL, or a program with no arguments: a bare name, or a path that starts with ~/~ or ~./~. No output shows the URL.
- ~apply~ and ~undo~ use the job that the report names for each table. ~--job~ replaces it. If the reports name several jobs, ~--job~ replaces only those that the file lacks.
- A command ignores the settings that it does not take, so all commands can share one file. None ignores ~dry-run~, ~check~ or ~output~.
`

const limits = `
## Limits

Input past a limit is refused before any server is called.

| Input | At most |
| --- | --- |
| The settings file | 1 MiB, 20,000 jobs, 200 keys in a mapping and 32 levels; with aliases spelled out, 500,000 values and 16 MiB |
| All site files together | 1,000 files, 16 MiB with entities spelled out, 250,000 tags and attributes, and 10,000 levels in a file |
| ~${...}~ in site files | 500 substitutions and 1 MiB in a value, and 64 MiB in all |
| The password file | 64 KiB |
`

const metricsIntroduction = `
## Metrics

Each has the labels ~reconcile_job~ and ~table~. [Scheduling](scheduling.md#metrics) says how to collect them.

| Metric | Type | Meaning |
| --- | --- | --- |
`

func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(referenceIntroduction)
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		describeCommand(&page, cmd)
	}
	page.WriteString(settingsIntroduction)
	var group settings.Group
	for _, d := range settings.Definitions() {
		if d.Group != group {
			group = d.Group
			fmt.Fprintf(&page, "\n### %s\n\n| Setting | Meaning | Commands |\n| --- | --- | --- |\n", group)
		}
		describeSetting(&page, root, d)
	}
	page.WriteString(limits)
	page.WriteString(metricsIntroduction)
	for _, family := range metrics.Families {
		name, kind := family.Name, "gauge"
		if len(family.Labels) > 0 {
			name += "{" + strings.Join(family.Labels, ",") + "}"
		}
		if family.Counter {
			kind = "counter"
		}
		fmt.Fprintf(&page, "| ~%s~ | %s | %s |\n", name, kind, family.Help)
	}
	return strings.ReplaceAll(page.String(), "~", "`")
}

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	about := cmd.Long
	if about == "" || cmd.Name() == "completion" {
		about = cmd.Short + "."
	}
	fmt.Fprintf(page, "\n### ~%s~\n\n%s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), about)
	if cmd.HasExample() {
		fmt.Fprintf(page, "\n~~~text\n%s\n~~~\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")[1:])
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if _, isSetting := settings.Lookup(f.Name); !isSetting {
			fmt.Fprintf(page, "\n~--%s~ (a flag only): %s.\n", f.Name, f.Usage)
		}
	})
}

func describeSetting(page *strings.Builder, root *cobra.Command, d settings.Definition) {
	var commands []string
	var first *pflag.Flag
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		if f := cmd.Flags().Lookup(d.Name); f != nil {
			commands = append(commands, strings.Replace(cmd.Name(), root.Name(), "run", 1))
			first = cmp.Or(first, f)
		}
	}
	if first == nil {
		first = &pflag.Flag{Name: d.Name, Usage: d.Help}
	}
	meaning := flagHelp(first, d)
	if d.Shared && d.Group != settings.Tables {
		meaning += "; one value for all jobs"
	}
	escape := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "$", `\$`)
	fmt.Fprintf(page, "| ~%s~ | %s | %s |\n", strings.TrimSpace(flagLabel(first, d)), escape.Replace(meaning), strings.Join(commands, ", "))
}
