package settings

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

var everything = Use{
	Groups: []Group{Tables, Mode, Filters, Layout, Readiness, Markers, Limits, Connections, Load, Records, Monitoring, Daemon, Status, Partition, Fix, Undo},
	SQL:    true, NeedsTable: true,
}

// tryLoad reads yaml, if there is any, from a file named f.yaml.
func tryLoad(t testing.TB, use Use, yaml string, args ...string) (*Config, error) {
	t.Helper()
	return newLoader(t, use, yaml, args...).Load()
}

func newLoader(t testing.TB, use Use, yaml string, args ...string) *Loader {
	t.Helper()
	if yaml != "" {
		t.Chdir(t.TempDir())
		if err := os.WriteFile("f.yaml", []byte(yaml), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--config", "f.yaml")
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	loader := Bind(flags, use)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return loader
}

func load(t testing.TB, yaml string, args ...string) *Config {
	t.Helper()
	config, err := tryLoad(t, everything, yaml, args...)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func TestFlagBeatsVariableBeatsJobBeatsTopLevel(t *testing.T) {
	t.Setenv("RECONCILE_SETTLE", "3m")
	t.Setenv("RECONCILE_SINCE", "3d")
	o := load(t, `
{settle: 1m, since: 1d, grace: 1m, max-drop: 1, force: yes, where: [a=1, b=1],
 jobs: [{table: db.t, settle: 2m, since: 2d, grace: 2m, force: no, where: c=2}]}`, "--settle", "4m").Jobs[0].Options
	equal(t, "settle", o.Settle, 4*time.Minute)
	equal(t, "since", o.Since, "3d")
	equal(t, "grace", *o.Grace, 2*time.Minute)
	equal(t, "force", o.Force, false)
	equal(t, "where", o.Where, []string{"c=2"})
	equal(t, "max-drop", *o.MaxDrop, 1)
	equal(t, "mark-window", *o.MarkWindow, 7*24*time.Hour)
}

func TestEverySettingIsAFlagAVariableAndAKey(t *testing.T) {
	password := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(password, []byte("\ufeffs3cret\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	samples := map[string]string{
		"": "true", "N": "7", "DURATION": "7m", "TIME": "2024-01-02", "DB.TABLE": "a.b", "I/N": "1/2", "ZONE": "Asia/Shanghai",
		"output": "json", "log-format": "json", "log-level": "debug", "expect": "dt=1", "where": "dt>1", "layout": "{a}/{b}", "value": "dt={a}",
		"root": "/x", "from": "/x", "TARGET": "https://chat.invalid/x", "time-format": "yyyyMMdd", "schedule": "@daily", "listen": ":1", "password-file": password,
	}
	for _, d := range definitions {
		if d.Name == "config" || d.Name == "job" {
			continue
		}
		t.Run(d.Name, func(t *testing.T) {
			sample, ok := samples[d.Name]
			if !ok {
				if sample, ok = samples[d.Argument]; !ok {
					sample = "x"
				}
			}
			base := "table: db.t\nlayout: '{a}'\n"
			if d.Name == "table" || d.Name == "layout" {
				base = strings.Replace(base, d.Name, "#", 1)
			}
			base += map[string]string{"complete": "expect: a=1\n", "drop-older-than": "drop-dangling: true\n"}[d.Name]
			read := func(yaml string, args ...string) *Config {
				config := load(t, yaml, args...)
				config.Jobs[0].Given, config.Jobs[0].Options.BeatsProperty = nil, nil
				return config
			}
			byFlag, byKey := read(base, "--"+d.Name+"="+sample), read(fmt.Sprintf("%s%s: %q", base, d.Name, sample))
			if d.Name != "table" && reflect.DeepEqual(byFlag, read(base)) {
				t.Error("the flag changes nothing")
			}
			t.Setenv(d.Variable(), sample)
			equal(t, "by key", byKey, byFlag)
			equal(t, "by variable", read(base), byFlag)
		})
	}
}

func TestValuesStayAsTyped(t *testing.T) {
	job := load(t, "table: DB.T\nuser: 02\nsince: 2024-01-02\nmark-window: 7d\nforce: yes\nmax-add: 010\nprincipal: no\nwhere: ['h=1,2']").Jobs[0]
	equal(t, "values",
		fmt.Sprintln(job.Tables, job.Connection.User, job.Options.Since, *job.Options.MarkWindow, job.Options.Force, *job.Options.MaxAdd, job.Connection.Principal, job.Options.Where),
		"[db.t] 02 2024-01-02 168h0m0s true 10 no [h=1,2]\n")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const plain = "since: 3d\njobs:\n  - name: 音乐\n    table: [db.a, db.b]\n    schedule: '@daily'\n"
	read := func(text string) *Config {
		config := load(t, text)
		config.Jobs[0].Options.BeatsProperty = nil // functions are never equal
		return config
	}
	want := read(plain)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "UTF-16": utf16,
		"no last line break": strings.TrimSpace(plain), "end marker": plain + "...\n", "trailing blanks": strings.ReplaceAll(plain, "\n", "  \n"),
	} {
		equal(t, name, read(text), want)
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	job := load(t, "jobs:\n- &a {name: a, table: db.a, since: 1d, force: true}\n- {<<: *a, name: b, since: 2d}").Jobs[1]
	equal(t, "job", fmt.Sprintln(job.Name, job.Tables, job.Options.Since, job.Options.Force), "b [db.a] 2d true\n")
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for yaml, want := range map[string]string{
		"table: db.t\nsetle: 1m":                      `f.yaml:2: unknown key "setle"; did you mean settle?`,
		"jobs:\n- table: db.t\n  dry_run: true":       `f.yaml:3: unknown key "dry_run"; did you mean dry-run?`,
		"table: db.t\njob: nightly":                   `f.yaml:2: --job needs a settings file with the key jobs`,
		"table: db.t\ncomplete: true":                 `f.yaml:2: --complete`,
		"table: db.t\ndrop-older-than: 14d":           `f.yaml:2: --drop-older-than`,
		"table: db.t\nmarker: a/b":                    `f.yaml:2: --marker`,
		"tables: [db.t]":                              `f.yaml:1: unknown key "tables"; did you mean table?`,
		"table: db.t\ntimeout: 30":                    `f.yaml:2: timeout: `,
		"table: db.t\nsince: 3":                       `f.yaml:2: --since`,
		"table: db.t\nschedule: 0 0 30 2 *":           `f.yaml:2: schedule: "0 0 30 2 *" never fires`,
		"table: db.t\nschedule: */5 * * * *":          `quote a value that starts with *, @ or {`,
		"table: db.t\nschedule-zone: Mars/Base":       `f.yaml:2: schedule-zone: "Mars/Base" is not a time zone`,
		"table:\n- db.t\n- orders":                    `f.yaml:3: table: "orders" is not a table`,
		"table: db.t\ntable: db.u":                    `f.yaml: line 2: mapping key "table" already defined at line 1`,
		"table: db.t\nforce: maybe":                   `f.yaml:2: force: "maybe" is neither true nor false`,
		"table: db.t\nsince:":                         `f.yaml:2: since has no value`,
		"table: db.t\nsince: [1d, 2d]":                `f.yaml:2: since takes one value`,
		"table: db.t\npassword: s3cret":               `f.yaml:2: unknown key "password": give the password in RECONCILE_PASSWORD`,
		"jobs:\n\t- table: db.t":                      `f.yaml: yaml: line 2: found character that cannot start any token`,
		"```yaml\ntable: db.t\n```":                   `f.yaml: yaml: found character that cannot start any token`,
		"force:\u00a0yes\ntable: db.t":                `indent with plain spaces`,
		"jobs:\n  table: db.t":                        `f.yaml:2: jobs: expected a list`,
		"jobs:\n- table: db.t\n- since: 1d":           `f.yaml:3: no table`,
		"jobs:\n- {table: db.t, quiet: true}":         `f.yaml:2: quiet holds for all jobs`,
		"table: a.b\njobs:\n- name: a\n- name: a":     `f.yaml:4: the job on line 3 is also named "a"`,
		"table: db.t\n---\ntable: db.u":               `f.yaml:2: a second YAML document`,
		"table: db.*\nroot: /x":                       `f.yaml:2: --root is the directory of one table`,
		"table: db.t\nuser: \xe9":                     `save it as UTF-8`,
		"&a {table: db.t, <<: *a}":                    `f.yaml:1: this is nested more than 32 deep, or an alias includes itself`,
		"table: db.t\n#" + strings.Repeat("x", 1<<20): `f.yaml is larger than 1 MiB`,
	} {
		if _, err := tryLoad(t, everything, yaml); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.60q: got %v, want %s", yaml, err, want)
		}
	}
}

func TestAnEmptyValueDoesNotWidenTheRun(t *testing.T) {
	for _, arg := range []string{"--where=", "--expect=", "--shard=", "--root=", "--exclude=", "--table=,", "--job=,"} {
		if _, err := tryLoad(t, everything, "table: db.*", arg); err == nil || !strings.Contains(err.Error(), "empty") {
			t.Errorf("%s: got %v", arg, err)
		}
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("RECONCILE_PORT", "tcp://service-link") // as Kubernetes sets it
	t.Setenv("RECONCILE_TABLE", "db.a, db.b")
	t.Setenv("RECONCILE_WHERE", "a=1,2\nb=2")
	job := load(t, "").Jobs[0]
	equal(t, "lists", slices.Concat(job.Tables, job.Options.Where), []string{"db.a", "db.b", "a=1,2", "b=2"})
	t.Setenv("RECONCILE_DRYRUN", "1")
	_, err := tryLoad(t, everything, "")
	equal(t, "error", fmt.Sprint(err), "unknown variable RECONCILE_DRYRUN; did you mean RECONCILE_DRY_RUN?")
}

func TestChoosingJobs(t *testing.T) {
	const yaml = "since: 1d\njobs:\n- {name: often, table: db.a}\n- {name: nightly, table: db.b, drop-dangling: true}"
	equal(t, "jobs", len(load(t, yaml).Jobs), 2)
	one := load(t, yaml, "--job", "nightly")
	equal(t, "--job", fmt.Sprint(len(one.Jobs), one.Jobs[0].Tables, one.JobNames), "1 [db.b] [nightly often]")
	own := load(t, yaml, "--table", "db.c").Jobs
	equal(t, "--table", fmt.Sprintln(len(own), own[0].Options.Since, own[0].Options.DropDangling), "1 1d false\n")
	_, err := tryLoad(t, everything, yaml, "--job", "nigthly")
	equal(t, "error", fmt.Sprint(err), `--job: f.yaml has no job "nigthly"; did you mean nightly?`)
}

func TestACommandWithoutTheFlagStillChangesNothing(t *testing.T) {
	use := Use{Groups: []Group{Tables}}
	for _, line := range []string{"dry-run: true", "check: true", "output: sql"} {
		if config, err := tryLoad(t, use, "table: db.t\n"+line); err == nil && !config.DryRun() {
			t.Errorf("%s was ignored", line)
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	t.Setenv("RECONCILE_PASSWORD", "s3cret")
	job := load(t, "", "--table=db.t", "--hiveserver=jdbc:hive2://h:1/;user=u;password=s3cret;ssl=true;trustStorePassword=s3cret").Jobs[0]
	equal(t, "password", string(job.Connection.Password), "s3cret")
	asJSON, err := json.Marshal(job.Connection)
	if text := fmt.Sprintf("%v %+v %#v %s %v", job, job, job, asJSON, err); strings.Contains(text, "s3cret") {
		t.Error(text)
	}
	equal(t, "user info", Redact("bad jdbc:hive2://u:s3cret@h:1/db"), "bad jdbc:hive2://u:***@h:1/db")
}

func TestShardsFollowFNV1a(t *testing.T) {
	// FNV-1a 32 of "foobar" is the published 0xbf9cf968.
	const count = 1000003
	if shard := (Shard{Index: 0xbf9cf968 % count, Count: count}); !shard.Holds("FooBar") || shard.Holds("foobaz") {
		t.Error("the hash has changed")
	}
	for _, text := range []string{"1/1", "0/0", "-1/2", "1", "a/b"} {
		if _, err := parseShard(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestAScheduleFollowsTheClockWhenItChanges(t *testing.T) {
	job := load(t, "table: db.t\nschedule: 30 2 * * *\nschedule-zone: Europe/Berlin").Jobs[0]
	spring, autumn := time.Date(2024, 3, 30, 12, 0, 0, 0, time.UTC), time.Date(2024, 10, 26, 12, 0, 0, 0, time.UTC)
	equal(t, "spring", job.Next(spring).Format(time.RFC3339), "2024-04-01T02:30:00+02:00")
	equal(t, "autumn", job.Next(job.Next(autumn)).Format(time.RFC3339), "2024-10-27T02:30:00+01:00")
}

func TestSchedules(t *testing.T) {
	friday := time.Date(2024, 1, 5, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"*/5 * * * *": "Fri 12:05:00", "0 0 * * 7": "Sun 00:00:00", "0 0 * * 6-7": "Sat 00:00:00", "0 0 * * sat-sun": "Sat 00:00:00",
		"@every 90s": "Fri 12:01:30", "@every 1d": "Sat 12:00:00", "@daily": "Sat 00:00:00", "CRON_TZ=Asia/Shanghai 0 0 * * *": "Fri 16:00:00",
		"TZ=utc @daily": "Sat 00:00:00", "TZ=GMT+08:00 @daily": "Fri 16:00:00", "TZ=UTC": "", "@every 30": "", "@every 1ms": "", "@reboot": "", "* * * * * *": "", "61 * * * *": "", "0 0 31 4 *": "",
	} {
		got := ""
		if schedule, err := parseSchedule(text, time.UTC); err == nil {
			got = schedule.Next(friday).UTC().Format("Mon 15:04:05")
		}
		equal(t, text, got, want)
	}
}
