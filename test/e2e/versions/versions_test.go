//go:build slow

// Package versions_test runs one binary against metastores and HDFS of every supported age.
package versions_test

import (
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/acceptance"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestMetastore12OnHDFS26(t *testing.T) {
	c := testcluster.Private(t, testcluster.Options{
		HDFS:      testcluster.HDFSOptions{Distribution: testcluster.Hadoop2},
		Metastore: testcluster.MetastoreOptions{Distribution: testcluster.Hive1},
	})
	acceptance.Run(t, c, acceptance.Route{Tags: acceptance.AllTags()})
	t.Run("made by Hive", func(t *testing.T) { testTablesMadeByHive(t, c, testcluster.Hive1) })
}

func TestMetastoresBetweenTheOldestAndNewest(t *testing.T) {
	versions := []testcluster.Distribution{testcluster.Hive3}
	if testcluster.WholeMatrix() {
		versions = append(versions, testcluster.Hive2) // CI runs the cases on 2.3 over MySQL
	}
	for _, hive := range versions {
		t.Run(hive.Name, func(t *testing.T) {
			c := onSharedHDFS(t, hive, nil)
			acceptance.Run(t, c, acceptance.Route{Tags: acceptance.CatalogTags()})
			if testcluster.WholeMatrix() {
				t.Run("made by Hive", func(t *testing.T) { testTablesMadeByHive(t, c, hive) })
			}
		})
	}
}

// The cases run on 4.1 in the quick suite, where the server is told to keep managed tables as they are given.
// This one translates tables for its clients, as it does out of the box.
func TestMetastore41WithItsStockTransformer(t *testing.T) {
	c := onSharedHDFS(t, testcluster.Hive4, testcluster.Settings{
		"metastore.metadata.transformer.class": "org.apache.hadoop.hive.metastore.MetastoreDefaultTransformer",
	})
	testTablesMadeByHive(t, c, testcluster.Hive40)
}

func onSharedHDFS(t *testing.T, hive testcluster.Distribution, settings testcluster.Settings) *testcluster.Cluster {
	return testcluster.Shared(t).WithOwnMetastore(t, testcluster.MetastoreOptions{
		Distribution: hive, Tuning: testcluster.Tuning{Site: testcluster.Site{testcluster.HiveSite: settings}},
	})
}
