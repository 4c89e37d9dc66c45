package acceptance

import (
	"slices"
	"testing"
)

func TestCasesAreWellFormed(t *testing.T) {
	cases, err := Load()
	if err != nil || len(cases) == 0 {
		t.Fatalf("loaded %d cases: %v", len(cases), err)
	}
	seen := map[string]bool{}
	for _, c := range cases {
		if c.Name == "" || seen[c.Name] {
			t.Errorf("the name %q is missing or used twice", c.Name)
		}
		seen[c.Name] = true
		for _, tag := range c.Tags {
			if !slices.Contains(AllTags(), tag) {
				t.Errorf("%s: the tag %q is not one of %q", c.Name, tag, AllTags())
			}
		}
		for _, text := range c.Files {
			if _, err := ParseFile(text); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
	}
	for _, tag := range AllTags() {
		if !slices.ContainsFunc(cases, func(c Case) bool { return c.hasAny([]Tag{tag}) }) {
			t.Errorf("no case has the tag %q", tag)
		}
	}
}
