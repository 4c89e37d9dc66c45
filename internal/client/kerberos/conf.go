package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const maxIncludeDepth = 10

// conf is krb5.conf as paths to values: "realms/EXAMPLE.COM/kdc" has a value for each KDC.
type conf struct {
	name   string
	values map[string][]string
}

func readConf(name string) (*conf, error) {
	c := &conf{name: cmp.Or(name, "/etc/krb5.conf"), values: map[string][]string{}}
	var unread error
	found := false
	for _, path := range filepath.SplitList(c.name) {
		// As in MIT's library, one readable file of the list is enough.
		switch err := c.readPath(path); {
		case err == nil:
			found = true
		case errors.As(err, new(lineError)):
			return nil, refusal("%v", err)
		default:
			unread = err
		}
	}
	if !found {
		return nil, refusal("cannot read krb5.conf (%v): set KRB5_CONFIG to the cluster's", unread)
	}
	return c, nil
}

// lineError is a fault in a file that could be read.
type lineError struct{ error }

func (c *conf) readPath(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return c.readDir(path, 0)
	}
	return c.readFile(path, 0)
}

var directive = regexp.MustCompile(`^(include|includedir)\s+([^=\s].*)`)

func (c *conf) readFile(path string, depth int) error {
	if depth > maxIncludeDepth {
		return errors.New("the includes form a cycle")
	}
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err
	}
	var at place
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(line)
		switch match := directive.FindStringSubmatch(line); {
		case match == nil:
			err = c.readLine(&at, line)
		case match[1] == "include":
			err = c.readFile(match[2], depth+1)
		default:
			err = c.readDir(match[2], depth+1)
		}
		if err != nil {
			return lineError{fmt.Errorf("%s, line %d: %w", path, i+1, err)}
		}
	}
	return nil
}

// includedName is MIT's rule, which passes over backups such as krb5.conf.rpmsave.
var includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

func (c *conf) readDir(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	// A stock krb5.conf is often copied into a container without its directories.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !includedName.MatchString(entry.Name()) {
			continue
		}
		if err := c.readFile(filepath.Join(dir, entry.Name()), depth); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// place is how far a file has been read.
type place struct {
	scope []string // the section, and the blocks that are open in it
	key   string   // the last one, which a brace on a later line makes a block
}

var opensBlock = regexp.MustCompile(`^\{\s*([#;].*)?$`)

func (c *conf) readLine(at *place, line string) error {
	key, value, isRelation := strings.Cut(line, "=")
	key, value = strings.TrimRight(key, "* \t"), strings.TrimSpace(value)
	switch {
	case line == "" || line[0] == '#' || line[0] == ';':
	case line[0] == '[':
		section, _, _ := strings.Cut(line[1:], "]")
		at.scope = []string{section}
	case len(at.scope) == 0:
	case line[0] == '{':
		at.scope = append(at.scope, at.key)
	case line[0] == '}' && len(at.scope) > 1:
		at.scope = at.scope[:len(at.scope)-1]
	case !isRelation:
		return errors.New("expected name = value")
	case value == "":
		at.key = key
	case opensBlock.MatchString(value):
		at.scope = append(at.scope, key)
	default:
		path := strings.Join(at.scope, "/") + "/" + key
		c.values[path] = append(c.values[path], bareValue(value))
	}
	return nil
}

// bareValue takes what follows a blank for a comment, unless the value is quoted.
func bareValue(value string) string {
	if quoted, ok := strings.CutPrefix(value, `"`); ok {
		text, _, _ := strings.Cut(quoted, `"`)
		return text
	}
	return strings.Fields(value)[0]
}

func (c *conf) first(path string) string {
	if values := c.values[path]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (c *conf) looksUpKDCs() bool {
	value := cmp.Or(c.first("libdefaults/dns_lookup_kdc"), c.first("libdefaults/dns_fallback"))
	return !slices.Contains([]string{"false", "no", "n", "off", "0", "nil"}, strings.ToLower(value))
}

// realmOf applies [domain_realm]: the host itself, then each domain above it.
func (c *conf) realmOf(host string) string {
	for host = strings.ToLower(host); host != ""; {
		_, parent, _ := strings.Cut(host, ".")
		if realm := cmp.Or(c.first("domain_realm/"+host), c.first("domain_realm/."+parent)); realm != "" {
			return realm
		}
		host = parent
	}
	return ""
}
