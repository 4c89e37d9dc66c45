// Package journal keeps the reports of the runs that changed something, one file each.
package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
)

const (
	timeLayout = "20060102T150405.000Z"
	// pruneEvery spares a busy daemon a listing for each report.
	pruneEvery = time.Hour
)

var reportName = regexp.MustCompile(`^reconcile-(\d{8}T\d{6}\.\d{3}Z)-[0-9a-f]{8}\.json$`)

// Journal is a directory of reports. It is safe for concurrent use, also by several processes.
type Journal struct {
	dir  string
	keep time.Duration

	mu     sync.Mutex
	pruned time.Time
}

// Open makes the directory if need be, and proves that it can be written.
// Reports are kept for keep, or for ever if that is 0.
func Open(dir string, keep time.Duration) (*Journal, error) {
	full, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = tryWriting(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("--report-dir %s cannot be written: %w; name a directory that this user may write to", dir, withoutPath(err))
	}
	return &Journal{dir: full, keep: keep}, nil
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".reconcile-*.tmp")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// withoutPath drops the name of a temporary file, which would only puzzle.
func withoutPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return err
}

// fileName sorts by time. Its checksum proves later that the file is still as it was written.
func fileName(ended time.Time, content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("reconcile-%s-%x.json", ended.UTC().Format(timeLayout), sum[:4])
}

// endedAt reads the time in a report's name.
func endedAt(entry fs.DirEntry) (ended time.Time, isReport bool) {
	match := reportName.FindStringSubmatch(entry.Name())
	if match == nil || !entry.Type().IsRegular() {
		return time.Time{}, false
	}
	ended, err := time.Parse(timeLayout, match[1])
	return ended, err == nil
}

// Write adds a report, so that a reader sees all of it or none. It tells each of the listeners the file's path first.
func (j *Journal) Write(report any, listeners ...func(path string)) error {
	var content bytes.Buffer
	if err := terminal.PrintJSON(&content, report); err != nil {
		return err
	}
	now := time.Now()
	j.prune(now) // first, since it may free the space
	// The name has the content's checksum, so it is never that of another report.
	path := filepath.Join(j.dir, fileName(now, content.Bytes()))
	for _, listen := range listeners {
		listen(path)
	}
	err := os.MkdirAll(j.dir, 0o755) // someone may have cleared it away
	if err == nil {
		err = renameio.WriteFile(path, content.Bytes(), 0o644, renameio.WithTempDir(j.dir))
	}
	if err != nil {
		return fmt.Errorf("cannot keep the report in %s: %w", j.dir, withoutPath(err))
	}
	return nil
}

// prune removes old reports. What it cannot remove now, a later call tries again.
func (j *Journal) prune(now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.keep == 0 || now.Sub(j.pruned) < min(pruneEvery, j.keep) {
		return
	}
	j.pruned = now
	entries, _ := os.ReadDir(j.dir)
	for _, entry := range entries {
		ended, isReport := endedAt(entry)
		if !isReport || now.Sub(ended) <= j.keep {
			continue
		}
		path := filepath.Join(j.dir, entry.Name())
		content, err := os.ReadFile(path)
		if err == nil && fileName(ended, content) == entry.Name() {
			_ = os.Remove(path)
		}
	}
}
