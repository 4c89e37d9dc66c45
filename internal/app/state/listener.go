package state

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/internal/domain/seen"
)

const (
	toldDirectory, toldSuffix, claimSuffix = "told", ".json", ".claim"
	// repeatAfter is a little short of a day, or a daily job would miss it on every day that it starts early.
	repeatAfter = duration.Day - 10*time.Minute
)

// Repetition says when a listener hears again of a problem that lasts.
type Repetition int

// The repetitions.
const (
	Never Repetition = iota
	// Daily repeats each problem a day after it was last told.
	Daily
	// DailyTogether also repeats all problems along with any other, so that they share one message a day.
	DailyTogether
)

// Told is the memory of which of one job's problems have been told, and to whom.
type Told struct {
	dir           *Dir
	job, selector string
	dryRun        bool
}

// Told takes the addresses of the job's catalog. For a dry run it is kept in this process alone.
func (d *Dir) Told(job settings.Job, addresses []string) Told {
	identity := append(job.Identity(), d.catalogAt(addresses).name)
	return Told{dir: d, job: digest(identity...), selector: digest(job.Selector()...), dryRun: job.Options.DryRun}
}

// Listener is one place that hears of a job's problems. What one has heard is still owed to the others.
type Listener struct {
	file       *toldFile
	selector   string
	repetition Repetition
}

// Listener takes a name that may be a secret.
func (t Told) Listener(repetition Repetition, name ...string) Listener {
	return Listener{t.dir.toldFile(digest(t.job, digest(name...)), t.dryRun), t.selector, repetition}
}

// Missing returns the tables with problems that such a run once had, and that are not among these.
func (l Listener) Missing(tables []string) []string {
	known := l.file.read()
	for _, table := range tables {
		delete(known, table)
	}
	maps.DeleteFunc(known, func(_ string, t *troubledTable) bool { return !slices.Contains(t.Selectors, l.selector) })
	return slices.Sorted(maps.Keys(known))
}

// Take keeps what a run that began at that time has found, and claims the news. It returns nil if there is none.
// A table's news that another run is telling is left to that run.
func (l Listener) Take(sightings []Sighting, began time.Time) *Claim {
	known, err := l.file.load()
	if news, changed := l.see(known, sightings, began); len(news) == 0 && !changed && !errors.Is(err, seen.ErrDamaged) {
		return nil
	}
	var claim *Claim
	l.file.update(func(tables troubledTables) bool {
		news, changed := l.see(tables, sightings, began)
		if len(news) == 0 {
			return changed
		}
		claim = newClaim(l.file, news, began)
		for _, n := range news {
			tables[n.Table].Claim = claim.name
		}
		return true
	})
	return claim
}

func (l Listener) see(tables troubledTables, sightings []Sighting, began time.Time) (news []News, changed bool) {
	latest := map[string]Sighting{}
	for _, s := range sightings {
		if tables[s.Table] == nil && len(s.Problems) > 0 {
			tables[s.Table] = &troubledTable{}
		}
		// A time in the future is from before the clock was set back.
		if t := tables[s.Table]; t != nil && (!s.At.Before(t.Changed) || t.Changed.After(time.Now())) {
			changed = t.see(s, l.selector) || changed
			latest[s.Table] = s
		}
	}
	gather := func(repeats func(time.Time) bool) (all []News) {
		for _, table := range slices.Sorted(maps.Keys(latest)) {
			if n := tables[table].news(latest[table], repeats); !n.isEmpty() && !l.file.isClaimed(tables[table].Claim) {
				all = append(all, n)
			}
		}
		return all
	}
	news = gather(func(told time.Time) bool { return l.repetition != Never && began.Sub(told).Abs() >= repeatAfter })
	if l.repetition == DailyTogether && slices.ContainsFunc(news, News.HasProblems) {
		news = gather(func(time.Time) bool { return true })
	}
	return news, changed
}

// HasProblems reports whether it tells of more than ends.
func (n News) HasProblems() bool { return len(n.Started)+len(n.Repeated) > 0 }

// Claim is news that no other run tells until it is closed, or its process ends. A nil Claim has none.
type Claim struct {
	news  []News
	file  *toldFile
	name  string
	lock  *flock.Flock
	began time.Time
}

func newClaim(file *toldFile, news []News, began time.Time) *Claim {
	c := &Claim{news: news, file: file, name: rand.Text() + claimSuffix, began: began}
	file.claims.Store(c.name, true)
	if !file.inProcess {
		c.lock = newLock(filepath.Join(file.path, c.name))
		_, _ = c.lock.TryLock() // without it, a run that overlaps may tell the same
	}
	return c
}

// News is sorted by table.
func (c *Claim) News() []News {
	if c == nil {
		return nil
	}
	return c.news
}

// Close takes the part of the news that was delivered. The rest is left to the next run.
func (c *Claim) Close(delivered []News) {
	if c == nil {
		return
	}
	if len(delivered) > 0 {
		c.file.update(func(tables troubledTables) bool {
			for _, news := range delivered {
				if t := tables[news.Table]; t != nil {
					t.hear(news, c.began)
				}
			}
			return true
		})
	}
	c.file.claims.Delete(c.name)
	if c.lock != nil {
		_ = os.Remove(c.lock.Path()) // else it is pruned
		_ = c.lock.Unlock()
	}
}

func (f *toldFile) isClaimed(name string) bool {
	if _, ours := f.claims.Load(name); ours || name == "" || f.inProcess {
		return ours
	}
	lock := flock.New(filepath.Join(f.path, filepath.Base(name)), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
