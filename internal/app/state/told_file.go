package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

const toldVersion = 1

// troubledTables are by name. A table stays for a day after its last problem, for the sake of its Changed.
type troubledTables map[string]*troubledTable

type toldDocument struct {
	Version int            `json:"version"`
	Tables  troubledTables `json:"tables"`
}

// toldFile is what one listener has been told of one job. A job that has never had a problem has no file.
type toldFile struct {
	folder
	name      string
	inProcess bool
	// claims has the names of this process's.
	claims sync.Map

	// changing guards changes to spare, which is the content for as long as it cannot be written.
	changing sync.Mutex
	spare    atomic.Pointer[[]byte]
}

func (d *Dir) toldFile(name string, dryRun bool) *toldFile {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := fmt.Sprint(name, dryRun)
	if d.told[key] == nil {
		d.told[key] = &toldFile{
			folder: folder{dir: d, path: filepath.Join(d.path, toldDirectory)},
			name:   name + toldSuffix, inProcess: dryRun || d.unnamed != nil,
		}
	}
	return d.told[key]
}

// read gives no tables where it fails, so that problems are told again and not lost.
func (f *toldFile) read() troubledTables {
	tables, _ := f.load()
	return tables
}

func (f *toldFile) load() (troubledTables, error) {
	if spare := f.spare.Load(); spare != nil {
		return decodeTold(*spare)
	}
	if f.inProcess {
		return troubledTables{}, nil
	}
	return readTold(filepath.Join(f.path, f.name))
}

func readTold(path string) (troubledTables, error) {
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return troubledTables{}, nil
	case err != nil:
		return troubledTables{}, err
	}
	return decodeTold(content)
}

func decodeTold(content []byte) (troubledTables, error) {
	var document toldDocument
	err := json.Unmarshal(content, &document)
	switch {
	case document.Version > toldVersion:
		return troubledTables{}, seen.ErrLaterRelease
	case err != nil || document.Tables == nil:
		return troubledTables{}, seen.ErrDamaged
	}
	maps.DeleteFunc(document.Tables, func(_ string, t *troubledTable) bool {
		return t == nil || len(t.Problems) == 0 && time.Since(t.Changed) > duration.Day
	})
	return document.Tables, nil
}

// update calls change once, and keeps the tables if it says so: in the file, or else in this process.
func (f *toldFile) update(change func(troubledTables) bool) {
	f.changing.Lock()
	defer f.changing.Unlock()
	called := false
	inProcess := func(tables troubledTables) bool {
		called = true
		if !change(tables) {
			return false
		}
		content, _ := json.Marshal(toldDocument{toldVersion, tables}) // every table can be encoded
		f.spare.Store(&content)
		return true
	}
	if !f.inProcess {
		if err := f.updateFile(inProcess); err != nil {
			f.dir.cannotWrite(err)
		}
	}
	if !called {
		inProcess(f.read())
	}
}

// updateFile writes what change leaves in spare.
func (f *toldFile) updateFile(change func(troubledTables) bool) error {
	if err := os.MkdirAll(f.path, directoryMode); err != nil {
		return err
	}
	path := filepath.Join(f.path, f.name)
	return f.locked(func() error {
		tables, err := readTold(path)
		if err != nil {
			f.dir.warn("the memory of what was told cannot be read, so problems are told again", fmt.Errorf("%s: %w", path, err))
		}
		switch {
		case errors.Is(err, seen.ErrDamaged):
			if err := os.Rename(path, path+damagedSuffix); err != nil {
				return err
			}
		case err != nil:
			return nil // it is not ours to replace
		}
		if f.spare.Load() != nil {
			tables = f.read()
		}
		if !change(tables) {
			return nil
		}
		err = replaceFile(path, func(out io.Writer) error {
			_, err := out.Write(*f.spare.Load())
			return err
		})
		if err == nil {
			f.spare.Store(nil)
		}
		return err
	})
}
