package status

import (
	"maps"
	"slices"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
)

// lateAfter is how long after its time a run may end, on top of twice the longest that the job has taken.
const lateAfter = 5 * time.Minute

// schedule is what a board knows of a daemon's job.
type schedule struct {
	job settings.Job
	// first is when it first runs.
	first time.Time
	// tables is how many it has, or -1 before they are listed.
	tables  int
	longest time.Duration
}

// SetJobs tells the board when to expect facts.
func (b *Board) SetJobs(jobs []settings.Job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old, now := b.schedules, b.now()
	b.schedules = map[string]*schedule{}
	for _, job := range jobs {
		s := old[job.Name]
		if s == nil || !s.job.SameAs(job) {
			s = &schedule{job: job, first: job.Next(now), tables: -1}
		}
		b.schedules[job.Name] = s
	}
}

func (b *Board) expect(job string, tables int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.schedules[job]; s != nil {
		s.tables = tables
	}
}

// took notes how long a table had to wait for its outcome. A board that status draws has no schedules.
func (s *schedule) took(outcome runner.Outcome) {
	if s != nil {
		s.longest = max(s.longest, outcome.Ended.Sub(outcome.Started))
	}
}

// dueAfter is the time of the first run that follows a moment.
func (s *schedule) dueAfter(t time.Time) time.Time {
	if t.Before(s.first) {
		return s.first
	}
	return s.job.Next(t)
}

func (s *schedule) isOverdue(due, now time.Time) bool { return now.Sub(due) > lateAfter+2*s.longest }

// liveness is what a daemon's page says about the facts that it lacks.
type liveness struct {
	Notices []jobNotice
	overdue map[*picture]bool
}

// jobNotice is a sentence that ends with a time, if it has one.
type jobNotice struct {
	Text    string
	At      moment
	Overdue bool
}

func (b *Board) liveness(r *Report) *liveness {
	b.mu.Lock()
	defer b.mu.Unlock()
	live := &liveness{overdue: map[*picture]bool{}}
	for _, name := range slices.Sorted(maps.Keys(b.schedules)) {
		ofJob := slices.DeleteFunc(slices.Clone(r.pictures), func(p *picture) bool { return p.job.Name != name })
		live.watch(b.schedules[name], ofJob, r.request.Now)
	}
	return live
}

func (l *liveness) watch(s *schedule, pictures []*picture, now time.Time) {
	job := "job " + s.job.Name
	late, earliest := 0, now
	for _, p := range pictures {
		if due := s.dueAfter(p.request.Now); s.isOverdue(due, now) {
			l.overdue[p] = true
			late++
			if due.Before(earliest) {
				earliest = due
			}
		}
	}
	say := func(text string, at time.Time, overdue bool) {
		l.Notices = append(l.Notices, jobNotice{text, moment{at}, overdue})
	}
	if late > 0 {
		say("Out of date: "+terminal.Count(late, "table", "tables")+" of "+job+" had a run due", earliest, true)
	}
	awaited := "the tables of " + job
	if s.tables > 0 {
		awaited = terminal.Count(s.tables-len(pictures), "table", "tables") + " of " + job
	}
	switch {
	case s.tables == 0:
		say("No table matches "+job+". Its next run is", s.dueAfter(now), false)
	case len(pictures) >= max(1, s.tables):
	case now.Before(s.first):
		say("Waiting for "+awaited+". Its first run is", s.first, false)
	default:
		say("Waiting for "+awaited+". Its first run was due", s.first, len(pictures) == 0 && s.isOverdue(s.first, now))
	}
}
