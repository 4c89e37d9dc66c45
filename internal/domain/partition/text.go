package partition

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// unescapeBytes makes one byte of each valid %XX.
func unescapeBytes(text string) string {
	return unescapeWith(text, func(out []byte, code rune) []byte { return append(out, byte(code)) })
}

// unescapeUTF8 reads %XX as the bytes of UTF-8, which is what most writers mean. Where they are not, it reads as Hive does.
func unescapeUTF8(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	if decoded := unescapeBytes(text); utf8.ValidString(decoded) {
		return decoded
	}
	return Unescape(text)
}

// misreadSequence matches the bytes of one character of UTF-8, each taken for a character of its own.
var misreadSequence = regexp.MustCompile(`[\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\xF0-\xF4][\x80-\xBF]{3}`)

// repairMisread turns TromsÃ¸, which is what Hive makes of Troms%C3%B8, into Tromsø.
// It repeats until nothing changes, since the result may be a misreading too.
func repairMisread(text string) string {
	// In UTF-8, every such sequence starts with this byte.
	for strings.IndexByte(text, 0xC3) >= 0 && misreadSequence.MatchString(text) {
		repaired := misreadSequence.ReplaceAllStringFunc(text, repairSequence)
		if repaired == text {
			break
		}
		text = repaired
	}
	return text
}

func repairSequence(sequence string) string {
	var encoded []byte
	for _, character := range sequence {
		encoded = append(encoded, byte(character))
	}
	if !utf8.Valid(encoded) {
		return sequence
	}
	return string(encoded)
}

// blobEscape is how DuckDB writes a byte that is unprintable, a quote or a backslash.
var blobEscape = regexp.MustCompile(`\\x([0189A-F][0-9A-F]|22|27|5C|7F)`)

// readBinary returns the text whose UTF-8 is the value: that is all that a partition's name can contain.
func readBinary(value string) (string, fit) {
	if !blobEscape.MatchString(value) {
		return value, castable
	}
	decoded := blobEscape.ReplaceAllStringFunc(value, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:], 16, 8) // the pattern matched two digits
		return string([]byte{byte(code)})
	})
	if !utf8.ValidString(decoded) || blobEscape.MatchString(decoded) {
		return value, lossy
	}
	return decoded, foreign
}

// asciiStart returns the text up to its first character that has more than one spelling.
func asciiStart(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return text[:i]
		}
	}
	return text
}
