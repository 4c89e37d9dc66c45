package partition

import (
	"slices"
	"strings"
)

// guard has, for each key, the test of a value or nil. A layout that nobody gave has one, since
// a placeholder with no label would take any sibling of a partition's directory, such as tmp, for another.
type guard []func(value string) bool

// asideWords mark a directory that lies beside a table's data. CloudTrail and Firehose write the last few.
var asideWords = strings.Fields(`tmp temp temporary scratch staging stage test tests debug trash deleted quarantine
	backup backups bak bk bkp bck old orig original copy archive archived snapshot checkpoint checkpoints
	metadata schema schemas docs scripts conf config jars lib
	error errors failed bad corrupt rejected digest insight`)

// asideWordsIn also finds the word in bak2.
func asideWordsIn(name string) []string {
	words := collect(wordsOf(name), func(word string) string { return strings.Trim(word, digits) })
	return slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(asideWords, word) })
}

// newGuard admits the values that are like those of the partitions.
func (s *Schema) newGuard(partitions [][]string, forms []*form, isLabelled func(key int) bool) guard {
	g := make(guard, len(s.Keys))
	for key := range g {
		switch known := s.column(partitions, key); {
		case forms[key] != nil:
			g[key] = forms[key].fits
		case isLabelled(key) || !s.types[key].isText():
		case every(known, isNumber):
			g[key] = isNumber
		default:
			g[key] = likeWords(known)
		}
	}
	return g
}

// likeWords admits any name but one that looks set aside, as eu_old and eu.2 do beside eu.
func likeWords(known []string) func(string) bool {
	all := strings.Join(known, "/")
	usual := asideWordsIn(all)
	return func(value string) bool {
		isCopyOf := func(original string) bool {
			rest, extends := strings.CutPrefix(value, original)
			return extends && rest != "" && strings.ContainsAny(rest[:1], "._-~ ") && !strings.Contains(all, rest[:1])
		}
		isUsual := func(word string) bool { return slices.Contains(usual, word) }
		return every(asideWordsIn(value), isUsual) && !slices.ContainsFunc(known, isCopyOf)
	}
}

// admits reports whether a directory passes the layout's guard, with the values that it has added to its parent's.
func (l *Layout) admits(child, parent Prefix, name string) bool {
	if l.guard == nil {
		return true
	}
	for key, admits := range l.guard {
		if admits == nil || !child.whole.has(key) || parent.whole.has(key) {
			continue
		}
		if value := l.schema.canonical(key, child.Values[key]); value != Null && !admits(value) {
			return false
		}
	}
	return l.levels[parent.depth].splitsOneWay(name)
}

// splitsOneWay is false for a_b_c under {x}_{y}.
func (l *level) splitsOneWay(name string) bool {
	return l.greedy == nil || slices.Equal(l.pattern.FindStringSubmatch(name), l.greedy.FindStringSubmatch(name))
}

// withGuard returns the layout with another guard, or with none.
func (l *Layout) withGuard(g guard) *Layout {
	other := *l
	other.guard = g
	return &other
}

// follow returns what a path says, down to a partition's directory at most. ok is false if a name does not fit or is bad.
func (l *Layout) follow(path string) (prefix Prefix, ok bool) {
	prefix = l.Root()
	for name := range strings.SplitSeq(path, "/") {
		if l.IsLeaf(prefix) {
			break
		}
		var child Prefix
		if fits, bad := l.Enter(&child, prefix, name); !fits || bad != nil {
			return prefix, false
		}
		prefix = child
	}
	return prefix, true
}

// gives reports whether the sample's path is the directory of a partition with its values.
func (l *Layout) gives(sample Sample) bool {
	prefix, ok := l.follow(sample.Path)
	isOwn := ok && l.IsLeaf(prefix) && strings.Count(sample.Path, "/") < len(l.levels)
	return isOwn && l.schema.Compare(prefix.Values, sample.Values) == 0
}
