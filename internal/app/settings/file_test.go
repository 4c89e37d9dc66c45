package settings

import (
	"fmt"
	"strings"
	"testing"
)

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	laughs := "jobs:\n- &m0 {force: yes}\n"
	for i := range 12 {
		laughs += fmt.Sprintf("- &m%d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*m%d,", i), 9))
	}
	for name, test := range map[string]struct{ yaml, want string }{
		"jobs alias a long list": {"table: &t [" + repeat(10_000, "a.t%d,") + "]\njobs:\n" + strings.Repeat("- table: *t\n", 10_000), "aliases spelled out"},
		"jobs alias a long text": {"table: &t " + repeat(10_000, "a.t%d,") + "\njobs:\n" + strings.Repeat("- table: *t\n", 10_000), "aliases spelled out"},
		"merges of merges":       {laughs, "aliases spelled out"},
		"deep":                   {"table: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than 32 deep"},
		"very deep":              {"table: " + strings.Repeat("[", 100_000), "max depth"},
		"many keys":              {strings.Repeat("force: yes\n", 50_000), "more than 200 keys"},
		"many jobs":              {"table: a.b\njobs:\n" + strings.Repeat("- {}\n", 20_001), "more than 20000"},
	} {
		if _, err := tryLoad(t, everything, test.yaml); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %.200v, want %s", name, err, test.want)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		for shape, yaml := range map[string]string{
			"inherited": "table: [" + repeat(n, "a.t%d,") + "]\njobs:\n" + repeat(n, "- name: j%d\n"),
			"own":       "exclude: [" + repeat(n, "b.t%d,") + "]\njobs:\n" + repeat(n, "- table: a.t%d\n"),
		} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				for b.Loop() {
					load(b, yaml)
				}
			})
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(warehouse)
	f.Add("jobs:\n- &a {name: a, table: db.a, schedule: 'TZ=UTC 0 0 * * 5-7'}\n- {<<: *a, name: b, on-change: ['https://h/x', ./p]}")
	f.Add("table: db.t\nlayout: '{y}/{m}'\nvalue: ['dt={y}-{m:2}']\nwhere: []\nsince: ''\n---\n")
	f.Fuzz(func(t *testing.T, yaml string) {
		if strings.Contains(yaml, "password-file") {
			t.Skip("it names a file to read")
		}
		config, err := tryLoad(t, ForStatus, yaml+"\n")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f.yaml") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		for _, job := range config.Jobs {
			if _, err := job.RuleSettings().Options(); err != nil {
				t.Fatalf("the rules of %s do not come back: %v", job.Command("", "db.t"), err)
			}
		}
	})
}
