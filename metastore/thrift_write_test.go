package metastore

import (
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func TestErasureCodedFilesAreSentWhereTheyMatter(t *testing.T) {
	for _, c := range []struct {
		catalog *string
		files   int
		want    string
	}{{nil, 0, ""}, {nil, 2, "2"}, {new("hive"), 0, "0"}} {
		table := &hms.Table{CatName: c.catalog, Sd: hms.NewStorageDescriptor()}
		if got := newPartition(table, reconcile.NewPartition{ErasureCodedFiles: c.files}).Parameters["numFilesErasureCoded"]; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
