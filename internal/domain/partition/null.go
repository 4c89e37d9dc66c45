package partition

import (
	"slices"
	"strings"
)

// nullLevel says how a level spells NULL for a key that is made of parts, as dt is of {y}/{m}/{d}. NULL has no
// parts, so a writer puts one directory in place of all those levels, or puts NULL after each level's label.
type nullLevel struct {
	key int
	// first says that the key's parts begin at this level.
	first bool
	// before + NULL + after stands for the levels down to labelledDepth, and NULL alone for those down to bareDepth.
	before, after            string
	labelledDepth, bareDepth int
}

// planNull gives a nullLevel to each level of a key whose parts have those levels to themselves.
func (l *Layout) planNull(text layoutText, key int) {
	var depths []int
	for depth, segment := range text.segments {
		placeholders := slices.DeleteFunc(slices.Clone(segment), part.isLiteral)
		foreign := func(p part) bool { return !l.uses(key, text.placeholder(p.name)) }
		switch own := len(slices.DeleteFunc(slices.Clone(placeholders), foreign)); {
		case own == 0:
		case own < len(placeholders):
			return
		case len(l.values[key]) == 1 && placeholders[0].width == 0:
			return // its pattern takes NULL as it takes any text
		default:
			depths = append(depths, depth)
		}
	}
	for other := range l.values {
		if l.overlaps(key, other) && !l.contains(key, other) {
			return
		}
	}
	for i, depth := range depths {
		null := newNullLevel(text.segments, depths[i:])
		null.key, null.first = key, i == 0
		l.levels[depth].null = &null
	}
}

// newNullLevel takes the depths of a key's levels, from the one in question down.
func newNullLevel(segments [][]part, depths []int) nullLevel {
	first := depths[0]
	null := nullLevel{before: segments[first][0].literal, labelledDepth: first + 1, bareDepth: first + 1}
	for _, depth := range depths[1:] {
		if depth == null.bareDepth {
			null.bareDepth++
		}
		if depth == null.labelledDepth && trailingLiteral(segments[depth-1]) == "" && !segments[depth][0].isLiteral() {
			null.labelledDepth++
		}
	}
	null.after = trailingLiteral(segments[null.labelledDepth-1])
	return null
}

func trailingLiteral(segment []part) string { return segment[len(segment)-1].literal }

func (l *Layout) uses(key, placeholder int) bool {
	return slices.ContainsFunc(l.values[key], func(p piece) bool { return p.isValue() && p.index == placeholder })
}

// overlaps reports whether two keys have a placeholder in common.
func (l *Layout) overlaps(key, other int) bool {
	return slices.ContainsFunc(l.values[other], func(p piece) bool { return p.isValue() && l.uses(key, p.index) })
}

// contains reports whether the key has every placeholder of the other.
func (l *Layout) contains(key, other int) bool {
	return !slices.ContainsFunc(l.values[other], func(p piece) bool { return p.isValue() && !l.uses(key, p.index) })
}

// withinNull reports whether a level above has made this level's key NULL, so that no part can follow.
func (n *nullLevel) withinNull(parent Prefix) bool { return n != nil && parent.whole.has(n.key) }

// enterNull reports whether the name is NULL in place of a key's parts. If so it takes child, which is
// a copy of its parent, past the levels that the name stands for.
func (l *Layout) enterNull(child *Prefix, name string) bool {
	null := l.levels[child.depth].null
	if null == nil || !null.first && !null.withinNull(*child) {
		return false
	}
	text, hasBefore := strings.CutPrefix(name, null.before)
	text, hasAfter := strings.CutSuffix(text, null.after)
	var depth int
	switch {
	case null.first && l.schema.spell(null.key, name) == Null:
		depth = null.bareDepth
	case hasBefore && hasAfter && l.schema.spell(null.key, text) == Null:
		depth = null.labelledDepth
	default:
		return false
	}
	for ; child.depth < depth; child.depth++ {
		child.captures = append(child.captures, make([]string, l.levels[child.depth].pattern.NumSubexp())...)
	}
	for key := range l.values {
		if l.overlaps(null.key, key) {
			child.Values[key] = Null
			child.whole |= 1 << key
		}
	}
	return true
}
