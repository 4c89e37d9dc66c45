package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hivereconcile/hive-reconcile/internal/spelling"
)

const variablePrefix = "RECONCILE_"

// Use says which settings a command takes. Others in the file are checked, and not applied.
type Use struct {
	// Groups are taken whole, with the settings in Also and without those in Except.
	Groups       []Group
	Also, Except []string
	// SQL allows --output sql.
	SQL bool
	// NeedsTable and NeedsSchedule refuse a job that has none.
	NeedsTable, NeedsSchedule bool
	// OneJob takes the file's top-level keys as the only job, unless --job names one.
	OneJob bool
}

func (u Use) takes(d Definition) bool {
	return (slices.Contains(u.Groups, d.Group) || slices.Contains(u.Also, d.Name)) && !slices.Contains(u.Except, d.Name)
}

// Outputs are the values that --output takes.
func (u Use) Outputs() []string {
	if u.SQL {
		return []string{FormatText, FormatJSON, FormatSQL}
	}
	return []string{FormatText, FormatJSON}
}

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

// flagTexts keeps a flag as typed, so that flags, variables and keys share one parser.
type flagTexts struct {
	argument string
	texts    []string
}

func (f *flagTexts) String() string { return strings.Join(f.texts, ",") }

func (f *flagTexts) Type() string { return f.argument }

func (f *flagTexts) Set(text string) error {
	f.texts = append(f.texts, text)
	return nil
}

var shorthands = map[string]string{"table": "t", "config": "c", "dry-run": "n", "output": "o", "quiet": "q"}

// Bind adds the flags of a command's settings. Call Load once they are parsed.
func Bind(flags *pflag.FlagSet, use Use) *Loader {
	loader := &Loader{use: use, flags: map[string]*flagTexts{}}
	for _, d := range definitions {
		if !use.takes(d) {
			continue
		}
		texts := &flagTexts{argument: d.Argument}
		loader.flags[d.Name] = texts
		flag := flags.VarPF(texts, d.Name, shorthands[d.Name], d.Help)
		flag.DefValue = d.Default
		switch {
		case d.kind.isBool:
			flag.NoOptDefVal, texts.argument = "true", "bool"
		case d.Name == "output" && use.SQL:
			flag.Usage = "text, json, or sql to print the statements and change nothing"
		case d.Name == "output":
			flag.Usage = "text or json"
		case d.kind.isList:
			// pflag and cobra know a repeatable flag by the name of its type.
			texts.argument = "stringArray"
		}
	}
	return loader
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
			if spelling.Distance(name, variable) <= 1 {
				return fmt.Errorf("unknown variable %s%s", name, spelling.Hint([]string{variable}))
			}
		}
	}
	return nil
}
