package settings

import (
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/shell"
)

// Given is a setting in force, and where it came from.
type Given struct {
	// Value is for people, and holds no secret.
	Name, Value string
	// Source is a flag, a variable or "file:line".
	Source string

	level level
	// items are as typed. Where one may hold a secret, there are none.
	items    []string
	isSecret bool
}

func (d Definition) given(from origin, items []string) Given {
	g := Given{Name: d.Name, Source: from.source, level: from.level, items: items}
	text := strings.Join(items, ", ")
	g.Value = Redact(text)
	if d.Group == Records {
		g.Value = HideURLs(text)
	}
	// Any parameter of a JDBC URL could be a secret.
	if g.Value != text || d.Name == "hiveserver" && strings.ContainsAny(text, ";?#@") {
		g.items, g.isSecret = nil, true
	}
	return g
}

func (j Job) given(name string) (Given, bool) {
	i := slices.IndexFunc(j.Given, func(g Given) bool { return g.Name == name })
	if i < 0 {
		return Given{}, false
	}
	return j.Given[i], true
}

// SameAs reports whether two jobs were given the same settings, wherever those stood.
func (j Job) SameAs(other Job) bool {
	own := func(given []Given) []Given {
		return slices.DeleteFunc(slices.Clone(given), func(g Given) bool {
			d, _ := Lookup(g.Name)
			return d.Shared
		})
	}
	return j.Name == other.Name && j.Options.DryRun == other.Options.DryRun &&
		slices.Equal(j.OnChange, other.OnChange) && slices.Equal(j.OnFailure, other.OnFailure) &&
		slices.EqualFunc(own(j.Given), own(other.Given), func(a, b Given) bool { return a.Name == b.Name && a.Value == b.Value })
}

var commands = map[string]Use{
	"": ForRun, "status": ForStatus, "doctor": ForDoctor,
	"fix": ForFix, "apply": ForApply, "undo": ForUndo, "hold": ForHold,
}

// Command is a line for the shell that runs a subcommand ("" for a run) with this
// job's settings, on one table unless that is "". Flags in more replace the job's own.
// If they name a partition, the line leaves out whatever would keep the command from it.
func (j Job) Command(subcommand, table string, more ...string) string {
	words := strings.Fields("reconcile " + subcommand)
	file, _ := j.given("config")
	if file.Value != "" {
		words = append(words, "--config", shell.Quote(file.Value))
	}
	if j.isEntry {
		words = append(words, "--job", shell.Quote(j.Name))
	}
	if table != "" {
		words = append(words, "--table", shell.Quote(table))
	}
	isForOne := slices.Contains(more, "--expect") || slices.Contains(more, "--partition")
	for _, g := range j.Given {
		d, _ := Lookup(g.Name)
		if !commands[subcommand].takes(d) || slices.Contains(more, "--"+d.Name) {
			continue
		}
		if isForOne && subcommand == "" && g.isObstacle() {
			words = append(words, j.lifted(g)...)
			continue
		}
		// A filter of the file or a variable gives way to the flag that names the partition.
		if g.level <= fromFile || isForOne && d.Group == Filters && len(g.items) > 0 {
			continue
		}
		// A command for one table needs these only to override a file's.
		isIdle := file.Value == "" && (d.Name == "exclude" || d.Name == "shard")
		if d.isRepeated() && !isIdle {
			words = append(words, g.flags(d)...)
		}
	}
	for _, word := range more {
		words = append(words, shell.Quote(word))
	}
	return strings.Join(words, " ")
}

// isObstacle reports whether a setting keeps a run from registering one partition and succeeding.
func (g Given) isObstacle() bool {
	switch g.Name {
	case "dry-run", "check", "no-adds", "complete":
		on, _ := parseBool(g.Value)
		return on
	}
	return g.Name == "output" && strings.EqualFold(g.Value, FormatSQL)
}

// lifted turns an obstacle off. It is enough to leave a flag out, unless a file could set the same.
func (j Job) lifted(g Given) []string {
	file, _ := j.given("config")
	switch {
	case g.level == fromFlag && file.Value == "":
		return nil
	case g.Name == "output":
		return []string{"--output", FormatText}
	default:
		return []string{"--" + g.Name + "=false"}
	}
}

// isRepeated reports whether a suggested command keeps the setting.
func (d Definition) isRepeated() bool {
	switch d.Name {
	case "table", "dry-run":
		return false
	case "state-dir", "report-dir", "report-keep":
		return true
	}
	return !d.Shared
}

func (g Given) flags(d Definition) []string {
	flag := "--" + d.Name
	switch {
	case g.isSecret && (g.level == fromVariable || d.Group == Records):
		return nil
	case g.isSecret:
		// The shell stops and asks for the variable, so the command never reaches another server.
		return []string{flag, `"${` + d.Variable() + `:?}"`}
	case d.kind.isBool:
		if on, _ := parseBool(g.items[0]); !on {
			flag += "=false"
		}
		return []string{flag}
	case len(g.items) == 0:
		return []string{flag, shell.Quote("")}
	}
	var words []string
	for _, item := range g.items {
		words = append(words, flag, shell.Quote(item))
	}
	return words
}
