package hdfsscan

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func TestLocalLinks(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	err := errors.Join(os.Symlink(elsewhere, dir+"/followed"), os.Symlink(dir, dir+"/loop"), os.Symlink(dir+"/unmounted", dir+"/broken"))
	if err != nil {
		t.Fatal(err)
	}
	s := storageOf(t, Config{}, "")
	isDir := map[string]bool{}
	err = s.Walk(t.Context(), []string{"file:" + dir}, func(_ string, entries []reconcile.Entry, _ error) []string {
		for _, entry := range entries {
			isDir[entry.Name] = entry.IsDir
		}
		return nil
	})
	if want := map[string]bool{"followed": true, "loop": false, "broken": false}; err != nil || !maps.Equal(isDir, want) {
		t.Errorf("got %v, %v; want %v", isDir, err, want)
	}
	if _, err := s.Stat(t.Context(), "file:"+dir+"/broken/dt=1"); err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "broken link") {
		t.Errorf("below a broken link: got %v", err)
	}
	if _, err := s.Stat(t.Context(), "file:"+dir+"/followed/dt=1"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("below a sound link: got %v", err)
	}
}

func TestOnlyARegularLocalFileIsRead(t *testing.T) {
	dir, s := t.TempDir(), asUser(t, "")
	must(t, errors.Join(syscall.Mkfifo(dir+"/pipe", 0o644), os.Symlink(dir+"/unmounted", dir+"/broken")))
	wantUnread(t, s, "file:"+dir+"/pipe", "a pipe, socket or device")
	wantUnread(t, s, "file:"+os.DevNull, "a pipe, socket or device")
	wantUnread(t, s, "file:"+dir+"/broken", "broken link")
}

func TestDirectoriesThatLinkToEachOtherEndTheWalk(t *testing.T) {
	root := t.TempDir()
	for from := range 8 {
		must(t, os.Mkdir(fmt.Sprint(root, "/", from), 0o755))
		for to := range 8 {
			must(t, os.Symlink(fmt.Sprint("../", to), fmt.Sprint(root, "/", from, "/", to)))
		}
	}
	visits := 0
	err := asUser(t, "").Walk(t.Context(), []string{"file:" + root}, func(directory string, entries []reconcile.Entry, _ error) (next []string) {
		visits++
		for _, entry := range entries {
			if entry.IsDir {
				next = append(next, directory+"/"+entry.Name)
			}
		}
		return next
	})
	if !errors.Is(err, reconcile.ErrUnavailable) || !strings.Contains(err.Error(), "symbolic links lead to") || visits > 9+8*maxLinkVisits {
		t.Errorf("got %v after %d visits", err, visits)
	}
}
