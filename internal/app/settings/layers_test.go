package settings

import (
	"fmt"
	"os"
	"testing"
)

func TestAJobGetsNoKeyOfTheJobBefore(t *testing.T) {
	var got []string
	for _, job := range load(t, "{table: db.t, since: 1d, jobs: [{since: 2d, force: yes}, {}, {force: no}]}").Jobs {
		got = append(got, fmt.Sprint(job.Options.Since, " ", job.Options.Force))
	}
	equal(t, "jobs", got, []string{"2d true", "1d false", "1d false"})
}

// viper passes a list flag through CSV, and would read a switch's "yes" as false.
func TestFlagsStayAsTyped(t *testing.T) {
	where := []string{`a="x",y`, "b=[12]", "c=1\n2", "d=02"}
	args := []string{"--table=db.t", "--force=yes", "--user=1", "--user=02", "--on-change="}
	for _, condition := range where {
		args = append(args, "--where", condition)
	}
	job := load(t, "on-change: notify", args...).Jobs[0]
	equal(t, "where", job.Options.Where, where)
	equal(t, "force", job.Options.Force, true)
	equal(t, "the last user", job.Connection.User, "02")
	equal(t, "the cleared hooks", job.OnChange, nil)
}

// viper would fold a key's case, and split it at dots.
func TestKeysAreSpeltExactly(t *testing.T) {
	for _, key := range []string{"Since", "since.x", "JOBS"} {
		_, err := tryLoad(t, everything, "table: db.t\n"+key+": 1d")
		want := fmt.Sprintf("f.yaml:2: unknown key %q", key)
		equal(t, key, fmt.Sprintf("%.*v", len(want), err), want)
	}
}

func TestAReloadForgetsARemovedKey(t *testing.T) {
	loader := newLoader(t, ForRun, "{table: db.t, force: yes, jobs: [{since: 1d}]}")
	_, err := loader.Load()
	equal(t, "error", err, nil)
	equal(t, "error", os.WriteFile("f.yaml", []byte("table: db.t"), 0o600), nil)
	config, err := loader.Load()
	equal(t, "error", err, nil)
	job := config.Jobs[0]
	equal(t, "job", fmt.Sprintf("%s %q %v", job.Name, job.Options.Since, job.Options.Force), `default "" false`)
}
