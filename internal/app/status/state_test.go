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

func TestStatesDifferWithoutColour(t *testing.T) {
	inText, onPage := map[string]bool{}, map[string]bool{}
	for _, l := range append(appearances[registered:], partial, silent, otherProblem, otherNote) {
		drawn := l.mark(reconcile.ClassNote).badge(false).Symbol
		if inText[l.symbol] || onPage[drawn] {
			t.Errorf("%s shares its symbol", l.name)
		}
		inText[l.symbol], onPage[drawn] = true, true
	}
}

func TestEveryClassHasAColour(t *testing.T) {
	for _, meaning := range reconcile.Meanings() {
		if colours[meaning.Class] == "" || !strings.Contains(pageStyle, "."+string(meaning.Class)+" {") {
			t.Errorf("%s has none", meaning.Class)
		}
	}
}
