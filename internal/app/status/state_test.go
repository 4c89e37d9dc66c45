package status

import (
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/reconcile"
)

func TestEveryStateOfTheCoreCanBeDrawn(t *testing.T) {
	for _, meaning := range reconcile.Meanings() {
		if stateOf(meaning.State) < nothing {
			t.Errorf("%s gives the state %q, which has no look", meaning.Reason, meaning.State)
		}
	}
}

func TestStatesDifferWithoutColourAndHaveOneOnThePage(t *testing.T) {
	symbols := map[string]bool{}
	for _, l := range append(appearances[registered:], otherProblem, note) {
		if symbols[l.symbol] || !strings.Contains(pageStyle, "."+l.name) {
			t.Errorf("%s shares its symbol, or has no style", l.name)
		}
		symbols[l.symbol] = true
	}
}
