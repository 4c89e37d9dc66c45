package settings

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestACommandRepeatsTheSettingsInForce(t *testing.T) {
	t.Setenv("RECONCILE_GRACE", "2h")
	job := load(t, warehouse, strings.Fields("--job pay --settle 10m --force=no --allow-empty --since= --where dt>1 --max-add 5 -n -o json --days 3")...).Jobs[0]
	const start, readiness = "--config f.yaml --job pay --table db.pay ", "--settle 10m --grace 2h --allow-empty --force=false"
	equal(t, "run", job.Command("", "db.pay", "--max-add", "7"), "reconcile "+start+"--where 'dt>1' --since '' "+readiness+" --max-add 7")
	equal(t, "doctor", job.Command("doctor", "db.pay"), "reconcile doctor "+start+readiness)
}

func TestACommandForOnePartitionLeavesOutWhatWouldDefeatIt(t *testing.T) {
	const tail = " --expect 'dt=a b' --force"
	for _, c := range []struct{ file, flags, want string }{
		{"", "-t db.t -n --check --no-adds --since 3d --where a=1 --expect a=1 --complete --state-dir /s --settle 5m",
			"--table db.t --settle 5m --state-dir /s"},
		{"table: db.t\ndry-run: yes\ncheck: yes\nno-adds: yes\noutput: sql\nsince: 3d", "",
			"--config f.yaml --table db.t --dry-run=false --check=false --output text --no-adds=false"},
		{"table: db.t\nno-adds: yes", "--no-adds=no", "--config f.yaml --table db.t --no-adds=false"},
	} {
		job := load(t, c.file, strings.Fields(c.flags)...).Jobs[0]
		equal(t, c.flags, job.Command("", "db.t", "--expect", "dt=a b", "--force"), "reconcile "+c.want+tail)
	}
	job := load(t, "", strings.Fields("-t db.t -n --since 3d --settle 5m --layout {dt} --state-dir /s")...).Jobs[0]
	equal(t, "hold", job.Command("hold", "db.t", "--partition", "dt=1"),
		"reconcile hold --table db.t --layout '{dt}' --state-dir /s --partition dt=1")
}

func TestACommandSurvivesTheShell(t *testing.T) {
	const where = "a=it's $HOME `id` \"x\" \\ * ; é"
	job := load(t, "", "-t", "db.*", "--exclude", "db.x", "--where", where, "--user", "~me").Jobs[0]
	out, err := exec.Command("sh", "-c", `reconcile() { printf '%s\n' "$@"; }; `+job.Command("", "db.t")).Output()
	equal(t, "error", err, nil)
	equal(t, "arguments", string(out), "--table\ndb.t\n--where\n"+where+"\n--user\n~me\n")
}

func TestACommandHoldsNoSecret(t *testing.T) {
	t.Setenv("RECONCILE_PASSWORD", "s3cret")
	job := load(t, "", "-t", "db.t", "--hiveserver", "jdbc:hive2://h/;http.header.Key=s3cret", "--on-change", "https://chat.invalid/s3cret", "--on-failure", "./page").Jobs[0]
	equal(t, "command", job.Command("", "db.t"), `reconcile --table db.t --hiveserver "${RECONCILE_HIVESERVER:?}" --on-failure ./page`)
}

func TestRedactHidesALoginWithNoScheme(t *testing.T) {
	for text, want := range map[string]string{
		"Custom endpoint `me:a/b@c@host:9000` is not valid": "Custom endpoint `me:***@host:9000` is not valid",
		`parse "me:pw@host"`:                          `parse "me:***@host"`,
		"at jdbc:hive2://me:pw@host":                  "at jdbc:hive2://me:***@host",
		"file:/t/at=1 10:00/mail=a@b as hive/h@REALM": "file:/t/at=1 10:00/mail=a@b as hive/h@REALM",
	} {
		equal(t, text, Redact(text), want)
	}
}

func TestAHookURLIsASecret(t *testing.T) {
	const url = "https://s3cret.invalid/s3cret?a=s3cret,s3cret"
	job := load(t, "table: db.t\non-change: ['"+url+"', /opt/my tools/notify]").Jobs[0]
	equal(t, "hooks", job.OnChange, []Secret{url, "/opt/my tools/notify"})
	equal(t, "kinds", []bool{job.OnChange[0].IsURL(), job.OnChange[1].IsURL()}, []bool{true, false})
	if text := fmt.Sprintf("%v %+v %#v", job, job, job); strings.Contains(text, "s3cret") {
		t.Error(text)
	}
	other := load(t, "table: db.t\non-change: ['"+url+"2', /opt/my tools/notify]").Jobs[0]
	equal(t, "same after the URL changed", job.SameAs(other), false)

	for _, line := range []string{
		"on-change: chat.invalid/s3cret", "on-change: htps://chat.invalid/s3cret", "on-change: https:/chat.invalid/s3cret", "on-change: 'https://[s3cret'",
		"on-change: curl https://chat.invalid/s3cret", "on-change: /bin/notify --token s3cret", "exclude: https://chat.a.invalid/s3cret",
		"jobs: [{on-change: a, https://chat.invalid/s3cret}]",
	} {
		_, err := tryLoad(t, everything, "table: db.t\n"+line)
		if err == nil || !strings.HasPrefix(err.Error(), "f.yaml:2: ") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestRuleSettingsGiveTheSameOptionsBack(t *testing.T) {
	t.Setenv("RECONCILE_WHERE", "c=1,2\nb=2")
	job := load(t, "table: db.t\nsettle: 5m\nuser: me\non-change: notify\ndrop-dangling: yes", "--since=", "--max-add=3", "--expect=a=1").Jobs[0]
	text, err := json.Marshal(job.RuleSettings())
	equal(t, "error", err, nil)
	equal(t, "JSON", string(text), `{"drop-dangling":{"values":["yes"],"from":"file"},"expect":{"values":["a=1"],"from":"flag"},`+
		`"max-add":{"values":["3"],"from":"flag"},"settle":{"values":["5m"],"from":"file"},"since":{"values":[],"from":"flag"},`+
		`"where":{"values":["c=1,2","b=2"],"from":"variable"}}`)
	var rules RuleSettings
	equal(t, "error", json.Unmarshal(text, &rules), nil)
	options, err := rules.Options()
	equal(t, "error", err, nil)
	for name, want := range map[string]bool{"since": true, "where": true, "settle": false, "grace": false} {
		equal(t, name+" beats a property", []bool{job.Options.BeatsProperty(name), options.BeatsProperty(name)}, []bool{want, want})
	}
	options.BeatsProperty, job.Options.BeatsProperty = nil, nil // functions are never equal
	equal(t, "options", options, job.Options)
}

func TestAPlanGivesOnlyRules(t *testing.T) {
	for _, name := range strings.Fields("root metastore hiveserver glue conf-dir password-file keytab on-change report-dir metrics-file config table dry-run unknown") {
		_, err := RuleSettings{name: {[]string{"/x"}, "flag"}}.Options()
		equal(t, name, fmt.Sprint(err), fmt.Sprintf("%q is not a setting that a plan may give", name))
	}
	for want, rules := range map[string]RuleSettings{
		"settle: ":        {"settle": {[]string{"soon"}, "flag"}},
		"--since":         {"since": {[]string{"3"}, "file"}},
		"takes one value": {"force": {[]string{"no", "yes"}, "flag"}},
		"is empty":        {"force": {nil, "flag"}},
		"is not flag":     {"force": {[]string{"yes"}, ""}},
	} {
		if _, err := rules.Options(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", rules, err, want)
		}
	}
}
