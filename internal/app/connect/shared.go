package connect

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
)

// Shared keeps adapters open between runs, and lends the same ones to all jobs with
// equal connection settings. Its zero value is ready, and it is safe for concurrent use.
type Shared struct {
	// Build makes new adapters. Nil means the function Open.
	Build func(settings.Connection) (Servers, error)

	mu   sync.Mutex
	kept []*kept
}

type kept struct {
	Servers
	settings settings.Connection
	// files are those that the adapters read when they were built, and versions says how they stood.
	files, versions []string
	// users counts the borrowers, and the Shared itself until it lets go.
	users int
}

// Open lends adapters, which Close gives back. It builds new ones if a site file, keytab or CA file has changed.
func (s *Shared) Open(c settings.Connection) (Servers, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, err := s.find(c)
	if err != nil {
		return Servers{}, err
	}
	k.users++
	lent := k.Servers
	lent.Close = sync.OnceValue(func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		return k.release()
	})
	return lent, nil
}

func (s *Shared) find(c settings.Connection) (*kept, error) {
	at := slices.IndexFunc(s.kept, func(k *kept) bool { return reflect.DeepEqual(k.settings, c) })
	if at >= 0 {
		k := s.kept[at]
		if slices.Equal(k.versions, versionsOf(k.files)) {
			return k, nil
		}
		s.kept = slices.Delete(s.kept, at, at+1)
		_ = k.release() // the new adapters do not depend on it
	}
	site, err := sitefiles.Load(c.ConfDirs)
	if err != nil {
		return nil, err
	}
	files := append(site.Files(), c.Keytab, c.CAFile)
	k := &kept{settings: c, files: files, versions: versionsOf(files), users: 1}
	build := s.Build
	if build == nil {
		build = Open
	}
	k.Servers, err = build(c)
	if err != nil {
		return nil, err
	}
	s.kept = append(s.kept, k)
	return k, nil
}

func versionsOf(files []string) []string {
	versions := make([]string, len(files))
	for i, file := range files {
		if info, err := os.Stat(file); err == nil {
			versions[i] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return versions
}

func (k *kept) release() error {
	k.users--
	if k.users > 0 {
		return nil
	}
	return k.Close()
}

// Close closes all adapters, each once it is given back. A later Open builds new ones.
func (s *Shared) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.kept {
		err = errors.Join(err, k.release())
	}
	s.kept = nil
	return err
}

// Check finds the bad connection settings of any job before the first one starts. It dials nothing.
func (s *Shared) Check(jobs []settings.Job) error {
	for _, job := range jobs {
		servers, err := s.Open(job.Connection)
		if err == nil {
			err = servers.Close()
		}
		if err != nil && job.Name != settings.DefaultJob {
			return fmt.Errorf("job %s: %w", job.Name, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Check is Shared.Check for a caller that keeps nothing open.
func Check(jobs []settings.Job) error {
	var shared Shared
	return errors.Join(shared.Check(jobs), shared.Close())
}
