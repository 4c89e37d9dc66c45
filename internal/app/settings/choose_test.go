package settings

import (
	"fmt"
	"strings"
	"testing"
)

const warehouse = `table: logs.*
exclude: logs.tmp_*
jobs:
- {name: recent, since: 3d}
- {name: nightly, max-add: 9}
- {name: pay, table: [db.pay, db.refund], require-marker: true}
- {name: vendor, table: 'vendor.*', exclude: vendor.old, layout: '{dt}'}
- {name: slow, table: db.refund, settle: 1h}
`

// chosen spells the jobs, then the warnings or the error.
func chosen(t *testing.T, use Use, yaml, line string) string {
	t.Helper()
	config, err := tryLoad(t, use, yaml, strings.Fields(line)...)
	if err != nil {
		return "error: " + err.Error()
	}
	var words []string
	for _, job := range config.Jobs {
		words = append(words, fmt.Sprint(job.Name, job.Tables))
	}
	for _, warning := range config.Warnings {
		words = append(words, "warning: "+warning)
	}
	return strings.Join(words, " ")
}

func TestATableOfTheCommandLineGoesToItsJob(t *testing.T) {
	for line, want := range map[string]string{
		"-t db.pay":                        "pay[db.pay]",
		"-t DB.PAY,other.t -t vendor.a":    "default[other.t] pay[db.pay] vendor[vendor.a]",
		"-t vendor.a*":                     "vendor[vendor.a*]",
		"-t vendor.old":                    "default[vendor.old]",
		"-t other.*":                       "default[other.*]",
		"-t db.refund --job slow":          "slow[db.refund]",
		"-t logs.a":                        "default[logs.a] warning: logs.a gets only the top-level keys of f.yaml: for those of a job (recent, nightly), add --job",
		"-t logs.tmp_1":                    "default[logs.tmp_1] warning: logs.tmp_1 is left out by the exclude at f.yaml:2",
		"-t logs.tmp_1 --exclude logs.old": "default[logs.tmp_1]",
		"-t db.refund":                     "error: f.yaml: these jobs have their own rules for db.refund: pay, slow; choose one with --job, or name tables of one job",
		"-t db.p*":                         "error: f.yaml: these jobs have their own rules for db.p*: pay; choose one with --job, or name tables of one job",
	} {
		equal(t, line, chosen(t, ForRun, warehouse, line), want)
	}
	job := load(t, warehouse, "-t", "db.pay").Jobs[0]
	equal(t, "the job's safeguard, and that it has more tables", job.Options.RequireMarker && job.Narrowed, true)
	equal(t, "jobs on one line", chosen(t, ForRun, "jobs: [{table: db.a}, {table: db.b}]", "-t db.b"), "job-2[db.b]")
}

func TestCommandsThatOnlyReadSeeEveryJob(t *testing.T) {
	for _, use := range []Use{ForStatus, ForDoctor} {
		equal(t, "all", chosen(t, use, warehouse, ""), "default[logs.*] pay[db.pay db.refund] vendor[vendor.*] slow[db.refund]")
		equal(t, "two jobs", chosen(t, use, warehouse, "-t db.refund"), "pay[db.refund] slow[db.refund]")
		equal(t, "only under jobs", chosen(t, use, "jobs: [{table: db.a}, {table: db.b}]", ""), "job-1[db.a] job-2[db.b]")
	}
}

func TestOnlyTheFlagNarrowsAnUndo(t *testing.T) {
	t.Setenv("RECONCILE_TABLE", "db.a")
	equal(t, "file and variable", chosen(t, ForUndo, warehouse, "--job pay"), "pay[]")
	equal(t, "flag", chosen(t, ForUndo, warehouse, "-t db.refund"), "default[db.refund]")
}

func TestAnExcludeDoesNotCancelAJobInSilence(t *testing.T) {
	const top = "exclude: ['db.tmp_*', db.old]\njobs:\n- name: a\n  "
	const refusal = "error: f.yaml:4: table: job a would do nothing, since the exclude at f.yaml:1 takes %s away: give the job its own, such as exclude: []"
	for job, want := range map[string]string{
		"table: db.old":                fmt.Sprintf(refusal, "db.old"),
		"table: db.tmp_a*":             fmt.Sprintf(refusal, "db.tmp_a*"),
		"table: [db.t, db.tmp_1]":      "a[db.t db.tmp_1] warning: db.tmp_1 is left out by the exclude at f.yaml:1",
		"table: db.*":                  "a[db.*]",
		"table: db.old\n  exclude: []": "a[db.old]",
	} {
		equal(t, job, chosen(t, ForRun, top+job, ""), want)
	}
	equal(t, "exclude", load(t, top+"table: db.old\n  exclude: []").Jobs[0].Exclude, nil)
}

func TestAJobClearsWhatItInherits(t *testing.T) {
	job := load(t, "{table: db.t, since: 1d, max-add: 1, on-change: notify, jobs: [{since: '', max-add: '', on-change: []}]}").Jobs[0]
	equal(t, "job", fmt.Sprintf("%q %v %v", job.Options.Since, job.Options.MaxAdd, job.OnChange), `"" <nil> []`)
}

func TestJobsShareTheTablesThatTheyInherit(t *testing.T) {
	jobs := load(t, "table: [db.a, db.b]\njobs: [{}, {}]").Jobs
	if &jobs[0].Tables[0] != &jobs[1].Tables[0] {
		t.Error("the list was parsed for each job, which costs tables times jobs")
	}
}
