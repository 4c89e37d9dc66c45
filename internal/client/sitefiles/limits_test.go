package sitefiles

import (
	"fmt"
	"strings"
	"testing"
)

func TestFilesPastALimitAreRefused(t *testing.T) {
	var copies []string
	for i := range 1000 {
		copies = append(copies, property(fmt.Sprint("k", i), "${long}"))
	}
	long := strings.Repeat("x", 500_000)
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"large":           {core(strings.Repeat(" ", 16<<20)), "larger than 16 MiB"},
		"entity":          {files{"core-site.xml": `<!DOCTYPE c [<!ENTITY e "` + long[:1024] + `">]>` + configuration(strings.Repeat("&e;", 1_000_000))}, "larger than 16 MiB"},
		"includes":        {files{"core-site.xml": configuration(strings.Repeat(include("a.xml"), 900)), "a.xml": property("k", long)}, "larger than 16 MiB"},
		"many includes":   {files{"core-site.xml": configuration(strings.Repeat(include("a.xml"), 1000)), "a.xml": "<a/>"}, "more than 1000 files"},
		"tags":            {core(strings.Repeat("<a/>", 1_000_000)), "more than 250000 tags"},
		"attributes":      {core("<a" + strings.Repeat(` a=""`, 1_000_000) + "/>"), "more than 250000 tags"},
		"deep":            {core(strings.Repeat("<a>", 10_001)), "max depth"},
		"one long value":  {core(property("k", "${a}${a}${a}"), property("a", long)), "grow past 1 MiB"},
		"many references": {core(append(copies, property("long", long))...), "come to more than 64 MiB"},
	} {
		if _, err := Load([]string{test.files.write(t)}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %.200v, want %s", name, err, test.want)
		}
	}
}
