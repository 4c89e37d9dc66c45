package settings

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// A secret in the wrong setting is refused before anything can repeat it: a message, a report, or the name of a file.
var (
	leadingWebAddress = regexp.MustCompile(`(?i)^https?://`)
	leadingFlag       = regexp.MustCompile(`^--[a-z][a-z-]+[=\s]`)
	leadingLogin      = regexp.MustCompile(`^[\w.%+@-]+:[^/\s]\S*@`)

	errLogin = errors.New("it has a user and password in front of a host: give the name with user, and " + PasswordAdvice)
)

// checkSlip never quotes the text.
func (d Definition) checkSlip(text string) error {
	isJDBC := strings.HasPrefix(strings.ToLower(text), "jdbc:")
	switch {
	case d.Argument == "TARGET", isJDBC && d.Name == "hiveserver":
		return nil
	case leadingFlag.MatchString(text):
		return errors.New("its value is missing, so the next flag was taken for it")
	case isJDBC:
		return errors.New("it takes no JDBC URL: give that to --hiveserver")
	case leadingLogin.MatchString(text), d.Name == "metastore" && strings.Contains(text, "@"):
		return errLogin
	case leadingWebAddress.MatchString(text) && d.Name != "metastore":
		return errors.New("it takes no http(s) URL: give a webhook to --on-change or --on-failure")
	}
	return nil
}

// checkEndpoints refuses what the AWS SDK cannot use, and would repeat in full.
func checkEndpoints() error {
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "AWS_ENDPOINT_URL") && leadingLogin.MatchString(strings.TrimSpace(text)) {
			return fmt.Errorf("%s has a user and password, and no scheme: write https://host:port, "+
				"and give the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", name)
		}
	}
	return nil
}

// typedValue is what follows the name in an argument such as "--on-change URL", password=x or host.example/path.
var typedValue = regexp.MustCompile(`(?s)^(\s*[^\s=:/]+(?::/+|[\s=:])|[\w-]+(?:\.[\w-]+)+/).+`)

// HideValue keeps enough of a misplaced argument to recognize it, and hides the part that could be a secret.
func HideValue(argument string) string { return typedValue.ReplaceAllString(argument, "${1}"+hidden) }

// HasSecret reports whether an argument holds a webhook's URL or a password.
func HasSecret(argument string) bool { return HideURLs(Redact(argument)) != argument }
