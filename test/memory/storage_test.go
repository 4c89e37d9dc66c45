package memory_test

import (
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/test/conformance"
	"github.com/hivereconcile/hive-reconcile/test/memory"
)

func TestFilesReadAsTheyWereWritten(t *testing.T) {
	storage, content := memory.NewStorage(), conformance.Noise(100)
	storage.WriteFile("/t/given", content, time.Now())
	storage.WriteFile("/t/empty", nil, time.Now())
	storage.Write("/t/sized", 3, time.Now())
	conformance.ReadsRanges(t, storage, "/t/given", content, 50)
	conformance.ReadsRanges(t, storage, "/t/empty", nil)
	conformance.ReadsRanges(t, storage, "/t/sized", []byte("111"))
}
