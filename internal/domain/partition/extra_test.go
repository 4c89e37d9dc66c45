package partition

import (
	"testing"
	"time"
)

func TestTimeWithinFindsATimeAmongOtherText(t *testing.T) {
	for _, c := range []struct{ key, format, value, want string }{
		{"dt", "", "2030-03-02_bak", "2030-03-02"},
		{"dt", "", "2030-03-02.1", "2030-03-02"},
		{"dt", "", "2030-03-02_20300309", "2030-03-02"},
		{"dt", "", "Copy of 20300302", "20300302"},
		{"slot", "", "2030030205old", "2030030205"},
		{"hour", "", "05.orig", "05"},
		{"month", "", "2030-03 (2)", "2030-03"},
		{"dt", "MMM-dd-yyyy", "Feb-03-2021_bak", "Feb-03-2021"},
		{"dt", "", "2030-03-02", ""},
		{"dt", "", "2030-03-02 05", ""},
		{"dt", "", "latest", ""},
		{"hour", "", "99.orig", ""},
		{"region", "", "eu-west-1", ""},
	} {
		schema, err := SchemaOf([]struct{ Name, Type string }{{c.key, "string"}})
		if err != nil {
			t.Fatal(err)
		}
		clock, err := NewClock(schema, "", c.format, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		if got := clock.TimeWithin([]string{c.value}, 0); got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.key, c.value, got, c.want)
		}
	}
}
