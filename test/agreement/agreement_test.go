// Package agreement_test holds a run, a dry run, status and doctor to one view of a table.
package agreement_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hivereconcile/hive-reconcile/internal/app/doctor"
	"github.com/hivereconcile/hive-reconcile/internal/app/runner"
	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/status"
	"github.com/hivereconcile/hive-reconcile/reconcile"
	"github.com/hivereconcile/hive-reconcile/test/memory"
	"github.com/hivereconcile/hive-reconcile/test/runnertest"
)

const (
	table = "db.t"
	root  = memory.FileSystem + "/" + table + "/"
)

// randomTable gives each hour of a few days one of the fates that partitions meet.
func randomTable(random *rand.Rand) (*runnertest.Servers, settings.Job) {
	s := runnertest.New(table)
	s.Storage.Remove(root + "dt=1")
	hourType := []string{"int", "string"}[random.IntN(2)]
	s.Alter(table, func(t *reconcile.Table) { t.Keys = append(t.Keys, reconcile.Key{Name: "hour", Type: hourType}) })
	write := func(paths ...string) {
		for _, path := range paths {
			s.Storage.Write(root+path, 1, time.Now().Add(-48*time.Hour))
		}
	}
	for day := 10; day < 13; day++ {
		dt := fmt.Sprintf("dt=2020-08-%d", day)
		for hour := range 6 {
			name, short := fmt.Sprintf("%s/hour=%02d", dt, hour), fmt.Sprintf("%s/hour=%d", dt, hour)
			directories := [][]string{
				nil, {name + "/f"}, {name + "/f"}, {name + "/f", name + "/_SUCCESS"}, {name + "/f.tmp"}, {name + "/_SUCCESS"},
				{name + "/f", short + "/f"}, {name + "/f", name + "/_NO_RECONCILE"}, {dt + "/junk/f"}, {dt + "/hour=x/f"},
			}
			paths := directories[random.IntN(len(directories))]
			write(paths...)
			switch random.IntN(12) {
			case 0, 1, 2, 3:
				s.Register(table, name, "")
			case 4:
				// A run does not ask where a name with a directory of its own is registered, so there doctor knows more.
				if !slices.Contains(paths, short+"/f") {
					s.Register(table, short, root+name)
				}
			case 5:
				s.Storage.Write(memory.FileSystem+"/other/"+name+"/f", 1, time.Now().Add(-48*time.Hour))
				s.Register(table, name, memory.FileSystem+"/other/"+name)
			case 6:
				s.Storage.Write(root+name+"/_temporary/0/f", 1, time.Now().Add(-time.Minute))
			}
		}
		switch random.IntN(10) {
		case 0:
			write(dt + "/_NO_RECONCILE")
		case 1:
			s.Storage.Lock(root + dt)
		}
	}
	options := reconcile.Options{RequireMarker: random.IntN(4) == 0, AllowEmpty: random.IntN(4) == 0, Force: random.IntN(6) == 0}
	return s, settings.Job{Tables: []string{table}, Options: options}
}

// view is the partitions that are missing, and the paths of some findings, by "missing" or by reason.
type view map[string][]string

// compared are the reasons that a deeper look than a run's cannot take back.
var compared = []reconcile.Reason{reconcile.ReasonStray, reconcile.ReasonBadValue, reconcile.ReasonHeld, reconcile.ReasonUnreadable, reconcile.ReasonDangling}

func (v view) note(reason reconcile.Reason, paths ...string) {
	if reason == "missing" || slices.Contains(compared, reason) {
		v[string(reason)] = append(v[string(reason)], paths...)
	}
}

func ofRun(t *testing.T, run runner.Runner, job settings.Job, dry bool) view {
	job.Options.DryRun = dry
	outcome := run.Run(t.Context(), job).Outcomes[0]
	if outcome.Err != nil {
		t.Fatal(outcome.Err)
	}
	v := view{}
	for _, added := range outcome.Added {
		v.note("missing", added.Partition)
	}
	for _, f := range outcome.Findings {
		v.note(f.Reason, f.Path)
	}
	return v
}

func ofStatus(t *testing.T, run runner.Runner, job settings.Job) view {
	var out bytes.Buffer
	if err := status.Take(t.Context(), run, status.Request{Jobs: []settings.Job{job}, Days: 2, Now: time.Now()}).JSON(&out); err != nil {
		t.Fatal(err)
	}
	var document struct {
		Tables []struct {
			Problems, Findings []struct {
				State, Partition, Path string
				Reason                 reconcile.Reason
			}
		}
	}
	if err := json.Unmarshal(out.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	v := view{}
	for _, p := range slices.Concat(document.Tables[0].Problems, document.Tables[0].Findings) {
		if p.State == "missing" {
			v.note("missing", p.Partition)
		}
		v.note(p.Reason, p.Path)
	}
	return v
}

func ofDoctor(t *testing.T, run runner.Runner, job settings.Job) view {
	tables, err := doctor.ExamineTables(t.Context(), run, job)
	if err != nil {
		t.Fatal(err)
	}
	v := view{}
	for _, d := range tables[0].Diagnoses {
		v.note(reconcile.Reason(d.Check), d.Items...)
	}
	return v
}

func TestAllCommandsAgreeOnRandomTrees(t *testing.T) {
	seen := view{}
	for seed := range uint64(200) {
		s, job := randomTable(rand.New(rand.NewPCG(seed, 0)))
		run := runner.Runner{Connect: s.Connect, Log: slog.New(slog.DiscardHandler)}
		agree := func(who string, want, got view) {
			if diff := cmp.Diff(want, got, cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
				t.Fatalf("seed %d: %s differs from the dry run:\n%s", seed, who, diff)
			}
		}
		dry := ofRun(t, run, job, true)
		agree("status", dry, ofStatus(t, run, job))
		agree("doctor", dry, ofDoctor(t, run, job))
		agree("the run", dry, ofRun(t, run, job, false))
		for kind, paths := range dry {
			seen[kind] = paths
		}
		if left := slices.Concat(ofStatus(t, run, job)["missing"], ofDoctor(t, run, job)["missing"]); len(left) > 0 {
			t.Fatalf("seed %d: after the run, %v are still called missing", seed, left)
		}
	}
	if len(seen) != len(compared)+1 {
		t.Errorf("the trees are too tame: they gave only %v", seen)
	}
}
