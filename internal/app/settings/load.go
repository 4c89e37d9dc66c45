package settings

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/pflag"
)

// DefaultJob names the job that is not an entry of jobs.
const DefaultJob = "default"

var (
	errNoTable    = errors.New("no table: name one with --table db.t, or with the key table in the file that --config names")
	errNoSchedule = errors.New("no schedule: give the job one, such as schedule: '*/5 * * * *'")
)

// Loader reads a command's settings, as often as asked.
type Loader struct {
	use   Use
	flags *pflag.FlagSet
	// layers is what the last Load read.
	layers *layers
}

// Load reads the variables and the file, and lays the flags over them.
func (l *Loader) Load() (*Config, error) {
	l.layers = nil
	return l.LoadFor(nil)
}

// LoadFor is Load for a command that reads reports. jobs are the distinct job names of
// their changed tables. Only the first call reads the file, which may be a pipe.
func (l *Loader) LoadFor(jobs []string) (*Config, error) {
	config, err := l.load(jobs)
	if err != nil {
		// A hook's URL is a secret, and an error may quote one that was typed in the wrong place.
		return nil, errors.New(HideURLs(err.Error()))
	}
	return config, nil
}

func (l *Loader) load(reported []string) (*Config, error) {
	var err error
	if l.layers == nil {
		if l.layers, err = readLayers(l.use, l.flags); err != nil {
			return nil, err
		}
	}
	f, top := l.layers.file, l.layers.top
	t, err := l.build(top)
	if err != nil {
		return nil, err
	}
	c := &chooser{use: l.use, file: f, top: t}
	config := &Config{Process: t.Process}
	var sections []section
	if l.use.ReadsReports {
		sections, config.jobIndex, err = c.forReports(reported, top["job"].origin)
	} else {
		sections, err = c.choose(top)
	}
	if err != nil {
		return nil, err
	}
	config.Warnings = c.warnings
	for _, s := range sections {
		job, err := l.job(s)
		if err != nil {
			return nil, err
		}
		config.Jobs = append(config.Jobs, job)
	}
	for _, s := range slices.Concat(f.jobs, sections) {
		config.JobNames = append(config.JobNames, s.name)
	}
	slices.Sort(config.JobNames)
	config.JobNames = slices.Compact(config.JobNames)
	return config, nil
}

// build parses the values, and gives the other settings their defaults.
func (all values) build() (*target, error) {
	t := &target{Job: Job{scheduleZone: time.Local}}
	for _, d := range definitions {
		v := all[d.Name]
		if v.level == fromDefault && d.Default == "" {
			continue
		}
		if v.level == fromDefault {
			v = d.valueOf(origin{}, d.Default)
		}
		p, err := v.parse()
		if err != nil {
			return nil, err
		}
		p.assign(t)
		if v.level != fromDefault {
			t.Given = append(t.Given, p.given)
		}
	}
	t.Options.BeatsProperty = func(name string) bool { return all[name].level > fromFile }
	return t, nil
}

// build adds what depends on the command.
func (l *Loader) build(all values) (*target, error) {
	t, err := all.build()
	if err != nil {
		return nil, err
	}
	if all["log-level"].level == fromDefault && !l.use.NeedsSchedule {
		t.LogLevel = slog.LevelWarn
	}
	t.Output, err = oneOf(l.use.Outputs()...)(t.Output)
	if err != nil {
		return nil, all["output"].blame("output", err)
	}
	t.applyPasswordVariable(all["password-file"])
	return t, nil
}

func (l *Loader) job(entry section) (Job, error) {
	all := l.layers.forJob(entry)
	all.liftFilters(all["expect"])
	all.liftFilters(all["partition"])
	t, err := l.build(all)
	if err != nil {
		return Job{}, err
	}
	job := t.Job
	job.Name, job.isEntry = entry.name, entry.isEntry
	job.Narrowed = entry.isEntry && all["table"].level > fromFile
	job.Options.DryRun = job.Options.DryRun || t.Check || t.Output == FormatSQL
	if job.scheduleText != "" {
		job.Schedule, err = parseSchedule(job.scheduleText, job.scheduleZone)
		if err != nil {
			return Job{}, all["schedule"].blame("schedule", err)
		}
	}
	if l.use.NeedsTable && len(job.Tables) == 0 {
		return Job{}, entry.locate(errNoTable)
	}
	if l.use.NeedsSchedule && job.Schedule == nil {
		return Job{}, entry.locate(errNoSchedule)
	}
	if err := job.check(); err != nil {
		return Job{}, all.culprit(err).locate(err)
	}
	return job, nil
}

func (j Job) check() error {
	if j.Options.Root != "" && (len(j.Tables) > 1 || slices.ContainsFunc(j.Tables, IsGlob)) {
		return errors.New("--root is the directory of one table: name exactly one, with no glob")
	}
	if j.Options.DropOlderThan > 0 && !j.Options.DropDangling {
		return errors.New("--drop-older-than only narrows --drop-dangling: give both, or neither")
	}
	return j.Options.Validate()
}

// culprit finds the setting that causes a fault, by adding the settings one at a time.
func (all values) culprit(fault error) value {
	some := values{}
	for _, d := range definitions {
		some[d.Name] = all[d.Name]
		t, err := some.build()
		if err == nil && fmt.Sprint(t.check()) == fault.Error() {
			return all[d.Name]
		}
	}
	return value{}
}
