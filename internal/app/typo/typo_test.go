package typo

import "testing"

func TestNear(t *testing.T) {
	candidates := []string{"dry-run", "table", "table-timeout", "t1", "t2", "dwd_music_copyright"}
	for name, want := range map[string]string{
		"DRY_RUN": "; did you mean dry-run?", "tabel": "; did you mean table?", "t3": "; did you mean t1 or t2?",
		"music": "; did you mean dwd_music_copyright?", "frobnicate": "", "": "",
	} {
		if got := Hint(Near(name, candidates)); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
