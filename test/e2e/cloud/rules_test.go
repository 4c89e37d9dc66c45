//go:build slow

package cloud_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/objectstore"
	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

func TestAPendingUploadIsAWriter(t *testing.T) {
	l := newLake(t, nil, "d")
	l.write(t, "d=1", "d=3")
	finishFirst := l.bucket.StartUpload(t, l.table.Location+"d=1/part-1", row)
	finishSecond := l.bucket.StartUpload(t, l.table.Location+"d=2/part-0", row)
	same(t, "findings", l.repair(t, 0).findings(), []string{"writing d=1", "writing d=2"})
	same(t, "partitions", l.names(t), []string{"d=3"})
	finishFirst()
	finishSecond()
	l.repair(t, 0)
	same(t, "partitions afterwards", l.names(t), []string{"d=1", "d=2", "d=3"})
}

func TestAPartitionThatIsBeingWrittenAgainIsNotDropped(t *testing.T) {
	l := newLake(t, nil, "d")
	l.write(t, "d=1")
	for _, value := range []string{"1", "2", "3", "4"} {
		l.register(t, value, l.table.Location+"d="+value)
	}
	l.bucket.StartUpload(t, l.table.Location+"d=2/part-0", row)
	l.bucket.WriteFile(t, l.table.Location+"d=3_$folder$", nil, daysAgo)
	l.repair(t, 0, "--drop-dangling")
	same(t, "partitions", l.names(t), []string{"d=1", "d=2", "d=3"})
}

func TestStagingIsAsOldAsItsNewestObject(t *testing.T) {
	l := newLake(t, nil, "d")
	l.bucket.WriteFile(t, l.table.Location+"d=1/part-0", row, time.Now().Add(-time.Minute))
	l.register(t, "2", l.table.Location+"d=2")
	l.bucket.WriteFile(t, l.table.Location+"_temporary/0/old", row, time.Now().Add(-25*time.Hour))
	l.bucket.WriteFile(t, l.table.Location+"_temporary/1/new", row, time.Now().Add(-time.Hour))
	same(t, "findings", l.repair(t, 0, "--drop-dangling").findings(), []string{"writing d=1", "dangling d=2"})
	l.bucket.Remove(t, l.table.Location+"_temporary/1")
	l.repair(t, 0, "--drop-dangling")
	same(t, "partitions", l.names(t), []string{"d=1"})
}

func TestTheMarkWindowGoesByPartitionTime(t *testing.T) {
	l, today := newLake(t, marked, "dt"), time.Now().UTC().Format(time.DateOnly)
	for _, day := range []string{"2020-08-29", today} {
		l.write(t, "dt="+day)
		l.register(t, day, l.table.Location+"dt="+day)
	}
	same(t, "markers", l.repair(t, 0).Marked, []string{l.table.Location + "dt=" + today + "/_SUCCESS"})
}

func TestThreeSchemesAreOnePlace(t *testing.T) {
	l := newLake(t, nil, "d")
	l.write(t, "d=2", "d=3")
	l.register(t, "1", strings.Replace(l.table.Location, "s3:", "s3n:", 1)+"d=2/")
	same(t, "findings", l.repair(t, 0).findings(), []string{"conflict d=2"})
	same(t, "the new location", l.glue.Partitions(t, l.table)[1].Location, l.table.Location+"d=3")
}

// manualsPolicy is the manual's policy for S3, for this bucket.
func manualsPolicy(t *testing.T, bucket string) string {
	page, err := os.ReadFile("../../../docs/cloud.md")
	must(t, err)
	policy := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1]
	return strings.ReplaceAll(string(policy), ":::lake", ":::"+bucket)
}

func TestTheManualsPolicyIsEnough(t *testing.T) {
	l := newLake(t, marked, "d")
	l.write(t, "d=1", "d=2", "d=3", "d=4")
	l.register(t, "0", l.table.Location+"d=0")
	l.bucket.StartUpload(t, l.table.Location+"d=4/part-1", row)
	env := onGlue(t, l.bucket.Restricted(t, manualsPolicy(t, l.bucket.Name)), l.glue)
	got := run(t, env, 0, "--table", l.table.String(), "--drop-dangling")
	same(t, "findings", got.findings(), []string{"writing d=4"})
	same(t, "partitions", l.names(t), []string{"d=1", "d=2", "d=3"})
	same(t, "markers", len(got.Marked), 3)
}

func TestWhatCannotBeReadIsNeverDropped(t *testing.T) {
	l := newLake(t, nil, "d")
	l.write(t, "d=1")
	forbidden, missing := "s3://"+objectstore.MinIO(t).Name+"/d=2", "s3://no-such-bucket/d=3"
	l.register(t, "2", forbidden)
	l.register(t, "3", missing)
	env := onGlue(t, l.bucket.Restricted(t, manualsPolicy(t, l.bucket.Name)), l.glue)
	for _, c := range []struct {
		env  []string
		want []string
	}{{env, []string{"unchecked " + forbidden, "unchecked " + missing}}, {l.env(t), []string{"unchecked " + missing}}} {
		same(t, "findings", run(t, c.env, 0, "--table", l.table.String(), "--drop-dangling").findings(), c.want)
	}
	same(t, "partitions", l.names(t), []string{"d=1", "d=3"})

	for _, root := range []string{"s3://" + l.bucket.Name + "/private/t", "s3://no-such-bucket/t"} {
		says(t, run(t, env, 1, "--table", l.table.String(), "--drop-dangling", "--root", root).Error, "s3:ListBucket")
	}
	same(t, "partitions afterwards", l.names(t), []string{"d=1", "d=3"})
}

