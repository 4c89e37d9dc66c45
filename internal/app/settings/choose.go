package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/app/typo"
)

// chooser picks the sections of the file that a command runs.
type chooser struct {
	use  Use
	file *file
	// top has the flags, the variables and the top-level keys.
	top      *target
	warnings []string
}

func (c *chooser) choose(top values) ([]section, error) {
	sections := c.file.jobs
	isNamed := top["table"].level > fromFile
	var err error
	switch {
	case len(c.top.onlyJobs) > 0:
		sections, err = c.byName(top["job"].origin)
	case len(sections) == 0:
		sections = []section{c.file.top}
	case isNamed:
		sections, err = c.byTable()
	case c.use.ReadOnly:
		sections = c.distinct(sections)
	}
	if err != nil {
		return nil, err
	}
	return sections, c.checkExclusions(sections, isNamed)
}

func (c *chooser) byName(from origin) ([]section, error) {
	if len(c.file.jobs) == 0 {
		return nil, from.locate(errors.New("--job needs a settings file with the key jobs: name one with --config"))
	}
	names := namesOf(c.file.jobs)
	for _, name := range c.top.onlyJobs {
		if !slices.Contains(names, name) {
			return nil, from.blame("job", fmt.Errorf("%s has no job %q%s", c.file.path, name, typo.Hint(typo.Near(name, names))))
		}
	}
	return slices.DeleteFunc(slices.Clone(c.file.jobs), func(s section) bool { return !slices.Contains(c.top.onlyJobs, s.name) }), nil
}

func namesOf(sections []section) []string {
	names := make([]string, len(sections))
	for i, s := range sections {
		names[i] = s.name
	}
	return names
}

// hasRules reports whether a job sets its own layout, readiness, markers or connection.
func (s section) hasRules() bool { return s.sets(Layout, Readiness, Markers, Connections) }

func (s section) sets(groups ...Group) bool {
	for name := range s.keys {
		d, _ := Lookup(name)
		if slices.Contains(groups, d.Group) {
			return true
		}
	}
	return false
}

// distinct replaces the jobs that set no tables or rules of their own with the top level, once.
func (c *chooser) distinct(jobs []section) []section {
	own := slices.DeleteFunc(slices.Clone(jobs), func(s section) bool { return !s.hasRules() && !s.sets(Tables) })
	if len(own) == len(jobs) {
		return own
	}
	return append([]section{c.file.top}, own...)
}

// byTable gives each table of the command line to the job that has it.
func (c *chooser) byTable() ([]section, error) {
	tables := map[identity][]string{}
	for _, table := range c.top.Tables {
		jobs, err := c.jobsFor(table)
		if err != nil {
			return nil, err
		}
		for _, s := range jobs {
			tables[s.identity] = append(tables[s.identity], table)
		}
	}
	var sections []section
	for _, s := range append([]section{c.file.top}, c.file.jobs...) {
		if s.tables = tables[s.identity]; len(s.tables) > 0 {
			sections = append(sections, s)
		}
	}
	return sections, nil
}

// jobsFor picks the sections for a table or glob. A job is picked only if it has all of those tables.
// Where a job has some and is not picked, the user gets a warning or an error.
func (c *chooser) jobsFor(table string) ([]section, error) {
	var sharing, having []section
	for _, s := range c.file.jobs {
		job := c.file.selection(s)
		if job.mayShare(table) {
			sharing = append(sharing, s)
		}
		if job.hasAll(table) {
			having = append(having, s)
		}
	}
	names := strings.Join(namesOf(sharing), ", ")
	switch {
	case len(sharing) == 0:
	case len(sharing) == 1 && len(having) == 1:
		return having, nil
	case !slices.ContainsFunc(sharing, section.hasRules):
		c.warn("%s gets only the top-level keys of %s: for those of a job (%s), add --job", table, c.file.path, names)
	case c.use.ReadOnly && len(sharing) == len(having):
		return having, nil
	default:
		return nil, fmt.Errorf("%s: these jobs have their own rules for %s: %s; choose one with --job, or name tables of one job", c.file.path, table, names)
	}
	return []section{c.file.top}, nil
}

func (c *chooser) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// checkExclusions finds the tables that were asked for, and that the file's top-level exclude takes away.
func (c *chooser) checkExclusions(sections []section, isNamed bool) error {
	exclude, found := c.top.given("exclude")
	if !found || exclude.level != fromFile {
		return nil
	}
	excluded := newPatterns(c.top.Exclude)
	for _, s := range sections {
		own, hasOwn := s.keys["table"].(value)
		if _, hasExclude := s.keys["exclude"]; s.isEntry && hasExclude {
			continue
		}
		var tables []string
		switch {
		case len(s.tables) > 0:
			tables = s.tables
		case isNamed:
			tables = c.top.Tables
		case hasOwn && s.isEntry:
			tables = c.file.selection(s).Tables
		}
		lost := slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return !excluded.contain(table) })
		switch {
		case len(lost) == 0:
		case len(lost) == len(tables) && !isNamed:
			return own.blame("table", fmt.Errorf("job %s would do nothing, since the exclude at %s takes %s away: give the job its own, such as exclude: []",
				s.name, exclude.Source, lost[0]))
		default:
			c.warn("%s is left out by the exclude at %s", strings.Join(lost, ", "), exclude.Source)
		}
	}
	return nil
}
