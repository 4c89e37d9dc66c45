package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

const (
	// localPage is how many entries are read between looks at the context.
	localPage = 1024
	// maxLinkVisits bounds how often one walk enters a directory through links. Directories
	// that link to each other have more paths than could ever be listed.
	maxLinkVisits = 100
)

// linkCount is how often a walk has followed a link to each directory.
type linkCount struct {
	mu     sync.Mutex
	visits map[string]int
}

func (l *linkCount) enter(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return localError(path, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.visits[target]++
	if l.visits[target] > maxLinkVisits {
		return unavailable{fmt.Errorf("symbolic links lead to %s in more than %d ways: remove those that form a loop", target, maxLinkVisits)}
	}
	return nil
}

// listLocal takes no more directories than a pipeline does, since all their entries are held at once.
func listLocal(ctx context.Context, directories []cursor, links *linkCount) {
	for _, directory := range directories[:min(len(directories), pipelineDepth)] {
		directory.Err, directory.Done = links.enter(directory.path), true
		if directory.Err == nil {
			directory.Entries, directory.Err = readLocal(ctx, directory.path, directory.Entries)
		}
	}
}

// local serves file: locations. Like Hadoop, it follows symbolic links.
type local struct{}

func readLocal(ctx context.Context, path string, into []reconcile.Entry) ([]reconcile.Entry, error) {
	// Without O_DIRECTORY, opening a named pipe would block.
	dir, err := os.OpenFile(filepath.Clean(path), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return into, localError(path, err)
	}
	defer func() { _ = dir.Close() }()
	for ctx.Err() == nil {
		infos, err := dir.Readdir(localPage)
		if errors.Is(err, io.EOF) {
			return into, nil
		} else if err != nil {
			return into, localError(path, err)
		}
		for _, info := range infos {
			into = append(into, followedEntry(path, info))
		}
	}
	return into, ctx.Err()
}

// followedEntry describes what a link points at. A link that is broken, or that
// leads back up and would make the walk endless, is an empty file.
func followedEntry(dir string, info fs.FileInfo) reconcile.Entry {
	if info.Mode()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(filepath.Join(dir, info.Name())); err == nil && !isAtOrAbove(target, dir) {
			info = target
		}
	}
	return localEntry(info)
}

func isAtOrAbove(target fs.FileInfo, dir string) bool {
	for ; target.IsDir(); dir = filepath.Dir(dir) {
		if ancestor, err := os.Stat(dir); err == nil && os.SameFile(ancestor, target) {
			return true
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return false
}

// localEntry gives no ID: ext4 reuses an inode's number at once, and FUSE, SMB and overlay mounts number them anew.
func localEntry(info fs.FileInfo) reconcile.Entry {
	entry := reconcile.Entry{Name: info.Name(), IsDir: info.IsDir(), Modified: info.ModTime()}
	if info.Mode().IsRegular() {
		entry.Size = info.Size()
	}
	return entry
}

func (local) stat(_ context.Context, path string) (reconcile.Entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return reconcile.Entry{}, localError(path, err)
	}
	return localEntry(info), nil
}

func (local) readRange(_ context.Context, path string, offset int64, length int) ([]byte, int64, error) {
	// Opening a device can have effects of its own.
	info, err := os.Stat(path)
	if err = checkRegular(info, err); err != nil {
		return nil, 0, localError(path, err)
	}
	// Without O_NONBLOCK, a named pipe that has just taken the file's place would block.
	file, err := os.OpenFile(filepath.Clean(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, localError(path, err)
	}
	defer func() { _ = file.Close() }()
	info, err = file.Stat()
	if err = checkRegular(info, err); err != nil {
		return nil, 0, localError(path, err)
	}
	data := rangeBuffer(offset, length, info.Size())
	if _, err := file.ReadAt(data, offset); errors.Is(err, io.EOF) {
		return nil, 0, errors.New("it shrank while it was read: run again")
	} else if err != nil {
		return nil, 0, localError(path, err)
	}
	return data, info.Size(), nil
}

func checkRegular(info fs.FileInfo, err error) error {
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errDirectory
	case !info.Mode().IsRegular():
		return errors.New("it is a pipe, socket or device, not a file")
	}
	return nil
}

// localError does not let a broken link, such as one to a disk that is not mounted, pass for "not found".
func localError(path string, err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		err = wrapped.Err
	}
	for ; errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, missing := os.Stat(path); missing == nil {
			break
		}
		if target, notLink := os.Readlink(path); notLink == nil {
			return fmt.Errorf("%s is a broken link to %s", path, target)
		}
	}
	return err
}
