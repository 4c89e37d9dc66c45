package hiveql

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var pieces = []string{
	"'", `"`, "`", `\`, ";", "\n", "\r", "\t", "\x00", "\x7f", "${env:HOME}", "${", "$", "--", "/*", "*/", "!",
	`\047`, `\u0027`, "0", "7", "%", "_", " ", "a", "東", "😀", "\u2028", "'); DROP TABLE t; --",
}

func hostileText(random *rand.Rand) string {
	var text strings.Builder
	for range 1 + random.IntN(8) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// inertLiteral is one quoted run in which the only syntax is an octal escape that Hive and Spark both read.
var inertLiteral = regexp.MustCompile("^'([^'\"`\\\\;$\\x00-\\x1f\\x7f]|\\\\[01][0-7][0-7])*'$")

func TestLiteral(t *testing.T) {
	for text, want := range map[string]string{
		"":            `''`,
		"2020-08-29":  `'2020-08-29'`,
		"o'k":         `'o\047k'`,
		`a\`:          `'a\134'`,
		"a`\"b":       `'a\140\042b'`,
		"a;\nb":       `'a\073\012b'`,
		"${env:HOME}": `'\044{env:HOME}'`,
		"東京 5%":       `'東京 5%'`,
	} {
		if got, err := Literal(text); got != want || err != nil {
			t.Errorf("Literal(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	if got, err := Literal("caf\xe9"); err == nil {
		t.Errorf("text that is not UTF-8 became %s", got)
	}
}

func TestAnyTextStaysOneLiteralAndReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := hostileText(random)
		literal, err := Literal(text)
		if err != nil || !inertLiteral.MatchString(literal) {
			t.Fatalf("Literal(%q) = %s, %v", text, literal, err)
		}
		// Go reads octal escapes as the engines do.
		if back, err := strconv.Unquote(`"` + literal[1:len(literal)-1] + `"`); back != text {
			t.Fatalf("%s reads back as %q (%v), not %q", literal, back, err, text)
		}
	}
}

func TestIdentifier(t *testing.T) {
	for name, want := range map[string]string{"dt": "`dt`", "_k": "`_k`", "select": "`select`", "a`b": "`a``b`", "市": "`市`"} {
		if got, err := Identifier(name); got != want || err != nil {
			t.Errorf("Identifier(%q) = %s, %v; want %s", name, got, err, want)
		}
	}
	for _, name := range []string{"", "a;b", "a\nb", "a'b", `a"b`, `a\`, "${x}", "\xff"} {
		if got, err := Identifier(name); err == nil {
			t.Errorf("Identifier(%q) = %s; want an error", name, got)
		}
	}
}

func TestSpec(t *testing.T) {
	if got, _ := Spec("dt=10%3A30/v=a%2Fb%27"); got != "PARTITION (`dt`='10:30', `v`='a/b\\047')" {
		t.Errorf("got %s", got)
	}
	for _, name := range []string{"", "dt", "dt=", "a=1/b=", "a;b=1", "a=\xff"} {
		if got, err := Spec(name); err == nil {
			t.Errorf("Spec(%q) = %s; want an error", name, got)
		}
	}
}
