//go:build slow

package cloud_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue"
)

func TestGlueKeepsAPaddedNumber(t *testing.T) {
	l := newLake(t, nil, "hour int")
	l.write(t, "hour=02", "hour=03")
	l.repair(t, 0)
	same(t, "partitions", l.names(t), []string{"hour=02", "hour=03"})
	found, err := l.glue.Client().GetPartitions(t.Context(), &glue.GetPartitionsInput{
		DatabaseName: &l.table.DB, TableName: &l.table.Name, Expression: new("hour = 2"),
	})
	must(t, err)
	if len(found.Partitions) != 1 || found.Partitions[0].Values[0] != "02" {
		t.Errorf("the filter finds %+v", found.Partitions)
	}

	l.register(t, "2", l.table.Location+"hour=02")
	l.repair(t, 0, "fix")
	same(t, "partitions after fix met twins", l.names(t), []string{"hour=02", "hour=03"})
}
