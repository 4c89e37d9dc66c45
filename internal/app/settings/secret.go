package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/hivereconcile/hive-reconcile/internal/domain/location"
)

const (
	passwordVariable = variablePrefix + "PASSWORD"
	maxPasswordBytes = 64 << 10
	hidden           = "***"
)

// PasswordAdvice answers an attempt to give a password as a flag or a key.
const PasswordAdvice = "give the password in " + passwordVariable + ", or name a file that holds it with password-file"

// Secret is text that does not show when printed or logged. Convert it to read it.
type Secret string

// String hides the secret.
func (Secret) String() string { return hidden }

// GoString hides the secret.
func (Secret) GoString() string { return hidden }

// MarshalText hides the secret.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

var (
	// Only a semicolon ends a value in a JDBC URL, so this may hide more than it must.
	secretParameter = regexp.MustCompile(`(?i)([;?#&]\s*[\w.-]*(?:password|passwd|secret|token|jwt|authorization|cookie\.[\w.-]+)\s*=)[^;\n]*`)
	webAddress      = regexp.MustCompile(`(?i)(https?://)\S*[^\s",:]`)
	// bareLogin is user:password@host with no scheme, at the start of a word.
	bareLogin = regexp.MustCompile("((?:^|[\\s\"'`(])[a-zA-Z][\\w.%+-]*:)[^/\\s]\\S*@")
	// A program is a bare name, or a path that cannot be a URL with its scheme left off.
	program = regexp.MustCompile(`^(?:[^\s/:]+|\.{0,2}/.+)$`)
)

// Redact hides the passwords and tokens of any connection URL in a message.
func Redact(message string) string {
	message = secretParameter.ReplaceAllString(message, "${1}"+hidden)
	message = bareLogin.ReplaceAllStringFunc(message, func(login string) string {
		if strings.Contains(login, "://") {
			return login // as in jdbc:hive2://user:password@, which has a scheme
		}
		return bareLogin.ReplaceAllString(login, "${1}"+hidden+"@")
	})
	return location.HidePasswords(message)
}

// HideURLs hides every http(s) URL whole, for text that may hold a hook's.
func HideURLs(text string) string { return webAddress.ReplaceAllString(text, "${1}"+hidden) }

// IsURL tells a hook's URL from a program.
func (s Secret) IsURL() bool { return strings.Contains(string(s), "://") }

// parseHook never quotes the text: a mistyped URL is as secret as a right one.
func parseHook(text string) (Secret, error) {
	address, err := url.Parse(text)
	isURL := err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != "" && !strings.Contains(text, " ")
	isProgram := program.MatchString(text) && !Secret(text).IsURL() && !strings.Contains(text, " -")
	if !isURL && !isProgram {
		return "", errors.New("give a URL that starts with http:// or https://, or a program with no arguments, such as /usr/local/bin/notify or ./notify")
	}
	return Secret(text), nil
}

// readPassword drops what editors add to a file: a byte order mark and the last line break.
func readPassword(path string) (Secret, error) {
	text, err := readText(path, maxPasswordBytes)
	if errors.Is(err, fs.ErrNotExist) {
		// The path is left out, since it may be the password itself.
		return "", errors.New("no such file: give the path of a file that holds the password, or set " + passwordVariable)
	} else if err != nil {
		return "", err
	}
	text = strings.TrimRight(text, "\r\n")
	if text == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return Secret(text), nil
}

// applyPasswordVariable lets the variable beat a password-file from the settings file only.
func (j *Job) applyPasswordVariable(passwordFile value) {
	password := os.Getenv(passwordVariable)
	if password == "" || passwordFile.level > fromFile {
		return
	}
	j.Connection.Password = Secret(password)
	j.Given = append(j.Given, Given{Name: "password", Value: hidden, Source: passwordVariable})
}
