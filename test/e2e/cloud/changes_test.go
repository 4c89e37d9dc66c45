//go:build slow

package cloud_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hivereconcile/hive-reconcile/test/objectstore"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func numbered(format string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf(format, i+1))
	}
	return names
}

func (r report) dropped() (names []string) {
	for _, c := range r.Dropped {
		names = append(names, c.Partition)
	}
	return names
}

// expiringAfter is the environment of a command whose token expires once it has made n calls of that action.
func (l *lake) expiringAfter(t *testing.T, n int64, action string) []string {
	var made atomic.Int64
	expired := func(r *http.Request) bool {
		if objectstore.Action(r) == action {
			return made.Add(1) > n
		}
		return made.Load() > n
	}
	return onGlue(t, l.bucket.Env(), l.glue.Through(t, objectstore.When(expired, objectstore.Fail(http.StatusBadRequest, "ExpiredTokenException"))))
}

func TestAnUndoWhoseTokenExpiresReportsEachDrop(t *testing.T) {
	l, all := newLake(t, nil, "d"), numbered("d=%d", 80)
	l.write(t, all...)
	added := save(t, l.repair(t, 0))
	undone := run(t, l.expiringAfter(t, 2, "BatchDeletePartition"), 3, "undo", added)
	same(t, "drops", len(undone.Dropped), 50)
	same(t, "what was reported, and what is left", slices.Concat(undone.dropped(), l.names(t)), all)
}

func TestAFixWhoseTokenExpiresReportsEachSecondName(t *testing.T) {
	l, all := newLake(t, nil, "h int"), numbered("h=%d.0", 9)
	l.write(t, all...)
	for _, name := range all {
		l.register(t, name[2:], l.table.Location+name)
	}
	fixed := run(t, l.expiringAfter(t, 4, "BatchCreatePartition"), 3, "fix", "--table", l.table.String())
	same(t, "partitions", l.names(t), slices.Concat(all, numbered("h=%d", 4)))
	same(t, "second names in the report", strings.Count(fixed.text, `"keep":true`), 4)
	run(t, l.env(t), 0, "undo", save(t, fixed))
	same(t, "partitions after undo", l.names(t), all)
}

func TestTwoUndosAtOnceReportEachDropOnce(t *testing.T) {
	l, all := newLake(t, nil, "d"), numbered("d=%d", 3)
	l.write(t, all...)
	added := save(t, l.repair(t, 0))
	// The second runs whole, between the first one's last look and its drop.
	second := testcluster.BinaryCommand(t, l.env(t), "undo", added, "--output", "json")
	output := sync.OnceValues(second.Output)
	overtaken := l.glue.Through(t, objectstore.On("BatchDeletePartition", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		_, _ = output()
		server.ServeHTTP(w, r)
	}))
	first := run(t, onGlue(t, l.bucket.Env(), overtaken), 0, "undo", added)
	text, err := output()
	must(t, err)
	var other struct{ Tables []report }
	must(t, json.Unmarshal(text, &other))
	same(t, "the drops of both", slices.Concat(first.dropped(), other.Tables[0].dropped()), all)
}

func TestUndoTakesEveryNameThatGlueAllows(t *testing.T) {
	l := newLake(t, nil, "d")
	l.write(t, "d=1")
	var odd []testcluster.Table
	for _, name := range []string{"a b", "a.b"} {
		odd = append(odd, l.glue.CreateTable(t, testcluster.Table{DB: l.table.DB, Name: name, Keys: l.table.Keys, Location: l.table.Location}))
	}
	added := testcluster.RunBinary(t, l.env(t), "--table", l.table.DB+".*", "--output", "json")
	same(t, "partitions of a.b", len(l.glue.Partitions(t, odd[1])), 1)
	if undone := testcluster.RunBinary(t, l.env(t), "undo", save(t, report{text: added.Stdout})); undone.Exit != 0 {
		t.Error(undone)
	}
	for _, table := range append(odd, l.table) {
		same(t, "partitions of "+table.Name, len(l.glue.Partitions(t, table)), 0)
	}
}

func TestUndoRestoresADroppedPartitionOnGlue(t *testing.T) {
	l := newLake(t, nil, "d")
	l.write(t, "d=1")
	input := &types.PartitionInput{Values: []string{"2"}, Parameters: map[string]string{"owner": "pay"}, StorageDescriptor: &types.StorageDescriptor{
		Location: new(l.table.Location + "d=2"), InputFormat: &testcluster.ORC.Input, OutputFormat: &testcluster.ORC.Output,
		Columns:    []types.Column{{Name: new("id"), Type: new("bigint"), Comment: new("the key")}},
		SerdeInfo:  &types.SerDeInfo{SerializationLibrary: &testcluster.ORC.Serde, Parameters: map[string]string{"orc.compress": "ZLIB"}},
		Compressed: true, NumberOfBuckets: 1, BucketColumns: []string{"id"}, SortColumns: []types.Order{{Column: new("id"), SortOrder: 1}},
	}}
	_, err := l.glue.Client().CreatePartition(t.Context(), &glue.CreatePartitionInput{DatabaseName: &l.table.DB, TableName: &l.table.Name, PartitionInput: input})
	must(t, err)
	dropped := l.repair(t, 0, "--drop-dangling", "--no-adds")
	same(t, "dropped", dropped.dropped(), []string{"d=2"})

	l.write(t, "d=2")
	run(t, l.env(t), 0, "undo", save(t, dropped))
	got, err := l.glue.Client().GetPartition(t.Context(), &glue.GetPartitionInput{DatabaseName: &l.table.DB, TableName: &l.table.Name, PartitionValues: input.Values})
	must(t, err)
	same(t, "parameters", got.Partition.Parameters, input.Parameters)
	private := cmpopts.IgnoreUnexported(types.StorageDescriptor{}, types.Column{}, types.SerDeInfo{}, types.Order{})
	if diff := cmp.Diff(input.StorageDescriptor, got.Partition.StorageDescriptor, private); diff != "" {
		t.Errorf("the restored format (-want +got):\n%s", diff)
	}
}
