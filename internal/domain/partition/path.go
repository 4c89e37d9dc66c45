package partition

import (
	"fmt"
	"strings"
)

// patternCharacters make Hadoop's input formats take a location for a glob. A lone ] or } does not.
const patternCharacters = `*?[{\`

var (
	isPatternCharacter = byteSet(patternCharacters)
	patternEscaper     = strings.NewReplacer("*", "%2A", "?", "%3F", "[", "%5B", "]", "%5D", "{", "%7B", `\`, "%5C")
)

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// CheckPath says why engines would not read a location with this path in it, and what to rename it to.
func CheckPath(path string) error {
	for i := range len(path) {
		if isPatternCharacter[path[i]] {
			return fmt.Errorf("engines take the %c in a location for a pattern, so queries would fail or count rows twice; rename it to %s",
				path[i], patternEscaper.Replace(path))
		}
	}
	return nil
}
