package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/flinkddl"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var formatCaveats = map[string]string{
	"json": " It needs hive-hcatalog-core on the class path.",
	"csv":  " Hive does not undo CSV quoting, so check values that hold quotes, blanks or the delimiter.",
}

func diagnoseGeneric(generic reconcile.Table, job settings.Job) Diagnosis {
	// Under another name, the statement runs while the generic table exists.
	name := generic.Name + "_hive"
	table, err := flinkddl.Rebuild(generic, name)
	d := Diagnosis{Check: "flink_generic", Class: problem, Items: table.Losses, SQL: table.Statement,
		Detail: "This is a Flink generic table. Flink keeps its columns in the flink.* properties and reads it well, " +
			"but Hive sees no columns and fails with \"Invalid column reference 'TOK_ALLCOLREF'\".",
		Fix: "In Flink, create tables that Hive is to read in the Hive dialect (table.sql-dialect=hive) or with 'connector'='hive'."}
	if len(d.Items) > 0 {
		d.Detail += " These have no Hive equivalent:"
	}
	switch {
	case err != nil:
		d.SQL = ""
		d.Fix += fmt.Sprintf(" This one cannot be rebuilt: %v.", err)
	case !table.ReadsFiles:
		d.Fix += fmt.Sprintf(" Hive cannot read the rows where they are (connector %s), so the table below starts empty: have a Flink job insert into it.",
			cmp.Or(strings.TrimSpace(table.Connector+" "+table.Format), "unknown"))
	case len(table.Keys) > 0:
		d.Fix += " The table below reads the same files, once a run has registered their partitions." + formatCaveats[table.Format]
		d.Fix += " After creating it, run:"
		d.Command = job.Command("", name)
	default:
		d.Fix += " The table below reads the same files." + formatCaveats[table.Format]
	}
	return d
}
