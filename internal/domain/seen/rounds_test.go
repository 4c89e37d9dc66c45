package seen_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

func TestTheLargestRoundsAndSuspectsAreReadBack(t *testing.T) {
	var record seen.Record
	var identities []string
	at := time.Date(2030, 3, 2, 0, 0, 0, 0, time.UTC)
	for n := range 20 {
		identities = append(identities, fmt.Sprint(n, strings.Repeat("<", 997)))
		record.SetRound(seen.Key(n), seen.Round{After: identities[n], At: at.Add(time.Duration(n) * time.Hour)})
	}
	record.SetSuspects(identities)
	var file bytes.Buffer
	if err := record.WriteSmall(&file, ""); err != nil {
		t.Fatal(err)
	}
	read, _, err := seen.ReadSmall(&file, int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if !read.SuspectsAreFull() || !slices.Equal(read.Suspects(), identities[:6]) {
		t.Errorf("got %d suspects", len(read.Suspects()))
	}
	_, keptOldest := read.Round(0)
	if last, _ := read.Round(19); keptOldest || !strings.HasPrefix(last.After, "19<") || !last.At.Equal(at.Add(19*time.Hour)) {
		t.Errorf("the oldest round was kept: %v; the last is %+v", keptOldest, last)
	}
}
