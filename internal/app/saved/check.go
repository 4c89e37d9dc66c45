package saved

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// tableName is one table, and never a glob.
var tableName = regexp.MustCompile(`^[^.*?[\\\s]+\.[^.*?[\\\s]+$`)

// Changes counts what a table of a report lists.
func Changes(t report.Table) int {
	return len(t.Added) + len(t.Marked) + len(t.Dropped) + len(t.Edited)
}

// checkTable lets any name pass that has no change: a glob that matched nothing is reported under its own.
func checkTable(t report.Table) error {
	switch {
	case Changes(t) > 0 && !tableName.MatchString(t.Table):
		return fmt.Errorf("the table %q is not of the form db.table", t.Table)
	case len(t.Edited) > 0 && len(t.Edited) < Changes(t):
		return fmt.Errorf("%s has both the edits of fix and the changes of a run, which no report does", t.Table)
	}
	return nil
}

func checkName(c reconcile.Change) error {
	_, _, err := partition.ParseName(c.Partition)
	return err
}

func checkChange(c reconcile.Change) error {
	err := checkName(c)
	if err == nil && c.Location == "" {
		return fmt.Errorf("%s has no location, so there is no telling whether it has changed", c.Partition)
	}
	return err
}

func checkLocation(marker string) error {
	if marker == "" {
		return errors.New("a marker has no location")
	}
	return nil
}

func checkEdit(e reconcile.Edit) error { return cmp.Or(checkChange(e.From), checkChange(e.To)) }
