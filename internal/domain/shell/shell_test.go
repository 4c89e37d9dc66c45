package shell

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

func TestEveryWordSurvivesTheShell(t *testing.T) {
	words := []string{"dt=1", "", "=x", "~", "a b", "it's", `$HOME "x" \n * ; é`, "`id`", "a\nb'\\1", "\x1b[2J7", "\xff", "\u202e"}
	line := Join(words...)
	if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) {
		t.Errorf("a terminal cannot show %q", line)
	}
	out, err := exec.Command("bash", "-c", `printf '%s|' `+line).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}
