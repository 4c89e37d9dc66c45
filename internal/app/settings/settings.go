// Package settings turns flags, RECONCILE_ variables and the settings file into
// jobs. One table of definitions drives all three, the help and the reference.
// viper reads and ranks them as text, and each definition parses its own value.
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
	FormatHTML = "html"
)

// Config is everything that a command was told.
type Config struct {
	Process
	// Jobs are the jobs to run. There is at least one.
	Jobs []Job
	// JobNames also holds the file's jobs that this command leaves out.
	JobNames []string
	// Warnings name settings that may not do what was meant.
	Warnings []string

	// jobIndex maps a report's job name to an index of Jobs.
	jobIndex map[string]int
}

// JobFor returns the job for a table whose report says name, which is "" for the top level.
// A name that LoadFor was not given gets the first job.
func (c *Config) JobFor(name string) Job { return c.Jobs[c.jobIndex[name]] }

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
	// StateDir is "" for the default.
	StateDir string
	// ReportDir is the journal. A ReportKeep of 0 keeps its reports for ever.
	ReportDir  string
	ReportKeep time.Duration
	// Days and Partition say what `status` draws. Partition is also what `hold` holds.
	Days      int
	Partition string
	// Hold makes `undo` place holds.
	Hold bool

	onlyJobs []string
}

// Job is a set of tables and how to treat them.
type Job struct {
	Name string
	// Tables and Exclude are "db.table" globs in lower case.
	Tables, Exclude []string
	Shard           Shard
	// Narrowed says that Tables came from the command line, and the job of the file may have more.
	Narrowed    bool
	Options     reconcile.Options
	Connection  Connection
	Concurrency int
	// TableTimeout limits one table's run; 0 is no limit.
	TableTimeout time.Duration
	// OnChange and OnFailure are URLs and programs.
	OnChange, OnFailure []Secret
	// Schedule is nil if none is set.
	Schedule cron.Schedule
	// Given lists the settings that are not at their default, without secrets.
	Given []Given

	isEntry      bool
	scheduleText string
	scheduleZone *time.Location
}

// Connection says where the servers are and who we are.
type Connection struct {
	Metastores         []string
	HiveServer         Secret
	Glue               bool
	GlueCatalogID      string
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

// target is what definitions write to.
type target struct {
	Process
	Job
}