func TestWithoutCredentialsAGlobStillPasses(t *testing.T) {
	c := testcluster.Shared(t)
	table := c.CreateTable(t, testcluster.Table{
		Keys: []string{"d"}, SerdeParameters: map[string]string{"path": "s3a://bucket/t"},
		Properties: map[string]string{"spark.sql.sources.provider": "parquet", "spark.sql.partitionProvider": "catalog"},
	})
	env := append(c.Env(), objectstore.Isolation()...)
	refused := run(t, env, 5, "--table", table.String())
	same(t, "the refusal", refused.Refused, "unsupported_storage")
	says(t, refused.text, "no AWS credentials")
	run(t, env, 0, "--table", table.DB+".*")
}

func TestProjectionIsReported(t *testing.T) {
	l := newLake(t, map[string]string{"projection.enabled": "true"}, "d")
	l.write(t, "d=1")
	says(t, l.repair(t, 0).text, "Athena")
	same(t, "partitions", l.names(t), []string{"d=1"})
}

// everyThird leaves out enough requests for each retry to get through.
func everyThird(fault objectstore.Interceptor) objectstore.Interceptor {
	var seen atomic.Int64
	return objectstore.When(func(*http.Request) bool { return seen.Add(1)%3 == 0 }, fault)
}

func TestFaultsLoseNothing(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]objectstore.Interceptor{
		"503": objectstore.Fail(http.StatusServiceUnavailable, "ServiceUnavailable"), "throttling": objectstore.Fail(http.StatusBadRequest, "ThrottlingException"),
		"reset": objectstore.Reset, "lost reply": objectstore.LoseReply,
	} {
		t.Run(name, func(t *testing.T) {
			l, want := newLake(t, marked, "d"), []string{"d=1", "d=2", "d=3", "d=4"}
			l.write(t, want...)
			l.register(t, "0", l.table.Location+"d=0")
			glue := l.glue.Through(t, objectstore.On("GetTable", objectstore.First(1, fault)))
			for _, action := range []string{"GetPartitions", "BatchGetPartition", "BatchCreatePartition", "BatchDeletePartition"} {
				glue = glue.Through(t, objectstore.On(action, objectstore.First(1, fault)))
			}
			got := run(t, onGlue(t, l.bucket.Through(t, everyThird(fault)).Env(), glue), 0, "--table", l.table.String(), "--drop-dangling")
			same(t, "partitions", l.names(t), want)
			same(t, "adds, markers and drops in the report", [3]int{len(got.Added), len(got.Marked), len(got.Dropped)}, [3]int{4, 4, 1})
			objects := l.bucket.Snapshot(t, strings.TrimSuffix(l.table.Location, "/"))
			same(t, "objects", len(objects), 8)
			for _, name := range want {
				same(t, "the data of "+name, objects[name+"/part-0"].Content, string(row))
			}
		})
	}
}

func TestRequestsAreFewAndCounted(t *testing.T) {
	const days = 50
	l := newLake(t, nil, "dt", "hour")
	var directories []string
	var registered []testcluster.Partition
	for i := range days * 24 {
		hour := time.Now().UTC().Add(-time.Duration(i) * time.Hour)
		values := []string{hour.Format(time.DateOnly), hour.Format("15")}
		directories = append(directories, fmt.Sprintf("dt=%s/hour=%s", values[0], values[1]))
		if i != 5 && i != 30 {
			registered = append(registered, testcluster.Partition{Values: values, Location: l.table.Location + directories[i]})
		}
	}
	l.write(t, directories...)
	l.glue.AddPartitions(t, l.table, registered)

	var sent atomic.Int64
	counted := l.bucket.Through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		sent.Add(1)
		server.ServeHTTP(w, r)
	})
	// A filtered run that adds also lists the whole table, and reads the new files. The next has nothing to add.
	// The slice starts anywhere, so its four partitions and the newest can take a request each.
	const slice = 5
	for _, c := range []struct {
		args        []string
		added, most int
	}{{[]string{"--dry-run"}, 2, 10}, {[]string{"--since", "3d"}, 2, 22}, {[]string{"--since", "3d"}, 0, 5}} {
		got := run(t, onGlue(t, counted.Env(), l.glue), 0, append(c.args, "--table", l.table.String())...)
		t.Logf("%q: %+v", c.args, got.Requests)
		same(t, "requests in the report", got.Requests.S3, int(sent.Swap(0)))
		if len(got.Added) != c.added || got.Requests.S3 > c.most+slice || got.Requests.Glue == 0 {
			t.Errorf("%q added %v with the requests %+v", c.args, got.Added, got.Requests)
		}
	}
}
