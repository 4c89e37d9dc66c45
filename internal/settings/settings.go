// Package settings turns flags, RECONCILE_ variables and the settings file into
// jobs. One table of definitions drives all three, the help and the reference.
package settings

import (
	"log/slog"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// The values of --output and --log-format.
const (
	FormatText = "text"
	FormatJSON = "json"
	FormatSQL  = "sql"
)

// Config is everything that a command was told.
type Config struct {
	Process
	// Jobs are the jobs to run. There is at least one.
	Jobs []Job
	// JobNames also holds the file's jobs that this command leaves out.
	JobNames []string
}

// DryRun reports whether no job changes anything.
func (c *Config) DryRun() bool {
	return !slices.ContainsFunc(c.Jobs, func(job Job) bool { return !job.Options.DryRun })
}

// Process holds the settings that all jobs share.
type Process struct {
	// File is the settings file, if there is one.
	File         string
	Output       string
	Check, Quiet bool
	LogLevel     slog.Level
	LogFormat    string
	MetricsFile  string
	Listen       string
	// Days is how many days `status` draws.
	Days int

	onlyJobs []string
}

// Job is a set of tables and how to treat them.
type Job struct {
	Name string
	// Tables and Exclude are "db.table" globs in lower case.
	Tables, Exclude []string
	Shard           Shard
	Options         reconcile.Options
	Connection      Connection
	Concurrency     int
	// TableTimeout limits one table's run; 0 is no limit.
	TableTimeout time.Duration
	// Schedule is nil if none is set.
	Schedule cron.Schedule
	// Given lists the settings that are not at their default, without secrets.
	Given []Given

	scheduleText string
	scheduleZone *time.Location
}

// SameAs reports whether two jobs were given the same settings, wherever those stood.
func (j Job) SameAs(other Job) bool {
	own := func(given []Given) []Given {
		return slices.DeleteFunc(slices.Clone(given), func(g Given) bool {
			d, _ := Lookup(g.Name)
			return d.Shared
		})
	}
	return j.Name == other.Name && j.Options.DryRun == other.Options.DryRun &&
		slices.EqualFunc(own(j.Given), own(other.Given), func(a, b Given) bool { return a.Name == b.Name && a.Value == b.Value })
}

// Connection says where the servers are and who we are.
type Connection struct {
	Metastores         []string
	HiveServer         Secret
	ConfDirs           []string
	User               string
	Password           Secret
	Keytab, Principal  string
	MetastorePrincipal string
	TLS                bool
	CAFile             string
	Timeout            time.Duration
	Connections        int
	RateLimit          float64
	MaxReplyBytes      int
}

// Given is a setting in force, and where it came from.
type Given struct {
	Name, Value string
	// Source is a flag, a variable or "file:line".
	Source string
}

// target is what definitions write to.
type target struct {
	Process
	Job
}
