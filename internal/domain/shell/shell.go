// Package shell writes commands that a person can paste into a POSIX shell.
package shell

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[\w./:@%+,-][\w./:@%+,=-]*$`)

// Quote makes text one word, with nothing for the shell to expand.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	if utf8.ValidString(word) && !strings.ContainsFunc(word, isUnprintable) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// A terminal must not be sent such bytes, so the shell is left to make them.
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return "$'" + escaped.String() + "'"
}

func isUnprintable(r rune) bool { return !unicode.IsGraphic(r) }

// Join quotes each word of a command.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
