package explain

import (
	"github.com/hivereconcile/hive-reconcile/internal/client/hiveql"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var layoutSources = map[reconcile.LayoutSource]string{
	reconcile.LayoutGiven:      "as given",
	reconcile.LayoutProperty:   "from the table's properties",
	reconcile.LayoutProjection: "from the table's projection",
	reconcile.LayoutLearnt:     "learnt from the registered partitions",
}

// Layout says which layout a table was read by, and where that came from.
func Layout(l reconcile.Layout) string { return "Layout " + layoutSources[l.Source] + ": " + l.Flags() }

// LayoutSQL is the statement that keeps the suggested layout on the table. It is "" if there is none, or SQL cannot spell it.
func LayoutSQL(result reconcile.Result) string {
	if result.Suggested == nil {
		return ""
	}
	statement, _ := hiveql.SetProperties(result.Table, result.Suggested.Properties())
	return statement
}
