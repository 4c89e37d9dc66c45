package location

import (
	"regexp"
	"strings"
)

// An S3 secret key may hold a slash, and a bucket has no port that could be taken for one.
var password = regexp.MustCompile(`(?i)(s3[an]?://[^/:@\s]*:)[^@\s]*@|(://[^/:@;\s]*:)[^/;\s]*@`)

// HidePasswords hides that of each scheme://user:password@host in the text. Old tables on S3 have their keys there.
func HidePasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return password.ReplaceAllString(text, "${1}${2}***@")
}
