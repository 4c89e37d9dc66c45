package objects

import (
	"context"
	"errors"
	"io/fs"
)

// ErrNoBytes is what Bucket.ReadRange returns if there is no such object, or if it ends before the range begins.
var ErrNoBytes = errors.New("the range is in no object")

// ReadRange takes one request, unless the range has no bytes.
func (s Store) ReadRange(ctx context.Context, location string, offset int64, length int) ([]byte, int64, error) {
	b, key, err := s.Open(location)
	if err != nil {
		return nil, 0, pathError("read", location, err)
	}
	data, size, err := readRange(ctx, b, key, offset, length)
	return data, size, pathError("read", location, err)
}

var errDirectory = errors.New("it is a directory")

func readRange(ctx context.Context, b Bucket, key string, offset int64, length int) ([]byte, int64, error) {
	if offset < 0 || length < 0 {
		return nil, 0, fs.ErrInvalid
	}
	if key == "" {
		return nil, 0, errDirectory
	}
	data, size, err := b.ReadRange(ctx, key, offset, max(length, 1)) // HTTP has no empty range.
	if !errors.Is(err, ErrNoBytes) {
		return data[:min(length, len(data))], size, err
	}
	entry, err := stat(ctx, b, key)
	switch {
	case err != nil:
		return nil, 0, err
	case entry.IsDir:
		return nil, 0, errDirectory
	case entry.Size > offset:
		return nil, 0, errors.New("it was replaced while it was read: run again")
	}
	return nil, entry.Size, nil
}
