package partition

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func escape(text string) string { return string(appendEscaped(nil, text)) }

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"10:30": "10%3A30", "a/b": "a%2Fb", "5%": "5%25", "a b+c}": "a b+c}", "東京": "東京", "\x00\n\x7f": "%00%0A%7F",
		`"#'*=?\{[]^`: "%22%23%27%2A%3D%3F%5C%7B%5B%5D%5E",
	} {
		if got := escape(text); got != want {
			t.Errorf("escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestUnescape(t *testing.T) {
	for text, want := range map[string]string{
		"%3a": ":", "%2541": "%41", "5%": "5%", "%4": "%4", "%zz": "%zz", "%%41": "%A", "a+b": "a+b", "%C3%BC": "Ã¼",
	} {
		if got := Unescape(text); got != want {
			t.Errorf("Unescape(%q) = %q, want %q", text, got, want)
		}
	}
}

func randomText(random *rand.Rand) string {
	pieces := []string{"%", "%2", "%25", "%2F", "/", "=", "a", "F", "0", " ", "+", "\n", "\x00", "\x7f", "ü", "東", "#", "?", `\`, "{", "}"}
	var text strings.Builder
	for range 1 + random.IntN(8) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestNamesSurviveTheRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{"a", "b=c", "d/e"}
	schema := schemaOf(t, keys...)
	seen := map[string][]string{}
	for range 5000 {
		values := []string{randomText(random), randomText(random), randomText(random)}
		name := Name(keys, values)
		gotKeys, gotValues, err := ParseName(name)
		if err != nil || !slices.Equal(gotKeys, keys) || !slices.Equal(gotValues, values) {
			t.Fatalf("%q became %q, then %q=%q, %v", values, name, gotKeys, gotValues, err)
		}
		gotValues, err = schema.AppendValues(nil, name)
		if err != nil || !slices.Equal(gotValues, values) {
			t.Fatalf("the schema reads %q as %q, %v", name, gotValues, err)
		}
		if other, taken := seen[name]; taken && !slices.Equal(other, values) {
			t.Fatalf("%q and %q share the name %q", other, values, name)
		}
		seen[name] = values
		if strings.Count(name, "/") != 2 || strings.ContainsAny(name, "\n\x00#?:") {
			t.Fatalf("%q is not three safe directory names", name)
		}
	}
}

func TestAnySpellingOfADirectoryHasOneStableName(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		directory := randomText(random)
		name := escape(Unescape(directory))
		if again := escape(Unescape(name)); again != name {
			t.Fatalf("%q is named %q, and that is named %q", directory, name, again)
		}
	}
}

func TestMalformedNames(t *testing.T) {
	for _, name := range []string{"", "a", "=1", "a=1/", "a=1//b=2"} {
		if _, _, err := ParseName(name); err == nil {
			t.Errorf("ParseName(%q) succeeded", name)
		}
	}
	for _, name := range []string{"a=1", "a=1/b=2/c=3", "a=1/b"} {
		if _, err := schemaOf(t, "a", "b").AppendValues(nil, name); err == nil {
			t.Errorf("%q was taken for a name with two keys", name)
		}
	}
}
