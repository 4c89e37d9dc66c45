package settings

import (
	"errors"
	"fmt"
	"slices"
)

// forReports picks a section for each job name of the reports. It returns each section once,
// and the index of each name's.
func (c *chooser) forReports(names []string, jobFlag origin) ([]section, map[string]int, error) {
	standIn := c.file.top
	if len(c.top.onlyJobs) > 0 {
		chosen, err := c.byName(jobFlag)
		if err != nil {
			return nil, nil, err
		}
		if len(chosen) > 1 {
			return nil, nil, errors.New("this command takes one job: name it with --job")
		}
		standIn = chosen[0]
	}
	if len(names) == 0 || len(c.file.jobs) == 0 {
		return []section{standIn}, nil, nil
	}
	var sections []section
	index := map[string]int{}
	for _, name := range names {
		s, err := c.file.reportedJob(name)
		// The file's own key job is only a default, so it does not beat a job that a report names.
		overridden := len(names) == 1 && (jobFlag.level > fromFile || name == "")
		switch {
		case standIn.isEntry && (overridden || err != nil):
			s = standIn
		case err != nil:
			return nil, nil, err
		}
		i := slices.IndexFunc(sections, func(other section) bool { return other.identity == s.identity })
		if i < 0 {
			i, sections = len(sections), append(sections, s)
		}
		index[name] = i
	}
	return sections, index, nil
}

// reportedJob finds the section that a report means by a job name.
func (f *file) reportedJob(name string) (section, error) {
	for _, s := range f.jobs {
		if s.name == name {
			return s, nil
		}
		// A report leaves out the name "default", for an entry as for the top level.
		if name == "" && s.name == DefaultJob && s.sets(Connections) {
			return section{}, s.locate(errors.New("the report may be from this job or from the top level, " +
				"and their connections differ: add --job default, or rename the job to use the top level"))
		}
	}
	if name != "" {
		return section{}, fmt.Errorf("the report is from job %q, which %s does not have: "+
			"name the job to use with --job", name, f.path)
	}
	return f.top, nil
}
