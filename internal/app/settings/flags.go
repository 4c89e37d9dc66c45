package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/app/typo"
)

const variablePrefix = "RECONCILE_"

// Definitions returns every setting, in the order of the help.
func Definitions() []Definition {
	return slices.Clone(definitions)
}

// Variable is the name of the setting's environment variable.
func (d Definition) Variable() string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(d.Name, "-", "_"))
}

// Repeatable reports whether the setting is a list.
func (d Definition) Repeatable() bool { return d.kind.isList }

// Lookup finds a setting by name.
func Lookup(name string) (Definition, bool) {
	i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Name == name })
	if i < 0 {
		return Definition{}, false
	}
	return definitions[i], true
}

var shorthands = map[string]string{"table": "t", "config": "c", "dry-run": "n", "output": "o", "quiet": "q"}

// LookupShorthand finds a setting by its one letter.
func LookupShorthand(letter string) (Definition, bool) {
	for name, shorthand := range shorthands {
		if shorthand == letter {
			return Lookup(name)
		}
	}
	return Definition{}, false
}

// Bind adds the flags of a command's settings. Call Load once they are parsed.
func Bind(flags *pflag.FlagSet, use Use) *Loader {
	for _, d := range definitions {
		if !use.takes(d) {
			continue
		}
		// Every flag is text, so that flags, variables and keys share one parser.
		if d.kind.isList {
			flags.StringArrayP(d.Name, shorthands[d.Name], nil, d.Help)
		} else {
			flags.StringP(d.Name, shorthands[d.Name], d.Default, d.Help)
		}
		flag := flags.Lookup(d.Name)
		switch {
		case d.kind.isBool:
			flag.NoOptDefVal = "true"
		case d.Name == "output" && use.SQL:
			flag.Usage = "text, json, or sql to print the statements and change nothing"
		case d.Name == "output" && use.HTML:
			flag.Usage = "text, json, or html for one page that stands alone"
		case d.Name == "output":
			flag.Usage = "text or json"
		case d.Name == "table" && use.ReadsReports:
			flag.Usage = "only this table or glob of the report; a flag only"
		case d.Name == "job" && use.ReadsReports:
			flag.Usage = "use this job of the file in place of the one that the report names"
		case d.Name == "table" && use.OneTable:
			flag.Usage = "the table, in any letter case"
		case d.Name == "partition" && use.OneTable:
			flag.Usage = "partition or prefix to hold, such as dt=2020-08-29, or a directory's path below the root"
		case d.Group == Filters && use.FiltersByFlag:
			flag.Usage += "; a flag only"
		case d.Name == "from" && use.ReadsReports:
			flag.Usage = "allow a plan of fix that moves partitions from this root"
		case d.Name == "report-dir" && use.ReadOnly:
			flag.Usage = "show the recent repairs that were recorded here"
		}
	}
	return &Loader{use: use, flags: flags}
}

// checkVariables refuses a near miss such as RECONCILE_DRYRUN. It lets other
// names pass, since Kubernetes sets RECONCILE_PORT and more for a service of that name.
func checkVariables() error {
	known := []string{passwordVariable}
	for _, d := range definitions {
		known = append(known, d.Variable())
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, variablePrefix) || slices.Contains(known, name) {
			continue
		}
		for _, variable := range known {
			if typo.Distance(name, variable) <= 1 {
				return fmt.Errorf("unknown variable %s%s", name, typo.Hint([]string{variable}))
			}
		}
	}
	return nil
}
