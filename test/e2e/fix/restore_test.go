package fix_test

import (
	"context"
	"strings"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// oneRow are the statistics of a partition with one file of one row, as Hive records them.
func oneRow() map[string]string {
	return map[string]string{
		"origin": "a", "numFiles": "1", "totalSize": "2", "numFilesErasureCoded": "0", "numRows": "1", "rawDataSize": "1",
		"COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`,
	}
}

// newEmptyScene has a text table with the key h, and nothing in it. It is managed, since Hive 4 trusts the statistics of no other.
func newEmptyScene(t *testing.T, c *testcluster.Cluster) *scene {
	table := c.CreateTable(t, testcluster.Table{Type: testcluster.Managed, Keys: []string{"h int"}})
	return &scene{Cluster: c, t: t, old: c.TempDir(t) + "/old", table: table}
}

func (s *scene) write(location, rows string) {
	s.WriteFile(s.t, location+"/part-0", []byte(rows), time.Now().Add(-48*time.Hour))
}

func (s *scene) stored(name string) (p *hms.Partition) {
	s.WithMetastore(s.t, func(ctx context.Context, client *testcluster.MetastoreClient) (err error) {
		p, err = client.GetPartitionByName(ctx, s.table.DB, s.table.Name, name)
		return err
	})
	return p
}

// moveToOtherRows registers h=1 and h=2 with one row each at locations that go. In the tree, h=2 has five.
func (s *scene) moveToOtherRows() {
	for _, value := range []string{"1", "2"} {
		s.write(s.old+"/h="+value, "1\n")
		s.AddPartitions(s.t, s.table, []testcluster.Partition{{Values: []string{value}, Location: s.old + "/h=" + value, Parameters: oneRow()}})
	}
	s.Remove(s.t, s.old)
	s.write(s.table.Location+"/h=1", "1\n")
	s.write(s.table.Location+"/h=2", "1\n2\n3\n4\n5\n")
}

func keepsOnlyTrueStatistics(t *testing.T, c *testcluster.Cluster) {
	s := newEmptyScene(t, c)
	s.moveToOtherRows()
	before := s.stored("h=1").Parameters
	report := s.save(s.fix(0, "--output", "json"))
	if diff := cmp.Diff(before, s.stored("h=1").Parameters); diff != "" {
		t.Errorf("the parameters of a partition whose files are the same (-want +got):\n%s", diff)
	}
	got := s.stored("h=2").Parameters
	// Hive 1.2 writes false and -1 for statistics that are not there.
	if strings.Contains(got["COLUMN_STATS_ACCURATE"], "true") || got["numRows"] == "1" || got["totalSize"] != "10" || got["origin"] != "a" {
		t.Errorf("at a location of another size, the partition has %v", got)
	}
	s.run(0, "undo", report)
	if diff := cmp.Diff(before, s.stored("h=1").Parameters); diff != "" {
		t.Errorf("the parameters after undo (-want +got):\n%s", diff)
	}
}

func TestAMoveKeepsOnlyStatisticsThatAreStillTrue(t *testing.T) {
	t.Parallel()
	keepsOnlyTrueStatistics(t, testcluster.Shared(t))
}

func restoresADrop(t *testing.T, c *testcluster.Cluster) {
	s := newEmptyScene(t, c)
	s.Mkdir(t, s.table.Location)
	s.write(s.old, "1\n")
	// All of it differs from the table's own format.
	sd := testcluster.Table{Columns: []string{"id bigint", "note string"}, Format: testcluster.ORC, Location: s.old,
		SerdeParameters: map[string]string{"orc.compress": "ZLIB"}}.Thrift().Sd
	sd.Cols[1].Comment, sd.Parameters, sd.Compressed = "it's ${free} text", map[string]string{"tier": "cold"}, true
	sd.NumBuckets, sd.BucketCols, sd.SortCols = 1, []string{"id"}, []*hms.Order{{Col: "id", Order: 0}, {Col: "note", Order: 1}}
	s.WithMetastore(t, func(ctx context.Context, client *testcluster.MetastoreClient) error {
		p := hms.NewPartition()
		p.DbName, p.TableName, p.Values, p.Sd, p.Parameters = s.table.DB, s.table.Name, []string{"1"}, sd, oneRow()
		_, err := client.AddPartition(ctx, p)
		return err
	})
	before := s.stored("h=1")
	s.Remove(t, s.old)
	report := s.save(s.run(0, "--table", s.table.String(), "--drop-dangling", "--output", "json"))

	says(t, s.run(0, "undo", report).Stdout, "its directory is still gone")
	if names := s.PartitionNames(t, s.table); len(names) > 0 || s.Exists(t, s.old) {
		t.Fatalf("with no directory, undo left %q or made one", names)
	}

	s.write(s.old, "1\n")
	says(t, s.run(0, "undo", report).Stdout, "Restored 1 dropped partition")
	ignored := cmp.Options{cmpopts.EquateEmpty(), cmpopts.IgnoreFields(hms.Partition{}, "CreateTime"), cmpopts.IgnoreFields(hms.SerDeInfo{}, "Name")}
	if diff := cmp.Diff(before, s.stored("h=1"), ignored); diff != "" {
		t.Errorf("the restored partition (-want +got):\n%s", diff)
	}
}

func TestUndoRestoresADroppedPartitionAsItWas(t *testing.T) {
	t.Parallel()
	restoresADrop(t, testcluster.Shared(t))
}

func TestADirectoryThatMayNotBeReadIsNotDangling(t *testing.T) {
	t.Parallel()
	s := newEmptyScene(t, testcluster.Shared(t))
	s.Mkdir(t, s.table.Location)
	s.write(s.old+"/h=08", "1\n")
	s.AddPartition(t, s.table, s.old+"/h=08", "08")
	report := s.save(s.fix(0, "--output", "json"))
	s.Chmod(t, s.old, 0)
	says(t, s.run(3, "undo", report, "--output", "json").Stdout, `"reason":"unreadable"`)
}
