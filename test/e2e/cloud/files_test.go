//go:build slow

package cloud_test

import (
	"fmt"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/datafile"
	"github.com/hivereconcile/hive-reconcile/test/objectstore"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// listingPolicy is a policy that was written before files were read. It lacks s3:GetObject.
const listingPolicy = `{"Version": "2012-10-17", "Statement": [
	{"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::%[1]s",
	 "Condition": {"StringLike": {"s3:prefix": "warehouse/*"}}},
	{"Effect": "Allow", "Action": "s3:ListBucketMultipartUploads", "Resource": "arn:aws:s3:::%[1]s"},
	{"Effect": "Allow", "Action": "s3:PutObject",
	 "Resource": ["arn:aws:s3:::%[1]s/warehouse/*/_SUCCESS", "arn:aws:s3:::%[1]s/warehouse/*/_NO_RECONCILE"]}]}`

// newParquetLake has a whole file in d=1, and one that is cut off in d=2.
func newParquetLake(t *testing.T) *lake {
	t.Parallel()
	l := &lake{bucket: objectstore.MinIO(t), glue: objectstore.MotoGlue(t)}
	location := "s3://" + l.bucket.Name + "/warehouse/" + l.bucket.Name + "/"
	l.table = l.glue.CreateTable(t, testcluster.Table{Keys: []string{"d"}, Format: testcluster.Parquet, Location: location})
	whole := datafile.Parquet(1, 2, 3)
	l.bucket.WriteFile(t, location+"d=1/part-0", whole, daysAgo)
	l.bucket.WriteFile(t, location+"d=2/part-0", datafile.Cut(whole), daysAgo)
	return l
}

func (l *lake) repairUnder(t *testing.T, policy string) report {
	t.Helper()
	return run(t, onGlue(t, l.bucket.Restricted(t, policy), l.glue), 0, "--table", l.table.String())
}

func TestUnderTheManualsPolicyACutFileIsHeldBack(t *testing.T) {
	l := newParquetLake(t)
	same(t, "findings", l.repairUnder(t, manualsPolicy(t, l.bucket.Name)).findings(), []string{"corrupt d=2"})
	same(t, "partitions", l.names(t), []string{"d=1"})
}

func TestWithoutTheRightToReadDirectoriesAreStillAdded(t *testing.T) {
	l := newParquetLake(t)
	got := l.repairUnder(t, fmt.Sprintf(listingPolicy, l.bucket.Name))
	same(t, "findings", got.findings(), []string{"files_unread ."})
	says(t, got.text, "s3:GetObject")
	same(t, "partitions", l.names(t), []string{"d=1", "d=2"})
}
