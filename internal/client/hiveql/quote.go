// Package hiveql writes statements that mean the same to Hive and to Spark, and
// in which a directory's name stays text.
package hiveql

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hivereconcile/hive-reconcile/internal/domain/partition"
)

// special holds the characters, besides the controls below a blank, that some reader of SQL acts on.
const special = "'\"`\\;$\x7f"

// Literal quotes text. Whatever a lexer, beeline's statement splitter or ${…}
// substitution could act on becomes an octal escape: unlike \u, every version
// reads those alike, and a server that unescapes nothing still sees one literal.
func Literal(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("%q is not UTF-8, so SQL cannot spell it", text)
	}
	out := append(make([]byte, 0, len(text)+2), '\'')
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte(special, c) >= 0 {
			out = fmt.Appendf(out, `\%03o`, c)
		} else {
			out = append(out, c)
		}
	}
	return string(append(out, '\'')), nil
}

// misleads reports whether a character beyond ASCII could drive a terminal, break a line or turn text round.
func misleads(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// Printable makes statements safe to show. Octal escapes end at ASCII, so it has to use \u, which Hive 1 misreads:
// statements that go straight to a server keep those characters as they are.
func Printable(statements string) string {
	out := make([]byte, 0, len(statements))
	for _, r := range statements {
		if misleads(r) {
			out = fmt.Appendf(out, `\u%04X`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// Identifier quotes a database, table or key name. Identifiers have no escapes,
// so one that could end the statement or be substituted is an error.
func Identifier(name string) (string, error) {
	if name == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || strings.ContainsFunc(name, misleads) ||
		strings.ContainsAny(name, `;'"\`) || strings.Contains(name, "${") {
		return "", fmt.Errorf("the name %q cannot be written safely in SQL", name)
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`", nil
}

// Table quotes "db.table".
func Table(name string) (string, error) {
	database, table, ok := strings.Cut(name, ".")
	if !ok {
		return "", fmt.Errorf("%q is not a table name: write db.table", name)
	}
	database, err := Identifier(database)
	if err != nil {
		return "", err
	}
	table, err = Identifier(table)
	if err != nil {
		return "", err
	}
	return database + "." + table, nil
}

// Spec turns a partition's name into its PARTITION (…) clause.
func Spec(name string) (string, error) {
	keys, values, err := partition.ParseName(name)
	if err != nil {
		return "", err
	}
	pairs := make([]string, len(keys))
	for i := range keys {
		// Spark would take an empty value for a wildcard.
		if values[i] == "" {
			return "", fmt.Errorf("partition %q has an empty value", name)
		}
		key, err := Identifier(keys[i])
		if err != nil {
			return "", err
		}
		value, err := Literal(values[i])
		if err != nil {
			return "", err
		}
		pairs[i] = key + "=" + value
	}
	return "PARTITION (" + strings.Join(pairs, ", ") + ")", nil
}
