package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Example)\w*)\(`)

// The longest suites start first, so that none ends alone while a core is idle.
var longestSuites = []string{"sql", "packages", "engines", "production", "metastores", "versions", "faults"}

// slowTests returns the arguments with which go test runs what the build tag slow adds, and nothing a second time.
func slowTests(ctx context.Context) ([]string, error) {
	quick, err := testFiles(ctx, "")
	if err != nil {
		return nil, err
	}
	all, err := testFiles(ctx, "slow")
	if err != nil {
		return nil, err
	}
	var names, packages []string
	for _, file := range all {
		if slices.Contains(quick, file) {
			continue
		}
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, match := range testFunction.FindAllStringSubmatch(string(source), -1) {
			names, packages = append(names, match[1]), append(packages, filepath.Dir(file))
		}
	}
	packages = slices.Compact(packages)
	slices.SortStableFunc(packages, func(a, b string) int { return turn(a) - turn(b) })
	return append([]string{"-tags=slow", "-run=^(" + strings.Join(names, "|") + ")$"}, packages...), nil
}

func turn(dir string) int {
	if i := slices.Index(longestSuites, filepath.Base(dir)); i >= 0 {
		return i
	}
	return len(longestSuites)
}

func testFiles(ctx context.Context, tags string) ([]string, error) {
	const format = `{{range .TestGoFiles}}{{$.Dir}}/{{println .}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{println .}}{{end}}`
	cmd := exec.CommandContext(ctx, "go", "list", "-tags="+tags, "-f", format, "./...")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("list the tests: %w", err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), nil
}
