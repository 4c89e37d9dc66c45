package hiveql

import (
	"slices"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func registry(t *testing.T, keyType string, names ...string) *Registry {
	t.Helper()
	r, err := NewRegistry([]reconcile.Key{{Name: "v", Type: keyType}}, names)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCollateral(t *testing.T) {
	for _, c := range []struct {
		keyType, dropped, other string
		taken                   bool
	}{
		{"string", "v=02", "v=2", false},
		{"string", "v=abc", "v=a.c", false},
		{"string", "v=2020.08.29", "v=2020.08.30", false},
		{"string", "v=(a", "v=a", false},
		{"string", "v=a.c", "v=abc", true},
		{"string", "v=a+", "v=aaa", true},
		{"int", "v=1", "v=2", false},
		{"int", "v=02", "v=2", true},
		{"int", "v=2.0", "v=2", true},
		{"int", "v=2", "v=2.0", true},
	} {
		if got := registry(t, c.keyType, c.dropped, c.other).Collateral(c.dropped); (got == c.other) != c.taken {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestANameStandsForItsOnlySpelling(t *testing.T) {
	got := registry(t, "int", "v=8", "v=1", "v=01", "v=2", "v=02").SpellingsOf([]string{"v=08", "v=8", "v=001", "v=02", "v=9"})
	if want := []string{"v=02", "v=8"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
