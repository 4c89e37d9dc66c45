package saved

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// checkTable allows any character in a name, as Glue does. Callers must not take a name for a glob.
func checkTable(t report.Table) error {
	database, name, _ := strings.Cut(t.Table, ".")
	switch {
	case database == "" || name == "":
		return fmt.Errorf("the table %q is not of the form db.table", t.Table)
	case len(t.Edited) > 0 && len(t.Edited) < t.Changes():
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
