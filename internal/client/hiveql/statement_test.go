package hiveql

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

func TestScriptAddsThenDropsAndLeavesNullForLast(t *testing.T) {
	got, err := Script("db.t",
		[]Partition{{"d=" + partition.Null, "/t/null"}, {"d=1", "/t/d=1"}, {"d=2", "/t/2"}}, []string{"d=8", "d=9"})
	want := strings.ReplaceAll(`ALTER TABLE "db"."t" ADD IF NOT EXISTS
  PARTITION ("d"='1') LOCATION '/t/d=1'
  PARTITION ("d"='2') LOCATION '/t/2';
ALTER TABLE "db"."t" DROP IF EXISTS
  PARTITION ("d"='8'),
  PARTITION ("d"='9');
ALTER TABLE "db"."t" ADD IF NOT EXISTS
  PARTITION ("d"='__HIVE_DEFAULT_PARTITION__') LOCATION '/t/null';
`, `"`, "`")
	if got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestScriptOfNoChangeIsEmpty(t *testing.T) {
	if got, err := Script("db.t", nil, nil); got != "" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestHostileNamesCannotChangeAScriptsShape(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	const count = 2*BatchSize + 1
	var add []Partition
	var drop []string
	for i := range count {
		name := partition.Name([]string{"v"}, []string{fmt.Sprint(i, hostileText(random))})
		add, drop = append(add, Partition{name, "/t/" + hostileText(random)}), append(drop, name)
	}
	script, err := Script("db.t", add, drop)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{";": 6, "\n": 2*count + 6, "'": 6 * count, "${": 0} {
		if got := strings.Count(script, text); got != want {
			t.Errorf("%q occurs %d times, want %d", text, got, want)
		}
	}
}

func TestScriptRefusesWhatItCannotWrite(t *testing.T) {
	for why, c := range map[string]struct {
		table string
		add   []Partition
		drop  []string
	}{
		"no database":             {"t", []Partition{{"d=1", "/t"}}, nil},
		"no location":             {"db.t", []Partition{{"d=1", ""}}, nil},
		"a value that drops more": {"db.t", nil, []string{"d="}},
	} {
		if got, err := Script(c.table, c.add, c.drop); err == nil || got != "" {
			t.Errorf("%s: got %q, %v", why, got, err)
		}
	}
}

func TestPrintedStatementsHoldNoControlCharacter(t *testing.T) {
	p := Partition{"v=a\u009b\u202e\u2028é", "/t/\u0085"}
	moves, err := MoveScript("db.t", []Partition{p})
	if want := "ALTER TABLE `db`.`t` PARTITION (`v`='a\\u009B\\u202E\\u2028é') SET LOCATION '/t/\\u0085';\n"; moves != want || err != nil {
		t.Errorf("got %q, %v", moves, err)
	}
	script, err := Script("db.t", []Partition{p}, []string{p.Name})
	if strings.ContainsAny(script, "\u009b\u202e\u2028\u0085") || err != nil {
		t.Errorf("got %q, %v", script, err)
	}
	if name, err := Identifier("a\u202e"); err == nil {
		t.Errorf("a key that turns text round became %q", name)
	}
}
