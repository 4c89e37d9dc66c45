package settings

import (
	"regexp"
	"slices"
	"strings"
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

var commands = map[string]Use{"": ForRun, "status": ForStatus, "doctor": ForDoctor, "fix": ForFix, "apply": ForApply, "undo": ForUndo}

// Command is a line for the shell that runs a subcommand ("" for a run) with this
// job's settings, on one table unless that is "". Flags in more replace the job's own.
func (j Job) Command(subcommand, table string, more ...string) string {
	words := strings.Fields("reconcile " + subcommand)
	file, _ := j.given("config")
	if file.Value != "" {
		words = append(words, "--config", quote(file.Value))
	}
	if j.isEntry {
		words = append(words, "--job", quote(j.Name))
	}
	if table != "" {
		words = append(words, "--table", quote(table))
	}
	for _, g := range j.Given {
		d, _ := Lookup(g.Name)
		if g.level <= fromFile || !commands[subcommand].takes(d) || slices.Contains(more, "--"+d.Name) {
			continue
		}
		// A command for one table needs these only to override a file's.
		isIdle := file.Value == "" && (d.Name == "exclude" || d.Name == "shard")
		if d.isRepeated() && !isIdle {
			words = append(words, g.flags(d)...)
		}
	}
	for _, word := range more {
		words = append(words, quote(word))
	}
	return strings.Join(words, " ")
}

// isRepeated reports whether a suggested command keeps the setting.
func (d Definition) isRepeated() bool {
	switch d.Name {
	case "table", "dry-run":
		return false
	case "report-dir", "report-keep":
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
		return []string{flag, quote("")}
	}
	var words []string
	for _, item := range g.items {
		words = append(words, flag, quote(item))
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w./:@%+,-][\w./:@%+,=-]*$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
