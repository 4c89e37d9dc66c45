package state

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/domain/duration"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// listenerIn stands for a new process.
func listenerIn(path, name string) Listener {
	log := slog.New(slog.DiscardHandler)
	return Open(path, func() *slog.Logger { return log }).Told(settings.Job{}, nil).Listener(Never, name)
}

func sighted(at time.Time, reason reconcile.Reason, paths ...string) []Sighting {
	s := Sighting{Table: "db.t", At: at, Ending: func(Problem) Ending { return "ok" }}
	for _, path := range paths {
		s.Problems = append(s.Problems, ProblemOf(reconcile.Finding{Reason: reason, Path: path}))
	}
	return []Sighting{s}
}

// deliver returns the paths that started and ended.
func deliver(l Listener, sightings []Sighting) (told []string) {
	claim := l.Take(sightings, sightings[0].At)
	for _, news := range claim.News() {
		for _, p := range news.Started {
			told = append(told, "+"+p.Path)
		}
		for _, p := range news.Ended {
			told = append(told, "-"+p.Path)
		}
	}
	claim.Close(claim.News())
	return told
}

func TestAProblemKeepsItsIdentity(t *testing.T) {
	path := t.TempDir()
	tell := func(reason reconcile.Reason, paths ...string) []string {
		return deliver(listenerIn(path, string(reason)), sighted(time.Now(), reason, paths...))
	}
	want(t, "strays", tell("stray", "date=1", "date=2"), "+date=1")
	want(t, "the next day's", tell("stray", "date=2", "date=3"))
	want(t, "a name that is not UTF-8", tell("conflict", "k=\xff"), "+k=\uFFFD")
	want(t, "that name again", tell("conflict", "k=\xff"))
}

func TestARunThatLookedEarlierChangesNothing(t *testing.T) {
	path, first := t.TempDir(), time.Now().Add(-time.Hour)
	tell := func(minute int, paths ...string) []string {
		return deliver(listenerIn(path, "hook"), sighted(first.Add(time.Duration(minute)*time.Minute), "dangling", paths...))
	}
	want(t, "the start", tell(2, "a"), "+a")
	want(t, "a slow run from before it", tell(1))
	want(t, "the end", tell(4), "-a")
	want(t, "a slow run from before that", tell(3, "a"))
	want(t, "under a clock that is ahead", tell(600, "a"), "+a")
	want(t, "once it is set back", tell(5), "-a")
}

func TestAProblemThatReturnsWhileItsEndIsToldStartsAgain(t *testing.T) {
	path := t.TempDir()
	tell := func() []string { return deliver(listenerIn(path, "hook"), sighted(time.Now(), "dangling", "a")) }
	want(t, "the start", tell(), "+a")
	end := listenerIn(path, "hook").Take(sighted(time.Now(), "dangling"), time.Now())
	want(t, "meanwhile", tell())
	end.Close(end.News())
	want(t, "afterwards", tell(), "+a")
}

func TestWhatWasToldIsPrunedOnceItHasEnded(t *testing.T) {
	path, then := t.TempDir(), time.Now().Add(-2*duration.Day)
	deliver(listenerIn(path, "lasts"), sighted(then, "dangling", "a"))
	deliver(listenerIn(path, "ended"), sighted(then, "dangling", "a"))
	deliver(listenerIn(path, "ended"), sighted(then, "dangling"))
	listenerIn(path, "lasts").Take(sighted(then, "dangling", "a", "b"), then) // its claim is never closed
	files := func() []string {
		paths, _ := filepath.Glob(filepath.Join(path, toldDirectory, "*.*"))
		return paths
	}
	for _, file := range files() {
		must(t, os.Chtimes(file, then, then))
	}
	lasts := listenerIn(path, "lasts").file
	lasts.dir.pruneTold()
	want(t, "the files", files(), filepath.Join(lasts.path, lasts.name))
}
