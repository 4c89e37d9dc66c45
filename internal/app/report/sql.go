package report

import (
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
)

// SQL writes the planned changes as a script, or nothing if one cannot be spelt.
// It holds no comments, which clients split and expand in different ways.
func SQL(out io.Writer, outcomes []runner.Outcome) error {
	var script strings.Builder
	for _, o := range outcomes {
		adds, drops := make([]hiveql.Partition, len(o.Added)), make([]string, len(o.Dropped))
		for i, change := range o.Added {
			adds[i] = hiveql.Partition{Name: change.Partition, Location: change.Location}
		}
		for i, change := range o.Dropped {
			drops[i] = change.Partition
		}
		statements, err := hiveql.Script(o.Table, adds, drops)
		if err != nil {
			return fmt.Errorf("%s: %w", o.Table, err)
		}
		script.WriteString(statements)
	}
	_, err := io.WriteString(out, script.String())
	return err
}

// BeyondSQL tells what a script leaves out.
func BeyondSQL(outcomes []runner.Outcome) []Note {
	return gather(outcomes, slog.LevelWarn, func(o runner.Outcome) string {
		var parts []string
		if n := len(o.Marked); n > 0 {
			parts = append(parts, terminal.Count(n, "marker", "markers")+", which SQL cannot write")
		}
		if len(o.Findings) > 0 {
			parts = append(parts, terminal.Count(len(o.Findings), "finding", "findings")+", which --dry-run shows")
		}
		if len(parts) == 0 {
			return ""
		}
		return "the script leaves out " + strings.Join(parts, ", and ")
	})
}
