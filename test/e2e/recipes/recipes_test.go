// Package recipes_test runs the commands of docs/recipes.md, and compares their output with the page's.
package recipes_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const page = "../../../docs/recipes.md"

var update = flag.Bool("update", false, "write the commands' output into docs/recipes.md")

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n.*?```")
	commandLine  = regexp.MustCompile(`(?m)^\$ (.*)$`)
	property     = regexp.MustCompile(`'(reconcile\.[^']+)'='([^']*)'`)
	tableFlag    = regexp.MustCompile(`--table (\w+)\.(\w+)`)
	// timeOfDay matches an age or a deadline, which depend on when the test runs.
	timeOfDay = regexp.MustCompile(`becomes a problem at \S+ \S+`)
)

func TestEachRecipeGivesTheOutputThatThePageShows(t *testing.T) {
	c := testcluster.Shared(t)
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	sections := strings.Split(string(text), "\n## ")
	if len(sections)-1 != len(recipes) {
		t.Errorf("the page has %d recipes, and the test %d", len(sections)-1, len(recipes))
	}
	for i, section := range sections[1:] {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			setUp, known := recipes[title]
			if !known || !consoleBlock.MatchString(section) {
				t.Fatal("the recipe lacks a table in the test, or commands on the page")
			}
			s := newScene(t, c, section)
			setUp(s)
			got := consoleBlock.ReplaceAllStringFunc(section, s.replay)
			sections[i+1] = got
			if !*update && words(got) != words(section) {
				t.Errorf("the page is out of date; if this is right, run the test with -update:\n%s", got)
			}
		})
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(page, []byte(strings.Join(sections, "\n## ")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// words ignores where lines break, which depends on the length of the test's own names.
func words(text string) string {
	return timeOfDay.ReplaceAllString(strings.Join(strings.Fields(text), " "), "some time")
}

// replay gives each command of a block to a shell, and returns the block with what they printed.
func (s *scene) replay(block string) string {
	var out strings.Builder
	out.WriteString("```console\n")
	for _, match := range commandLine.FindAllStringSubmatch(block, -1) {
		cmd := exec.CommandContext(s.t.Context(), "sh", "-c", s.toCluster.Replace(match[1]))
		cmd.Dir = s.workDir
		cmd.Env = append(testcluster.BinaryCommand(s.t, s.Env()).Env, "PATH="+filepath.Dir(testcluster.Binary(s.t)))
		printed, err := cmd.CombinedOutput()
		if err != nil {
			s.t.Errorf("%s: %v\n%s", match[1], err, printed)
		}
		out.WriteString(match[0] + "\n" + s.toPage.Replace(string(printed)))
	}
	return out.String() + "```"
}
