//go:build slow

package cloud_test

import "testing"

func TestAHoldOnS3(t *testing.T) {
	l := newLake(t, nil, "d", "h")
	l.write(t, "d=1/h=1", "d=2/h=1", "d=3/h=1", "old/copy")
	l.repair(t, 1, "hold", "--partition", "d=4")
	for _, target := range []string{"d=1", "d=2/h=1", "old/copy"} {
		file := l.table.Location + target + "/_NO_RECONCILE"
		says(t, l.repair(t, 0, "hold", "--partition", target).text, `"held":["`+file+`"]`, `"lift":"aws s3 rm `+file+`"`)
	}
	l.write(t, "d=1/h=2")
	repaired := l.repair(t, 0, "--force")
	same(t, "partitions", l.names(t), []string{"d=3/h=1"})
	same(t, "findings", repaired.findings(), []string{"held d=1", "held d=2/h=1", "stray old"})
}
