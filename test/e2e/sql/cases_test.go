//go:build slow

package sql

import (
	"cmp"
	"maps"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
	"github.com/hivereconcile/hive-reconcile/test/acceptance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func (e engine) acceptance(t *testing.T) {
	acceptance.Run(t, e.Cluster, acceptance.Route{
		Tags: acceptance.CatalogTags(), Args: []string{e.bySQL()}, Env: e.withoutMetastore(t), BySQL: true, Adjust: e.adjust,
	})
}

// adjust holds every way in which the SQL route may differ from the metastore's API.
func (e engine) adjust(c *acceptance.Case) {
	acceptance.PlainNumbers(c)
	if len(c.Dropped) > 0 && (c.Kind == testcluster.Managed || strings.EqualFold(c.Properties["external.table.purge"], "true")) {
		findings := c.Findings
		for _, name := range c.Dropped {
			findings = append(findings, "dangling "+cmp.Or(c.Registered[name], name))
		}
		*c = acceptance.Case{
			Name: c.Name, Keys: c.Keys, Kind: c.Kind, Properties: c.Properties, Files: c.Files, Registered: c.Registered, Args: c.Args,
			Exit: 5, Refused: "drop_deletes_data", Findings: findings,
		}
	}
	for name, directory := range maps.Clone(c.Added) {
		if !e.spark && strings.Contains(name, partition.Null) {
			delete(c.Added, name)
			c.Exit, c.Findings, c.Says = 3, append(c.Findings, "rejected "+cmp.Or(directory, name)), append(c.Says, "--metastore")
		}
	}
}
