package terminal

import (
	"os"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Safe("a\x1b[2J\r\n\u202e\u009b\xff 音乐"), `a\x1b[2J\r\n\u202e\u009b\xff 音乐`},
		{Truncate("音乐音乐音乐", 8), "音乐..."},
		{Truncate("abcd", 4), "abcd"},
		{Truncate("abcd", 2), ".."},
		{strings.Join(Wrap("one two three unbreakable", 7), "|"), "one two|three|unbreakable"},
		{Count(1, "table", "tables"), "1 table"},
		{Count(1002003, "table", "tables"), "1,002,003 tables"},
		{Style{}.Paint(Red, "x"), "x"},
		{Style{Colour: true}.Paint(Red, "x"), "\x1b[31mx\x1b[0m"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestAFileIsNoTerminal(t *testing.T) {
	file, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if style := Detect(file); style != (Style{}) {
		t.Errorf("got %+v", style)
	}
}
