package partition

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A generator returns a text that stands for one value alone, and ways in which writers print that value.
type generator func(random *rand.Rand) (value string, printed []string)

func randomInteger(random *rand.Rand) (string, []string) {
	n := random.Int32() >> random.IntN(32) * int32(1-2*random.IntN(2))
	return fmt.Sprint(n), []string{fmt.Sprint(n), fmt.Sprintf("%02d", n), fmt.Sprintf("%+012d", n), fmt.Sprintf("%d.0", n)}
}

func randomFloat(bits int) generator {
	return func(random *rand.Rand) (string, []string) {
		x := float64(random.IntN(2000)-1000) / 8
		if random.IntN(2) == 0 {
			x = random.NormFloat64() * math.Pow10(random.IntN(bits)-bits/2)
		}
		if bits == 32 {
			x = float64(float32(x))
		}
		printed := []string{strconv.FormatFloat(x, 'g', -1, 64), fmt.Sprintf("%.17g", x), fmt.Sprintf("%.30E", x)}
		return fmt.Sprint(x), append(printed, strconv.FormatFloat(x, 'f', -1, bits), strconv.FormatFloat(x, 'e', -1, bits))
	}
}

func randomDecimal(random *rand.Rand) (string, []string) {
	thousandths := (random.Int64N(2000) - 1000) * int64(math.Pow10(random.IntN(5)))
	x := big.NewRat(thousandths, 1000)
	return x.String(), []string{x.FloatString(3), x.FloatString(9), fmt.Sprintf("%dE-3", thousandths)}
}

func randomDate(random *rand.Rand) (string, []string) {
	day := time.Date(2019, 1, 1+random.IntN(900), 0, 0, 0, 0, time.UTC)
	var printed []string
	for _, layout := range []string{time.DateOnly, "2006-1-2", time.DateTime, "2006-01-02T15:04:05.000000Z"} {
		printed = append(printed, day.Format(layout))
	}
	return day.String(), printed
}

func randomTimestamp(random *rand.Rand) (string, []string) {
	at := time.Date(2020, 2, 28, 0, random.IntN(4000), 0, random.IntN(3)*450e6, shanghai)
	elsewhere := at.In(time.FixedZone("", (random.IntN(48)-24)*1800))
	return at.String(), []string{
		at.Format("2006-01-02 15:04:05.000000"), at.Format("2006-1-2T15:04:05.999"), at.UTC().Format(time.RFC3339Nano),
		elsewhere.Format("2006-01-02 15:04:05.000-07:00"), elsewhere.Format("2006-01-02T15:04:05.99-0700"),
	}
}

func randomString(random *rand.Rand) (string, []string) {
	text := randomText(random) + []string{"", "é", "😀", "Ã", "NULL"}[random.IntN(5)]
	return text, []string{text}
}

func randomChar(random *rand.Rand) (string, []string) {
	text := randomText(random) + "x"
	return text, []string{text, text + "  "}
}

func TestAValueHasOneIdentityAndOneName(t *testing.T) {
	for kind, generate := range map[string]generator{
		"int": randomInteger, "float": randomFloat(32), "double": randomFloat(64), "decimal(10,3)": randomDecimal,
		"date": randomDate, "timestamp": randomTimestamp, "string": randomString, "varchar(30)": randomString, "char(30)": randomChar,
	} {
		t.Run(kind, func(t *testing.T) {
			random, schema := rand.New(rand.NewPCG(5, 6)), schemaOf(t, "k "+kind)
			schema.SetDialect(Dialect{Zone: shanghai})
			valueOf := map[string]string{}
			for range 400 {
				value, printed := generate(random)
				identity := identityOf(schema, oneSpellingOf(t, schema, printed))
				if other, taken := valueOf[identity]; taken && other != value {
					t.Fatalf("%q and %q share the identity %s", other, value, identity)
				}
				valueOf[identity] = value
			}
		})
	}
}

// oneSpellingOf returns what every directory of the value is registered as, having checked that no other name for it is missed.
func oneSpellingOf(t *testing.T, schema *Schema, printed []string) string {
	t.Helper()
	want := schema.Spell(printed[:1])
	if again := schema.Spell(want); !slices.Equal(again, want) || schema.Respell(Name(schema.Keys, want), want) != "" {
		t.Fatalf("%q is spelt %q, and that %q", printed[0], want, again)
	}
	for _, text := range printed {
		filter, err := NewFilter(schema, nil, Name(schema.Keys, []string{text}))
		if err != nil {
			t.Fatal(err)
		}
		for _, escaped := range []string{escape(text), strings.ReplaceAll(url.QueryEscape(text), "+", "%20")} {
			if got, bad := register(t, schema, "", "k="+escaped); got != want[0] || bad != nil {
				t.Fatalf("%s is registered as %q, %v, and not as %q", escaped, got, bad, want[0])
			}
			for _, registered := range []string{want[0], Unescape(escaped)} {
				pinned := filter.Pinned()[0]
				if identityOf(schema, registered) != identityOf(schema, want[0]) {
					t.Fatalf("%q is not taken for %q", registered, want[0])
				}
				if !filter.AdmitsValues(Whole([]string{registered})) || pinned != "" && pinned != registered {
					t.Fatalf("expecting %q hides %q", text, registered)
				}
			}
		}
	}
	return want[0]
}

func FuzzSpell(f *testing.F) {
	for _, seed := range []string{"04", "1e%2B21", "2028-04-17T06%3A30Z", "%C3%83%C2%BC", "%5Cx5Cx41", "null", "a ", "7.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range strings.Fields("string varchar(3) char(3) binary int float double decimal(5,2) boolean date timestamp") {
			schema := schemaOf(t, "k "+kind)
			value, bad := register(t, schema, "", "k="+text)
			if bad != nil {
				continue
			}
			if again := schema.Spell([]string{value})[0]; again != value || schema.Check(0, value) != nil {
				t.Fatalf("the %s %q is spelt %q, and that %q", kind, text, value, again)
			}
			if identityOf(schema, value) != identityOf(schema, Unescape(text)) {
				t.Fatalf("the %s %q is not taken for %q", kind, Unescape(text), value)
			}
		}
	})
}
