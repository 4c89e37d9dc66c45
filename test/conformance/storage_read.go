package conformance

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// Noise returns bytes in which no range passes for another.
func Noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

// ReadsRanges checks the ranges of a file that begin or end at the given offsets, near them, and at the file's own ends.
func ReadsRanges(t *testing.T, reader reconcile.FileReader, location string, content []byte, offsets ...int) {
	t.Helper()
	size := len(content)
	var edges []int
	for _, offset := range append(offsets, 0, size) {
		edges = append(edges, max(offset-1, 0), offset, offset+8)
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	for _, start := range edges {
		readers.Go(func() {
			for _, end := range edges {
				if end < start {
					continue
				}
				want := content[min(start, size):min(end, size)]
				got, gotSize, err := reader.ReadRange(t.Context(), location, int64(start), end-start)
				if err != nil || gotSize != int64(size) || !bytes.Equal(got, want) {
					t.Errorf("%d to %d of %s: got %d bytes of %d, %v; want %d other bytes of %d",
						start, end, location, len(got), gotSize, err, len(want), size)
					return
				}
			}
		})
	}
}

// ranges passes the 512 bytes of an HDFS checksum and the 64 KiB of a packet.
func (s storageSuite) ranges(t *testing.T) {
	reader, root := s.storage.(reconcile.FileReader), s.TempDir(t)
	content := Noise(70_000)
	s.WriteFile(t, root+"/large", content)
	ReadsRanges(t, reader, root+"/large", content, 512, 64<<10)
	for name, content := range map[string][]byte{"empty": nil, "v=a%2Fb #?+東京/small": []byte("1\n")} {
		s.WriteFile(t, root+"/"+name, content)
		ReadsRanges(t, reader, root+"/"+name, content)
	}
}

func (s storageSuite) failedReads(t *testing.T) {
	reader, root := s.storage.(reconcile.FileReader), s.TempDir(t)
	s.WriteFile(t, root+"/a/f", []byte("1\n"))
	// A kind of nil stands for any error but "not found".
	fails := func(ctx context.Context, name string, offset int64, kind error) {
		t.Helper()
		data, _, err := reader.ReadRange(ctx, root+name, offset, 1)
		wrongKind := kind != nil && !errors.Is(err, kind) || errors.Is(err, fs.ErrNotExist) != errors.Is(kind, fs.ErrNotExist)
		if err == nil || len(data) > 0 || wrongKind || errors.Is(err, reconcile.ErrUnavailable) {
			t.Errorf("reading %s at %d gave %q, %v; want %v", name, offset, data, err, kind)
		}
	}
	fails(t.Context(), "/a/gone", 0, fs.ErrNotExist)
	fails(t.Context(), "/gone/f", 0, fs.ErrNotExist)
	fails(t.Context(), "/a", 0, nil)
	fails(t.Context(), "/a/f", -1, fs.ErrInvalid)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	fails(cancelled, "/a/f", 0, context.Canceled)
	if s.Lock != nil {
		s.WriteFile(t, root+"/locked", []byte("1\n"))
		s.Lock(t, root+"/locked")
		fails(t.Context(), "/locked", 0, fs.ErrPermission)
	}
	ReadsRanges(t, reader, root+"/a/f", []byte("1\n"))
}
