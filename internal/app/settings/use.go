package settings

import "slices"

// Use says which settings a command takes. Others in the file are checked, and not applied.
type Use struct {
	// Groups are taken whole, with the settings in Also and without those in Except.
	Groups       []Group
	Also, Except []string
	// SQL and HTML allow those values of --output.
	SQL, HTML bool
	// NeedsTable and NeedsSchedule refuse a job that has none.
	NeedsTable, NeedsSchedule bool
	// OneTable says that the command changes one partition or prefix of one table.
	OneTable bool
	// ReadOnly takes each job with its own tables or rules, and the top level in place of the others.
	ReadOnly bool
	// ReadsReports says that reports name the command's jobs and tables. Only the flag --table narrows those.
	ReadsReports bool
	// FiltersByFlag says that only flags narrow the command, and not the window that a job keeps for its runs.
	FiltersByFlag bool
}

var jobGroups = []Group{Tables, Mode, Filters, Layout, Readiness, Markers, Limits, Connections, Load, Records, Monitoring}

// What each command takes.
var (
	ForRun    = Use{Groups: jobGroups, SQL: true, NeedsTable: true}
	ForDaemon = Use{
		Groups: append([]Group{Daemon}, jobGroups...), Except: []string{"check", "output", "quiet"},
		NeedsTable: true, NeedsSchedule: true,
	}
	ForStatus = Use{
		Groups: []Group{Tables, Status, Partition, Filters, Layout, Readiness, Markers, Connections, Load},
		Also:   []string{"check", "output", "max-add", "retention", "state-dir", "report-dir"}, Except: []string{"batch-size"},
		HTML: true, NeedsTable: true, ReadOnly: true,
	}
	// ForDoctor has no filter, since a filter can hide a conflict.
	ForDoctor = Use{
		Groups: []Group{Tables, Layout, Readiness, Markers, Connections, Load},
		Also:   []string{"output", "retention", "state-dir"}, Except: []string{"batch-size"}, SQL: true, ReadOnly: true,
	}
	ForFix = Use{
		Groups: []Group{Tables, Filters, Layout, Readiness, Connections, Load, Records, Monitoring, Fix},
		Also:   []string{"dry-run", "output"}, Except: []string{"metrics-file"}, SQL: true, NeedsTable: true, FiltersByFlag: true,
	}
	ForHold = Use{
		Groups: []Group{Partition, Layout, Connections, Load, Records, Monitoring},
		Also:   []string{"table", "config", "job", "dry-run", "output"},
		Except: []string{"concurrency", "batch-size", "metrics-file"}, NeedsTable: true, OneTable: true,
	}
	// ForApply has the settings that a plan may not grant itself.
	ForApply = Use{
		Groups: []Group{Connections, Load, Records, Monitoring, Fix},
		Also:   []string{"config", "job", "dry-run", "output", "root", "force", "grace", "drop-dangling", "max-drop", "max-add"},
		Except: []string{"metrics-file"}, ReadsReports: true,
	}
	ForUndo = Use{
		Groups: []Group{Connections, Load, Records, Monitoring, Undo},
		Also:   []string{"table", "config", "job", "dry-run", "output"}, Except: []string{"table-timeout", "concurrency", "metrics-file"},
		ReadsReports: true,
	}
)

func (u Use) takes(d Definition) bool {
	return (slices.Contains(u.Groups, d.Group) || slices.Contains(u.Also, d.Name)) && !slices.Contains(u.Except, d.Name)
}

// reads reports whether the command takes a setting from the variables and the file.
func (u Use) reads(d Definition) bool {
	switch d.Name {
	case "dry-run", "check", "output":
		return true // each can mean "change nothing", so no command ignores it
	case "table":
		return u.takes(d) && !u.ReadsReports
	}
	return u.takes(d) && (d.Group != Filters || !u.FiltersByFlag)
}

// Outputs are the values that --output takes.
func (u Use) Outputs() []string {
	outputs := []string{FormatText, FormatJSON}
	if u.SQL {
		outputs = append(outputs, FormatSQL)
	}
	if u.HTML {
		outputs = append(outputs, FormatHTML)
	}
	return outputs
}
