package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// localPage is how many entries are read between looks at the context.
const localPage = 1024

// local lists file: locations. Like Hadoop, it follows symbolic links.
type local struct{}

func (local) list(ctx context.Context, path string, into []reconcile.Entry) ([]reconcile.Entry, error) {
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

func (local) createEmpty(_ context.Context, path string) error {
	const everyone = 0o666 // less the umask, as for any other writer's file
	file, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, everyone)
	if err != nil {
		return localError(path, err)
	}
	return file.Close()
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
