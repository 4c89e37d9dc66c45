//go:build slow

package metastores

import (
	"context"
	"testing"

	tc "github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// spellsNumbers holds what a run and fix do with padded numbers against what the server's filters find.
func spellsNumbers(t *testing.T, c *tc.Cluster, plain bool) {
	// newHours has the key hour and one directory, at which it registers the values.
	newHours := func(t *testing.T, directory string, values ...string) tc.Table {
		table := c.CreateTable(t, tc.Table{Keys: []string{"hour int"}, Location: c.TempDir(t)})
		fill(t, c, table.Location, directory)
		for _, value := range values {
			c.AddPartition(t, table, table.Location+"/"+directory, value)
		}
		return table
	}
	t.Run("the trait is set where a filter misses the padded name", func(t *testing.T) {
		table := newHours(t, "hour=02", "02")
		read, err := connect(t, c, nil).Table(t.Context(), table.String())
		must(t, err)
		same(t, "the trait", read.Traits.PlainNumbers, plain)
		same(t, "the filter misses it", len(locationsOfHour2(t, c, table)) == 0, plain)
	})

	padded := "hour=02"
	if plain {
		padded = "hour=2"
	}
	for _, test := range []struct {
		name, directory string
		registered      []string
		command         []string
		want            string
	}{
		{"a run adds a padded number", "hour=02", nil, nil, padded},
		{"a run adds a float", "hour=2.0", nil, nil, "hour=2"},
		{"fix meets a padded name", "hour=02", []string{"02"}, []string{"fix"}, padded},
		{"fix meets a plain name", "hour=02", []string{"2"}, []string{"fix"}, "hour=2"},
		{"fix meets twins", "hour=02", []string{"02", "2"}, []string{"fix"}, padded},
		{"fix meets a float", "hour=2.0", []string{"2.0"}, []string{"fix"}, "hour=2"},
		{"fix meets a float and its twin", "hour=2.0", []string{"2.0", "2"}, []string{"fix"}, "hour=2"},
	} {
		t.Run(test.name, func(t *testing.T) {
			table := newHours(t, test.directory, test.registered...)
			ends(t, c.Run(t, append(test.command, "--table", table.String())...), 0, "")
			same(t, "names", c.PartitionNames(t, table), []string{test.want})
			same(t, "the filter finds", locationsOfHour2(t, c, table), []string{table.Location + "/" + test.directory})
		})
	}
}

func locationsOfHour2(t *testing.T, c *tc.Cluster, table tc.Table) (locations []string) {
	t.Helper()
	c.WithMetastore(t, func(ctx context.Context, client *tc.MetastoreClient) error {
		found, err := client.GetPartitionsByFilter(ctx, table.DB, table.Name, "hour = 2", -1)
		for _, p := range found {
			locations = append(locations, p.Sd.Location)
		}
		return err
	})
	return locations
}
