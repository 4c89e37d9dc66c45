package settings

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const twoMetastores = `metastore: top
exclude: db.*
root: /x
jobs:
- {name: first, metastore: one, table: [db.a, db.b], shard: 0/2}
- {name: second, metastore: two, table: 'db.*'}
`

// reportedMetastores spells the metastore of each name, then those of all jobs.
func reportedMetastores(loader *Loader, names []string) string {
	config, err := loader.LoadFor(names)
	if err != nil {
		return err.Error()
	}
	var byName, all []string
	for _, name := range names {
		byName = append(byName, config.JobFor(name).Connection.Metastores...)
	}
	for _, job := range config.Jobs {
		all = append(all, job.Connection.Metastores...)
	}
	return fmt.Sprint(byName, all)
}

func TestAReportGetsTheMetastoreOfItsJob(t *testing.T) {
	const namedDefault = "metastore: top\njobs:\n- {name: default, metastore: one}"
	for _, test := range []struct {
		yaml, flags string
		names       []string
		want        string
	}{
		{twoMetastores, "", nil, "[] [top]"},
		{twoMetastores, "--job first", nil, "[] [one]"},
		{twoMetastores, "", []string{""}, "[top] [top]"},
		{twoMetastores, "", []string{"second"}, "[two] [two]"},
		{twoMetastores, "", []string{"second", "", "first"}, "[two top one] [two top one]"},
		{twoMetastores, "--metastore flag", []string{"second"}, "[flag] [flag]"},
		{twoMetastores, "--job first", []string{"second"}, "[one] [one]"},
		{twoMetastores, "--job first", []string{""}, "[one] [one]"},
		{twoMetastores, "--job first", []string{"", "second"}, "[top two] [top two]"},
		{twoMetastores, "--job first", []string{"old", "second", "first"}, "[one two one] [one two]"},
		{twoMetastores, "--job first,second", []string{"first"}, "this command takes one job: name it with --job"},
		{twoMetastores, "", []string{"first", "old"},
			`the report is from job "old", which f.yaml does not have: name the job to use with --job`},
		{twoMetastores + "job: first", "", []string{"second"}, "[two] [two]"},
		{twoMetastores + "job: first", "", []string{""}, "[one] [one]"},
		{"metastore: top", "", []string{"old", ""}, "[top top] [top]"},
		{"", "--metastore flag", []string{"old"}, "[flag] [flag]"},
		{namedDefault, "--job default", []string{""}, "[one] [one]"},
		{namedDefault, "", []string{""}, "f.yaml:3: the report may be from this job or from the top level, " +
			"and their connections differ: add --job default, or rename the job to use the top level"},
	} {
		for _, use := range []Use{ForApply, ForUndo} {
			loader := newLoader(t, use, test.yaml, strings.Fields(test.flags)...)
			equal(t, fmt.Sprintf("%q with %q", test.names, test.flags), reportedMetastores(loader, test.names), test.want)
		}
	}
}

func TestLoadForReadsTheFileOnceAndLoadEveryTime(t *testing.T) {
	loader := newLoader(t, ForUndo, twoMetastores, "--table", "db.c")
	equal(t, "before the report", reportedMetastores(loader, nil), "[] [top]")
	equal(t, "error", os.WriteFile("f.yaml", []byte("metastore: new"), 0o600), nil)
	equal(t, "after the report", reportedMetastores(loader, []string{"second"}), "[two] [two]")
	config, err := loader.Load()
	equal(t, "error", err, nil)
	equal(t, "reloaded", fmt.Sprint(config.Jobs[0].Connection.Metastores, config.Jobs[0].Tables), "[new] [db.c]")
}
