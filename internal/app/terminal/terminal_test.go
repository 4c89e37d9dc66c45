package terminal

import (
	"encoding/json"
	"log/slog"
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

func TestJSONHidesNothingAndMeansTheSame(t *testing.T) {
	const name = "<\x7f\u009b\u202e\u2028\U000e0041\n音>"
	const want = `"<\u007f\u009b\u202e\u2028\udb40\udc41\n音>"`
	var document, log strings.Builder
	if err := PrintJSON(&document, name); err != nil || document.String() != want+"\n" {
		t.Errorf("got %q, %v", &document, err)
	}
	slog.New(slog.NewJSONHandler(JSONWriter(&log), nil)).Info(name)
	var line struct{ Msg string }
	if err := json.Unmarshal([]byte(log.String()), &line); err != nil || line.Msg != name || !strings.Contains(log.String(), want) {
		t.Errorf("got %q, %v", &log, err)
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
